#include "client/fleet/hosts.h"

/* A host with more kinds of GPU than this has one unknown kind in place of the rest. */
#define GPU_KINDS_MAX 16

const struct silence_words silence_words[SILENCE_COUNT] = {
    [SILENCE_GONE] = {"gone", "its metrics have stopped"},
    [SILENCE_UNREACHABLE] = {"unreachable", "it cannot be reached"},
    [SILENCE_DAEMON_DOWN] = {"daemon-down", "its exporter gets no answer from cudaqd"},
    [SILENCE_STALE] = {"stale", "its textfile is no longer renewed"},
    [SILENCE_EMPTY] = {"empty", "its answer is empty"},
    [SILENCE_INVALID] = {"invalid", "its answer is not that of cudaq driver --json"},
};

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
