/* From a report's facts to its state, message and fix. */
#pragma once

#include "driver/report.h"

struct driver_verdict verdict_reach(struct call *call, const struct driver_report *report);

/* One line for the daemon's log, which changes only with the state. */
const char *verdict_log_line(const struct driver_report *report);
