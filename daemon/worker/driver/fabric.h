/* The installed Fabric Manager, which works only with a driver of exactly its own version. */
#pragma once

#include "view/view.h"

#define FABRIC_MANAGER_PATH "/usr/bin/nv-fabricmanager"

/*
 * Its version, by dpkg's records or else by the text in the program, which is not run. Where that
 * holds several versions, @expected wins. NULL if none is found.
 */
const char *fabric_manager_version(struct view *view, const char *expected);
