#include "client/fleet/summary.h"

#include <ctype.h>
#include <string.h>

#define GPU_LOST "gpu-lost"

/* Orders node2 before node10. Only equal texts compare equal. */
static int natural_compare(const char *a, const char *b)
{
    return version_compare(a, b) ?: strcmp(a, b);
}

static int compare_names(const void *a, const void *b)
{
    return natural_compare((*(struct host *const *)a)->name, (*(struct host *const *)b)->name);
}

/* Orders hosts by version, newest first, and those without a version last. */
static int compare_versions(const void *a, const void *b)
{
    return natural_compare((*(struct host *const *)b)->kernel_version ?: "",
                           (*(struct host *const *)a)->kernel_version ?: "");
}

static void add_versions(cJSON *summary, struct hosts *hosts)
{
    cJSON *versions = cJSON_AddArrayToObject(summary, "versions");
    cJSON *count = NULL;
    const char *version = NULL;

    qsort(hosts->all.items, hosts->all.count, sizeof(*hosts->all.items), compare_versions);
    ARRAY_FOR_EACH (host, hosts->all) {
        if ((*host)->silence)
            continue;
        if (!count || !text_equal(version, (*host)->kernel_version)) {
            cJSON *entry = json_push_object(versions);

            version = (*host)->kernel_version;
            json_add_string(entry, "version", version);
            count = cJSON_AddNumberToObject(entry, "hosts", 0);
        }
        cJSON_SetNumberHelper(count, count->valuedouble + 1);
    }
}

/* Adds the list too, if this is its first entry. */
static cJSON *list_add_host(cJSON *summary, const char *list, const struct host *host)
{
    cJSON *entry = json_push_object(cJSON_GetObjectItemCaseSensitive(summary, list)
                                        ?: cJSON_AddArrayToObject(summary, list));

    json_add_string(entry, "host", host->name);
    if (!host->silence)
        json_add_string(entry, "kernel_version", host->kernel_version);
    return entry;
}

/* The cause still tells it if a server drops the series that name the GPUs. */
static bool host_lost_gpus(const struct host *host)
{
    return host->lost_gpus.count || text_equal(host->cause, GPU_LOST);
}

static void add_broken(cJSON *summary, const struct host *host)
{
    cJSON *entry = list_add_host(summary, "broken", host);
    bool usable = state_is_usable(host->state);

    json_add_string(entry, "library_version", host->library_version);
    json_add_string(entry, "state", usable ? "gpus_unusable" : host->state);
    json_add_string(entry, "cause", !usable ? host->cause : host_lost_gpus(host) ? GPU_LOST : NULL);
    json_add_count(entry, "unusable_gpus", host->unusable_gpus ?: -1);
    if (!host->lost_gpus.count)
        return;

    cJSON *list = cJSON_AddArrayToObject(entry, "lost_gpus");
    ARRAY_FOR_EACH (gpu, host->lost_gpus) {
        cJSON *item = json_push_object(list);

        json_add_string(item, "pci_bus_id", gpu->bus_id);
        json_add_string(item, "reason", gpu->reason);
    }
}

static void add_xids(cJSON *summary, const struct host *host)
{
    cJSON *list = cJSON_AddArrayToObject(list_add_host(summary, "logged_xids", host), "xids");

    ARRAY_FOR_EACH (xid, host->xids) {
        cJSON *item = json_push_object(list);

        json_add_string(item, "pci_bus_id", xid->bus_id);
        json_add_count(item, "xid", xid->number);
        json_add_string(item, "need", xid->need);
    }
}

static void add_next_boot(cJSON *summary, const struct host *host)
{
    const struct boot_report *next = &host->next_boot;
    cJSON *entry = list_add_host(
        summary, next->verdict == BOOT_UNKNOWN ? "reboot_not_judged" : "unsafe_to_reboot", host);

    json_add_string(entry, "verdict", boot_verdict_names[next->verdict]);
    json_add_string(entry, "cause", next->cause);
    json_add_string(entry, "next_kernel", next->kernel);
}

/* A working driver that does not tell its version cannot be shown to meet @minimum. */
static bool host_is_below(const struct host *host, const char *minimum)
{
    if (!host->kernel_version)
        return state_is_usable(host->state);
    return !isdigit((unsigned char)*host->kernel_version) ||
           version_compare(host->kernel_version, minimum) < 0;
}

static void add_host(cJSON *summary, const struct host *host, const char *minimum)
{
    if (host->silence) {
        json_add_string(list_add_host(summary, "silent", host), "reason",
                        silence_words[host->silence].id);
        return;
    }
    if (host_state_is_broken(host) || host_lost_gpus(host) ||
        (state_is_usable(host->state) && host->unusable_gpus))
        add_broken(summary, host);
    if (host->xids.count)
        add_xids(summary, host);
    if (host->next_boot.verdict)
        add_next_boot(summary, host);
    if (host->set_aside_gpus)
        json_add_count(list_add_host(summary, "set_aside", host), "gpus", host->set_aside_gpus);
    if (host->reboot_pending)
        json_add_string(list_add_host(summary, "reboot_pending", host), "next_version",
                        host->next_version);
    if (minimum && host_is_below(host, minimum))
        list_add_host(summary, "below_minimum", host);
}

static int compare_paths(const void *a, const void *b)
{
    return natural_compare(((const struct skipped_file *)a)->path,
                           ((const struct skipped_file *)b)->path);
}

static void add_gaps(cJSON *summary, struct gaps gaps)
{
    if (gaps.partial) {
        cJSON_AddTrueToObject(summary, "partial");
        json_add_strings(summary, "warnings", gaps.warnings.items, gaps.warnings.count);
    }
    if (!gaps.skipped.count)
        return;

    cJSON *list = cJSON_AddArrayToObject(summary, "skipped");
    qsort(gaps.skipped.items, gaps.skipped.count, sizeof(*gaps.skipped.items), compare_paths);
    ARRAY_FOR_EACH (file, gaps.skipped) {
        cJSON *entry = json_push_object(list);

        json_add_string(entry, "file", file->path);
        json_add_string(entry, "reason", file->flaw);
    }
}

static void add_image(cJSON *summary, const struct hosts *hosts, const struct image_needs *needs)
{
    cJSON *image = cJSON_AddObjectToObject(summary, "image");
    int64_t assumed = 0;

    ARRAY_FOR_EACH (host, hosts->all)
        assumed += !(*host)->silence && state_is_usable((*host)->state) && !(*host)->processor;
    json_add_string(image, "reference", needs->reference);
    json_add_string(image, "architecture", needs->processor);
    json_add_count(image, "cuda_level", needs->level ?: -1);
    json_add_count(image, "hosts_of_unknown_architecture", assumed);
}

static void add_abilities(cJSON *summary, const struct hosts *hosts,
                          const struct workload *workload)
{
    cJSON *requirements = cJSON_AddArrayToObject(summary, "requirements");
    struct assessor assessor = {workload};

    ARRAY_FOR_EACH (requirement, workload->requirements)
        json_push_string(requirements, requirement->text);
    if (workload->image)
        add_image(summary, hosts, workload->image);
    cJSON_AddArrayToObject(summary, "cannot_run");
    cJSON_AddArrayToObject(summary, "cannot_tell");
    ARRAY_FOR_EACH (host, hosts->all) {
        const struct assessment *found = assessor_assess(&assessor, *host);
        const char *list = found->ability == ABILITY_UNKNOWN ? "cannot_tell" : "cannot_run";

        if (found->ability != ABILITY_CAN_RUN)
            json_add_strings(list_add_host(summary, list, *host), "reasons", found->reasons.items,
                             found->reasons.count);
    }
}

cJSON *summary_new(struct hosts *hosts, struct demands demands)
{
    cJSON *summary = cJSON_CreateObject();

    json_add_count(summary, "hosts", (int64_t)hosts->all.count);
    add_versions(summary, hosts);
    json_add_string(summary, "min_driver", demands.minimum);
    ARRAY_FOR_EACH (list, STRINGS("broken", "silent", "reboot_pending", "below_minimum"))
        cJSON_AddArrayToObject(summary, *list);

    qsort(hosts->all.items, hosts->all.count, sizeof(*hosts->all.items), compare_names);
    ARRAY_FOR_EACH (host, hosts->all)
        add_host(summary, *host, demands.minimum);
    if (demands.workload)
        add_abilities(summary, hosts, demands.workload);
    add_gaps(summary, hosts->gaps);
    return summary;
}

size_t summary_count_ailing(const cJSON *summary)
{
    struct map named = {0};

    ARRAY_FOR_EACH (list, STRINGS("broken", "silent", "logged_xids", "unsafe_to_reboot",
                                  "reboot_pending", "below_minimum", "cannot_run", "cannot_tell"))
        JSON_FOR_EACH (entry, json_get(summary, *list))
            map_put(&named, json_get_string(entry, "host"), entry);
    return named.count;
}

bool summary_is_yes(const cJSON *summary)
{
    return !summary_count_ailing(summary) && !json_get_bool(summary, "partial");
}
