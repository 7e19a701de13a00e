/* What the commands env and exec share. */
#pragma once

#include "client/cli/command.h"

/* exec takes all but the first, --shell. */
extern const struct command_option env_options[];

/* Tells standard error what is missing or cannot be made reachable. */
void env_print_shortfalls(const cJSON *result);
