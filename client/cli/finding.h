/* What doctor and inspect print alike. */
#pragma once

#include "client/cli/print.h"

/* Prints the lines of @finding's fix, those that a shell would take for comments as plain advice.
 */
void print_fix(struct output *out, const cJSON *finding);
