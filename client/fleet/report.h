/* The summary of a fleet as text. Every name and version in it comes from another host. */
#pragma once

#include "client/cli/command.h"

int report_print(const struct invocation *invocation, const cJSON *summary, struct output *out);
