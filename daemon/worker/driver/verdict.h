/* From a report's facts to its state, message and fix. */
#pragma once

#include "driver/report.h"

/* A verdict in the pool, with the message that @format makes. */
PRINTF(5)
const struct driver_verdict *verdict_new(enum driver_state state, const char *cause,
                                         const char *path, const char *fix, const char *format,
                                         ...);

struct driver_verdict verdict_reach(struct call *call, const struct driver_report *report);

/* One line for the daemon's log, which changes only with the state. */
const char *verdict_log_line(const struct driver_report *report);
