/*
 * Runtimes keep paths as Unicode text, in their configuration and in their state. A path with
 * other bytes would reach them as the name of no file, so it never stays in a plan.
 */
#include <string.h>

#include "common/text.h"
#include "container/sources.h"
#include "driver/verdict.h"

#define UNSPELT "is not plain UTF-8, so no runtime can be given it"
#define RENAME "# Rename the file or directory whose name is at fault."

/* Whether @path reads the same to a JSON parser that knows nothing of the protocol's bytes. */
static bool is_spelt(const char *path)
{
    uint32_t code;

    for (size_t length; *path; path += length)
        if (!(length = utf8_decode(path, strlen(path), &code)) || JSON_CODE_IS_BYTE(code))
            return false;
    return true;
}

static const struct driver_verdict *fault_of(enum driver_state state, const char *path)
{
    return is_spelt(path) ? NULL
                          : verdict_new(state, "path-not-utf8", path, RENAME,
                                        "The path %s " UNSPELT ".", path);
}

static const struct driver_verdict *fault_of_nodes(struct node_grants nodes)
{
    const struct driver_verdict *fault = NULL;

    ARRAY_FOR_EACH (node, nodes)
        fault = fault ?: fault_of(DRIVER_NO_DEVICE, node->host_path)
                      ?: fault_of(DRIVER_NO_DEVICE, node->container_path);
    return fault;
}

static bool is_kept(struct plan *plan, const char *path)
{
    if (is_spelt(path))
        return true;
    plan_warn(plan, "path-not-utf8", RENAME, "The path %s " UNSPELT ". It is left out.", path);
    return false;
}

/* Puts @mount back into @plan, with those of its container paths that can be spelt. */
static void mount_sift(struct plan *plan, struct mount *mount)
{
    struct strings paths = mount->container_paths;

    if (!is_kept(plan, mount->host_path))
        return;
    mount->container_paths = (struct strings){0};
    ARRAY_FOR_EACH (path, paths)
        if (is_kept(plan, *path))
            plan_bind(plan, mount, *path);
    if (mount->container_paths.count)
        ARRAY_PUSH(plan->mounts, mount);
}

const struct driver_verdict *spelling_check(struct plan *plan, const struct object *libcuda)
{
    const char *path = plan_host_path(plan, &plan->driver->tree, libcuda->path);
    const struct driver_verdict *fault =
        fault_of(DRIVER_BAD_LIBRARY, path)
            ?: fault_of_nodes(devices_nodes(plan->shared_nodes, plan->devices));
    struct mounts mounts = plan->mounts;

    if (fault)
        return fault;
    plan->mounts = (struct mounts){0};
    plan->taken = (struct map){0};
    ARRAY_FOR_EACH (mount, mounts)
        mount_sift(plan, *mount);
    return NULL;
}
