/* The method "mounts": a plan as plain data, or in the words of one kind of runtime. */
#include <string.h>
#include <sys/sysmacros.h>

#include "container/kit.h"
#include "container/oci.h"
#include "methods/offer.h"

#define APPTAINER_DIR "/.singularity.d/libs"

static const char *const kind_names[] = {
    [MOUNT_LIBRARY] = "library", [MOUNT_PROGRAM] = "program", [MOUNT_FIRMWARE] = "firmware",
    [MOUNT_SOCKET] = "socket",   [MOUNT_CONFIG] = "config",   [MOUNT_DIRECTORY] = "directory",
};

static void add_devices(cJSON *list, struct devices devices)
{
    ARRAY_FOR_EACH (device, devices) {
        cJSON *entry = json_push_object(list);

        json_add_string(entry, "name", (*device)->name);
        json_add_string(entry, "uuid", (*device)->uuid);
        json_add_count(entry, "minor", (*device)->gpu->minor);
        json_add_string(entry, "pci_bus_id", (*device)->gpu->bus_id);
    }
}

static void add_mounts(cJSON *list, const struct plan *plan)
{
    ARRAY_FOR_EACH (each, plan->mounts) {
        const struct mount *mount = *each;
        cJSON *entry = json_push_object(list);

        json_add_string(entry, "kind", kind_names[mount->kind]);
        json_add_string(entry, "host_path", mount->host_path);
        json_add_string(entry, "soname", mount->object ? mount->object->elf.soname : NULL);
        json_add_string(entry, "capability", capability_name(mount->capabilities));
        cJSON_AddBoolToObject(entry, "writable", mount->kind == MOUNT_SOCKET);
        json_add_strings(entry, "container_paths", mount->container_paths.items,
                         mount->container_paths.count);
    }
}

static void add_nodes(cJSON *list, struct node_grants nodes)
{
    ARRAY_FOR_EACH (node, nodes) {
        cJSON *entry = json_push_object(list);

        json_add_string(entry, "host_path", node->host_path);
        json_add_string(entry, "container_path", node->container_path);
        node_add_numbers(entry, node);
    }
}

static cJSON *render_oci(const struct plan *plan, struct node_grants nodes)
{
    cJSON *oci = cJSON_CreateObject();

    json_add_strings(cJSON_AddObjectToObject(oci, "process"), "env", plan->env.items,
                     plan->env.count);

    struct oci_lists lists = oci_add_lists(oci);

    ARRAY_FOR_EACH (mount, plan->mounts)
        ARRAY_FOR_EACH (path, (*mount)->container_paths)
            mount_add_options(oci_add_mount(lists.mounts, (*mount)->host_path, *path), *mount,
                              true);
    ARRAY_FOR_EACH (node, nodes)
        oci_add_node(lists, node);
    return oci;
}

/* The value of --mount is a line of CSV. */
static const char *csv_field(const char *key, const char *value)
{
    if (!strpbrk(value, ",\"\r\n"))
        return pool_printf("%s=%s", key, value);
    return pool_printf("\"%s=%s\"", key, strings_join(strings_split(value, "\""), "\"\""));
}

/* Unlike --volume, --mount makes no directory on the host in place of a file that has gone. */
static cJSON *render_flags(struct call *call, const struct plan *plan, struct node_grants nodes)
{
    cJSON *flags = cJSON_CreateArray();

    ARRAY_FOR_EACH (node, nodes) {
        if (strchr(node->host_path, ':') || strchr(node->container_path, ':'))
            return call_fail(call, ERROR_INTERNAL,
                             "--device cannot name %s, for its colon; use a CDI spec",
                             node->host_path);
        json_push_string(flags,
                         pool_printf("--device=%s:%s", node->host_path, node->container_path));
    }
    ARRAY_FOR_EACH (mount, plan->mounts)
        ARRAY_FOR_EACH (path, (*mount)->container_paths)
            json_push_string(flags, pool_printf("--mount=type=bind,%s,%s%s",
                                                csv_field("source", (*mount)->host_path),
                                                csv_field("target", *path),
                                                (*mount)->kind == MOUNT_SOCKET ? "" : ",readonly"));
    ARRAY_FOR_EACH (variable, plan->env)
        json_push_string(flags, pool_printf("--env=%s", *variable));
    return flags;
}

static void push_apptainer_bind(cJSON *flags, const char *source, const char *target, bool writable)
{
    json_push_string(flags, pool_printf("--mount=type=bind,%s,%s%s", csv_field("source", source),
                                        csv_field("destination", target), writable ? "" : ",ro"));
}

/* Apptainer puts one directory on LD_LIBRARY_PATH, and has all the host's nodes unless it contains.
 */
static cJSON *render_apptainer(const struct plan *plan, struct node_grants nodes)
{
    const struct kit *kit = kit_new(plan, NULL);
    cJSON *flags = cJSON_CreateArray();

    ARRAY_FOR_EACH (node, nodes)
        push_apptainer_bind(flags, node->host_path, node->container_path, true);
    ARRAY_FOR_EACH (name, kit->names)
        push_apptainer_bind(flags, name->mount->host_path, path_join(APPTAINER_DIR, name->name),
                            false);
    ARRAY_FOR_EACH (place, kit->places)
        push_apptainer_bind(flags, place->mount->host_path, place->container_path,
                            place->mount->kind == MOUNT_SOCKET);
    if (plan_find_library(plan, LIBCUDA))
        json_push_string(flags, "--env=TRITON_LIBCUDA_PATH=" APPTAINER_DIR);
    return flags;
}

/* An entry is a line of fstab(5). */
static const char *fstab_field(const char *path)
{
    struct buffer field = {0};

    for (; *path; path++)
        if (strchr(" \t\n\\", *path))
            buffer_printf(&field, "\\%03o", *path);
        else
            buffer_append(&field, path, 1);
    return pool_take(&field);
}

/* LXC mounts nothing behind a link. /var/run is one nearly everywhere, and /usr/lib64 is on Arch.
 */
static void push_lxc_entry(cJSON *lines, const char *source, const char *target,
                           const char *options)
{
    if (path_below(target, "/var/run"))
        target += strlen("/var");
    json_push_string(lines, pool_printf("lxc.mount.entry = %s %s none bind,%s%s 0 0",
                                        fstab_field(source), fstab_field(target + 1), options,
                                        path_below(target, "/usr/lib64") ? ",optional" : ""));
}

static cJSON *render_lxc(const struct plan *plan, struct node_grants nodes)
{
    cJSON *lines = cJSON_CreateArray();

    ARRAY_FOR_EACH (node, nodes) {
        if (S_ISCHR(node->stat.st_mode))
            json_push_string(lines,
                             pool_printf("lxc.cgroup2.devices.allow = c %u:%u rw",
                                         major(node->stat.st_rdev), minor(node->stat.st_rdev)));
        push_lxc_entry(lines, node->host_path, node->container_path, "create=file");
    }
    ARRAY_FOR_EACH (each, plan->mounts) {
        const struct mount *mount = *each;
        const char *options =
            pool_printf("%s,nosuid,nodev,create=%s", mount->kind == MOUNT_SOCKET ? "noexec" : "ro",
                        view_is_directory(plan->subject->view, mount->host_path) ? "dir" : "file");

        ARRAY_FOR_EACH (path, mount->container_paths)
            push_lxc_entry(lines, mount->host_path, *path, options);
    }
    ARRAY_FOR_EACH (variable, plan->env)
        json_push_string(lines, pool_printf("lxc.environment = %s", *variable));
    return lines;
}

static cJSON *mounts_run(struct call *call)
{
    const char *format = json_get_string(call->params, "format") ?: "json";

    if (!strings_contain(strings_split("json oci docker apptainer lxc", " "), format))
        return call_fail(call, ERROR_PARAMS,
                         "there is no format \"%s\"; use json, oci, docker, apptainer or lxc",
                         format);

    const struct offer *offer = call_offer(call);

    if (!offer)
        return NULL;

    const struct plan *plan = offer->plan;

    struct node_grants nodes = devices_nodes(plan->shared_nodes, offer->chosen);
    cJSON *result = offer_to_json(offer);
    add_devices(cJSON_AddArrayToObject(result, "devices"), offer->chosen);
    add_nodes(cJSON_AddArrayToObject(result, "device_nodes"), nodes);
    add_mounts(cJSON_AddArrayToObject(result, "mounts"), plan);
    json_add_strings(result, "env", plan->env.items, plan->env.count);
    if (offer->ok && text_equal(format, "oci"))
        cJSON_AddItemToObject(result, "oci", render_oci(plan, nodes));
    if (offer->ok && text_equal(format, "apptainer"))
        cJSON_AddItemToObject(result, "flags", render_apptainer(plan, nodes));
    if (offer->ok && text_equal(format, "lxc"))
        cJSON_AddItemToObject(result, "lines", render_lxc(plan, nodes));
    if (offer->ok && text_equal(format, "docker") &&
        !cJSON_AddItemToObject(result, "flags", render_flags(call, plan, nodes)))
        return NULL;
    return result;
}

const struct handler mounts_handler = {
    .params =
        (const struct param[]){
            {"devices", PARAM_STRING},
            {"capabilities", PARAM_STRING},
            {"format", PARAM_STRING},
            {"no_probe", PARAM_BOOL},
            {NULL},
        },
    .run = mounts_run,
};
