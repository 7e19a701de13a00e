/*
 * The driver's libraries. They are told by the version that ends their names, not by a list, so a
 * leftover is never taken and a library that is new in this driver is.
 */
#include <string.h>

#include "container/sources.h"

/* What distributions package apart from libcuda, so that it can fall behind. */
static const char *const packaged_apart[] = {
    LIBNVML,
    "libnvidia-ptxjitcompiler.so.1",
    "libnvidia-nvvm.so.4",
    "libnvcuvid.so.1",
    "libnvidia-encode.so.1",
    "libEGL_nvidia.so.0",
    "libGLX_nvidia.so.0",
};

struct candidate {
    const struct object *object;
    const char *name; /* As it was found. */
    const struct library_role *role;
};

struct candidates {
    ARRAY(struct candidate) all;
    struct map names;
    struct strings spare_paths; /* These serve other capabilities, and are read only if needed. */
};

static void dirs_add(struct strings *dirs, struct view *view, const char *path)
{
    const char *real_path = view_real_path(view, path);

    if (real_path && !text_equal(path_name(real_path), "stubs"))
        strings_add(dirs, real_path);
}

/* The directories of the driver's tree where its libraries may be, without links. */
static struct strings libraries_dirs(const struct plan *plan)
{
    const struct driver_report *driver = plan->driver;
    const struct driver_tree *tree = &driver->tree;
    struct strings dirs = {0};

    if (!tree->view)
        return dirs;
    /* On NixOS the link lies with the other libraries' links, far from its file. */
    if (library_is_usable(&driver->library) && !driver->library.compat) {
        dirs_add(&dirs, tree->view, path_parent(driver->library.object->real_path));
        dirs_add(&dirs, tree->view, path_parent(driver->library.object->path));
    }

    struct strings cached = loader_cache_find(tree->loader, "libnvidia-*");
    struct strings usual = strings_concat(loader_default_dirs(tree->loader),
                                          driver_tree_extra_dirs(plan->subject, tree));
    ARRAY_FOR_EACH (path, cached)
        dirs_add(&dirs, tree->view, path_parent(view_real_path(tree->view, *path) ?: *path));
    ARRAY_FOR_EACH (dir, usual)
        dirs_add(&dirs, tree->view, *dir);
    return dirs;
}

/* A link of this version's name may still lead to another's file. */
static bool is_sound(const struct plan *plan, const struct object *object)
{
    const struct driver_report *driver = plan->driver;
    const char *wanted =
        driver->platform == PLATFORM_LINUX ? plan->version ?: driver->kernel_version : NULL;
    struct driver_library library = library_describe(&driver->tree, object);

    return library_is_usable(&library) &&
           (!library.version || !wanted || text_equal(library.version, wanted));
}

const struct object *libraries_find_libcuda(const struct plan *plan)
{
    const struct driver_report *driver = plan->driver;

    /* Only Windows' library reaches the GPU there, whichever the host's loader prefers. */
    if (driver->platform == PLATFORM_WSL2 && driver->tree.view) {
        const struct object *own = loader_examine(driver->tree.loader, WSL_LIBRARY_DIR "/" LIBCUDA);

        if (is_sound(plan, own))
            return own;
    }
    if (!plan->version)
        return library_is_usable(&driver->library) ? driver->library.object : NULL;

    ARRAY_FOR_EACH (dir, libraries_dirs(plan)) {
        const char *path = path_join(*dir, pool_printf("libcuda.so.%s", plan->version));
        const struct object *object = loader_examine(driver->tree.loader, path);

        if (is_sound(plan, object))
            return object;
    }
    return NULL;
}

static void candidates_take(struct candidates *found, struct plan *plan, const char *path)
{
    const char *name = path_name(path);

    if (map_get(&found->names, name))
        return;

    const struct object *object = loader_examine(plan->driver->tree.loader, path);
    if (is_sound(plan, object)) {
        map_put(&found->names, name, name);
        ARRAY_PUSH(found->all, {object, name, library_role_find(name)});
    } else if (object->state == OBJECT_UNREADABLE || object->state == OBJECT_DAMAGED) {
        ARRAY_PUSH(plan->omissions,
                   {pool_printf("%s%s", plan->driver->tree.prefix, path), object->problem});
    }
}

static void candidates_add(struct candidates *found, struct plan *plan, const char *path)
{
    const struct library_role *role = library_role_find(path_name(path));

    if (!role || role->capabilities & plan->capabilities)
        candidates_take(found, plan, path);
    else if (role->capabilities)
        ARRAY_PUSH(found->spare_paths, path);
}

static void candidates_add_each(struct candidates *found, struct plan *plan, struct strings paths)
{
    ARRAY_FOR_EACH (path, paths)
        candidates_add(found, plan, *path);
}

/* With @all, every known library, for a driver whose names carry no version. */
static void candidates_add_by_soname(struct candidates *found, struct plan *plan, const char *dir,
                                     bool all)
{
    struct strings paths =
        view_glob(plan->driver->tree.view, dir, all ? "lib*.so.*" : "libnvidia-*.so.?");

    ARRAY_FOR_EACH (path, paths) {
        const struct library_role *role = library_role_find(path_name(*path));

        if (role && (all || role->own_version))
            candidates_add(found, plan, *path);
    }
}

static struct candidates candidates_find(struct plan *plan)
{
    const struct driver_report *driver = plan->driver;
    struct candidates found = {0};

    if (!plan->version) {
        candidates_add_each(&found, plan, platforms_libraries(plan));
        candidates_add_by_soname(&found, plan, path_parent(plan->libcuda->real_path), true);
        return found;
    }

    const char *pattern = pool_printf("*.so.%s", plan->version);
    ARRAY_FOR_EACH (dir, libraries_dirs(plan)) {
        candidates_add_each(&found, plan, view_glob(driver->tree.view, *dir, pattern));
        candidates_add_each(&found, plan,
                            view_glob(driver->tree.view, path_join(*dir, "vdpau"), pattern));
        candidates_add_by_soname(&found, plan, *dir, false);
    }
    return found;
}

/* A library's file and its soname agree up to ".so". The list grows while it is walked. */
static void candidates_take_needed(struct candidates *found, struct plan *plan)
{
    struct strings tried = {0};

    for (size_t i = 0; i < found->all.count; i++) {
        struct strings needed = found->all.items[i].object->elf.needed;

        ARRAY_FOR_EACH (soname, needed) {
            const char *end = strstr(*soname, ".so");

            ARRAY_FOR_EACH (path, found->spare_paths)
                if (end && strncmp(path_name(*path), *soname, (size_t)(end - *soname) + 3) == 0 &&
                    strings_add(&tried, *path))
                    candidates_take(found, plan, *path);
        }
    }
}

static bool is_file_name(const char *name)
{
    return name && strstr(name, ".so") && !strchr(name, '/');
}

/* The driver opens some of its parts by their full names, and that name also tells the version. */
static void plan_add_library(struct plan *plan, const struct candidate *library)
{
    const struct library_role *role = library->role;
    struct strings aliases = strings_split(role ? role->aliases : NULL, " ");
    const char *soname = library->object->elf.soname;
    struct mount *mount =
        plan_add_mount(plan, MOUNT_LIBRARY, &plan->driver->tree, library->object->path,
                       role ? role->capabilities : CAPABILITY_ALL);

    mount->object = library->object;
    if (is_file_name(soname))
        plan_bind_library(plan, mount, soname);
    plan_bind_library(plan, mount, library->name);
    ARRAY_FOR_EACH (alias, aliases)
        plan_bind_library(plan, mount, *alias);
    if (text_after(library->name, "libnvidia-allocator.") &&
        plan->capabilities & CAPABILITY_DRAWING)
        plan_bind_library(plan, mount, "gbm/nvidia-drm_gbm.so");
}

/* After half an upgrade the host has @soname, and a container would lack it with no word why. */
static void note_if_unfit(struct plan *plan, const char *soname)
{
    if (!(library_role_find(soname)->capabilities & plan->capabilities) ||
        plan_find_library(plan, soname))
        return;

    struct driver_library own = library_find(plan->subject, &plan->driver->tree, soname);
    if (own.stub)
        ARRAY_PUSH(plan->omissions, {own.path, "is a stub"});
    else if (library_is_usable(&own) && own.version && plan->version)
        ARRAY_PUSH(plan->omissions,
                   {own.path, pool_printf("is of the driver %s, not of the loaded %s", own.version,
                                          plan->version)});
}

void libraries_add(struct plan *plan)
{
    struct candidates found = candidates_find(plan);

    candidates_take_needed(&found, plan);
    ARRAY_FOR_EACH (library, found.all)
        plan_add_library(plan, library);
    for (size_t i = 0; i < LENGTH(packaged_apart); i++)
        note_if_unfit(plan, packaged_apart[i]);
}
