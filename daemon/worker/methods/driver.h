/* What the methods that report on the driver share. */
#pragma once

#include "diagnose/verdict.h"
#include "methods/call.h"

/* The driver as the protocol gives it, in the result of "driver" and in others. */
cJSON *verdict_to_json(struct verdict verdict);

/* A scrape is a timer, whoever sends it: it lets a sleeping GPU sleep. */
static inline struct verdict monitor_verdict(struct call *call)
{
    return verdict_of_machine(call->subject, DRIVER_NO_WAKE | DRIVER_WITH_LOG);
}

/* Returns -1 if the driver looks right, but neither files nor a probe list its GPUs. */
static inline int64_t monitor_usable_gpus(const struct driver_report *report)
{
    if (!driver_is_usable(report))
        return 0;
    return report->gpus.count ? (int64_t)driver_usable_gpus(report) : -1;
}
