#include "client/runtime/config.h"

#include <string.h>

#include "subject/containers.h"

#define MARK "cudaq"

#define SCAN_FOR_EACH(cursor, container)                                                           \
    for (struct scan_cursor cursor = {0};                                                          \
         is_container(container) && scan_next(container, &(cursor));)

/* The lists that may have leftovers, as a patch that adds nothing. */
#define EMPTY_PATCH                                                                                \
    "{\"mounts\":[],\"hooks\":{\"prestart\":[]},"                                                  \
    "\"linux\":{\"devices\":[],\"resources\":{\"devices\":[]}}}"

static bool is_container(struct span value)
{
    return span_type(value) == '{' || span_type(value) == '[';
}

/* The value at @path, whose keys have dots between them. */
static struct span member_at(struct span object, const char *path)
{
    ARRAY_FOR_EACH (key, strings_split(path, "."))
        object = scan_member(object, *key);
    return object;
}

static const char *string_of(struct span value)
{
    return span_type(value) == '"' ? cJSON_GetStringValue(json_parse(value, NULL)) : NULL;
}

static struct strings strings_of(struct span array)
{
    struct strings list = {0};

    SCAN_FOR_EACH (item, array) {
        const char *text = string_of(item.value);

        if (text)
            ARRAY_PUSH(list, text);
    }
    return list;
}

static bool is_marked(struct span entry)
{
    return scan_member(entry, MARK).data;
}

/* Docker adds NVIDIA's hook for --gpus. It would inject a second time, or fail. */
static bool is_leftover(struct span entry)
{
    const char *program = path_name(string_of(scan_member(entry, "path")) ?: "");

    return is_marked(entry) || text_equal(program, "nvidia-container-runtime-hook") ||
           text_equal(program, "nvidia-container-toolkit");
}

static bool has_leftovers(struct span value, const cJSON *shape)
{
    JSON_FOR_EACH (member, shape)
        if (has_leftovers(scan_member(value, member->string), member))
            return true;
    if (cJSON_IsArray(shape))
        SCAN_FOR_EACH (entry, value)
            if (is_leftover(entry.value))
                return true;
    return false;
}

static cJSON *annotations_of(struct span object)
{
    cJSON *annotations = cJSON_CreateObject();

    SCAN_FOR_EACH (member, object) {
        const char *key = string_of(member.key), *value = string_of(member.value);

        if (key && value)
            json_add_string(annotations, key, value);
    }
    return annotations;
}

static struct config_mount mount_of(struct span entry)
{
    const char *destination = string_of(scan_member(entry, "destination")) ?: "";

    return (struct config_mount){path_tidy(string_of(scan_member(entry, "source")) ?: ""),
                                 path_tidy(path_join("/", destination)),
                                 !text_equal(string_of(scan_member(entry, "type")), "tmpfs")};
}

struct container container_read(struct span text)
{
    struct span process = scan_member(text, "process");
    struct span mounts = scan_member(text, "mounts"), devices = member_at(text, "linux.devices");
    struct container container = {
        .root = string_of(member_at(text, "root.path")),
        .cwd = string_of(scan_member(process, "cwd")),
        .variables = variables_of(strings_of(scan_member(process, "env"))),
        .annotations = annotations_of(scan_member(text, "annotations")),
        .privileged = strings_contain(strings_of(member_at(process, "capabilities.bounding")),
                                      "CAP_SYS_ADMIN"),
        .shares_mounts =
            text_ends_with(string_of(member_at(text, "linux.rootfsPropagation")) ?: "", "shared"),
        .has_leftovers = has_leftovers(text, json_parse(span_of(EMPTY_PATCH), NULL)),
    };

    SCAN_FOR_EACH (mount, mounts)
        if (!is_marked(mount.value))
            ARRAY_PUSH(container.mounts, mount_of(mount.value));
    SCAN_FOR_EACH (device, devices)
        if (!is_marked(device.value))
            ARRAY_PUSH(container.device_paths, string_of(scan_member(device.value, "path")) ?: "");
    return container;
}

static bool is_replaced(struct span entry, const cJSON *added)
{
    const char *old = string_of(entry);

    JSON_FOR_EACH (item, old ? added : NULL)
        if (cJSON_IsString(item) && strncmp(item->valuestring, old, strcspn(old, "=") + 1) == 0)
            return true;
    return false;
}

static void separate(struct buffer *out)
{
    if (out->size && !strchr("[{", out->data[out->size - 1]))
        buffer_puts(out, ",");
}

static void patch_array(struct buffer *out, struct span old, const cJSON *added)
{
    buffer_puts(out, "[");
    SCAN_FOR_EACH (entry, old) {
        if (!is_leftover(entry.value) && !is_replaced(entry.value, added)) {
            separate(out);
            buffer_append(out, entry.value.data, entry.value.size);
        }
    }
    JSON_FOR_EACH (item, added) {
        cJSON *entry = cJSON_Duplicate(item, true);

        if (cJSON_IsObject(entry))
            cJSON_AddTrueToObject(entry, MARK);
        separate(out);
        json_print(out, entry);
    }
    buffer_puts(out, "]");
}

static bool adds_anything(const cJSON *patch)
{
    JSON_FOR_EACH (item, patch)
        if (cJSON_IsArray(patch) || adds_anything(item))
            return true;
    return false;
}

/* @shape leads to the lists that are to be cleaned even if @patch has nothing for them. */
static void patch_value(struct buffer *out, struct span old, const cJSON *patch, const cJSON *shape)
{
    if (cJSON_IsArray(patch ?: shape)) {
        patch_array(out, span_type(old) == '[' ? old : (struct span){0}, patch);
        return;
    }
    old = span_type(old) == '{' ? old : (struct span){0};
    buffer_puts(out, "{");
    SCAN_FOR_EACH (member, old) {
        const char *key = string_of(member.key) ?: "";
        const cJSON *inner = json_get(patch, key), *inner_shape = json_get(shape, key);

        separate(out);
        buffer_append(out, member.key.data, member.key.size);
        buffer_puts(out, ":");
        if (adds_anything(inner) || has_leftovers(member.value, inner_shape))
            patch_value(out, member.value, inner, inner_shape);
        else
            buffer_append(out, member.value.data, member.value.size);
    }
    JSON_FOR_EACH (member, patch) {
        if (!scan_member(old, member->string).data && adds_anything(member)) {
            separate(out);
            buffer_printf(out, "\"%s\":", member->string);
            patch_value(out, (struct span){0}, member, NULL);
        }
    }
    buffer_puts(out, "}");
}

void config_patch(struct buffer *out, struct span text, const cJSON *patch)
{
    patch_value(out, text, patch, json_parse(span_of(EMPTY_PATCH), NULL));
    buffer_puts(out, "\n");
}
