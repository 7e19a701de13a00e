/*
 * Finding out by experiment what in a caller's process keeps CUDA from starting.
 *
 * The driver is probed again with all of the caller's CUDA and loader variables dropped and its
 * limits raised. If that cures it, changes are taken back until only the needed ones are left.
 * CUDA_VISIBLE_DEVICES always stays, so no GPU is touched that the caller was not given.
 */
#pragma once

#include "driver/limits.h"
#include "driver/report.h"

/* Either a limit is raised, or a variable is dropped. */
struct change {
    const struct limit *limit;
    const char *variable;
    const char *entry; /* If set, only this entry of the list in the variable is dropped. */
};

ARRAY_STRUCT(changes, struct change);

struct experiment {
    struct changes cure; /* CUDA starts with these changes. Empty if none was found to help. */
    bool minimal;        /* Each of them is needed. False if the probes or the time ran out. */
};

/* @report is a caller's, and its probe has failed. */
struct experiment experiment_run(struct subject *subject, const struct driver_report *report);
