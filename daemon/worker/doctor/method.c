/* The method "doctor". */
#include "doctor/rules.h"
#include "doctor/summary.h"

/* Causes before symptoms: of two findings with one cause, the first is kept. */
static doctor_rule *const rules[] = {
    /* What explains the driver's state better than its verdict does. */
    find_musl,
    find_stale_cache,
    find_not_injected,
    find_wsl_companion,

    find_driver_fault,
    find_hidden_gpus,
    find_other_link_target,
    find_nvml_fault,
    find_missing_companions,
    find_missing_link,
    find_next_boot_fault,
    find_host_libraries,
    find_cdi_faults,

    find_bad_variables,
    find_empty_toolkit_variable,

    find_conflicting_wheels,
    find_shared_paths,
    find_hollow_wheels,
    find_unusable_libraries,
    find_framework_faults,
    find_old_cudnn,
    find_library_faults,

    find_missing_kernels,
    find_unserved_runtimes,
    find_unserved_nvcc,
    find_other_nvcc,
    find_nvcc_of_other_major,
    find_older_ptxas,
    find_two_runtimes,
    find_lookalikes,
    find_cpu_builds,
};

static cJSON *doctor_run(struct call *call)
{
    struct doctor *doctor = doctor_new(call);
    cJSON *result = cJSON_CreateObject();
    bool ok = true;

    if (!doctor)
        return NULL;
    for (size_t i = 0; i < LENGTH(rules); i++)
        rules[i](doctor);
    ARRAY_FOR_EACH (finding, doctor->findings)
        ok &= finding->severity != SEVERITY_ERROR;

    cJSON_AddBoolToObject(result, "ok", ok);
    summary_to_json(result, doctor);
    cJSON_AddItemToObject(result, "findings", findings_to_json(doctor));
    return result;
}

const struct handler doctor_handler = {
    .params = (const struct param[]){{"python", PARAM_STRING}, {0}},
    .run = doctor_run,
};
