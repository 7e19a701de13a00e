/* The answer of "cudaq fleet". cudaq-fleet(1) describes its fields. */
#pragma once

#include "client/fleet/workload.h"

/* What is asked of each host beyond a working driver. Either may be NULL. */
struct demands {
    const char *minimum; /* The lowest version of the driver that will do. */
    const struct workload *workload;
};

/* Judges @hosts, and sorts them. */
cJSON *summary_new(struct hosts *hosts, struct demands demands);

/* Returns the number of hosts that need attention. */
size_t summary_count_ailing(const cJSON *summary);

/* Whether it is an all-clear. */
bool summary_is_yes(const cJSON *summary);
