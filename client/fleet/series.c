/*
 * Hosts from Prometheus. Each fact is one query, and they are joined here.
 *
 * The time goes into the series that the server must read, whatever it returns of them. So a query
 * reads one or two for each host, and what is wrong comes from series that only such hosts have.
 */
#include <limits.h>
#include <string.h>

#include "client/cli/print.h"
#include "client/fleet/hosts.h"
#include "client/fleet/prometheus.h"
#include "common/text.h"

#define MAX_AGE_SECONDS 300
#define LOOKBACK_SECONDS 3600

#define LABEL_START "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

static const char unknown_state[] = "unknown";

struct sample {
    struct span labels;
    struct span pair; /* The time, and the value as a string. */
};

/* One host may be scraped twice. Then the lower version counts, as does any fault. */
static void read_versions(struct host *host, const struct sample *sample)
{
    const char *version = member_text(sample->labels, "kernel_version");

    host->reports = true;
    if (host->kernel_version && (!version || version_compare(host->kernel_version, version) < 0))
        return;
    host->kernel_version = version;
    host->library_version = member_text(sample->labels, "library_version");
}

static void read_state(struct host *host, const struct sample *sample)
{
    if (host->state && host->state != unknown_state && !text_equal(host->state, "no_gpu"))
        return;
    host->state = member_text(sample->labels, "state") ?: unknown_state;
    host->cause = member_text(sample->labels, "cause");
}

static void read_not_usable(struct host *host, UNUSED const struct sample *sample)
{
    host->state = host->state ?: unknown_state;
}

static void read_unusable_gpus(struct host *host, const struct sample *sample)
{
    const char *value = cJSON_GetStringValue(cJSON_GetArrayItem(json_parse(sample->pair, NULL), 1));
    uint64_t count;

    host->unusable_gpus = value && text_to_number(value, INT_MAX, &count) == 0 ? (int)count : 1;
}

static void read_reboot(struct host *host, UNUSED const struct sample *sample)
{
    host->reboot_pending = true;
}

static void read_next_version(struct host *host, const struct sample *sample)
{
    host->next_version = member_text(sample->labels, "version");
}

/* In an expression, $H is the host's label, $M the matchers, $A the age and $L the lookback. */
struct fact {
    const char *expression;
    void (*read)(struct host *host, const struct sample *sample);
    enum silence silence;
};

static const struct fact facts[] = {
    {"max by ($H, kernel_version, library_version) (cudaq_driver_info{$M})", read_versions},
    {"max by ($H, state, cause) (cudaq_driver_cause_info{state!='not_probed', $M})", read_state},
    {"sum by ($H) (cudaq_driver_state{state=~'ok|not_probed', $M}) == 0", read_not_usable},
    {"max by ($H) (cudaq_unusable_gpus{$M} > 0)", read_unusable_gpus},
    {"max by ($H) (cudaq_reboot_pending{$M} == 1)", read_reboot},
    {"max by ($H, version) (cudaq_next_module_info{$M})", read_next_version},
    {"time() - max by ($H) (cudaq_written_timestamp_seconds{$M}) > $A", .silence = SILENCE_STALE},

    /* These count only for a host that gave no versions. */
    {"max by ($H) (cudaq_up{$M} == 0)", .silence = SILENCE_DAEMON_DOWN},
    {"max by ($H) (last_over_time(cudaq_up{$M}[$Ls]))", .silence = SILENCE_GONE},
    /* In a job whose every answering target has cudaq, those that do not answer have it too. */
    {"max by ($H) (up{$M} == 0 and on (job) "
     "count by (job) (cudaq_up{$M}) >= count by (job) (up{$M} == 1))",
     .silence = SILENCE_UNREACHABLE},
};

/* This reads more series than all the others together. It is for a site that keeps no causes. */
static const struct fact every_state = {
    .expression = "max by ($H, state) (cudaq_driver_state{state!~'ok|not_probed', $M} == 1)",
    .read = read_state,
};

static const char *host_label(const cJSON *local)
{
    return json_get_string(local, "host-label") ?: "instance";
}

static const char *matchers(const cJSON *local)
{
    const cJSON *given = json_get(local, "match");
    struct strings list = {0};
    const cJSON *matcher;

    cJSON_ArrayForEach (matcher, given)
        ARRAY_PUSH(list, matcher->valuestring);
    return strings_join(list, ", ");
}

static const char *expression_fill(const char *at, const cJSON *local)
{
    int max_age = (int)json_get_integer(local, "max-age", MAX_AGE_SECONDS);
    int lookback = (int)json_get_integer(local, "lookback", LOOKBACK_SECONDS);
    struct buffer text = {0};

    for (; *at; at++) {
        if (*at != '$')
            buffer_append(&text, at, 1);
        else if (*++at == 'H' || *at == 'M')
            buffer_puts(&text, *at == 'H' ? host_label(local) : matchers(local));
        else
            buffer_printf(&text, "%d", *at == 'A' ? max_age : MAXIMUM(lookback, 1));
    }
    return pool_take(&text);
}

static int hosts_read_fact(struct hosts *hosts, const struct fact *fact, struct span samples,
                           const char *label)
{
    for (struct scan_cursor cursor = {0}; scan_next(samples, &cursor);) {
        struct sample sample = {scan_member(cursor.value, "metric"),
                                scan_member(cursor.value, "value")};
        const char *name = member_text(sample.labels, label);

        if (!name)
            return cli_fail(EXIT_NO_ANSWER, "some series have no label %s; see --host-label",
                            label);

        struct host *host = hosts_get(hosts, name);
        if (!host->reports || fact->silence == SILENCE_STALE)
            host->silence = MAXIMUM(host->silence, fact->silence);
        if (fact->read)
            fact->read(host, &sample);
    }
    return EXIT_YES;
}

static int hosts_ask(struct hosts *hosts, const cJSON *local, const struct fact *list, size_t count)
{
    struct prometheus_query *queries = pool_alloc(count * sizeof(*queries));

    for (size_t i = 0; i < count; i++)
        queries[i].expression = expression_fill(list[i].expression, local);

    int status = prometheus_ask(local, queries, count);
    for (size_t i = 0; status == EXIT_YES && i < count; i++)
        status = hosts_read_fact(hosts, &list[i], queries[i].samples, host_label(local));
    return status;
}

int hosts_read_series(struct hosts *hosts, const struct invocation *invocation)
{
    const cJSON *local = invocation->local;
    const char *label = host_label(local);

    if (!strspn(label, LABEL_START) || label[strspn(label, LABEL_START "0123456789")])
        return cli_fail(EXIT_USAGE, "--host-label needs a label's name, not \"%s\"", label);

    int status = hosts_ask(hosts, local, facts, LENGTH(facts));
    if (status != EXIT_YES)
        return status;
    if (!hosts->all.count)
        return cli_fail(EXIT_NO_ANSWER, "the server has no cudaq metrics%s",
                        *matchers(local) ? " that match" : "; does it scrape any host?");
    ARRAY_FOR_EACH (host, hosts->all)
        if ((*host)->state == unknown_state)
            return hosts_ask(hosts, local, &every_state, 1);
    return EXIT_YES;
}
