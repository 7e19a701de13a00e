/*
 * The method "metrics": the machine in Prometheus' text format. docs/monitoring.md lists the
 * series.
 *
 * A series is stored once for each host of a fleet, so their number is bounded whatever is
 * installed: a healthy host with eight GPUs stays below 100.
 */
#include "build-config.h"
#include "catalog/releases.h"
#include "diagnose/next-boot.h"
#include "driver/lost.h"
#include "methods/driver.h"
#include "methods/exposition.h"
#include "resolve/resolve.h"

#define SONAMES_PER_LIBRARY 4
#define XID_SERIES_MAX 32

static void add_driver(struct exposition *out, const struct driver_report *report)
{
    exposition_family(out, "driver_info",
                      "Versions of the loaded module and of libcuda, and the CUDA that it serves.");
    exposition_sample(out,
                      METRIC_LABELS({"kernel_version", report->kernel_version},
                                    {"library_version", report->library.version},
                                    {"cuda_version", level_text(report->level)},
                                    {"flavor", report->module.flavor}),
                      1);
    exposition_gauge(out, "driver_branch", "The first number of the loaded module's version.",
                     release_branch(report->kernel_version) ?: -1);
    exposition_gauge(out, "driver_forward_compatible",
                     "Whether libcuda is a forward-compatibility one over an older module.",
                     report->fit == FIT_FORWARD);
}

static void add_state(struct exposition *out, struct verdict verdict)
{
    exposition_family(out, "driver_state", "1 for the driver's state, and 0 for the others.");
    for (enum driver_state state = 0; state < DRIVER_STATE_COUNT; state++)
        exposition_sample(out, METRIC_LABELS({"state", driver_state_name(state)}),
                          state == verdict.driver->state);

    exposition_family(out, "driver_cause_info", "What is wrong with the driver.");
    if (verdict_cause(verdict))
        exposition_sample(out,
                          METRIC_LABELS({"state", driver_state_name(verdict.driver->state)},
                                        {"cause", verdict_cause(verdict)}),
                          1);
}

static void add_next_boot(struct exposition *out, const struct driver_report *report)
{
    const struct disk_modules *disk = &report->disk;
    struct next_boot next = next_boot_judge(report);

    exposition_gauge(out, "reboot_pending",
                     "Whether a reboot would load another version of the module.",
                     driver_reboot_pending(report));

    exposition_family(out, "next_module_info", "The other version that a reboot would load.");
    if (driver_reboot_pending(report) > 0)
        exposition_sample(out, METRIC_LABELS({"version", disk->next.info.version}), 1);

    /* Where the running kernel is to have none either, the module comes from elsewhere. */
    if (disk->running.listed)
        exposition_gauge(out, "next_kernel_lacks_module",
                         "Whether the kernel of the next boot lacks NVIDIA's module.",
                         !disk->next.path && next.outlook != OUTLOOK_NONE);

    exposition_family(out, "next_boot_info", "Whether the driver will work after the next boot.");
    if (next.outlook != OUTLOOK_NONE)
        exposition_sample(out,
                          METRIC_LABELS({"verdict", outlook_name(next.outlook)},
                                        {"cause", next_boot_cause(&next)},
                                        {"kernel", report->boot.kernel},
                                        {"boot_loader", report->boot.loader}),
                          1);
}

static void add_missing_gpus(struct exposition *out, const struct driver_report *report)
{
    int64_t aside[ASIDE_COUNT] = {0};

    exposition_gauge(out, "lost_gpus", "GPUs that have left the bus, or that the driver has lost.",
                     report->bus.visible ? (int64_t)report->lost.count : -1);
    exposition_family(out, "lost_gpu_info", "A lost GPU, and how it is lost.");
    ARRAY_FOR_EACH (gpu, report->lost)
        exposition_sample(
            out, METRIC_LABELS({"pci_bus_id", gpu->bus_id}, {"reason", loss_name(gpu->loss)}), 1);

    exposition_family(out, "set_aside_gpus", "GPUs on the bus that are not meant for CUDA here.");
    ARRAY_FOR_EACH (gpu, report->bus.gpus)
        aside[gpu->aside]++;
    for (enum aside reason = ASIDE_NONE + 1; reason < ASIDE_COUNT; reason++)
        exposition_sample(out, METRIC_LABELS({"reason", aside_name(reason)}), aside[reason] ?: -1);
}

static void add_gpu_counts(struct exposition *out, const struct driver_report *report)
{
    const struct pci_bus *bus = &report->bus;
    int64_t wanted = (int64_t)(bus->gpus.count - pci_count_aside(bus));
    int64_t usable = monitor_usable_gpus(report);
    struct strings drivers = {0};

    exposition_gauge(out, "usable_gpus", "GPUs that CUDA can use. One in MIG mode counts once.",
                     usable);
    if (!bus->visible)
        return;
    exposition_gauge(out, "unusable_gpus", "GPUs on the bus that are neither usable nor set aside.",
                     usable < 0 ? -1 : MAXIMUM(wanted - usable, 0));

    exposition_family(out, "pci_gpus",
                      "NVIDIA's GPUs on the PCI bus, by the driver bound to them.");
    strings_add(&drivers, "nvidia");
    ARRAY_FOR_EACH (gpu, bus->gpus)
        if (gpu->driver)
            strings_add(&drivers, gpu->driver);
    ARRAY_FOR_EACH (driver, drivers)
        exposition_sample(out, METRIC_LABELS({"driver", *driver}),
                          (int64_t)pci_count(bus, *driver));
    exposition_sample(out, METRIC_LABELS({"driver", "none"}), (int64_t)pci_count(bus, NULL));
}

static struct metric_label gpu_label(const struct gpu *gpu)
{
    return (struct metric_label){"gpu", pool_printf("%d", gpu->index)};
}

/* One series stands for all GPUs that NVIDIA_REQUIRE_CUDA cannot tell apart. */
static void add_gpu_kinds(struct exposition *out, struct gpus gpus)
{
    exposition_family(out, "usable_gpus_by_kind", "Usable GPUs, by brand and compute capability.");
    ARRAY_FOR_EACH (gpu, gpus) {
        int64_t earlier = 0, count = 0;

        ARRAY_FOR_EACH (other, gpus) {
            bool alike =
                text_equal(other->brand, gpu->brand) && other->capability == gpu->capability;

            count += alike;
            earlier += alike && other < gpu;
        }
        if (!earlier)
            exposition_sample(
                out,
                METRIC_LABELS({"brand", gpu->brand},
                              {"compute_capability", capability_text(gpu->capability)}),
                count);
    }
}

static void add_gpus(struct exposition *out, struct gpus gpus)
{
    add_gpu_kinds(out, gpus);
    exposition_family(out, "gpu_info", "A usable GPU, under nvidia-smi's index.");
    ARRAY_FOR_EACH (gpu, gpus)
        exposition_sample(out,
                          METRIC_LABELS(gpu_label(gpu), {"uuid", gpu->uuid}, {"name", gpu->name},
                                        {"pci_bus_id", gpu->bus_id},
                                        {"compute_capability", capability_text(gpu->capability)}),
                          1);

    exposition_family(out, "gpu_memory_bytes", "The size of a GPU's memory.");
    ARRAY_FOR_EACH (gpu, gpus)
        exposition_sample(out, METRIC_LABELS(gpu_label(gpu)), gpu->memory_bytes);

    exposition_family(out, "gpu_mig_instances", "The instances of a GPU that is in MIG mode.");
    ARRAY_FOR_EACH (gpu, gpus)
        if (gpu->mig_enabled)
            exposition_sample(out, METRIC_LABELS(gpu_label(gpu)), (int64_t)gpu->mig.count);
}

static void add_log(struct exposition *out, const struct kernel_log *log)
{
    size_t series = 0;

    if (!log->readable)
        return;
    exposition_gauge(out, "kernel_log_complete",
                     "Whether the kernel's log reaches back to the loading of the module.",
                     log->complete);
    exposition_family(out, "xids", "Xids in the log since the module was loaded, by their need.");
    for (enum xid_need need = 0; need < XID_NEED_COUNT; need++)
        exposition_sample(out, METRIC_LABELS({"need", xid_need_name(need)}),
                          (int64_t)log->totals[need]);

    exposition_family(out, "gpu_xids",
                      "Those of a GPU that call for a reset, a reboot or service.");
    ARRAY_FOR_EACH (xid, log->xids)
        if (logged_xid_is_open(xid) && series++ < XID_SERIES_MAX)
            exposition_sample(out,
                              METRIC_LABELS({"pci_bus_id", xid->last.bus_id},
                                            {"xid", pool_printf("%d", xid->number)},
                                            {"need", xid_need_name(xid->need)}),
                              (int64_t)xid->count);
}

static void add_probe(struct exposition *out, const struct outcome *probe)
{
    if (probe->kind == OUTCOME_NONE)
        return;
    exposition_gauge(out, "last_probe_timestamp_seconds", "When the last probe ended.",
                     probe->time);
    if (probe->kind == OUTCOME_OK || probe->kind == OUTCOME_REFUSED)
        exposition_gauge(out, "probe_result_code", "The CUresult that the last probe got.",
                         probe->code);
}

static void add_library(struct exposition *out, struct resolver *resolver, const char *name)
{
    struct strings sonames = {0};

    ARRAY_FOR_EACH (copy, resolver_copies(resolver, catalog_find(name, KIND_LIBRARY))) {
        const char *soname = (*copy)->soname;

        if (soname && sonames.count < SONAMES_PER_LIBRARY && strings_add(&sonames, soname))
            exposition_sample(out,
                              METRIC_LABELS({"name", name}, {"soname", soname},
                                            {"version", copy_version(resolver, *copy)}),
                              1);
    }
}

/* These are the machine's, so a caller that runs its own worker must not bring its venv. */
static void add_libraries(struct exposition *out, const struct call *call)
{
    static const char *const names[] = {"cudart",   "nvrtc",    "cublas", "cufft",
                                        "cusolver", "cusparse", "cudnn",  "nccl"};
    struct resolver *resolver = resolver_new(subject_of_machine(call->subject));
    exposition_family(out, "library_info", "The first copy of a soname among system libraries.");
    for (size_t i = 0; i < LENGTH(names); i++)
        add_library(out, resolver, names[i]);
}

static cJSON *metrics_run(struct call *call)
{
    struct verdict verdict = monitor_verdict(call);
    const struct driver_report *report = verdict.driver;
    cJSON *result = cJSON_CreateObject();
    struct exposition out = {0};

    add_driver(&out, report);
    add_state(&out, verdict);
    add_next_boot(&out, report);
    add_gpu_counts(&out, report);
    add_missing_gpus(&out, report);
    if (driver_is_usable(report))
        add_gpus(&out, report->gpus);
    add_log(&out, &report->log);
    add_probe(&out, &report->probe);
    add_libraries(&out, call);
    exposition_family(&out, "build_info", "The version of cudaq.");
    exposition_sample(&out, METRIC_LABELS({"version", PROJECT_VERSION}), 1);

    json_add_string(result, "text", pool_take(&out.text));
    return result;
}

const struct handler metrics_handler = {
    .params = (const struct param[]){{0}},
    .run = metrics_run,
};
