/* The table of "cudaq fleet", which cudaq-fleet parses its arguments by too. */
#pragma once

#include "client/cli/command.h"

extern const struct command fleet_command;
