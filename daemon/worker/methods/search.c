#include "methods/search.h"

#include "diagnose/answer.h"
#include "diagnose/miss.h"
#include "diagnose/settings.h"

#define NAMES_MAX 1024

struct query call_query(const struct call *call)
{
    return (struct query){
        .names = call_get_strings(call, "names"),
        .file = json_get_string(call->params, "file"),
        .kind = json_get_string(call->params, "kind"),
        .cuda = json_get_string(call->params, "cuda"),
        .pins = json_get_string(call->params, "pins"),
        .all = json_get_bool(call->params, "all"),
        .deps = json_get_bool(call->params, "deps"),
        .loader = json_get_bool(call->params, "loader"),
    };
}

struct resolver *call_resolver(struct call *call, struct subject *subject)
{
    struct resolver *resolver = subject ? resolver_new(subject) : NULL;

    if (subject && !resolver)
        call_fail(call, ERROR_PARAMS, "there is no Python interpreter or environment at '%s'%s",
                  subject->python, subject_root_phrase(subject));
    return resolver;
}

const struct answer *call_resolve(struct call *call, struct resolver *resolver,
                                  const struct query *query)
{
    if (!resolver)
        return NULL;
    if (query->names.count > NAMES_MAX) {
        call_fail(call, ERROR_LIMIT, "a question may have at most %d names", NAMES_MAX);
        return NULL;
    }

    const struct answer *answer = resolve(resolver, query);

    return call_accept(call, answer->error) ? answer : NULL;
}

void render_copy(cJSON *object, struct resolver *resolver, const struct component *component,
                 const struct copy *copy, const char *soname)
{
    int major = copy ? majors_single(copy->majors) : 0;

    json_add_string(object, "name", component->name);
    json_add_string(object, "kind", kind_name(component->kind));
    json_add_string(object, "path", copy ? copy->path : NULL);
    json_add_string(object, "real_path", copy ? copy->real_path : NULL);
    json_add_string(object, "soname", copy && copy->soname ? copy->soname : soname);
    json_add_string(object, "version", copy ? copy_version(resolver, copy) : NULL);
    json_add_string(object, "found_via", copy ? copy->found_via : NULL);
    json_add_count(object, "cuda", major ? major : -1);
}

static const char *step_outcome(const struct step *step, const struct item *item)
{
    if (step->reason)
        return "passed_over";
    if (!step->copy)
        return "absent";
    return item->copy && text_equal(step->copy->real_path, item->copy->real_path) ? "chosen"
                                                                                  : "found";
}

static void render_steps(cJSON *array, struct resolver *resolver, const struct item *item)
{
    ARRAY_FOR_EACH (step, item_steps(resolver, item)) {
        cJSON *object = json_push_object(array);
        json_add_string(object, "via", step->found_via);
        json_add_string(object, "path", step->path);
        json_add_string(object, "outcome", step_outcome(step, item));
        json_add_string(object, "reason", step->reason);
    }
}

/* Even where the question's major has none, so that a client can tell a copy that it has loaded. */
static const char *item_any_soname(const struct item *item)
{
    if (item->soname || item->component->kind != KIND_LIBRARY)
        return item->soname;

    const char *newest = library_sonames(item->component, MAJORS_ANY).items[0];
    return text_ends_with(newest, "*") ? library_link_name(item->component) : newest;
}

void render_miss(cJSON *object, const struct answer *answer, const struct item *item)
{
    const struct finding *miss = item ? miss_explain(answer, item, (struct bounds){0}) : NULL;

    json_add_string(object, "hint", miss ? miss_hint(miss) : NULL);
    fix_to_json(object, miss ? miss->fix : NO_FIX);
}

void render_item(cJSON *items, const struct answer *answer, const struct item *item, bool explain)
{
    struct resolver *resolver = answer->question->resolver;
    const struct object *opened = item_loader_object(resolver, item);
    cJSON *object = json_push_object(items);

    render_copy(object, resolver, item->component, item->copy, item_any_soname(item));
    json_add_string(object, "loader_path", opened ? opened->path : NULL);
    json_add_string(object, "needed_by", item->needed_by ? item->needed_by->component->name : NULL);
    cJSON_AddBoolToObject(object, "optional", item->optional);
    if (item->spare)
        cJSON_AddTrueToObject(object, "spare");
    if (item->component->flags & DEEP_BIND)
        cJSON_AddTrueToObject(object, "deep_bind");
    if (!item->copy)
        render_miss(object, answer, item);
    if (explain || item_is_missed(item))
        render_steps(cJSON_AddArrayToObject(object, "searched"), resolver, item);
}

void render_warnings(cJSON *result, struct resolver *resolver, struct findings doubts)
{
    struct findings warnings = {0};

    find_search_faults(&warnings, resolver);
    if (resolver->stages[STAGE_TOOLKITS])
        find_bad_prefixes(&warnings, resolver->subject);
    ARRAY_FOR_EACH (doubt, doubts)
        findings_push(&warnings, *doubt);
    findings_to_json(result, "warnings", warnings);
}
