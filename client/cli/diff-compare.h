/* The comparison behind "cudaq diff". cudaq-diff(1) describes its result. */
#pragma once

#include "proto/json.h"

/*
 * Parses @text, a saved result of "cudaq doctor --json". Returns it, or NULL and sets *@why to
 * words that can follow the file's name.
 */
const cJSON *diff_parse(struct span text, const char **why);

/* Adds the lists "differences" and "not_compared" of the results @a and @b to @report. */
void diff_compare(cJSON *report, const cJSON *a, const cJSON *b);
