#include "client/fleet/hosts.h"

#include <limits.h>
#include <string.h>

/* A host with more kinds of GPU than this has one unknown kind in place of the rest. */
#define GPU_KINDS_MAX 16
#define LOST_GPUS_MAX 256
#define XIDS_MAX 32

const struct silence_words silence_words[SILENCE_COUNT] = {
    [SILENCE_GONE] = {"gone", "its metrics have stopped"},
    [SILENCE_UNREACHABLE] = {"unreachable", "it cannot be reached"},
    [SILENCE_DAEMON_DOWN] = {"daemon-down", "its exporter gets no answer from cudaqd"},
    [SILENCE_STALE] = {"stale", "its textfile is no longer renewed"},
    [SILENCE_EMPTY] = {"empty", "its answer is empty"},
    [SILENCE_INVALID] = {"invalid", "its answer is not that of cudaq driver --json"},
};

const char *const boot_verdict_names[BOOT_VERDICT_COUNT] = {"ok", "unknown", "at_risk", "fails"};

struct host *hosts_get(struct hosts *hosts, const char *name)
{
    struct host *host = map_get(&hosts->by_name, name);

    if (!host) {
        host = POOL_NEW(struct host);
        host->name = pool_strdup(name);
        map_put(&hosts->by_name, host->name, host);
        ARRAY_PUSH(hosts->all, host);
    }
    return host;
}

bool state_is_usable(const char *state)
{
    return !state || text_equal(state, "ok") || text_equal(state, "not_probed");
}

bool host_state_is_broken(const struct host *host)
{
    if (text_equal(host->state, "no_gpu"))
        return text_equal(host->cause, "gpu-gone");
    return !state_is_usable(host->state);
}

static bool span_spells(struct span value, const char *text)
{
    return text ? scan_string_is(value, text) : !span_text(value);
}

void host_add_gpu(struct host *host, struct span description)
{
    struct span capability, brand, name;

    MEMBERS_FIND(description, {"compute_capability", &capability}, {"brand", &brand},
                 {"name", &name});
    ARRAY_FOR_EACH (kind, host->gpu_kinds)
        if (span_spells(capability, kind->capability) && span_spells(brand, kind->brand) &&
            span_spells(name, kind->name))
            return;
    if (host->gpu_kinds.count < GPU_KINDS_MAX)
        ARRAY_PUSH(host->gpu_kinds, {span_text(capability), span_text(brand), span_text(name)});
    else
        host->gpu_kinds.items[GPU_KINDS_MAX - 1] = (struct gpu_kind){0};
}

static int compare_bus_ids(const void *a, const void *b)
{
    return strcmp(((const struct lost_gpu *)a)->bus_id, ((const struct lost_gpu *)b)->bus_id);
}

void host_add_lost_gpu(struct host *host, struct span description)
{
    struct lost_gpu gpu = {member_text(description, "pci_bus_id") ?: "unknown",
                           member_text(description, "reason")};

    if (host->lost_gpus.count == LOST_GPUS_MAX)
        return;
    ARRAY_FOR_EACH (known, host->lost_gpus)
        if (text_equal(known->bus_id, gpu.bus_id))
            return;
    ARRAY_PUSH(host->lost_gpus, gpu);
    qsort(host->lost_gpus.items, host->lost_gpus.count, sizeof(gpu), compare_bus_ids);
}

static int compare_xids(const void *a, const void *b)
{
    const struct open_xid *first = a, *second = b;

    return strcmp(first->bus_id, second->bus_id) ?: first->number - second->number;
}

/* The Xid is a number in a saved answer, and a string in a label. */
void host_add_xid(struct host *host, struct span description)
{
    struct span bus_id, digits, need, recovered;
    uint64_t number;

    MEMBERS_FIND(description, {"pci_bus_id", &bus_id}, {"xid", &digits}, {"need", &need},
                 {"recovered", &recovered});
    if (!digits.data || host->xids.count == XIDS_MAX || span_equals(recovered, "true") ||
        !strings_contain(STRINGS("reset", "reboot", "service"), span_text(need) ?: "") ||
        text_to_number(span_text(digits) ?: pool_strndup(digits.data, digits.size), INT_MAX,
                       &number) < 0)
        return;

    struct open_xid xid = {span_text(bus_id) ?: "unknown", (int)number, span_text(need)};
    ARRAY_FOR_EACH (known, host->xids)
        if (compare_xids(known, &xid) == 0)
            return;
    ARRAY_PUSH(host->xids, xid);
    qsort(host->xids.items, host->xids.count, sizeof(xid), compare_xids);
}

/* A verdict that this release does not know is taken as unknown. */
void host_add_next_boot(struct host *host, struct span description)
{
    enum boot_verdict verdict = BOOT_UNKNOWN;
    struct span name, cause, kernel;

    MEMBERS_FIND(description, {"verdict", &name}, {"cause", &cause}, {"kernel", &kernel});
    for (enum boot_verdict each = 0; each < BOOT_VERDICT_COUNT; each++)
        if (scan_string_is(name, boot_verdict_names[each]))
            verdict = each;
    if (name.data && verdict > host->next_boot.verdict)
        host->next_boot = (struct boot_report){verdict, span_text(cause), span_text(kernel)};
}

void host_add_kernel_without_module(struct host *host, const char *kernel)
{
    if (!host->next_boot.verdict && !text_equal(host->state, "no_gpu"))
        host->next_boot = (struct boot_report){BOOT_AT_RISK, "next-kernel-lacks-module", kernel};
}
