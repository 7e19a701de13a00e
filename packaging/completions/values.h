/* Candidates for operands and for the values of options, printed as complete.c describes. */
#pragma once

#include "client/cli/command.h"

/* Prints @word if it starts with @typed, in any letter case. */
void offer(const char *typed, const char *word, const char *description);

void offer_values(const struct command_option *option, const char *typed);

/* @kind is the value of --kind, or NULL. */
void offer_operands(const struct command *command, const char *kind, const char *typed);
