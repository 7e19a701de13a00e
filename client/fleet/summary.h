/* The answer of "cudaq fleet". cudaq-fleet(1) describes its fields. */
#pragma once

#include "client/fleet/hosts.h"

/* Judges @hosts, and sorts them. @minimum is the lowest version that will do, or NULL. */
cJSON *summary_new(struct hosts *hosts, const char *minimum);

/* Whether no host needs attention. */
bool summary_is_yes(const cJSON *summary);
