#include "driver/verdict.h"

#include "driver/releases.h"
#include "driver/rules.h"

/* Causes before symptoms: what files show goes before what the driver returned. */
static rule *const rules[] = {
    rule_nvml_crashed,     rule_gpus_taken,    rule_module_missing, rule_library_unlinked,
    rule_library_unusable, rule_library_unfit, rule_no_gpu,         rule_library_missing,
    rule_probe_cut_short,  rule_nodes_refused, rule_nodes_missing,  rule_gpus_hidden,
    rule_no_usable_gpu,    rule_init_refused,
};

const struct driver_verdict *verdict_new(enum driver_state state, const char *cause,
                                         const char *path, const char *fix, const char *format, ...)
{
    struct driver_verdict *verdict = POOL_NEW(struct driver_verdict);
    va_list arguments;

    va_start(arguments, format);
    *verdict = (struct driver_verdict){state, cause, pool_vprintf(format, arguments), fix, path};
    va_end(arguments);
    return verdict;
}

static int probe_gpu_count(const struct driver_report *report)
{
    const cJSON *devices = json_get(report->probe.report, "devices");

    return report->probe.kind == OUTCOME_OK && devices ? cJSON_GetArraySize(devices) : -1;
}

bool probe_found_no_gpu(const struct driver_report *report)
{
    return report->probe.code == CUDA_NO_DEVICE || probe_gpu_count(report) == 0;
}

bool probe_failed(const struct driver_report *report)
{
    enum outcome_kind kind = report->probe.kind;

    return probe_found_no_gpu(report) ||
           (kind != OUTCOME_NONE && kind != OUTCOME_OK && kind != OUTCOME_NOT_STARTED);
}

/* Nodes can be left over, so they count only where the bus cannot be seen. */
bool gpu_is_likely(const struct driver_report *report)
{
    return report->bus.gpus.count || report->module.loaded || report->platform != PLATFORM_LINUX ||
           (!report->bus.visible && nodes_find(&report->nodes, NODE_GPU));
}

struct driver_verdict verdict_reach(struct call *call, const struct driver_report *report)
{
    if (probe_gpu_count(report) > 0)
        return (struct driver_verdict){DRIVER_OK};

    for (size_t i = 0; i < LENGTH(rules); i++) {
        const struct driver_verdict *verdict = rules[i](call, report);
        if (verdict)
            return *verdict;
    }
    if (report->probe.kind == OUTCOME_NOT_STARTED)
        return *verdict_new(
            DRIVER_NOT_PROBED, "probe-not-started", NULL,
            "# Reinstall cudaq, or lift the limit that keeps it from starting a process.",
            "The driver's files look right, but %s.", report->probe.summary);
    return *verdict_new(DRIVER_NOT_PROBED, "not-probed", NULL, NULL,
                        "The driver's files look right. The GPU was not asked: %s.",
                        report->unprobed ? report->unprobed : "CUDA was not started");
}

static const char *or_none(const char *text)
{
    return text ? text : "none";
}

const char *verdict_log_line(const struct driver_report *report)
{
    const char *message = report->verdict.message;

    return pool_printf("%s (module %s, library %s, CUDA %s, usable GPUs %zu)%s%s",
                       driver_state_name(report->verdict.state), or_none(report->kernel_version),
                       or_none(report->library.version), or_none(level_text(report->level)),
                       driver_is_usable(report) ? report->gpus.count : 0, message ? ": " : "",
                       message ? message : "");
}
