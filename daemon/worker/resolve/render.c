#include "resolve/render.h"

#include "common/text.h"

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
    struct steps steps = item_steps(resolver, item);

    ARRAY_FOR_EACH (step, steps) {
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

void render_item(cJSON *items, struct resolver *resolver, const struct answer *answer,
                 const struct item *item, bool explain)
{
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
        json_add_string(object, "hint", item_hint(resolver, answer, item));
    if (explain || item_is_missed(item))
        render_steps(cJSON_AddArrayToObject(object, "searched"), resolver, item);
}

void render_each_warning(cJSON *array, struct warnings warnings)
{
    ARRAY_FOR_EACH (warning, warnings) {
        cJSON *object = json_push_object(array);
        json_add_string(object, "id", warning->id);
        json_add_string(object, "message", warning->message);
        json_add_string(object, "fix", warning->fix);
    }
}

void render_warnings(cJSON *result, struct resolver *resolver, const struct answer *answer)
{
    cJSON *array = cJSON_AddArrayToObject(result, "warnings");

    render_each_warning(array, resolver_variable_warnings(resolver, false));
    render_each_warning(array, resolver_place_warnings(resolver));
    if (answer)
        render_each_warning(array, answer->warnings);
}
