/*
 * The stage: a directory in the bundle that has the kit's links, and an empty file for each of the
 * kit's files to be bound on. It is mounted as the kit's directory, and goes with the bundle.
 */
#pragma once

#include "container/kit.h"

/* In the stage: a file with the bytes of fitting_passable. */
#define STAGE_PASSABLE "passable"

/* Makes the stage for @kit in @bundle and sets *@path. Returns 0 or a negative errno. */
int stage_make(const char **path, const char *bundle, const struct kit *kit);
