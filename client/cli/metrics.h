/* What "cudaq metrics" and cudaq-exporter add to the daemon's metrics. */
#pragma once

/* To be followed by the value and a newline. */
#define METRICS_UP                                                                                 \
    "# HELP cudaq_up Whether cudaq answered. If not, its other series are absent.\n"               \
    "# TYPE cudaq_up gauge\n"                                                                      \
    "cudaq_up "
