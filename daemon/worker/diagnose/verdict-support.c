/* GPUs that are too old for the installed driver. */
#include "advice/driver.h"
#include "diagnose/verdict-rules.h"
#include "diagnose/verdict.h"

struct finding *gpu_dropped_fault(const struct subject *subject, const struct driver_report *report,
                                  const struct pci_gpu *gpu)
{
    const struct generation *generation = support_dropped(report, gpu);

    if (!generation)
        return NULL;

    struct fix fix = generation->last_branch >= support_needed(report).newest->first_branch
                         ? advise_last_branch(subject, generation)
                         : fix_manual("No driver supports both it and the newer GPUs here.");

    return finding_new((struct finding){ID_GPU_DROPPED_BY_DRIVER, fix},
                       "The GPU at %s (device %s) is of the %s generation, which driver %s no "
                       "longer supports. Its last branch is %d.",
                       gpu->bus_id, gpu->device_id, generation->name,
                       support_installed_version(report), generation->last_branch);
}

/* Loading the module or rebooting cures nothing if the module would then find no GPU of its own. */
struct finding *refine_by_generation(struct subject *subject, const struct driver_report *report,
                                     const struct finding *finding)
{
    const struct pci_gpu *dropped = NULL;

    if (report->state != DRIVER_NO_MODULE && finding->id != ID_REBOOT_NEEDED &&
        finding->id != ID_NO_USABLE_GPU)
        return NULL;
    ARRAY_FOR_EACH (gpu, report->bus.gpus) {
        if (gpu->aside)
            continue;
        if (!support_dropped(report, gpu))
            return NULL;
        dropped = dropped ?: gpu;
    }
    return dropped ? gpu_dropped_fault(subject, report, dropped) : NULL;
}
