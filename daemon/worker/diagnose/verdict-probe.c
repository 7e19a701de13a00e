/* Faults that show in what the probe met, once the files have been cleared. */
#include "advice/driver.h"
#include "advice/host.h"
#include "diagnose/verdict-rules.h"
#include "diagnose/visible.h"

#define CONFIDENTIAL_CAUSE                                                                         \
    "A GPU in confidential-computing mode gives this error too, until it is attested and set "     \
    "ready."

/*
 * Once CUDA has listed its GPUs, only NVML is left to crash, and CUDA programs do without that.
 * A hang in NVML is another matter: it is what a wedged GPU looks like.
 */
struct finding *rule_nvml_crashed(struct subject *subject, const struct driver_report *report)
{
    const struct outcome *probe = &report->probe;
    const struct driver_library *nvml = &report->nvml;

    if (probe->kind != OUTCOME_CRASHED || !cJSON_GetArraySize(json_get(probe->report, "devices")))
        return NULL;
    return finding_new(
        (struct finding){
            ID_NVML_CRASHED, advise_driver_restored(subject, report, nvml), {nvml->path}},
        "CUDA works, but %s, which nvidia-smi needs, crashed: %s.", nvml->path, probe->summary);
}

struct finding *rule_probe_cut_short(struct subject *subject, const struct driver_report *report)
{
    const struct outcome *probe = &report->probe;

    if (probe->kind != OUTCOME_CRASHED && probe->kind != OUTCOME_TIMED_OUT &&
        probe->kind != OUTCOME_STUCK)
        return NULL;

    struct fix fix = advise_host(subject, NEED_KERNEL_LOG);

    if (probe->kind == OUTCOME_CRASHED) {
        fix = fix_then(fix, advise_driver_restored(subject, report, &report->library));
        return finding_new((struct finding){ID_DRIVER_CRASHED, fix, {report->library.path}},
                           "The driver crashed when it was asked: %s.", probe->summary);
    }
    fix = fix_then(fix, fix_manual("After an Xid error, reset the GPU or reboot. If the driver is "
                                   "only slow to start, run nvidia-persistenced."));
    return finding_new((struct finding){ID_DRIVER_HUNG, fix}, "The driver does not answer: %s.",
                       probe->summary);
}

struct finding *rule_gpus_hidden(struct subject *subject, const struct driver_report *report)
{
    struct finding *finding = visible_devices_fault(subject, report);

    return finding && finding->id == ID_GPUS_HIDDEN ? finding : NULL;
}

struct finding *rule_no_usable_gpu(struct subject *subject, const struct driver_report *report)
{
    if (!probe_found_no_gpu(report))
        return NULL;

    const char *said = report->probe.summary ?: "cuDeviceGetCount gave 0";
    struct fix log = advise_host(subject, NEED_KERNEL_LOG);

    ARRAY_FOR_EACH (gpu, gpus_of_nvml(report->probe.report))
        if (gpu->mig_enabled && !gpu->mig.count)
            return finding_new((struct finding){ID_MIG_EMPTY, advise_mig(subject, gpu->index)},
                               "GPU %d is in MIG mode and has no instances, so CUDA cannot use it.",
                               gpu->index);

    if (report->platform == PLATFORM_WSL2)
        return finding_new(
            (struct finding){ID_NO_USABLE_GPU,
                             fix_manual("Update the NVIDIA driver in Windows, and restart WSL.")},
            "Windows passes on no usable GPU: %s.", said);

    const struct generation *newest = support_needed(report).newest;

    if (newest && newest->last_branch && text_equal(report->module.flavor, "open"))
        return finding_new(
            (struct finding){ID_NO_USABLE_GPU, advise_last_branch(subject, newest)},
            "The driver could start no GPU: %s. The open module does not drive %s GPUs.", said,
            newest->name);

    const char *hint =
        text_equal(report->module.flavor, "open")
            ? " The open module drives only Turing and later GPUs."
        : report->module.flavor
            ? " Blackwell and later GPUs need the open module, and this is the proprietary one."
            : "";

    return finding_new((struct finding){ID_NO_USABLE_GPU, log},
                       "The driver could start no GPU: %s.%s", said, hint);
}

static struct finding *init_failed(const struct driver_report *report, enum finding_id id,
                                   struct fix fix, const char *explanation)
{
    return finding_new((struct finding){id, fix}, "CUDA does not start: %s.%s%s",
                       report->probe.summary, *explanation ? " " : "", explanation);
}

static struct finding *sandbox_refuses(struct subject *subject, const struct driver_report *report)
{
    const char *refused = json_get_string(report->probe.report, "refused");
    struct fix fix = fix_then(fix_manual("Let the process write to /proc/self/task and call "
                                         "memfd_create. If /proc is read-only:"),
                              advise_host(subject, NEED_WRITABLE_PROC));

    return init_failed(
        report, ID_SANDBOX, fix,
        refused ? pool_printf("This process is refused %s, which the driver needs.", refused)
                : "A system call failed, most likely because a sandbox refuses it.");
}

/* No file tells whether a GPU is in confidential-computing mode, so that cause is named too. */
static struct finding *fabric_not_ready(struct subject *subject, const struct driver_report *report)
{
    struct fix fabric = advise_fabric_manager(subject, report->kernel_version);
    const char *absent = fabric_manager_is_absent(subject) ? " It is not installed." : "";

    if (report->bus.switches)
        return init_failed(
            report, ID_FABRIC_NOT_READY, fix_then(fabric, advise_confidential_gpus()),
            pool_printf("This machine has NVSwitches, so Fabric Manager must run, at "
                        "the driver's version.%s " CONFIDENTIAL_CAUSE,
                        absent));
    return init_failed(report, ID_FABRIC_NOT_READY,
                       fix_then(fix_then(advise_confidential_gpus(),
                                         fix_manual("If the GPUs are joined by NVSwitches:")),
                                fabric),
                       pool_printf("The GPUs may wait for their NVLink fabric, which Fabric "
                                   "Manager sets up.%s " CONFIDENTIAL_CAUSE,
                                   absent));
}

static bool hmm_is_suspect(struct subject *subject, const struct driver_report *report)
{
    const char *off =
        view_read_text(subject->view, "/sys/module/nvidia_uvm/parameters/uvm_disable_hmm");

    return !text_equal(off, "Y") && !text_equal(report->module.flavor, "proprietary");
}

struct finding *rule_init_refused(struct subject *subject, const struct driver_report *report)
{
    int code = report->probe.code;
    bool has_uvm = report->platform == PLATFORM_LINUX;

    if (report->probe.kind != OUTCOME_REFUSED)
        return NULL;
    if (code == CUDA_OPERATING_SYSTEM)
        return sandbox_refuses(subject, report);
    if (code == CUDA_SYSTEM_NOT_READY)
        return fabric_not_ready(subject, report);
    if (code == CUDA_MPS_CONNECTION_FAILED)
        return init_failed(report, ID_MPS_UNREACHABLE, advise_host(subject, NEED_MPS),
                           "The Multi-Process Service does not answer.");
    if (code == CUDA_NOT_LICENSED)
        return init_failed(report, ID_NOT_LICENSED, advise_host(subject, NEED_LICENCE),
                           "This virtual GPU has no licence.");
    if (code == CUDA_NOT_INITIALIZED && has_uvm && hmm_is_suspect(subject, report))
        return init_failed(
            report, ID_UVM_HMM,
            fix_then(advise_host(subject, NEED_HMM_OFF), advise_host(subject, NEED_UVM_RELOADED)),
            "Turning off HMM in nvidia_uvm is the likely cure.");
    if (code == CUDA_UNKNOWN && has_uvm)
        return init_failed(report, ID_UVM_BROKEN, advise_host(subject, NEED_UVM_RELOADED),
                           "The usual cause is nvidia_uvm, left broken by a suspend.");
    return init_failed(report, ID_INIT_REFUSED, advise_host(subject, NEED_KERNEL_LOG), "");
}

/* This is the last rule, and it always holds. */
struct finding *rule_not_probed(UNUSED struct subject *subject, const struct driver_report *report)
{
    if (report->probe.kind == OUTCOME_NOT_STARTED)
        return finding_new(
            (struct finding){ID_PROBE_NOT_STARTED,
                             fix_manual("Reinstall cudaq, or lift the limit on processes.")},
            "The driver's files look right, but %s.", report->probe.summary);
    return finding_new((struct finding){ID_NOT_PROBED},
                       "The driver's files look right. The GPU was not asked: %s.",
                       report->unprobed ?: "CUDA was not started");
}
