#include "client/fleet/hosts.h"

#include "common/vfio.h"

#define ANSWER_SIZE_MAX (1024 * 1024)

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

const char *span_text(struct span value)
{
    const char *text =
        span_type(value) == '"' ? cJSON_GetStringValue(json_parse(value, NULL)) : NULL;

    return text && *text ? text : NULL;
}

const char *member_text(struct span object, const char *key)
{
    return span_text(scan_member(object, key));
}

/* Counts the unusable GPUs in the same way as the metric cudaq_unusable_gpus. */
static int count_unusable(struct span answer, const char *state)
{
    struct span bus = scan_member(answer, "pci_gpus");
    struct span devices = scan_member(answer, "devices");
    int wanted = 0;
    int usable = 0;

    for (struct scan_cursor gpu = {0}; scan_next(bus, &gpu);)
        wanted += !pci_driver_is_for_guests(member_text(gpu.value, "driver"));
    for (struct scan_cursor device = {0}; scan_next(devices, &device);)
        usable++;
    return state_is_usable(state) && !usable ? 0 : MAXIMUM(wanted - usable, 0);
}

static void host_read_answer(struct host *host, struct span answer)
{
    struct span next_kernel = scan_member(answer, "next_kernel");

    host->cause = member_text(answer, "cause");
    host->kernel_version = member_text(answer, "kernel_version");
    host->library_version = member_text(answer, "library_version");
    host->next_version =
        member_text(span_type(next_kernel) == '{' ? next_kernel : answer, "disk_version");
    host->reboot_pending = span_equals(scan_member(answer, "reboot_pending"), "true");
    host->unusable_gpus = count_unusable(answer, host->state);
}

static enum silence host_refuse(struct host *host, const char *flaw)
{
    host->flaw = flaw;
    return SILENCE_INVALID;
}

/* "ansible --tree" saves a command's output, or the facts, inside a record of its own. */
static enum silence host_read_record(struct host *host, struct span record)
{
    struct span facts = scan_member(scan_member(record, "ansible_facts"), "ansible_local");
    struct span ours = scan_member(facts, "cudaq");

    if (span_equals(scan_member(record, "unreachable"), "true"))
        return SILENCE_UNREACHABLE;
    if (span_type(scan_member(record, "stdout")) == '"')
        return host_read_text(host, span_of(member_text(record, "stdout")));
    if (span_type(ours) == '{')
        return host_read_text(host, ours);
    return host_refuse(host, "it is JSON, but not from cudaq driver");
}

enum silence host_read_text(struct host *host, struct span text)
{
    if (!text.data || strspn(text.data, " \t\r\n") == text.size)
        return SILENCE_EMPTY;
    if (text.size > ANSWER_SIZE_MAX)
        return host_refuse(host, "it is over the limit of 1 MiB for one answer");
    if (scan_check(&text, JSON_DEPTH_MAX) < 0)
        return host_refuse(host, "it is not JSON in UTF-8, or is cut short");
    if (!(host->state = member_text(text, "state")))
        return host_read_record(host, text);
    host_read_answer(host, text);
    return SILENCE_NONE;
}
