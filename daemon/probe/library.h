/*
 * The task "library": really loading a library.
 *
 * Arguments:
 *   load      Paths, to be loaded in order. The last is the library in question.
 *   deep      Load that one with RTLD_DEEPBIND.
 *   symbols   Names to look up in it.
 *   function  Its version function.
 *   shape     How that is called: one of the names in library.c.
 *
 * Findings:
 *   loaded    The path that the loader has for it.
 *   objects   The paths of all that came in with it.
 *   symbols   For each name, the path of the file that defines it, or null.
 *   version   What the function gave, as an array of numbers or as text.
 */
#pragma once

#include "daemon/probe/findings.h"

bool library_probe(const cJSON *arguments);
