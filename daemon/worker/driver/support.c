#include "driver/support.h"

#include "catalog/releases.h"

ARRAY_STRUCT(generations, const struct generation *);

static struct generations generations_present(const struct driver_report *report)
{
    struct generations listed = {0}, on_bus = {0};
    const struct generation *generation;

    ARRAY_FOR_EACH (gpu, report->gpus)
        if ((generation = generation_of_capability(gpu->capability)))
            ARRAY_PUSH(listed, generation);
    ARRAY_FOR_EACH (gpu, report->bus.gpus)
        if (!gpu->aside && (generation = generation_of_device(gpu->device_id)))
            ARRAY_PUSH(on_bus, generation);
    return listed.count ? listed : on_bus;
}

struct support support_needed(const struct driver_report *report)
{
    struct generations present = generations_present(report);

    if (!present.count)
        return (struct support){0};

    struct support support = {present.items[0], present.items[0]};

    ARRAY_FOR_EACH (each, present)
        if (*each > support.newest)
            support = (struct support){*each, *each};
    ARRAY_FOR_EACH (each, present)
        if (*each < support.oldest &&
            (!(*each)->last_branch || (*each)->last_branch >= support.newest->first_branch))
            support.oldest = *each;
    return support;
}

const char *support_installed_version(const struct driver_report *report)
{
    return report->disk.next.info.version
               ?: report->module.version ?: report->library.compat ? NULL : report->library.version;
}

const struct generation *support_dropped(const struct driver_report *report,
                                         const struct pci_gpu *gpu)
{
    const struct generation *generation = generation_of_device(gpu->device_id);

    if (report->platform != PLATFORM_LINUX || !generation || !generation->last_branch ||
        release_branch(support_installed_version(report)) <= generation->last_branch)
        return NULL;
    return generation;
}
