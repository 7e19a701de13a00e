#include "formats/cdi.h"

#include <ctype.h>
#include <string.h>

#include "common/map.h"
#include "formats/yaml-tree.h"

/* Beyond this version, a field that is not in the tables may be a new one and no mistake. */
#define VERSION_KNOWN "1.1.0"
#define VERSION_OF_DOTTED_CLASS "0.6.0"

#define QUOTED_SIZE_MAX 100
#define FLAWS_MAX 100

enum shape {
    TEXT,
    NUMBER,
    TEXTS,
    NUMBERS,
    OBJECT,
    OBJECTS,
    ANYTHING,
};

struct reading {
    struct cdi_spec spec;
    struct map names;
};

struct field {
    const char *name;
    enum shape shape;
    bool required;
    const char *since;
    const struct field *members;
    void (*take)(struct reading *reading, const cJSON *object, const char *entry);
};

/* A flaw may quote a value of any length. */
static void flaw(struct reading *reading, const char *entry, const char *text)
{
    size_t size = strlen(text);

    if (size > 2 * QUOTED_SIZE_MAX)
        text = pool_printf("%.*s...%s", QUOTED_SIZE_MAX, text, text + size - QUOTED_SIZE_MAX);
    if (reading->spec.flaws.count < FLAWS_MAX)
        ARRAY_PUSH(reading->spec.flaws, {entry, text});
}

/* Go takes keys in any letter case, and a number where it wants text. Empty text is none. */
static const char *get_text(const cJSON *object, const char *key)
{
    const cJSON *value = cJSON_GetObjectItem(object, key);
    const char *text = cJSON_IsNumber(value) ? pool_printf("%.15g", value->valuedouble)
                                             : cJSON_GetStringValue(value);

    return text && *text ? text : NULL;
}

/* Negative if @value is no whole number. YAML has octal and hexadecimal too, but not in quotes. */
static int64_t number_of(const cJSON *value)
{
    const char *text = cJSON_IsNumber(value)  ? pool_printf("%.15g", value->valuedouble)
                       : yaml_is_plain(value) ? value->valuestring
                                              : "-1";
    char *end;
    int64_t number = text_after(text, "0o") ? strtoll(text + 2, &end, 8) : strtoll(text, &end, 0);

    return *end ? -1 : number;
}

static int64_t get_number(const cJSON *object, const char *key)
{
    const cJSON *value = cJSON_GetObjectItem(object, key);

    return value && !cJSON_IsNull(value) ? number_of(value) : 0;
}

static bool is_name(const char *name, const char *allowed)
{
    size_t size = strlen(name);

    return size && strspn(name, allowed) == size && isalnum((unsigned char)name[0]) &&
           isalnum((unsigned char)name[size - 1]);
}

bool cdi_is_device_name(const char *name)
{
    return is_name(name, ALPHANUMERIC "_-.:");
}

bool cdi_is_kind(const char *kind, const char *version)
{
    struct strings parts = strings_split(kind, "/");

    ARRAY_FOR_EACH (part, parts)
        if (!is_name(*part, ALPHANUMERIC "_-.") || isdigit((unsigned char)**part))
            return false;
    return parts.count == 2 &&
           (!strchr(parts.items[1], '.') || version_compare(version, VERSION_OF_DOTTED_CLASS) >= 0);
}

static void take_node(struct reading *reading, const cJSON *node, const char *entry)
{
    const char *path = get_text(node, "hostPath") ?: get_text(node, "path");
    const char *type = get_text(node, "type"), *rights = get_text(node, "permissions");

    if (type && (type[1] || !strchr("bcup", *type)))
        flaw(reading, entry, pool_printf("\"%s\" is no type of device", type));
    if (rights && rights[strspn(rights, "rwm")])
        flaw(reading, entry, pool_printf("the permissions \"%s\" are not of r, w and m", rights));
    if (path)
        ARRAY_PUSH(reading->spec.references,
                   {entry, CDI_NODE, path, get_number(node, "major"), get_number(node, "minor")});
}

/* The source of another type of mount, such as tmpfs, is no path. */
static void take_mount(struct reading *reading, const cJSON *mount, const char *entry)
{
    const char *path = get_text(mount, "hostPath");

    if (path && *path == '/')
        ARRAY_PUSH(reading->spec.references, {entry, CDI_MOUNT, path});
}

static void take_variables(struct reading *reading, const cJSON *object, const char *entry)
{
    const cJSON *env = cJSON_GetObjectItem(object, "env");

    JSON_FOR_EACH (item, env)
        if (cJSON_IsString(item) && (*item->valuestring == '=' || !strchr(item->valuestring, '=')))
            flaw(reading, entry, pool_printf("\"%s\" is not NAME=VALUE", item->valuestring));
}

static void take_hook(struct reading *reading, const cJSON *hook, const char *entry)
{
    const char *names = "prestart createRuntime createContainer startContainer poststart poststop";
    const char *name = get_text(hook, "hookName");
    const char *path = get_text(hook, "path");

    if (name && !strings_contain(strings_split(names, " "), name))
        flaw(reading, entry, pool_printf("there is no hook \"%s\"", name));
    take_variables(reading, hook, entry);
    /* That one alone is run from the container's files. */
    if (path && !text_equal(name, "startContainer"))
        ARRAY_PUSH(reading->spec.references, {entry, CDI_HOOK, path});
}

static bool has_edits(const cJSON *device)
{
    const cJSON *edits = cJSON_GetObjectItem(device, "containerEdits");

    JSON_FOR_EACH (list, edits)
        if (list->child)
            return true;
    return false;
}

/* A device's edits have just been read, so its references are the last. */
static void claim_references(struct reading *reading, const char *name, const char *entry)
{
    struct cdi_reference *references = reading->spec.references.items;

    for (size_t i = reading->spec.references.count; i-- && text_after(references[i].entry, entry);)
        references[i].device = name;
}

static void take_device(struct reading *reading, const cJSON *device, const char *entry)
{
    const char *name = get_text(device, "name");

    if (!has_edits(device))
        flaw(reading, entry, "the device has no edits");
    if (!name)
        return;
    claim_references(reading, name, entry);
    if (!cdi_is_device_name(name))
        flaw(reading, entry, pool_printf("\"%s\" is no valid name", name));
    if (map_get(&reading->names, name)) {
        flaw(reading, entry, pool_printf("the name \"%s\" is used twice", name));
        return;
    }
    if (isdigit((unsigned char)*name))
        ARRAY_PUSH(reading->spec.features, {entry, "a name that starts with a digit", "0.5.0"});
    map_put(&reading->names, name, name);
    ARRAY_PUSH(reading->spec.devices, name);
}

static const struct field node_fields[] = {
    {"path", TEXT, true},  {"hostPath", TEXT, .since = "0.5.0"},
    {"type", TEXT},        {"major", NUMBER},
    {"minor", NUMBER},     {"fileMode", NUMBER},
    {"permissions", TEXT}, {"uid", NUMBER},
    {"gid", NUMBER},       {NULL},
};

static const struct field mount_fields[] = {
    {"hostPath", TEXT, true},
    {"containerPath", TEXT, true},
    {"options", TEXTS},
    {"type", TEXT, .since = "0.4.0"},
    {NULL},
};

static const struct field hook_fields[] = {
    {"hookName", TEXT, true}, {"path", TEXT, true}, {"args", TEXTS},
    {"env", TEXTS},           {"timeout", NUMBER},  {NULL},
};

static const struct field edits_fields[] = {
    {"env", TEXTS},
    {"deviceNodes", OBJECTS, .members = node_fields, .take = take_node},
    {"mounts", OBJECTS, .members = mount_fields, .take = take_mount},
    {"hooks", OBJECTS, .members = hook_fields, .take = take_hook},
    {"intelRdt", ANYTHING, .since = "0.7.0"},
    {"additionalGids", NUMBERS, .since = "0.7.0"},
    {"netDevices", ANYTHING, .since = "1.1.0"},
    {NULL},
};

static const struct field device_fields[] = {
    {"name", TEXT, true},
    {"annotations", ANYTHING, .since = "0.6.0"},
    {"containerEdits", OBJECT, .members = edits_fields, .take = take_variables},
    {NULL},
};

static const struct field spec_fields[] = {
    {"cdiVersion", TEXT, true},
    {"kind", TEXT, true},
    {"annotations", ANYTHING, .since = "0.6.0"},
    {"devices", OBJECTS, .members = device_fields, .take = take_device},
    {"containerEdits", OBJECT, .members = edits_fields, .take = take_variables},
    {NULL},
};

static void read_object(struct reading *reading, const cJSON *object, const struct field *field,
                        const char *entry);

static void read_list(struct reading *reading, const cJSON *list, const struct field *field,
                      const char *entry)
{
    size_t index = 0;

    if (!cJSON_IsArray(list)) {
        flaw(reading, entry, "it must be a list");
        return;
    }
    JSON_FOR_EACH (item, list) {
        const char *place = pool_printf("%s[%zu]", entry, index++);

        if (field->shape == OBJECTS)
            read_object(reading, item, field, place);
        else if (cJSON_IsArray(item) || cJSON_IsObject(item))
            flaw(reading, place, "it must be a single value");
        else if (field->shape == NUMBERS && !cJSON_IsNull(item) && number_of(item) < 0)
            flaw(reading, place, "it must be a whole number");
    }
}

static void read_member(struct reading *reading, const cJSON *object, const cJSON *value,
                        const struct field *field, const char *entry)
{
    /* An empty field counts as absent, but an empty intelRdt is a pointer that is set. */
    if (field->since &&
        (value->child || get_text(object, field->name) || text_equal(field->name, "intelRdt")))
        ARRAY_PUSH(reading->spec.features, {entry, field->name, field->since});
    if (field->shape == OBJECT)
        read_object(reading, value, field, entry);
    else if (field->shape == OBJECTS || field->shape == TEXTS || field->shape == NUMBERS)
        read_list(reading, value, field, entry);
    else if (field->shape != ANYTHING && (cJSON_IsArray(value) || cJSON_IsObject(value)))
        flaw(reading, entry, "it must be a single value");
    else if (field->shape == NUMBER && get_number(object, field->name) < 0)
        flaw(reading, entry, "it must be a whole number");
}

static void read_object(struct reading *reading, const cJSON *object, const struct field *field,
                        const char *entry)
{
    const char *version = reading->spec.version;
    const struct field *member;

    if (!cJSON_IsObject(object)) {
        flaw(reading, entry, "it must be an object");
        return;
    }
    JSON_FOR_EACH (value, object) {
        const char *place = pool_printf("%s%s%s", entry, *entry ? "." : "", value->string);

        for (member = field->members; member->name && strcasecmp(member->name, value->string) != 0;)
            member++;
        if (member->name && !cJSON_IsNull(value))
            read_member(reading, object, value, member, place);
        else if (!member->name && (!version || version_compare(version, VERSION_KNOWN) <= 0))
            flaw(reading, place, "CDI has no such field");
    }
    for (member = field->members; member->name; member++)
        if (member->required && !get_text(object, member->name))
            flaw(reading, entry, pool_printf("\"%s\" is missing", member->name));
    if (field->take)
        field->take(reading, object, entry);
}

static bool is_version(const char *version)
{
    const char *known = "0.3.0 0.4.0 0.5.0 0.6.0 0.7.0 0.8.0 1.0.0 " VERSION_KNOWN;

    return strings_contain(strings_split(known, " "), version) ||
           (!version[strspn(version, "0123456789.")] && strings_split(version, ".").count == 3 &&
            version_compare(version, VERSION_KNOWN) > 0);
}

static void check_whole(struct reading *reading)
{
    const struct cdi_spec *spec = &reading->spec;

    if (!spec->devices.count)
        flaw(reading, "", "it defines no device");
    if (!spec->version)
        return;
    if (!is_version(spec->version))
        flaw(reading, "cdiVersion", pool_printf("there is no version \"%s\"", spec->version));
    if (spec->kind && !cdi_is_kind(spec->kind, spec->version))
        flaw(reading, "kind", pool_printf("\"%s\" is no valid vendor/class", spec->kind));
    ARRAY_FOR_EACH (feature, spec->features)
        if (version_compare(feature->version, spec->version) > 0)
            flaw(reading, feature->entry,
                 pool_printf("%s needs cdiVersion %s", feature->name, feature->version));
}

/* json_parse() only vouches for the text. It reads U+EFNN as a byte, which no runtime does. */
static const cJSON *parse_tree(struct span text, const char **why)
{
    return json_parse(text, NULL) ? cJSON_ParseWithLength(text.data, text.size)
                                  : yaml_tree_parse(text, why);
}

struct cdi_spec cdi_parse(struct span text)
{
    struct reading reading = {0};
    const char *why = NULL;
    const cJSON *tree = parse_tree(text, &why);

    if (!cJSON_IsObject(tree)) {
        flaw(&reading, "",
             why ? pool_printf("it is neither JSON nor YAML (%s)", why) : "it must be an object");
        return reading.spec;
    }

    const char *version = get_text(tree, "cdiVersion");
    reading.spec.version = version ? version + (*version == 'v') : NULL;
    reading.spec.kind = get_text(tree, "kind");
    read_object(&reading, tree, &(struct field){.members = spec_fields}, "");
    check_whole(&reading);
    return reading.spec;
}
