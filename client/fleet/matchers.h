/* PromQL's label matchers: those of --match, and those that spare the server work. */
#pragma once

#include "client/cli/command.h"

/*
 * Checks that the array @given, which may be NULL, and @host_label go by labels that a host has on
 * all its series. Returns EXIT_YES, or reports the fault and returns the status to exit with.
 */
int matchers_check(const cJSON *given, const char *host_label);

/* Returns @given and @more, which may be empty, as they stand between braces. */
const char *matchers_join(const cJSON *given, const char *more);

/*
 * Returns a matcher that lets at least these @values of @label pass: an empty one if they would
 * take over @size_max bytes. Returns NULL if there are none.
 */
const char *matcher_narrow(const char *label, struct strings values, size_t size_max);
