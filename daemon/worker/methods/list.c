/* The "list" method: every usable copy of every component, by installation. */
#include "diagnose/answer.h"
#include "methods/image.h"
#include "methods/search.h"

struct group {
    const struct installation *installation;
    struct copies copies;
    size_t rank; /* How early in the search order its first file is met. */
    size_t index;
};

struct groups {
    ARRAY(struct group *) all;
    struct map by_installation;
};

/* A wheel cannot hold links, so some have one library under each of its three names. */
static bool copy_repeats(const struct copy *copy, const struct copy *earlier)
{
    return copy->object && copy->installation->type == INSTALLATION_WHEELS &&
           text_equal(copy->soname, earlier->soname) &&
           text_equal(path_parent(copy->path), path_parent(earlier->path));
}

static void groups_add(struct groups *groups, const struct copy *copy, size_t rank)
{
    const char *key = pool_printf("%d %s", copy->installation->type, copy->installation->path);
    struct group *group = map_get(&groups->by_installation, key);

    if (!group) {
        group = POOL_NEW(struct group);
        *group = (struct group){copy->installation, .rank = rank, .index = groups->all.count};
        map_put(&groups->by_installation, key, group);
        ARRAY_PUSH(groups->all, group);
    }
    ARRAY_FOR_EACH (earlier, group->copies)
        if (copy_repeats(copy, *earlier))
            return;
    group->rank = MINIMUM(group->rank, rank);
    ARRAY_PUSH(group->copies, copy);
}

static int groups_compare(const void *left, const void *right)
{
    const struct group *a = *(const struct group *const *)left;
    const struct group *b = *(const struct group *const *)right;

    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

static void render_group(cJSON *array, struct resolver *resolver, const struct group *group)
{
    const struct installation *installation = group->installation;
    cJSON *object = json_push_object(array);
    majors_t majors = 0;

    ARRAY_FOR_EACH (copy, group->copies)
        majors |= majors_single((*copy)->majors) ? (*copy)->majors : 0;
    json_add_string(object, "type", installation_type_name(installation->type));
    json_add_string(object, "path", installation->path);
    json_add_string(object, "version", installation_version(resolver, installation));
    json_add_count(object, "cuda", majors_single(majors) ? majors_single(majors) : -1);

    cJSON *components = cJSON_AddArrayToObject(object, "components");
    ARRAY_FOR_EACH (copy, group->copies)
        render_copy(json_push_object(components), resolver, (*copy)->component, *copy, NULL);
}

static cJSON *list_run(struct call *call)
{
    struct query query = call_query(call);
    struct resolver *resolver = call_resolver(call, call_subject(call, NULL));
    const struct component *component;
    struct groups groups = {0};
    struct findings doubts = {0};
    majors_t majors = 0;
    enum kind kind = KIND_ANY;

    if (!resolver ||
        !call_accept(call, query_parse_kind(&query, &kind) ?: query_parse_cuda(&query, &majors)))
        return NULL;
    CATALOG_FOR_EACH (component) {
        if (kind != KIND_ANY && kind != component->kind)
            continue;
        ARRAY_FOR_EACH (copy, resolver_copies(resolver, component))
            if ((*copy)->majors & majors)
                groups_add(&groups, *copy, (*copy)->notes->place->rank);
        find_empty_files(&doubts, resolver, component, majors);
    }
    if (groups.all.count)
        qsort(groups.all.items, groups.all.count, sizeof(*groups.all.items), groups_compare);

    cJSON *result = cJSON_CreateObject();
    cJSON *installations = cJSON_AddArrayToObject(result, "installations");
    ARRAY_FOR_EACH (group, groups.all)
        render_group(installations, resolver, *group);
    render_warnings(result, resolver, doubts);
    return result;
}

static const struct param list_params[] = {
    {"kind", PARAM_STRING},
    {"cuda", PARAM_VERSION},
    {"python", PARAM_STRING},
    CONTAINER_PARAMS,
    {NULL},
};

const struct handler list_handler = {list_params, list_run};
