/*
 * The method "labels": the machine as Kubernetes node labels. docs/monitoring.md lists them.
 *
 * What is unknown has no label. Node affinity compares only integers, so each version also comes as
 * one.
 */
#include <inttypes.h>
#include <string.h>

#include "catalog/releases.h"
#include "diagnose/next-boot.h"
#include "driver/lost.h"
#include "methods/driver.h"

/* Node Feature Discovery accepts those below its own, however it is configured. */
#define LABEL_NAMESPACE "cudaq.feature.node.kubernetes.io/"

#define VALUE_SIZE_MAX 63
#define MIB (1024 * 1024)

/* Makes a hyphen of each run of what Kubernetes forbids, and cuts to alphanumeric ends. */
static const char *value_tidy(const char *text)
{
    char *value = pool_alloc(VALUE_SIZE_MAX + 1);
    size_t size = 0;

    for (text += strcspn(text, ALPHANUMERIC); *text && size < VALUE_SIZE_MAX; text++) {
        if (strchr(ALPHANUMERIC "._", *text))
            value[size++] = *text;
        else if (value[size - 1] != '-')
            value[size++] = '-';
    }
    while (size && !strchr(ALPHANUMERIC, value[size - 1]))
        value[--size] = '\0';
    return value;
}

static void add_text(cJSON *labels, const char *name, const char *text)
{
    const char *value = text ? value_tidy(text) : "";

    if (*value)
        json_add_string(labels, pool_printf(LABEL_NAMESPACE "%s", name), value);
}

/* These two take a negative value for unknown. */
static void add_count(cJSON *labels, const char *name, int64_t count)
{
    if (count >= 0)
        add_text(labels, name, pool_printf("%" PRId64, count));
}

static void add_truth(cJSON *labels, const char *name, int truth)
{
    if (truth >= 0)
        add_text(labels, name, truth ? "true" : "false");
}

static void add_driver(cJSON *labels, const struct driver_report *report)
{
    add_text(labels, "driver.state", driver_state_name(report->state));
    add_truth(labels, "driver.usable", driver_is_usable(report));
    add_text(labels, "driver.kernel-version", report->kernel_version);
    add_text(labels, "driver.library-version", report->library.version);
    add_count(labels, "driver.branch", release_branch(report->kernel_version) ?: -1);
    add_text(labels, "driver.flavor", report->module.flavor);
    add_truth(labels, "driver.reboot-pending", driver_reboot_pending(report));
    add_text(labels, "driver.next-boot", outlook_name(next_boot_judge(report).outlook));
    add_text(labels, "cuda.version", level_text(report->level));
    add_count(labels, "cuda.level", report->level ?: -1);
}

/* A pod may get any of the GPUs, so a label says what holds for all of them. */
static void add_gpus(cJSON *labels, struct gpus gpus)
{
    struct gpu least = gpus.items[0];

    ARRAY_FOR_EACH (gpu, gpus) {
        least.name = text_equal(least.name, gpu->name) ? least.name : NULL;
        least.capability = MINIMUM(least.capability, gpu->capability);
        least.memory_bytes = MINIMUM(least.memory_bytes, gpu->memory_bytes);
    }
    add_text(labels, "gpu.name", least.name);
    add_text(labels, "gpu.compute-capability", capability_text(least.capability));
    add_count(labels, "gpu.sm", least.capability ?: -1);
    add_count(labels, "gpu.memory-mib", least.memory_bytes < 0 ? -1 : least.memory_bytes / MIB);
}

static cJSON *labels_run(struct call *call)
{
    const struct driver_report *report = monitor_verdict(call).driver;
    int64_t usable = monitor_usable_gpus(report);
    cJSON *result = cJSON_CreateObject();
    cJSON *labels = cJSON_AddObjectToObject(result, "labels");

    add_driver(labels, report);
    add_count(labels, "gpu.count", usable);
    add_count(labels, "gpu.lost", report->bus.visible ? (int64_t)report->lost.count : -1);
    ARRAY_FOR_EACH (gpu, report->lost)
        add_text(labels, pool_printf("gpu.lost.%s", value_tidy(gpu->bus_id)), loss_name(gpu->loss));
    if (usable > 0)
        add_gpus(labels, report->gpus);
    return result;
}

const struct handler labels_handler = {
    .params = (const struct param[]){{0}},
    .run = labels_run,
};
