#include "client/runtime/supply.h"

#include <ctype.h>
#include <string.h>

#include "client/runtime/rootfs.h"
#include "client/runtime/stage.h"
#include "container/demand.h"
#include "container/oci.h"
#include "subject/containers.h"

struct attempt {
    const struct container *container;
    const struct order *order;
    const char *root;
    unsigned capabilities;
    struct strings requirements;

    struct offer *offer;
    struct node_grants nodes;
    struct rootfs rootfs;
};

/* Makes a sentence of @clause, which may be NULL. */
static const char *sentence(const char *clause)
{
    return clause ? pool_printf("%c%s.", toupper((unsigned char)*clause), clause + 1) : NULL;
}

/* No daemon is asked: it runs as another user, who must not choose what root mounts. */
static const char *attempt_run(struct attempt *attempt, unsigned flags)
{
    struct subject *machine;
    const char *wrong = subject_of_host(&machine);

    if (wrong)
        return pool_printf("%s.", wrong);

    struct offer *offer = attempt->offer = offer_new(machine, attempt->capabilities, flags);

    if ((wrong = offer_select(offer, strings_join(attempt->order->devices, ","))))
        return sentence(wrong);
    if (!offer->ok)
        return offer->verdict.finding ? offer->verdict.finding->message
                                      : "The GPU does not answer.";
    if (!offer->plan->filled)
        return NULL;
    if (flags & DRIVER_NO_PROBE && !offer->plan->driver->level)
        return "Files do not tell which CUDA the driver serves.";

    attempt->nodes = devices_nodes(offer->plan->shared_nodes, offer->chosen);
    return sentence(demand_nodes(offer->plan, attempt->container->variables,
                                 attempt->order->channels, &attempt->nodes))
               ?: rootfs_prepare(&attempt->rootfs, attempt->root, attempt->container, offer,
                                 attempt->requirements);
}

/* Making a bind private costs runc a second mount, which only a root that is shared has need of. */
static void add_bind(cJSON *mounts, const struct container *container, const struct mount *mount,
                     const char *destination)
{
    mount_add_options(oci_add_mount(mounts, mount->host_path, destination), mount,
                      container->shares_mounts || mount->kind == MOUNT_SOCKET);
}

static bool has_mount_at(const struct container *container, const char *path)
{
    ARRAY_FOR_EACH (mount, container->mounts)
        if (text_equal(mount->destination, path))
            return true;
    return false;
}

/* A bundle often lies on a noexec file system, and a user namespace may not lift that flag. */
static void add_staged(cJSON *mounts, const char *source, const char *destination)
{
    static const char *const options[] = {"ro", "nosuid", "nodev", "noexec", "bind", "private"};

    json_add_strings(oci_add_mount(mounts, source, destination), "options", options,
                     LENGTH(options));
}

static void add_mounts(cJSON *mounts, const struct attempt *attempt, const char *stage)
{
    const struct rootfs *rootfs = &attempt->rootfs;

    add_staged(mounts, stage, rootfs->kit_dir);
    ARRAY_FOR_EACH (entry, rootfs->kit->entries)
        if (entry->mount)
            add_bind(mounts, attempt->container, entry->mount,
                     path_join(rootfs->kit_dir, entry->path));
    ARRAY_FOR_EACH (cover, rootfs->covers) {
        const struct mount *source = fitting_cover_source(rootfs->kit, cover->name);

        if (source)
            add_bind(mounts, attempt->container, source, cover->path);
        else
            add_staged(mounts, path_join(stage, STAGE_PASSABLE), cover->path);
    }
}

static void add_first(cJSON *env, const char *name, const char *list, const char *dir)
{
    json_push_string(env, pool_printf("%s=%s", name, kit_path_first(dir, list)));
}

static void add_variables(cJSON *env, const cJSON *variables, const char *kit_dir)
{
    const char *libraries = path_join(kit_dir, KIT_LIBRARIES);

    add_first(env, "LD_LIBRARY_PATH", json_get_string(variables, "LD_LIBRARY_PATH"), libraries);
    add_first(env, "PATH", json_get_string(variables, "PATH") ?: SYSTEM_PATH,
              path_join(kit_dir, KIT_PROGRAMS));
    if (!json_get(variables, "TRITON_LIBCUDA_PATH"))
        add_first(env, "TRITON_LIBCUDA_PATH", NULL, libraries);
}

static cJSON *patch_new(const struct attempt *attempt, const char *stage)
{
    cJSON *patch = cJSON_CreateObject();
    cJSON *env = cJSON_AddArrayToObject(cJSON_AddObjectToObject(patch, "process"), "env");
    struct oci_lists lists = oci_add_lists(patch), present = {NULL, NULL, lists.rules};

    add_mounts(lists.mounts, attempt, stage);
    ARRAY_FOR_EACH (node, attempt->nodes)
        oci_add_node(strings_contain(attempt->container->device_paths, node->container_path) ||
                             has_mount_at(attempt->container, node->container_path)
                         ? present
                         : lists,
                     node);
    if (attempt->rootfs.needs_variables)
        add_variables(env, attempt->container->variables, attempt->rootfs.kit_dir);
    return patch;
}

const char *supply_make(struct supply *supply, const char *bundle,
                        const struct container *container, const struct order *order,
                        const struct settings *settings)
{
    struct attempt attempt = {container, order, container->root};
    const char *refusal = demand_capabilities(container->variables, &attempt.capabilities);
    const char *stage;

    if (refusal)
        return pool_printf("In " CAPABILITIES_VARIABLE ", %s.", refusal);
    if (!attempt.root)
        return "The bundle names no root.";
    if (access(bundle, W_OK) < 0)
        return pool_printf("The bundle %s cannot be written: %m.", bundle);
    if (*attempt.root != '/')
        attempt.root = path_join(bundle, attempt.root);
    if (!settings->ignores_requirements)
        attempt.requirements = demand_requirements(container->variables);

    /* Files nearly always tell enough, and a probe would take most of a second. */
    if (attempt_run(&attempt, DRIVER_NO_PROBE | DRIVER_NO_DISK) &&
        (refusal = attempt_run(&attempt, 0)))
        return refusal;
    if (!attempt.offer->plan->filled)
        return NULL;

    int r = stage_make(&stage, bundle, attempt.rootfs.kit);
    if (r < 0)
        return pool_printf("No directory can be made in %s: %s.", bundle, strerror(-r));
    supply->patch = patch_new(&attempt, stage);
    ARRAY_FOR_EACH (warning, attempt.offer->warnings)
        ARRAY_PUSH(supply->warnings, (*warning)->message);
    return NULL;
}
