/* GPUs that are lost, beside others that work or as the cause of a failure of them all. */
#include "advice/driver.h"
#include "diagnose/verdict-rules.h"

static const char *lost_sentences(const struct driver_report *report)
{
    static const char *const predicates[] = {
        [LOSS_OFF_BUS] = "has fallen off the bus",
        [LOSS_REMOVED] = "is no longer on the PCI bus",
        [LOSS_UNBOUND] = "is on the bus, but NVIDIA's kernel module has not taken it",
        [LOSS_NOT_STARTED] = "is on the bus, but the driver does not list it",
        [LOSS_NOT_IN_CUDA] = "is known to NVML, but CUDA does not list it",
    };
    struct strings sentences = {0};

    ARRAY_FOR_EACH (gpu, report->lost)
        ARRAY_PUSH(sentences, pool_printf("The GPU at %s %s.", gpu->bus_id, predicates[gpu->loss]));
    return strings_join(sentences, " ");
}

struct finding *rule_gpus_lost(struct subject *subject, const struct driver_report *report)
{
    size_t usable = driver_usable_gpus(report);

    if (!report->lost.count)
        return NULL;
    return finding_new(
        (struct finding){ID_GPU_LOST, advise_gpus_back(subject, report)}, "%s %s",
        lost_sentences(report),
        driver_is_usable(report)
            ? pool_printf("%zu other GPU%s left.", usable, usable == 1 ? " is" : "s are")
            : pool_printf("CUDA does not start: %s.", report->probe.summary ?: "it finds no GPU"));
}

/* Files show this, so it needs no probe. A probe that failed in another way is judged by itself. */
struct finding *rule_gpus_gone(struct subject *subject, const struct driver_report *report)
{
    if (report->platform != PLATFORM_LINUX || !report->bus.visible || !report->module.loaded ||
        (probe_failed(report) && !probe_found_no_gpu(report)) ||
        (!report->bus.gpus.count && gpus_of_nvml(report->probe.report).count &&
         !probe_failed(report)))
        return NULL;
    ARRAY_FOR_EACH (gpu, report->bus.gpus)
        if (!gpu->aside && !driver_has_lost(report, gpu->bus_id))
            return NULL;
    return finding_new((struct finding){ID_GPU_GONE, advise_gpus_back(subject, report)},
                       "NVIDIA's kernel module is loaded, but no NVIDIA GPU %s the PCI bus.%s%s",
                       report->bus.gpus.count ? "answers on" : "is on",
                       report->lost.count ? " " : "", lost_sentences(report));
}

/* One GPU that has left the bus can make cuInit fail or hang for all. */
struct finding *refine_by_loss(struct subject *subject, const struct driver_report *report,
                               const struct finding *finding)
{
    bool has_left = false;

    ARRAY_FOR_EACH (gpu, report->lost)
        has_left |= gpu->loss == LOSS_OFF_BUS || gpu->loss == LOSS_REMOVED;
    switch (finding->id) {
    case ID_NO_USABLE_GPU:
    case ID_INIT_REFUSED:
    case ID_UVM_BROKEN:
    case ID_UVM_HMM:
    case ID_FABRIC_NOT_READY:
    case ID_DRIVER_HUNG:
        return has_left ? rule_gpus_lost(subject, report) : NULL;
    default:
        return NULL;
    }
}
