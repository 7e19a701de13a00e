/*
 * The rules behind a verdict. Each returns a finding if its fault is there, or else NULL. It may
 * assume that the rules before it in verdict.c found nothing.
 */
#pragma once

#include "diagnose/finding.h"

typedef struct finding *rule(struct subject *subject, const struct driver_report *report);

/* verdict-kernel.c */
rule rule_gpus_taken, rule_module_missing, rule_no_gpu, rule_nodes_missing, rule_nodes_refused;

/* verdict-library.c */
rule rule_library_unlinked, rule_library_missing, rule_library_unusable, rule_library_unfit;

/* verdict-lost.c. The second applies to a usable driver, once that is settled. */
rule rule_gpus_gone, rule_gpus_lost;

/* verdict-probe.c */
rule rule_nvml_crashed, rule_probe_cut_short, rule_gpus_hidden, rule_no_usable_gpu,
    rule_init_refused, rule_not_probed;

/* A refinement returns a finding that explains the settled state better than @finding, or NULL. */
typedef struct finding *refinement(struct subject *subject, const struct driver_report *report,
                                   const struct finding *finding);

/* verdict-experiment.c */
refinement refine_by_experiment, refine_by_limit;

/* verdict-lost.c */
refinement refine_by_loss;

/* verdict-support.c */
refinement refine_by_generation;
