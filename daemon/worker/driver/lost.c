#include "driver/lost.h"

#include <time.h>

#include "driver/support.h"

#define LOST_RETRY_SECONDS 120

static void lost_add(struct driver_report *report, const char *bus_id, enum loss loss)
{
    if (!driver_has_lost(report, bus_id))
        ARRAY_PUSH(report->lost, {bus_id, loss});
}

static bool cuda_lists(const struct driver_report *report, const char *bus_id)
{
    return driver_probed_gpus(report) > 0 && gpus_at(report->gpus, bus_id);
}

/* The machine's list is of usable GPUs. A caller's keeps all, since its places are ordinals. */
static void lost_leave_out(struct driver_report *report)
{
    struct gpus kept = {0};

    ARRAY_FOR_EACH (gpu, report->gpus)
        if (report->of_caller || !driver_has_lost(report, gpu->bus_id))
            ARRAY_PUSH(kept, *gpu);
    report->gpus = kept;
}

void lost_find_on_bus(struct subject *subject, struct driver_report *report)
{
    if (report->platform != PLATFORM_LINUX || !report->bus.visible || !report->module.loaded)
        return;

    ARRAY_FOR_EACH (gpu, report->bus.gpus) {
        if (gpu->silent)
            lost_add(report, gpu->bus_id, LOSS_OFF_BUS);
        else if (!gpu->driver && !gpu->aside && pci_count(&report->bus, "nvidia") &&
                 !support_dropped(report, gpu) && !cuda_lists(report, gpu->bus_id))
            lost_add(report, gpu->bus_id, LOSS_UNBOUND);
    }
    ARRAY_FOR_EACH (gpu, gpus_of_module(subject->view))
        if (!pci_find(&report->bus, gpu->bus_id) && !cuda_lists(report, gpu->bus_id))
            lost_add(report, gpu->bus_id, LOSS_REMOVED);
    ARRAY_FOR_EACH (bus_id, report->vanished)
        if (!cuda_lists(report, *bus_id))
            lost_add(report, *bus_id, LOSS_REMOVED);
    ARRAY_FOR_EACH (bus_id, kernel_log_fallen(&report->log)) {
        const struct pci_gpu *gpu = pci_find(&report->bus, *bus_id);

        if (!cuda_lists(report, *bus_id) && !(gpu && gpu->aside))
            lost_add(report, *bus_id, gpu ? LOSS_OFF_BUS : LOSS_REMOVED);
    }
    lost_leave_out(report);
}

/* A sandbox may give CUDA other bus ids than it shows in /sys. */
static bool lists_are_comparable(const struct driver_report *report)
{
    ARRAY_FOR_EACH (gpu, report->gpus)
        if (!pci_find(&report->bus, gpu->bus_id))
            return false;
    return report->gpus.count > 0;
}

static size_t count_nodes(const struct driver_report *report, bool refused)
{
    size_t count = 0;

    ARRAY_FOR_EACH (node, report->nodes.found)
        count += node->role == NODE_GPU && (node->refusal != 0) == refused;
    return count;
}

/* Whether this process has been given only some of the GPUs' nodes. */
static bool is_confined(const struct driver_report *report)
{
    return count_nodes(report, true) || subject_is_container(report->subject);
}

/*
 * @minor is -1 where /proc does not tell. A sandbox may hide that file and the node together, so
 * this process must then have as many nodes as the module has GPUs.
 */
static bool is_in_reach(const struct driver_report *report, int minor)
{
    ARRAY_FOR_EACH (node, report->nodes.found)
        if (node->role == NODE_GPU && node->minor == minor)
            return !node->refusal;
    return minor < 0 && count_nodes(report, false) >= pci_count(&report->bus, "nvidia");
}

/* The machine's probe never joins MPS. */
static bool cuda_may_list_fewer(const struct driver_report *report, struct gpus nvml)
{
    const struct subject *subject = report->subject;
    const char *pipes = subject_getenv(subject, "CUDA_MPS_PIPE_DIRECTORY") ?: "/tmp/nvidia-mps";

    ARRAY_FOR_EACH (gpu, nvml)
        if (gpu->mig_enabled)
            return true;
    return report->of_caller && view_exists(subject->view, path_join(pipes, "control"));
}

/* With no NVML to rule out MIG, only /proc can. */
static void lost_judge_unlisted(struct subject *subject, struct driver_report *report,
                                struct strings unlisted)
{
    bool probed = driver_probed_gpus(report) > 0;
    struct gpus nvml = probed ? driver_ask_nvml(subject, report) : (struct gpus){0};

    if (!nvml.count && probed && gpus_have_instances(subject->view))
        return;
    ARRAY_FOR_EACH (bus_id, unlisted) {
        if (!gpus_at(nvml, *bus_id))
            lost_add(report, *bus_id, LOSS_NOT_STARTED);
        else if (!cuda_may_list_fewer(report, nvml))
            lost_add(report, *bus_id, LOSS_NOT_IN_CUDA);
    }
}

void lost_find_unlisted(struct subject *subject, struct driver_report *report)
{
    struct strings unlisted = {0};
    size_t known = report->lost.count;

    if (report->platform != PLATFORM_LINUX || !driver_may_read_gpus(subject, report) ||
        (report->of_caller && subject_getenv(subject, "CUDA_VISIBLE_DEVICES")) ||
        !lists_are_comparable(report))
        return;

    ARRAY_FOR_EACH (gpu, report->bus.gpus) {
        if (!text_equal(gpu->driver, "nvidia") || gpu->aside ||
            gpus_at(report->gpus, gpu->bus_id) || driver_has_lost(report, gpu->bus_id))
            continue;

        struct gpu_information information = gpu_read_information(subject->view, gpu->bus_id);

        if (information.excluded)
            gpu->aside = ASIDE_EXCLUDED;
        else if (is_in_reach(report, information.minor))
            ARRAY_PUSH(unlisted, gpu->bus_id);
    }
    if (unlisted.count)
        lost_judge_unlisted(subject, report, unlisted);

    /* A reset brings such a GPU back with no change in files, so nothing else would show that. */
    if (report->lost.count > known && time(NULL) - report->probe.time >= LOST_RETRY_SECONDS)
        driver_probe_again(subject, report);
}

bool loss_spares_caller(const struct driver_report *report)
{
    const char *visible = subject_getenv(report->subject, "CUDA_VISIBLE_DEVICES");
    size_t usable = driver_usable_gpus(report);

    if (!report->of_caller || !usable || usable < report->gpus.count)
        return false;
    if (visible)
        return usable >= strings_split(visible, ",").count;
    return is_confined(report) && count_nodes(report, false) == usable;
}

const char *loss_name(enum loss loss)
{
    static const char *const names[] = {
        [LOSS_OFF_BUS] = "off-bus",         [LOSS_REMOVED] = "removed",
        [LOSS_UNBOUND] = "unbound",         [LOSS_NOT_STARTED] = "not-started",
        [LOSS_NOT_IN_CUDA] = "not-in-cuda",
    };

    return names[loss];
}
