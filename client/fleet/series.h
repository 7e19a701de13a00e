/* Hosts from Prometheus. */
#pragma once

#include "client/fleet/endpoint.h"
#include "client/fleet/workload.h"

/*
 * Asks @endpoint, as the options in @local say, and for the facts that @workload needs, unless that
 * is NULL. Returns EXIT_YES, or reports the fault and returns the status to exit with.
 */
int hosts_read_series(struct hosts *hosts, const struct endpoint *endpoint, const cJSON *local,
                      const struct workload *workload);
