/* The GPUs of many hosts, from the server's index of labels. */
#pragma once

#include "client/fleet/prometheus.h"

/*
 * Gives a kind of GPU, with those of its @labels filled in that are known, to each host whose GPUs
 * are alike in them. It leaves the other hosts alone, and all of them if the server does not offer
 * its index, so the caller must query cudaq_gpu_info for those.
 */
void hosts_read_gpu_index(struct hosts *hosts, const struct exchange *exchange, const cJSON *local,
                          struct strings labels);
