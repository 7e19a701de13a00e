#include "container/plan.h"

#include <inttypes.h>

#include "common/text.h"
#include "container/sources.h"
#include "driver/remedy.h"
#include "driver/verdict.h"

struct strings plan_library_dirs(const struct plan *plan)
{
    struct strings dirs = {0};

    /* Debian's, Red Hat's and musl's. */
    ARRAY_PUSH(dirs, path_join("/usr/lib", loader_triplet(plan->driver->tree.loader)));
    ARRAY_PUSH(dirs, "/usr/lib64");
    ARRAY_PUSH(dirs, "/usr/lib");
    return dirs;
}

const char *plan_host_path(const struct plan *plan, const struct driver_tree *tree,
                           const char *path)
{
    const char *host_path = pool_printf("%s%s", tree->prefix, view_real_path(tree->view, path));

    return view_real_path(plan->call->view, host_path) ?: host_path;
}

struct mount *plan_add_mount(struct plan *plan, enum mount_kind kind,
                             const struct driver_tree *tree, const char *path,
                             unsigned capabilities)
{
    const char *host_path = plan_host_path(plan, tree, path);

    ARRAY_FOR_EACH (known, plan->mounts)
        if (text_equal((*known)->host_path, host_path))
            return *known;

    struct mount *mount = POOL_NEW(struct mount);
    *mount = (struct mount){kind, host_path, capabilities};
    ARRAY_PUSH(plan->mounts, mount);
    return mount;
}

void plan_bind(struct plan *plan, struct mount *mount, const char *container_path)
{
    if (map_get(&plan->taken, container_path))
        return;
    map_put(&plan->taken, container_path, mount);
    ARRAY_PUSH(mount->container_paths, container_path);
}

void plan_bind_library(struct plan *plan, struct mount *mount, const char *name)
{
    struct strings dirs = plan_library_dirs(plan);

    ARRAY_FOR_EACH (dir, dirs)
        plan_bind(plan, mount, path_join(*dir, name));
}

struct mount *plan_find_library(const struct plan *plan, const char *soname)
{
    return map_get(&plan->taken, path_join("/usr/lib", soname));
}

void plan_warn(struct plan *plan, const char *id, const char *fix, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    ARRAY_PUSH(plan->warnings, {id, .message = pool_vprintf(format, arguments), .fix = fix});
    va_end(arguments);
}

void plan_fail(struct plan *plan, const struct driver_verdict *fault)
{
    *plan = (struct plan){plan->call, plan->driver, plan->capabilities, .verdict = *fault};
}

static struct plan *plan_new(struct call *call, const struct driver_report *driver,
                             unsigned capabilities)
{
    struct plan *plan = POOL_NEW(struct plan);

    *plan = (struct plan){call, driver, capabilities, .verdict = driver->verdict};
    /* Some sandboxes hide the module. Libraries on soname alone have lost their version. */
    if (driver->platform == PLATFORM_LINUX &&
        (driver->library.version || !library_is_usable(&driver->library)))
        plan->version = driver->kernel_version ?: driver->library.version;
    return plan;
}

static void plan_add_files(struct plan *plan, const struct object *libcuda)
{
    const char *dir = plan_library_dirs(plan).items[0];

    libraries_add(plan, libcuda);
    platforms_add_files(plan);
    files_add(plan, libcuda);

    /* Keeps NVIDIA's runtime, where it is the default, from injecting its own set as well. */
    ARRAY_PUSH(plan->env, "NVIDIA_VISIBLE_DEVICES=void");
    /* Triton asks ldconfig, whose cache does not know of a mount. */
    if (plan_find_library(plan, LIBCUDA))
        ARRAY_PUSH(plan->env, pool_printf("TRITON_LIBCUDA_PATH=%s", dir));
}

/*
 * Whether the fault stays on the host: its loader picks a wrong libcuda beside the right one, this
 * user may not open what a runtime may, or only CUDA is hit and the container is to have none.
 */
static bool spares_containers(const struct plan *plan, const struct object *libcuda)
{
    const struct driver_report *driver = plan->driver;

    switch (driver->verdict.state) {
    case DRIVER_NO_ACCESS:
        return true;
    case DRIVER_NO_DEVICE:
        return text_equal(driver->verdict.cause, "uvm-missing") &&
               plan->capabilities == CAPABILITY_UTILITY;
    case DRIVER_NO_LIBRARY:
    case DRIVER_BAD_LIBRARY:
    case DRIVER_STUB_LIBRARY:
    case DRIVER_VERSION_MISMATCH:
        return (driver->platform == PLATFORM_WSL2 || (plan->version && driver->module.version)) &&
               !(driver->library.object &&
                 text_equal(libcuda->real_path, driver->library.object->real_path));
    default:
        return false;
    }
}

static const struct driver_verdict *plan_fill(struct plan *plan)
{
    const struct driver_report *driver = plan->driver;
    const struct object *libcuda = libraries_find_libcuda(plan);

    if (!driver_is_usable(driver) && !(libcuda && spares_containers(plan, libcuda)))
        return &driver->verdict;
    if (!libcuda)
        return verdict_new(
            DRIVER_NO_LIBRARY, "library-missing", NULL, remedy_install(plan->call, driver),
            "There is no libcuda of the loaded module's version to give to a container.");
    if (!driver_is_usable(driver))
        plan_warn(plan, "host-fault", driver->verdict.fix,
                  "%s This does not reach the container, but the GPU could not be asked.",
                  driver->verdict.message);
    if (plan->capabilities & CAPABILITY_COMPAT32)
        plan_warn(plan, "no-compat32", NULL, "32-bit libraries are never mounted.");
    plan_add_files(plan, libcuda);
    return devices_add(plan) ?: spelling_check(plan, libcuda);
}

static struct call *call_without_variables(const struct call *call)
{
    struct call *bare = POOL_NEW(struct call);

    *bare = *call;
    bare->env = NULL;
    return bare;
}

/* The GPUs' names and nodes are not known until then, so no choice among them can be judged. */
static bool awaits_probe(const struct call *call, const struct driver_report *driver,
                         unsigned flags)
{
    return driver->unprobed && !call->root && call->config->probe && !(flags & DRIVER_NO_PROBE);
}

struct plan *plan_make(struct call *call, unsigned capabilities, unsigned flags)
{
    call = call_without_variables(call);

    const struct driver_report *driver = driver_report_machine(call, flags);
    struct plan *plan = plan_new(call, driver, capabilities);
    const struct driver_verdict *fault =
        awaits_probe(call, driver, flags) ? &driver->verdict : plan_fill(plan);

    if (fault)
        plan_fail(plan, fault);
    else if (!driver_is_usable(driver))
        plan->verdict = (struct driver_verdict){DRIVER_NOT_PROBED};
    plan->ok = !fault;
    return plan;
}

static void fingerprint_add_paths(struct buffer *text, struct strings paths)
{
    buffer_printf(text, "%s\n", strings_join(paths, " "));
}

static void fingerprint_add_kernel(struct buffer *text, struct call *call)
{
    static const char *const nodes[] = {"nvidia*", "nvidia-caps/*", "dri/*", "dxg", "nvgpu/*/*"};
    static const char *const modules[] = {"/sys/module/nvidia", "/sys/module/nvidia_uvm"};
    struct gpus gpus = gpus_of_module(call->view);
    struct view_file file;

    /* A module that is loaded anew gets a new inode, and may number its GPUs anew. */
    for (size_t i = 0; i < LENGTH(modules); i++)
        if (view_stat(call->view, modules[i], &file) == 0)
            buffer_printf(text, "%ju\n", (uintmax_t)file.stat.st_ino);
    for (size_t i = 0; i < LENGTH(nodes); i++)
        fingerprint_add_paths(text, view_glob(call->view, platform_device_dir(call), nodes[i]));
    ARRAY_FOR_EACH (gpu, gpus)
        buffer_printf(text, "%s\n", gpu->bus_id);
    fingerprint_add_paths(text, gpus_mig_dirs(call->view));
}

/* A full report would read the module's files on each GPU, which keeps it from sleeping. */
const char *plan_fingerprint(struct call *call, unsigned capabilities)
{
    struct driver_report driver = {
        .platform = platform_detect(call),
        .kernel_version = module_loaded_version(call->view),
        .tree = driver_tree_of_machine(call),
    };
    CLEANUP(buffer_deinit) struct buffer text = {0};

    call = call_without_variables(call);
    driver.library = library_find(call, &driver.tree, LIBCUDA);

    struct plan *plan = plan_new(call, &driver, capabilities);
    const struct object *libcuda = libraries_find_libcuda(plan);
    if (libcuda)
        plan_add_files(plan, libcuda);
    buffer_printf(&text, "%s %s\n", driver.kernel_version ?: "", driver.library.real_path ?: "");
    ARRAY_FOR_EACH (mount, plan->mounts) {
        buffer_printf(&text, "%s ", (*mount)->host_path);
        fingerprint_add_paths(&text, (*mount)->container_paths);
    }
    fingerprint_add_kernel(&text, call);
    return pool_printf("%016" PRIx64, text_hash(0, text.data, text.size));
}
