/*
 * Both results are walked together, and every field is compared unless a rule says otherwise.
 *
 * No order counts. The entries of a list are grouped by name, so eight GPUs of one model are one
 * group, and each step compares all the values that one side has there with all of the other's.
 */
#include "client/cli/diff-compare.h"

#include <string.h>

#include "client/cli/diff-rules.h"
#include "client/cli/print.h"
#include "common/map.h"

/* No real name comes near this. It keeps long keys in a damaged file from taking all memory. */
#define NAME_SIZE_MAX 200

ARRAY_STRUCT(values, const cJSON *);

/* What the two results have at one place. */
struct group {
    const char *label; /* The key, or the name of the entries. */
    struct values sides[2];
};

struct groups {
    ARRAY(struct group *) all;
    struct map by_label;
};

struct place {
    const char *name;  /* Such as "packages[torch].version". */
    const char *field; /* Such as "packages.version". */
    const struct diff_rule *rule;
};

struct comparison {
    cJSON *differences;
    struct strings not_compared;
    struct map is_not_compared;
    bool across_releases; /* Just one of the results is from the first release. */
};

static void groups_add(struct groups *groups, const char *label, int side, const cJSON *value)
{
    struct group *group = map_get(&groups->by_label, label);

    if (!group) {
        group = POOL_NEW(struct group);
        group->label = label;
        map_put(&groups->by_label, label, group);
        ARRAY_PUSH(groups->all, group);
    }
    ARRAY_PUSH(group->sides[side], value);
}

static int compare_labels(const void *a, const void *b)
{
    return strcmp((*(struct group *const *)a)->label, (*(struct group *const *)b)->label);
}

static void groups_sort(struct groups *groups)
{
    if (groups->all.count)
        qsort(groups->all.items, groups->all.count, sizeof(*groups->all.items), compare_labels);
}

/* Returns NULL for null, and for an object or a list. */
static const char *scalar_text(const cJSON *value)
{
    if (cJSON_IsString(value))
        return diff_mask_ids(value->valuestring);
    return cJSON_IsNumber(value) || cJSON_IsBool(value) ? json_text(value) : NULL;
}

static const char *value_text(const struct diff_rule *rule, const cJSON *value)
{
    if (!cJSON_IsArray(value))
        return scalar_text(value);
    return rule->only_first ? scalar_text(value->child) : value->child ? NULL : rule->if_empty;
}

/* Returns the distinct texts of @values, with their counts if they vary; NULL if there are none. */
static const char *values_text(const struct diff_rule *rule, struct values values, bool counted)
{
    struct groups texts = {0};
    struct strings parts = {0};
    bool has_text = false;

    ARRAY_FOR_EACH (value, values) {
        const char *text = value_text(rule, *value);

        has_text |= text != NULL;
        groups_add(&texts, text ?: "none", 0, *value);
    }
    groups_sort(&texts);
    ARRAY_FOR_EACH (text, texts.all)
        ARRAY_PUSH(parts, counted && texts.all.count > 1
                              ? pool_printf("%s (%zu)", (*text)->label, (*text)->sides[0].count)
                              : (*text)->label);
    return has_text ? strings_join(parts, ", ") : NULL;
}

static struct values values_of_member(struct values objects, const char *key)
{
    struct values members = {0};

    ARRAY_FOR_EACH (object, objects)
        ARRAY_PUSH(members, json_get(*object, key));
    return members;
}

static void add_difference(struct comparison *comparison, const char *name, const char *a,
                           const char *b, const char *message)
{
    cJSON *entry = json_push_object(comparison->differences);

    json_add_string(entry, "name", name);
    json_add_string(entry, "a", a);
    json_add_string(entry, "b", b);
    json_add_string(entry, "message", message);
}

static void add_not_compared(struct comparison *comparison, const char *name)
{
    if (!map_get(&comparison->is_not_compared, name))
        ARRAY_PUSH(comparison->not_compared, name);
    map_put(&comparison->is_not_compared, name, name);
}

static void compare_group(struct comparison *comparison, struct place place,
                          const struct group *group);

/* Where the sides have different numbers of entries, that is told once, and not for each member. */
static void compare_scalars(struct comparison *comparison, struct place place,
                            const struct group *group)
{
    const struct values *sides = group->sides;
    bool counted = sides[0].count == sides[1].count;
    const char *a = values_text(place.rule, sides[0], counted);
    const char *b = values_text(place.rule, sides[1], counted);

    if (!text_equal(a, b))
        add_difference(comparison, place.name, a, b, NULL);
}

static const char *name_extend(const char *name, const char *key)
{
    return pool_printf("%.*s%s%.*s", NAME_SIZE_MAX, name, *name ? "." : "", NAME_SIZE_MAX, key);
}

/* An object that lacks a key was saved by a release that did not record it. Null says "none". */
static void compare_members(struct comparison *comparison, struct place place,
                            const struct group *group)
{
    struct groups members = {0};
    bool has_object[2] = {false};

    for (int side = 0; side < 2; side++) {
        ARRAY_FOR_EACH (value, group->sides[side]) {
            has_object[side] |= cJSON_IsObject(*value);
            JSON_FOR_EACH (member, cJSON_IsObject(*value) ? *value : NULL)
                groups_add(&members, member->string, side, member);
        }
    }
    if (place.rule->may_be_unread && has_object[0] != has_object[1]) {
        add_not_compared(comparison, place.field);
        return;
    }
    ARRAY_FOR_EACH (each, members.all) {
        const struct group *member = *each;
        const char *field = name_extend(place.field, member->label);
        struct place inner = {name_extend(place.name, member->label), field, diff_rule_find(field)};
        bool is_missing = (has_object[0] && !member->sides[0].count) ||
                          (has_object[1] && !member->sides[1].count);

        if (inner.rule->ignored)
            continue;
        if ((is_missing && !place.rule->is_open) ||
            (inner.rule->since_first_release && comparison->across_releases))
            add_not_compared(comparison, field);
        else
            compare_group(comparison, inner, member);
    }
}

static const char *entry_name(const struct diff_rule *rule, const cJSON *entry)
{
    struct strings parts = {0};

    if (!cJSON_IsObject(entry))
        return scalar_text(entry) ?: "";
    for (size_t i = 0; i < LENGTH(rule->names) && rule->names[i]; i++) {
        const char *text = scalar_text(json_get(entry, rule->names[i])) ?: "unknown";

        ARRAY_PUSH(parts, *text == '/' ? path_name(text) : text);
    }
    return strings_join(parts, " ");
}

/* Tells of entries that only one side has by their headline, and of any others by their number. */
static void compare_counts(struct comparison *comparison, struct place place,
                           const struct group *entries)
{
    const struct values *sides = entries->sides;
    const char *key = sides[0].count && sides[1].count ? NULL : place.rule->headline;
    const char *texts[2] = {NULL};

    for (int side = 0; side < 2; side++)
        if (!key)
            texts[side] = pool_printf("%zu", sides[side].count);
        else if (sides[side].count)
            texts[side] =
                values_text(place.rule, values_of_member(sides[side], key), true) ?: "unknown";
    add_difference(comparison, place.name, texts[0], texts[1],
                   key ? json_get_string(sides[!sides[0].count].items[0], "message") : NULL);
}

/* Releases do not remark on the same things, so a note tells of the release and not of the host. */
static bool entry_is_comparable(struct comparison *comparison, const cJSON *entry)
{
    if (!comparison->across_releases || !json_has_string(entry, "severity", "note"))
        return true;
    add_not_compared(comparison, "notes");
    return false;
}

static void compare_entries(struct comparison *comparison, struct place place,
                            const struct group *group)
{
    struct groups named = {0};

    for (int side = 0; side < 2; side++)
        ARRAY_FOR_EACH (value, group->sides[side])
            JSON_FOR_EACH (entry, cJSON_IsArray(*value) ? *value : NULL)
                if (entry_is_comparable(comparison, entry))
                    groups_add(&named, entry_name(place.rule, entry), side, entry);
    groups_sort(&named);

    ARRAY_FOR_EACH (each, named.all) {
        const struct values *sides = (*each)->sides;
        struct place inner = place;

        inner.name =
            pool_printf("%.*s[%.*s]", NAME_SIZE_MAX, place.name, NAME_SIZE_MAX, (*each)->label);
        if (sides[0].count != sides[1].count)
            compare_counts(comparison, inner, *each);
        if (sides[0].count && sides[1].count)
            compare_group(comparison, inner, *each);
    }
}

static void compare_group(struct comparison *comparison, struct place place,
                          const struct group *group)
{
    compare_scalars(comparison, place, group);
    compare_members(comparison, place, group);
    if (!place.rule->only_first)
        compare_entries(comparison, place, group);
}

static bool is_of_first_release(const cJSON *result)
{
    return !json_get(result, "judged");
}

void diff_compare(cJSON *report, const cJSON *a, const cJSON *b)
{
    struct comparison comparison = {
        .differences = cJSON_AddArrayToObject(report, "differences"),
        .across_releases = is_of_first_release(a) != is_of_first_release(b),
    };

    compare_group(&comparison, (struct place){"", "", diff_rule_find("")},
                  &(struct group){.sides = {{&a, 1}, {&b, 1}}});
    strings_sort(comparison.not_compared);
    json_add_strings(report, "not_compared", comparison.not_compared.items,
                     comparison.not_compared.count);
}

const cJSON *diff_parse(struct span text, const char **why)
{
    const char *fault;
    const cJSON *result = json_parse(text, &fault);
    const char *output = json_get_string(result, "stdout");

    /* "ansible --tree" saves a command's output inside a record of its own. */
    if (output)
        return diff_parse(span_of(output), why);
    if (json_get_string(json_get(result, "driver"), "state") &&
        cJSON_IsObject(json_get(result, "system")) && cJSON_IsArray(json_get(result, "findings")))
        return result;

    if (!text.data || strspn(text.data, " \t\r\n") == text.size)
        *why = "is empty";
    else
        *why = result ? "is the result of another command" : pool_printf("is %s", fault);
    return NULL;
}
