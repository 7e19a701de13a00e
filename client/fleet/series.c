/*
 * Each fact is one query, and they are joined here.
 *
 * The time goes into the series that the server must read, whatever it returns of them. So a first
 * round reads seven or eight for each host, and takes what is wrong from series that only such
 * hosts have. A second asks what is still open, of those hosts alone. The GPUs are read last, and
 * only for hosts where a workload depends on them.
 */
#include "client/fleet/series.h"

#include <limits.h>

#include "client/fleet/gpu-index.h"
#include "client/fleet/promql.h"
#include "common/clock.h"

#define TIMEOUT_SECONDS "120"

static const char unknown_state[] = "unknown";

struct survey {
    const cJSON *local;
    struct exchange exchange;
    struct hosts *hosts;
    struct assessor assessor;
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
    host->cuda_version = member_text(sample->labels, "cuda_version");
}

static void read_gpu(struct host *host, const struct sample *sample)
{
    host_add_gpu(host, sample->labels);
}

static void read_state(struct host *host, const struct sample *sample)
{
    if (host->state != unknown_state && host_state_is_broken(host))
        return;
    host->state = member_text(sample->labels, "state") ?: unknown_state;
    host->cause = member_text(sample->labels, "cause");
}

static void read_not_usable(struct host *host, UNUSED const struct sample *sample)
{
    host->state = host->state ?: unknown_state;
}

/* A value that is no count still tells that there is something to count. */
static int sample_count(const struct sample *sample)
{
    const char *value = cJSON_GetStringValue(cJSON_GetArrayItem(json_parse(sample->pair, NULL), 1));
    uint64_t count;

    return value && text_to_number(value, INT_MAX, &count) == 0 ? (int)count : 1;
}

static void read_unusable_gpus(struct host *host, const struct sample *sample)
{
    host->unusable_gpus = sample_count(sample);
}

static void read_set_aside(struct host *host, const struct sample *sample)
{
    host->set_aside_gpus = sample_count(sample);
}

static void read_lost_gpu(struct host *host, const struct sample *sample)
{
    host_add_lost_gpu(host, sample->labels);
}

static void read_xid(struct host *host, const struct sample *sample)
{
    host_add_xid(host, sample->labels);
}

static void read_next_boot(struct host *host, const struct sample *sample)
{
    host_add_next_boot(host, sample->labels);
}

static void read_lacks_module(struct host *host, UNUSED const struct sample *sample)
{
    host_add_kernel_without_module(host, NULL);
}

static void read_next_version(struct host *host, const struct sample *sample)
{
    host->reboot_pending = true;
    host->next_version = member_text(sample->labels, "version");
}

static bool host_is_gone(UNUSED struct survey *survey, const struct host *host)
{
    return host->silence == SILENCE_GONE;
}

static bool host_lacks_state(UNUSED struct survey *survey, const struct host *host)
{
    return host->state == unknown_state;
}

/* The versions alone mostly tell whether a host can run the workload. */
static bool host_needs_gpus(struct survey *survey, const struct host *host)
{
    return !host->silence && !host->gpu_kinds.count &&
           assessor_assess(&survey->assessor, host)->ability == ABILITY_UNKNOWN;
}

struct fact {
    const char *expression; /* A template for promql_fill(). */
    void (*read)(struct host *host, const struct sample *sample);
    enum silence silence; /* Unless stale, it counts only for a host that gave no versions. */
    bool names_jobs;      /* In place of hosts. */

    /* These narrow the query to some of the jobs or hosts. */
    bool of_ailing_jobs;
    bool (*of_hosts)(struct survey *survey, const struct host *host);
};

static const struct fact first_round[] = {
    {"max by ($H, kernel_version, library_version, cuda_version) (cudaq_driver_info{$M})",
     .read = read_versions},
    {"max by ($H, state, cause) (cudaq_driver_cause_info{state!='not_probed', $M})",
     .read = read_state},
    {"sum by ($H) (cudaq_driver_state{state=~'ok|not_probed', $M}) == 0", .read = read_not_usable},
    {"max by ($H) (cudaq_unusable_gpus{$M} > 0)", .read = read_unusable_gpus},
    {"max by ($H, version) (cudaq_next_module_info{$M})", .read = read_next_version},
    {"max by ($H, pci_bus_id, reason) (cudaq_lost_gpu_info{$M})", .read = read_lost_gpu},
    {"max by ($H, pci_bus_id, xid, need) (cudaq_gpu_xids{$M})", .read = read_xid},
    {"sum by ($H) (max by ($H, reason) (cudaq_set_aside_gpus{$M}))", .read = read_set_aside},
    {"max by ($H, verdict, cause, kernel) (cudaq_next_boot_info{verdict=~'unknown|at_risk|fails', "
     "$M})",
     .read = read_next_boot},
    {"max by ($H) (cudaq_next_kernel_lacks_module{$M} == 1)", .read = read_lacks_module},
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
static const char *survey_select(struct survey *survey, const struct fact *fact)
{
    struct strings names = {0};

    if (fact->of_ailing_jobs)
        return promql_narrow("job", survey->ailing_jobs, SELECTION_SIZE_MAX / 3);
    if (!fact->of_hosts)
        return "";
    ARRAY_FOR_EACH (host, survey->hosts->all)
        if (fact->of_hosts(survey, *host))
            ARRAY_PUSH(names, (*host)->name);
    return promql_narrow(promql_host_label(survey->local), names, SELECTION_SIZE_MAX);
}

static int survey_read(struct survey *survey, const struct fact *fact, struct span result)
{
    struct sample sample;

    MEMBERS_FIND(result, {"metric", &sample.labels}, {"value", &sample.pair});

    const char *label = fact->names_jobs ? "job" : promql_host_label(survey->local);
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
        queries[asked.count].expression = promql_fill(fact->expression, survey->local, selection);
        ARRAY_PUSH(asked, fact);
    }

    int status = prometheus_ask(&survey->exchange, queries, asked.count);
    for (size_t i = 0; i < asked.count; i++)
        for (struct scan_cursor at = {0}; status == EXIT_YES && scan_next(queries[i].result, &at);)
            status = survey_read(survey, asked.items[i], at.value);
    return status;
}

/* The index is worth its two round trips only if the hosts are too many to be named in a query. */
static int survey_ask_gpus(struct survey *survey, const char *metric, struct strings labels)
{
    struct fact fact = {pool_printf("max by ($H, %s) (%s{$M})", strings_join(labels, ", "), metric),
                        .read = read_gpu, .of_hosts = host_needs_gpus};

    if (!labels.count)
        return EXIT_YES;
    if (text_equal(survey_select(survey, &fact), ""))
        hosts_read_gpu_index(survey->hosts, &survey->exchange, survey->local, metric, labels);
    return survey_ask(survey, &fact, 1);
}

/* The first release has no series by kind. It has one for each GPU, with a name and no brand. */
static int survey_ask_workload(struct survey *survey)
{
    struct gpu_needs needs = workload_gpu_needs(survey->assessor.workload);
    struct strings by_kind = {0}, by_gpu = {0};

    if (needs.capability) {
        ARRAY_PUSH(by_kind, "compute_capability");
        ARRAY_PUSH(by_gpu, "compute_capability");
    }
    if (needs.brand || needs.market)
        ARRAY_PUSH(by_kind, "brand");
    if (needs.market)
        ARRAY_PUSH(by_gpu, "name");
    return survey_ask_gpus(survey, "cudaq_usable_gpus_by_kind", by_kind)
               ?: survey_ask_gpus(survey, "cudaq_gpu_info", by_gpu);
}

int hosts_read_series(struct hosts *hosts, const struct endpoint *endpoint, const cJSON *local,
                      const struct workload *workload)
{
    double seconds = strtod(json_get_string(local, "timeout") ?: TIMEOUT_SECONDS, NULL);
    struct exchange exchange = {endpoint, clock_now() + (int64_t)(seconds * 1000), &hosts->gaps};
    struct survey survey = {local, exchange, hosts, {workload}};
    const cJSON *given = json_get(local, "match");
    int status = promql_check(local);

    if (status == EXIT_YES)
        status = survey_ask(&survey, first_round, LENGTH(first_round));
    if (status != EXIT_YES)
        return status;
    if (!hosts->all.count && hosts->gaps.partial)
        return cli_fail(EXIT_NO_ANSWER, "the server's answer is partial, and has no host in it");
    if (!hosts->all.count)
        return cli_fail(EXIT_NO_ANSWER, "the server has no cudaq metrics%s",
                        given ? " that match" : "; does it scrape any host?");
    status = survey_ask(&survey, second_round, LENGTH(second_round));
    return status == EXIT_YES && workload ? survey_ask_workload(&survey) : status;
}
