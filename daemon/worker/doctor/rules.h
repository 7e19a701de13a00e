/* The rules, by subject. Each adds the findings of its kind; method.c has their order. */
#pragma once

#include "doctor/doctor.h"

/* The caller's variables disagree on which toolkit to use. */
#define CAUSE_TWO_TOOLKITS "two toolkits"

typedef void doctor_rule(struct doctor *doctor);

/* rules-driver.c: the driver's state. */
doctor_rule find_not_injected, find_wsl_companion, find_driver_fault, find_hidden_gpus,
    find_next_boot_fault;

/* rules-driver-files.c: the driver's other files. */
doctor_rule find_other_link_target, find_missing_link, find_nvml_fault, find_missing_companions;

/* rules-loader.c: the loader's configuration and the C library. */
doctor_rule find_musl, find_stale_cache, find_host_libraries;

/* rules-variables.c */
doctor_rule find_bad_variables, find_empty_toolkit_variable;

/* rules-wheels.c */
doctor_rule find_conflicting_wheels, find_shared_paths, find_hollow_wheels, find_lookalikes,
    find_cpu_builds;

/* rules-libraries.c: what would not load. */
doctor_rule find_framework_faults, find_unusable_libraries, find_library_faults;

/* rules-requirements.c: what a framework's wheel asks for. */
doctor_rule find_old_cudnn;

/* How to get the release of @library that @framework asks for; NULL if that does not help. */
const char *fix_by_requirement(const struct doctor *doctor, const struct framework *framework,
                               const struct library *library);

/* rules-toolkit.c: versions that do not go together. */
doctor_rule find_missing_kernels, find_unserved_runtimes, find_unserved_nvcc, find_other_nvcc,
    find_nvcc_of_other_major, find_older_ptxas, find_two_runtimes;

/* rules-containers.c */
doctor_rule find_cdi_faults;

/* parts.c: judges what @library, which is one of @inspection's, opens on demand. */
void judge_parts(struct doctor *doctor, const struct inspection *inspection,
                 const struct library *library);
