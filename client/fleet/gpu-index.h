/* The GPUs of many hosts, from the server's index of labels. */
#pragma once

#include "client/fleet/prometheus.h"

/*
 * Gives a kind of GPU, with those of its @labels that are known, to each host that has none yet and
 * whose series of @metric are alike in them. It leaves the other hosts alone, and all of them if
 * the server does not offer its index, so the caller must query @metric for those.
 */
void hosts_read_gpu_index(struct hosts *hosts, const struct exchange *exchange, const cJSON *local,
                          const char *metric, struct strings labels);
