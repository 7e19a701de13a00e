/* What the commands "mounts" and "cdi" share. */
#pragma once

#include "client/cli/command.h"

/* clang-format off */
#define CONTAINER_OPTIONS \
    {"devices", OPTION_STRING, "LIST", "Indexes, UUIDs, MIG instances, all or none (all)"}, \
    {"capabilities", OPTION_STRING, "LIST", "As in NVIDIA_DRIVER_CAPABILITIES (compute,utility)"}, \
    {"no-probe", OPTION_FLAG, NULL, "Answer from files, without asking the GPU", "no_probe"}
/* clang-format on */

/* Prints the warnings of @result and, if it is a no, its cause and fix. Returns the exit status. */
int container_explain(const cJSON *result);
