/*
 * Each fact is one query, and they are joined here.
 *
 * The time goes into the series that the server must read, whatever it returns of them. So a first
 * round reads six or seven for each host, and takes what is wrong from series that only such hosts
 * have. A second asks what is still open, of those hosts alone.
 */
#include "client/fleet/series.h"

#include <limits.h>
#include <string.h>

#include "client/fleet/prometheus.h"
#include "common/clock.h"

#define TIMEOUT_SECONDS "120"
#define MAX_AGE_SECONDS 300
#define LOOKBACK_SECONDS 3600

/* The selections of one query may take this much. Proxies allow 8 KiB, and escaping triples it. */
#define SELECTION_SIZE_MAX 2048

#define LABEL_START LETTERS "_"
#define LABEL_REST LABEL_START "0123456789"

static const char unknown_state[] = "unknown";

struct survey {
    const cJSON *local;
    struct exchange exchange;
    struct hosts *hosts;
    struct strings ailing_jobs; /* Those with a target that does not answer. */
};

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

static void read_next_version(struct host *host, const struct sample *sample)
{
    host->reboot_pending = true;
    host->next_version = member_text(sample->labels, "version");
}

/* Choosing by one of these would find a host's versions but not its faults, or the reverse. */
static bool label_is_ours(const char *label)
{
    static const char *ours[] = {"kernel_version", "library_version", "cuda_version",
                                 "flavor",         "state",           "cause"};

    return strings_contain((struct strings){ours, LENGTH(ours)}, label);
}

static const char *skip_string(const char *at)
{
    char quote = *at++;

    for (; *at && *at != quote; at++)
        at += quote != '`' && *at == '\\' && at[1];
    return at + (*at == quote);
}

static const char *find_our_label(const char *at)
{
    while (*at) {
        size_t size = strspn(at, LABEL_REST);
        const char *word = pool_strndup(at, size);

        if (label_is_ours(word))
            return word;
        at = strchr("\"'`", *at) ? skip_string(at) : at + MAXIMUM(size, 1);
    }
    return NULL;
}

/* Returns @given and @more, which may be empty, as they stand between braces. */
static const char *matchers_join(const cJSON *given, const char *more)
{
    struct strings list = {0};

    if (*more)
        ARRAY_PUSH(list, more);
    JSON_FOR_EACH (matcher, given)
        ARRAY_PUSH(list, matcher->valuestring);
    return strings_join(list, ", ");
}

/*
 * Checks that the array @given, which may be NULL, and @host_label go by labels that a host has on
 * all its series. Returns EXIT_YES, or reports the fault and returns the status to exit with.
 */
static int matchers_check(const cJSON *given, const char *host_label)
{
    const char *ours =
        label_is_ours(host_label) ? host_label : find_our_label(matchers_join(given, ""));

    if (!strspn(host_label, LABEL_START) || host_label[strspn(host_label, LABEL_REST)])
        return cli_fail(EXIT_USAGE, "--host-label needs a label's name, not \"%s\"", host_label);
    if (ours)
        return cli_fail(EXIT_USAGE,
                        "only some of a host's series have the label %s; use one of the target's, "
                        "such as job or instance",
                        ours);
    return EXIT_YES;
}

/*
 * Returns a matcher that lets at least these @values of @label pass: an empty one if they would
 * take over @size_max bytes. Returns NULL if there are none. Prometheus looks plain alternatives up
 * in its index, and runs no expression.
 */
static const char *matcher_narrow(const char *label, struct strings values, size_t size_max)
{
    struct buffer text = {0};

    if (!values.count)
        return NULL;
    ARRAY_FOR_EACH (value, values) {
        buffer_puts(&text, value == values.items ? "" : "|");
        for (const char *at = *value; *at; at++)
            buffer_printf(&text, "%s%c", strchr("\\.+*?()|[]{}^$", *at) ? "\\" : "", *at);
    }

    const char *pattern = pool_take(&text);
    if (strlen(pattern) > size_max || strchr(pattern, '`'))
        return "";
    return pool_printf("%s=~`%s`", label, pattern);
}

static const char *host_label(const cJSON *local)
{
    return json_get_string(local, "host-label") ?: "instance";
}

static bool host_is_gone(const struct host *host)
{
    return host->silence == SILENCE_GONE;
}

static bool host_lacks_state(const struct host *host)
{
    return host->state == unknown_state;
}

/* In an expression, $H is the host's label, $M the matchers, $A the age and $L the lookback. */
struct fact {
    const char *expression;
    void (*read)(struct host *host, const struct sample *sample);
    enum silence silence; /* Unless stale, it counts only for a host that gave no versions. */
    bool names_jobs;      /* In place of hosts. */

    /* These narrow the query to some of the jobs or hosts. */
    bool of_ailing_jobs;
    bool (*of_hosts)(const struct host *host);
};

static const struct fact first_round[] = {
    {"max by ($H, kernel_version, library_version) (cudaq_driver_info{$M})", .read = read_versions},
    {"max by ($H, state, cause) (cudaq_driver_cause_info{state!='not_probed', $M})",
     .read = read_state},
    {"sum by ($H) (cudaq_driver_state{state=~'ok|not_probed', $M}) == 0", .read = read_not_usable},
    {"max by ($H) (cudaq_unusable_gpus{$M} > 0)", .read = read_unusable_gpus},
    {"max by ($H, version) (cudaq_next_module_info{$M})", .read = read_next_version},
    {"time() - max by ($H) (cudaq_written_timestamp_seconds{$M}) > $A", .silence = SILENCE_STALE},
    {"max by ($H) (last_over_time(cudaq_up{$M}[$Ls]))", .silence = SILENCE_GONE},
    {"max by (job) (up{$M} == 0)", .names_jobs = true},
};

static const struct fact second_round[] = {
    {"max by ($H) (cudaq_up{$M} == 0)", .silence = SILENCE_DAEMON_DOWN, .of_hosts = host_is_gone},
    /* In a job whose every answering target has cudaq, those that do not answer have it too. */
    {"max by ($H) (up{$M} == 0 and on (job) "
     "count by (job) (cudaq_up{$M}) >= count by (job) (up{$M} == 1))",
     .silence = SILENCE_UNREACHABLE, .of_ailing_jobs = true},
    /* This query finds the state on a server that drops cudaq_driver_cause_info. */
    {"max by ($H, state) (cudaq_driver_state{state!~'ok|not_probed', $M} == 1)", .read = read_state,
     .of_hosts = host_lacks_state},
};

/* Returns one more matcher for @fact, which may be empty, or NULL if there is nothing to ask. */
static const char *survey_select(const struct survey *survey, const struct fact *fact)
{
    struct strings names = {0};

    if (fact->of_ailing_jobs)
        return matcher_narrow("job", survey->ailing_jobs, SELECTION_SIZE_MAX / 3);
    if (!fact->of_hosts)
        return "";
    ARRAY_FOR_EACH (host, survey->hosts->all)
        if (fact->of_hosts(*host))
            ARRAY_PUSH(names, (*host)->name);
    return matcher_narrow(host_label(survey->local), names, SELECTION_SIZE_MAX);
}

static const char *expression_fill(const char *at, const cJSON *local, const char *selection)
{
    int max_age = (int)json_get_integer(local, "max-age", MAX_AGE_SECONDS);
    int lookback = (int)json_get_integer(local, "lookback", LOOKBACK_SECONDS);
    const char *matchers = matchers_join(json_get(local, "match"), selection);
    struct buffer text = {0};

    for (; *at; at++) {
        if (*at != '$')
            buffer_append(&text, at, 1);
        else if (*++at == 'H' || *at == 'M')
            buffer_puts(&text, *at == 'H' ? host_label(local) : matchers);
        else
            buffer_printf(&text, "%d", *at == 'A' ? max_age : MAXIMUM(lookback, 1));
    }
    return pool_take(&text);
}

static int survey_read(struct survey *survey, const struct fact *fact, struct span result)
{
    struct sample sample = {scan_member(result, "metric"), scan_member(result, "value")};
    const char *label = fact->names_jobs ? "job" : host_label(survey->local);
    const char *name = member_text(sample.labels, label);

    if (fact->names_jobs) {
        ARRAY_PUSH(survey->ailing_jobs, name ?: "");
        return EXIT_YES;
    }
    if (!name)
        return cli_fail(EXIT_NO_ANSWER, "some series have no label %s; see --host-label", label);

    struct host *host = hosts_get(survey->hosts, name);
    if (!host->reports || fact->silence == SILENCE_STALE)
        host->silence = MAXIMUM(host->silence, fact->silence);
    if (fact->read)
        fact->read(host, &sample);
    return EXIT_YES;
}

static int survey_ask(struct survey *survey, const struct fact *facts, size_t count)
{
    struct prometheus_query *queries = pool_alloc(count * sizeof(*queries));
    ARRAY(const struct fact *) asked = {0};

    for (const struct fact *fact = facts; fact < facts + count; fact++) {
        const char *selection = survey_select(survey, fact);

        if (!selection)
            continue;
        queries[asked.count].expression =
            expression_fill(fact->expression, survey->local, selection);
        ARRAY_PUSH(asked, fact);
    }

    int status = prometheus_ask(&survey->exchange, queries, asked.count);
    for (size_t i = 0; i < asked.count; i++)
        for (struct scan_cursor at = {0}; status == EXIT_YES && scan_next(queries[i].samples, &at);)
            status = survey_read(survey, asked.items[i], at.value);
    return status;
}

int hosts_read_series(struct hosts *hosts, const struct endpoint *endpoint, const cJSON *local)
{
    double seconds = strtod(json_get_string(local, "timeout") ?: TIMEOUT_SECONDS, NULL);
    struct exchange exchange = {endpoint, clock_now() + (int64_t)(seconds * 1000), &hosts->gaps};
    struct survey survey = {local, exchange, hosts};
    const cJSON *given = json_get(local, "match");
    int status = matchers_check(given, host_label(local));

    if (status == EXIT_YES)
        status = survey_ask(&survey, first_round, LENGTH(first_round));
    if (status != EXIT_YES)
        return status;
    if (!hosts->all.count && hosts->gaps.partial)
        return cli_fail(EXIT_NO_ANSWER, "the server's answer is partial, and has no host in it");
    if (!hosts->all.count)
        return cli_fail(EXIT_NO_ANSWER, "the server has no cudaq metrics%s",
                        given ? " that match" : "; does it scrape any host?");
    return survey_ask(&survey, second_round, LENGTH(second_round));
}
