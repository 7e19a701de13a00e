/* Faults that show in what the probe met, once the files have been cleared. */
#include <string.h>

#include "common/text.h"
#include "driver/remedy.h"
#include "driver/rules.h"

#define RELOAD_UVM "sudo modprobe -r nvidia_uvm && sudo modprobe nvidia_uvm"

/*
 * Once CUDA has listed its GPUs, only NVML is left to crash, and CUDA programs do without that.
 * A hang there is another matter: it is what a wedged GPU looks like.
 */
const struct driver_verdict *rule_nvml_crashed(struct call *call,
                                               const struct driver_report *report)
{
    const struct outcome *probe = &report->probe;

    if (probe->kind != OUTCOME_CRASHED || !cJSON_GetArraySize(json_get(probe->report, "devices")))
        return NULL;
    return verdict_new(DRIVER_OK, "nvml-crashed", report->nvml.path, remedy_reinstall(call, report),
                       "CUDA works, but %s, which nvidia-smi needs, crashed: %s.",
                       report->nvml.path, probe->summary);
}

const struct driver_verdict *rule_probe_cut_short(struct call *call,
                                                  const struct driver_report *report)
{
    const struct outcome *probe = &report->probe;

    if (probe->kind == OUTCOME_CRASHED)
        return verdict_new(DRIVER_PROBE_CRASHED, "driver-crashed", report->library.path,
                           pool_printf(REMEDY_KERNEL_LOG "\n%s", remedy_reinstall(call, report)),
                           "The driver crashed when it was asked: %s.", probe->summary);
    if (probe->kind == OUTCOME_TIMED_OUT || probe->kind == OUTCOME_STUCK)
        return verdict_new(DRIVER_PROBE_TIMEOUT, "driver-hung", NULL,
                           REMEDY_KERNEL_LOG
                           "\n# After an Xid error, reset the GPU (nvidia-smi -r) or reboot.\n"
                           "# If the driver is only slow to start, run nvidia-persistenced.",
                           "The driver does not answer: %s.", probe->summary);
    return NULL;
}

const char *visible_devices(struct call *call, const struct driver_report *report)
{
    return report->of_caller ? call_getenv(call, "CUDA_VISIBLE_DEVICES") : NULL;
}

bool visible_devices_select_a_gpu(const struct driver_report *report, const char *visible)
{
    const char *first = pool_strndup(visible, strcspn(visible, ","));
    struct gpus known = gpus_of_nvml(report->probe.report);
    uint64_t ordinal;

    if (text_to_number(first, UINT64_MAX, &ordinal) == 0)
        return ordinal < MAXIMUM(known.count, 1);
    ARRAY_FOR_EACH (gpu, known)
        if (gpu->uuid && text_after(first, "GPU-") && text_after(gpu->uuid, first))
            return true;
    return false;
}

/* Schedulers set the variable for every job, so its being set is no reason to blame it. */
const struct driver_verdict *rule_gpus_hidden(struct call *call, const struct driver_report *report)
{
    const char *visible = visible_devices(call, report);
    const char *fix = "unset CUDA_VISIBLE_DEVICES";

    if (visible && !*visible)
        return verdict_new(DRIVER_NO_DEVICE, "gpus-hidden", NULL, fix,
                           "CUDA_VISIBLE_DEVICES is set but empty, which hides every GPU. Unset, "
                           "it would hide none.");
    if (visible && (*visible == '-' || report->probe.code == CUDA_INVALID_DEVICE ||
                    (probe_found_no_gpu(report) && !visible_devices_select_a_gpu(report, visible))))
        return verdict_new(DRIVER_NO_DEVICE, "gpus-hidden", NULL, fix,
                           "CUDA_VISIBLE_DEVICES is %s, which selects no usable GPU.",
                           shell_quote(visible));
    return NULL;
}

const struct driver_verdict *rule_no_usable_gpu(UNUSED struct call *call,
                                                const struct driver_report *report)
{
    if (!probe_found_no_gpu(report))
        return NULL;

    struct gpus known = gpus_of_nvml(report->probe.report);
    ARRAY_FOR_EACH (gpu, known)
        if (gpu->mig_enabled && !gpu->mig.count)
            return verdict_new(DRIVER_NO_DEVICE, "mig-empty", NULL,
                               pool_printf("sudo nvidia-smi -i %d -mig 0\n# Or make instances, "
                                           "with nvidia-smi mig -cgi PROFILE -C.",
                                           gpu->index),
                               "GPU %d is in MIG mode and has no instances, so CUDA cannot use it.",
                               gpu->index);

    const char *said = report->probe.summary ? report->probe.summary : "cuDeviceGetCount gave 0";
    if (report->platform == PLATFORM_WSL2)
        return verdict_new(DRIVER_NO_DEVICE, "no-usable-gpu", NULL,
                           "# Update NVIDIA's driver in Windows. Then:\nwsl.exe --shutdown",
                           "Windows passes on no usable GPU: %s.", said);
    if (report->bus.visible && !report->bus.gpus.count && report->platform == PLATFORM_LINUX)
        return verdict_new(
            DRIVER_NO_GPU, "gpu-gone", NULL, REMEDY_KERNEL_LOG,
            "NVIDIA's kernel module is loaded, but no NVIDIA GPU is on the PCI bus.");

    const char *hint =
        text_equal(report->module.flavor, "open")
            ? " The open module drives only Turing and later GPUs."
        : report->module.flavor
            ? " Blackwell and later GPUs need the open module, and this is the proprietary one."
            : "";
    return verdict_new(DRIVER_NO_DEVICE, "no-usable-gpu", NULL, REMEDY_KERNEL_LOG,
                       "The driver could start no GPU: %s. The kernel's log says why.%s", said,
                       hint);
}

static const struct driver_verdict *init_failed(const struct driver_report *report,
                                                const char *cause, const char *fix,
                                                const char *explanation)
{
    return verdict_new(DRIVER_INIT_FAILED, cause, NULL, fix, "CUDA does not start: %s.%s%s",
                       report->probe.summary, *explanation ? " " : "", explanation);
}

static const char *on_host(struct call *call, const char *fix)
{
    return platform_is_container(call) ? pool_printf("# On the host:\n%s", fix) : fix;
}

static const struct driver_verdict *sandbox_refuses(const struct driver_report *report)
{
    const char *refused = json_get_string(report->probe.report, "refused");

    return init_failed(
        report, "sandbox",
        "# Let the process write to /proc/self/task and call memfd_create. If /proc is read-only:\n"
        "sudo mount -o remount,rw /proc",
        refused ? pool_printf("This process is refused %s, which the driver needs.", refused)
                : "A system call failed, most likely because a sandbox refuses it.");
}

const struct driver_verdict *rule_init_refused(struct call *call,
                                               const struct driver_report *report)
{
    if (report->probe.kind != OUTCOME_REFUSED)
        return NULL;

    int code = report->probe.code;
    bool has_uvm = report->platform == PLATFORM_LINUX;
    const char *hmm_off =
        view_read_text(call->view, "/sys/module/nvidia_uvm/parameters/uvm_disable_hmm");

    if (code == CUDA_OPERATING_SYSTEM)
        return sandbox_refuses(report);
    if (code == CUDA_SYSTEM_NOT_READY)
        return init_failed(
            report, "fabric-not-ready",
            on_host(call, "sudo systemctl enable --now nvidia-fabricmanager"),
            report->bus.switches
                ? "This machine has NVSwitches, so Fabric Manager must run, at the driver's "
                  "version."
                : "The GPUs wait for their NVLink fabric, which Fabric Manager sets up.");
    if (code == CUDA_MPS_CONNECTION_FAILED)
        return init_failed(
            report, "mps-unreachable",
            "echo quit | sudo nvidia-cuda-mps-control; sudo nvidia-cuda-mps-control -d",
            "The Multi-Process Service does not answer.");
    if (code == CUDA_NOT_LICENSED)
        return init_failed(report, "not-licensed",
                           on_host(call, "sudo systemctl restart nvidia-gridd"),
                           "This virtual GPU has no licence.");
    if (code == CUDA_NOT_INITIALIZED && has_uvm && !text_equal(hmm_off, "Y") &&
        !text_equal(report->module.flavor, "proprietary"))
        return init_failed(report, "uvm-hmm",
                           on_host(call, "echo 'options nvidia_uvm uvm_disable_hmm=1' | sudo tee "
                                         "/etc/modprobe.d/nvidia-uvm-hmm.conf\n" RELOAD_UVM),
                           "Turning off HMM in nvidia_uvm is the likely cure.");
    if (code == CUDA_UNKNOWN && has_uvm)
        return init_failed(report, "uvm-broken", on_host(call, RELOAD_UVM),
                           "The usual cause is nvidia_uvm, left broken by a suspend.");
    return init_failed(report, "init-refused", REMEDY_KERNEL_LOG, "");
}
