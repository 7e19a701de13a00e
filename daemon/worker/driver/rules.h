/*
 * The rules behind verdict_reach(). Each returns the verdict if its fault is there, else NULL, and
 * may assume that the rules before it in verdict.c found nothing. Private to driver/.
 */
#pragma once

#include "driver/verdict.h"

typedef const struct driver_verdict *rule(struct call *call, const struct driver_report *report);

/* rules-kernel.c */
rule rule_gpus_taken, rule_module_missing, rule_no_gpu, rule_nodes_missing, rule_nodes_refused;

/* rules-library.c */
rule rule_library_unlinked, rule_library_missing, rule_library_unusable, rule_library_unfit;

/* rules-probe.c */
rule rule_nvml_crashed, rule_probe_cut_short, rule_gpus_hidden, rule_no_usable_gpu,
    rule_init_refused;

/* Whether the probe got as far as cuInit and was told that there is no GPU. */
bool probe_found_no_gpu(const struct driver_report *report);

/* Whether the probe has shown a failure, as opposed to nothing. */
bool probe_failed(const struct driver_report *report);

/* A caller's CUDA_VISIBLE_DEVICES. NULL if it is not set, or the report is the machine's. */
const char *visible_devices(struct call *call, const struct driver_report *report);

/* Whether the first entry of @visible is known to name a GPU, provided that there is one. */
bool visible_devices_select_a_gpu(const struct driver_report *report, const char *visible);

/* Whether anything but the probe speaks for there being a GPU. */
bool gpu_is_likely(const struct driver_report *report);
