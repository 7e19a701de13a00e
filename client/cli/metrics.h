/* What "cudaq metrics" and cudaq-exporter add to the daemon's metrics, and how files are renewed.
 */
#pragma once

#include "client/cli/command.h"

/* To be followed by the value and a newline. */
#define METRICS_UP                                                                                 \
    "# HELP cudaq_up Whether cudaq answered. If not, its other series are absent.\n"               \
    "# TYPE cudaq_up gauge\n"                                                                      \
    "cudaq_up "

/* Has --watch print at least every @seconds, in place of the command's renew_seconds. */
void invocation_renew_every(struct invocation *invocation, int seconds);
