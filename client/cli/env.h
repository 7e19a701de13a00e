/* What the commands env and exec share. */
#pragma once

#include "client/cli/command.h"

/* exec takes all but the first, --shell. */
extern const struct command_option env_options[];

/* Whether all that was named is found and reachable. */
bool env_is_yes(const cJSON *result);

/* Tells standard error what is missing or cannot be made reachable. */
void env_print_shortfalls(const cJSON *result);
