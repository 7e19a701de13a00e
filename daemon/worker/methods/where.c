/* The "where" method. */
#include "diagnose/answer.h"
#include "methods/image.h"
#include "methods/search.h"

static cJSON *where_run(struct call *call)
{
    struct query query = call_query(call);

    if (!query.names.count && !query.file)
        return call_fail(call, ERROR_PARAMS, "give at least one name, such as cublas");

    struct resolver *resolver = call_resolver(call, call_subject(call, NULL));
    const struct answer *answer = call_resolve(call, resolver, &query);
    struct findings doubts = {0};
    if (!answer)
        return NULL;

    cJSON *result = cJSON_CreateObject();
    json_add_count(result, "cuda", answer->cuda ? answer->cuda : -1);
    cJSON *items = cJSON_AddArrayToObject(result, "items");
    ARRAY_FOR_EACH (item, answer->items)
        render_item(items, answer, *item, json_get_bool(call->params, "explain"));
    json_add_string(result, "cuda_reason", answer->cuda ? answer->cuda_reason : NULL);
    find_answer_faults(&doubts, answer);
    render_warnings(result, resolver, doubts);
    return result;
}

static const struct param where_params[] = {
    {"names", PARAM_STRINGS}, {"file", PARAM_STRING},  {"kind", PARAM_STRING},
    {"cuda", PARAM_VERSION},  {"all", PARAM_BOOL},     {"deps", PARAM_BOOL},
    {"loader", PARAM_BOOL},   {"explain", PARAM_BOOL}, {"python", PARAM_STRING},
    {"pins", PARAM_STRING},   CONTAINER_PARAMS,        {NULL},
};

const struct handler where_handler = {where_params, where_run};
