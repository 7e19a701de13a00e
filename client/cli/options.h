/* The command line, parsed by a command's table. */
#pragma once

#include "client/cli/command.h"

/* The options for all commands. Ends with a NULL name. */
extern const struct command_option common_options[];

/* Returns the index in @argv of the command's name, the first operand; 0 if there is none. */
int options_find_command(int argc, char **argv);

/*
 * Fills @invocation, whose command may be NULL, from all of @argv but the word at @command_index.
 * Returns EXIT_YES, or reports the fault and returns EXIT_USAGE.
 */
int options_parse(struct invocation *invocation, int argc, char **argv, int command_index);

/* Makes invocation->client, as the options for all say. Returns EXIT_YES or the exit status. */
int options_make_client(struct invocation *invocation);
