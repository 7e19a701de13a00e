/*
 * On 10,000 hosts, reading one more series of each adds a third to the time of a summary, and
 * reading one for each GPU doubles it. The index tells which hosts have which value of a label
 * without reading a sample. It also remembers series that have ended, but those can only make a
 * host's GPUs look unlike.
 */
#include "client/fleet/gpu-index.h"

#include "client/fleet/promql.h"

/* Each value of a label takes a request. With more, the plain query is the cheaper one. */
#define VALUES_MAX 32

struct label_value {
    const char *label;
    const char *value;
};

struct sighting {
    struct gpu_kind kind;
    bool is_mixed;
};

struct gpu_index {
    const struct exchange *exchange;
    const cJSON *local;
    const char *series; /* A template for promql_fill(). */
    ARRAY(struct label_value) values;
    struct map sightings; /* By host. */
};

static bool index_read_values(struct gpu_index *index, struct strings labels)
{
    struct prometheus_query *queries = pool_alloc(labels.count * sizeof(*queries));

    for (size_t i = 0; i < labels.count; i++)
        queries[i] = (struct prometheus_query){promql_fill(index->series, index->local, ""),
                                               .label = labels.items[i]};
    if (prometheus_ask(index->exchange, queries, labels.count) != EXIT_YES)
        return false;
    for (size_t i = 0; i < labels.count; i++)
        for (struct scan_cursor at = {0}; scan_next(queries[i].result, &at);)
            if (span_text(at.value))
                ARRAY_PUSH(index->values, {labels.items[i], span_text(at.value)});
    return index->values.count <= VALUES_MAX;
}

static void index_add_sighting(struct gpu_index *index, const char *host, struct label_value seen)
{
    struct sighting *sighting = map_get(&index->sightings, host) ?: POOL_NEW(struct sighting);
    const char **value = text_equal(seen.label, "name")    ? &sighting->kind.name
                         : text_equal(seen.label, "brand") ? &sighting->kind.brand
                                                           : &sighting->kind.capability;

    sighting->is_mixed |= *value != NULL;
    *value = seen.value;
    map_put(&index->sightings, host, sighting);
}

static bool index_read_hosts(struct gpu_index *index)
{
    struct prometheus_query queries[VALUES_MAX] = {0};

    for (size_t i = 0; i < index->values.count; i++) {
        struct label_value each = index->values.items[i];
        const char *matcher = promql_narrow(each.label, STRINGS(each.value), SELECTION_SIZE_MAX);

        if (!*matcher)
            return false;
        queries[i].expression = promql_fill(index->series, index->local, matcher);
        queries[i].label = promql_host_label(index->local);
    }
    if (prometheus_ask(index->exchange, queries, index->values.count) != EXIT_YES)
        return false;
    for (size_t i = 0; i < index->values.count; i++)
        for (struct scan_cursor at = {0}; scan_next(queries[i].result, &at);)
            index_add_sighting(index, span_text(at.value) ?: "", index->values.items[i]);
    return true;
}

void hosts_read_gpu_index(struct hosts *hosts, const struct exchange *exchange, const cJSON *local,
                          const char *metric, struct strings labels)
{
    struct gpu_index index = {exchange, local, pool_printf("%s{$M}", metric)};

    if (!index_read_values(&index, labels) || !index_read_hosts(&index))
        return;
    ARRAY_FOR_EACH (host, hosts->all) {
        const struct sighting *sighting = map_get(&index.sightings, (*host)->name);

        if (sighting && !sighting->is_mixed && !(*host)->gpu_kinds.count)
            ARRAY_PUSH((*host)->gpu_kinds, sighting->kind);
    }
}
