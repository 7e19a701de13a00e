#include "driver/library.h"

#include <string.h>

#include "catalog/releases.h"
#include "driver/module.h"
#include "formats/kernel.h"

#define COMPANIONS_MAX 64

struct driver_tree driver_tree_of_machine(struct subject *subject)
{
    const char *root = subject->config->driver_root ? path_tidy(subject->config->driver_root) : "/";
    struct driver_tree tree = {.view = subject->view, .prefix = text_equal(root, "/") ? "" : root};

    if (*tree.prefix && view_enter(&tree.view, subject->view, root) < 0)
        tree.view = NULL;
    else
        tree.loader = loader_new(tree.view, NULL, NULL, subject->root != NULL);
    return tree;
}

struct strings driver_tree_extra_dirs(struct subject *subject, const struct driver_tree *tree)
{
    static const char *const patterns[] = {
        WSL_LIBRARY_DIR,
        "/usr/lib/%s-linux-gnu/nvidia",            /* Jetson */
        "/usr/lib/%s-linux-gnu/tegra",             /* Older Jetsons */
        "/usr/lib/%s-linux-gnu/nvidia/current",    /* Debian */
        "/run/opengl-driver/lib",                  /* NixOS */
        "/usr/local/nvidia/lib64",                 /* GKE, in a pod */
        "/home/kubernetes/bin/nvidia/lib64",       /* GKE, on the node */
        "/var/lib/nvidia/lib64",                   /* Container-Optimized OS */
        "/run/nvidia/driver/usr/lib/%s-linux-gnu", /* GPU Operator */
        "/run/nvidia/driver/usr/lib64",
        "/.singularity.d/libs", /* Apptainer */
    };
    struct strings dirs = {0};

    ARRAY_FOR_EACH (dir, subject->config->library_dirs)
        strings_add(&dirs, path_tidy(*dir));
    /* A tree that is no operating system, such as GKE's, has its libraries at the top. */
    if (*tree->prefix) {
        strings_add(&dirs, "/lib64");
        strings_add(&dirs, "/usr/lib64");
    }
    for (size_t i = 0; i < LENGTH(patterns); i++)
        strings_add(&dirs, pool_printf(patterns[i], loader_arch(tree->loader)));
    return dirs;
}

static const char *library_name_version(const char *path)
{
    const char *suffix = strstr(path_name(path), ".so.");
    const char *version = suffix ? suffix + strlen(".so.") : NULL;

    return kernel_is_version(version) && release_branch(version) >= BRANCH_MIN ? version : NULL;
}

/* A file mounted onto its soname has no version in its name, but may be there under both names. */
static const char *version_of(struct view *view, const struct object *object)
{
    const char *name = path_name(object->real_path);
    const char *version = library_name_version(name);
    const char *suffix = strstr(name, ".so");

    if (version || !suffix)
        return version;

    const char *pattern = pool_printf("%.*s.so.*.*", (int)(suffix - name), name);
    ARRAY_FOR_EACH (twin, view_glob(view, path_parent(object->real_path), pattern)) {
        struct view_file file;

        if (library_name_version(*twin) && view_stat(view, *twin, &file) == 0 &&
            file.stat.st_dev == object->stat.st_dev && file.stat.st_ino == object->stat.st_ino)
            return library_name_version(*twin);
    }
    return NULL;
}

/* The note's keys differ in letter case from release to release. */
static void library_read_note(struct driver_library *library, const char *text)
{
    const cJSON *note = json_parse(span_of(text), NULL);
    const cJSON *branches = cJSON_GetObjectItem(note, "driver");

    library->level = level_parse(cJSON_GetStringValue(cJSON_GetObjectItem(note, "CUDA version")));
    JSON_FOR_EACH (branch, branches)
        if (cJSON_IsNumber(branch))
            ARRAY_PUSH(library->branches, pool_printf("%d", branch->valueint));
}

/*
 * The note alone does not tell a forward-compatibility package from a driver, whose libcuda has
 * the same one. But only a driver brings NVML.
 */
static bool library_is_compat(const struct driver_tree *tree, const struct driver_library *library,
                              bool has_note)
{
    const char *dir = path_parent(library->object->real_path);

    if (!has_note && !strstr(path_name(dir), "compat"))
        return false;

    const char *nvml = view_real_path(tree->view, path_join(dir, LIBNVML));
    const char *version = nvml ? library_name_version(nvml) : NULL;
    return !nvml || (version && !text_equal(version, library->version));
}

/* The runtime binds the host's library over an image's own, whose name then tells a wrong version.
 */
static const struct object *behind_cover(const struct driver_tree *tree,
                                         const struct object *object)
{
    if (object->state != OBJECT_OK || !object->elf.soname || !view_exists(tree->view, KIT_DIR))
        return object;

    const struct object *given =
        loader_examine(tree->loader, path_join(KIT_DIR "/lib", object->elf.soname));

    return given->state == OBJECT_OK && given->stat.st_dev == object->stat.st_dev &&
                   given->stat.st_ino == object->stat.st_ino
               ? given
               : object;
}

struct driver_library library_describe(const struct driver_tree *tree, const struct object *object)
{
    struct driver_library library = {.object = object};

    if (!object)
        return library;
    library.path = pool_printf("%s%s", tree->prefix, object->path);
    if (!object->real_path)
        return library;
    library.real_path = pool_printf("%s%s", tree->prefix, object->real_path);
    object = behind_cover(tree, object);
    library.version = version_of(tree->view, object);
    if (object->state != OBJECT_OK || (library.stub = loader_is_stub(tree->loader, object)))
        return library;

    const char *note = loader_note(tree->loader, object, "NVIDIA Corporation");
    if (note)
        library_read_note(&library, note);
    if (!library.level)
        library.level = release_level(library.version);
    library.compat = object == library.object && library_is_compat(tree, &library, note != NULL);
    return library;
}

struct driver_library library_open(const struct driver_tree *tree, const char *soname)
{
    struct loader_hit hit = loader_search(tree->loader, NULL, soname);
    bool blocked = !hit.object && hit.skipped && hit.skipped->state != OBJECT_FOREIGN &&
                   hit.skipped->real_path;
    struct driver_library library = library_describe(tree, blocked ? hit.skipped : hit.object);

    library.origin = hit.rule == LOADER_CACHE         ? ORIGIN_CACHE
                     : hit.rule == LOADER_DEFAULT_DIR ? ORIGIN_DEFAULT_DIR
                                                      : ORIGIN_LIBRARY_PATH;
    return library;
}

/* Keeps in *@library the first file that the loader would stop at, or else the first dead link. */
static void library_search(struct driver_library *library, const struct driver_tree *tree,
                           struct strings dirs, const char *soname, enum library_origin origin)
{
    ARRAY_FOR_EACH (dir, dirs) {
        if (library->real_path)
            return;

        const struct object *object = loader_examine(tree->loader, path_join(*dir, soname));
        if (object->state == OBJECT_ABSENT || object->state == OBJECT_FOREIGN ||
            (!object->real_path && (object->state != OBJECT_DANGLING || library->object)))
            continue;
        *library = library_describe(tree, object);
        library->origin = origin;
    }
}

struct driver_library library_find(struct subject *subject, const struct driver_tree *tree,
                                   const char *soname)
{
    if (!tree->view)
        return (struct driver_library){0};

    struct driver_library library = library_open(tree, soname);
    if (library.real_path)
        return library;
    library_search(&library, tree, loader_default_dirs(tree->loader), soname, ORIGIN_DEFAULT_DIR);
    library_search(&library, tree, driver_tree_extra_dirs(subject, tree), soname, ORIGIN_EXTRA_DIR);

    if (!*tree->prefix)
        library_search(&library, tree, loader_library_path(loader_of_subject(subject)), soname,
                       ORIGIN_LIBRARY_PATH);
    return library;
}

struct companions {
    const struct driver_tree *tree;
    struct loader *machine;
    struct strings seen;
    struct strings paths;
};

static void companions_add(struct companions *companions, const struct object *object)
{
    const struct driver_tree *tree = companions->tree;

    ARRAY_FOR_EACH (name, object->elf.needed) {
        if (strings_contain(companions->seen, *name) || companions->seen.count >= COMPANIONS_MAX)
            continue;
        ARRAY_PUSH(companions->seen, *name);

        const struct object *beside =
            loader_examine(tree->loader, path_join(path_parent(object->path), *name));
        if (beside->state != OBJECT_OK || loader_open(companions->machine, *name, NULL))
            continue;
        companions_add(companions, beside);
        ARRAY_PUSH(companions->paths, pool_printf("%s%s", tree->prefix, beside->real_path));
    }
}

struct strings library_companions(struct subject *subject, const struct driver_tree *tree,
                                  const struct driver_library *library)
{
    struct companions companions = {
        tree, *tree->prefix ? loader_new(subject->view, NULL, NULL, false) : tree->loader};

    if (*tree->prefix || library->origin == ORIGIN_EXTRA_DIR ||
        library->origin == ORIGIN_LIBRARY_PATH)
        companions_add(&companions, library->object);
    return companions.paths;
}

bool library_is_usable(const struct driver_library *library)
{
    return library->object && library->object->state == OBJECT_OK && !library->stub;
}

enum library_fit library_fit(const struct driver_library *library, enum platform platform,
                             const char *module_version)
{
    if (!library->version || platform == PLATFORM_JETSON)
        return FIT_UNKNOWN;
    /* Windows' libraries have no version in their names, so this is a Linux driver's. */
    if (platform == PLATFORM_WSL2 && !module_version)
        return text_after(library->real_path, "/usr/lib/wsl/") ? FIT_UNKNOWN : FIT_NONE;
    if (!module_version)
        return FIT_UNKNOWN;

    int order = version_compare(library->version, module_version);
    if (order == 0)
        return FIT_EXACT;

    const char *branch = pool_printf("%d", release_branch(module_version));
    bool accepted = !library->branches.count || strings_contain(library->branches, branch);
    return library->compat && order > 0 && accepted ? FIT_FORWARD : FIT_NONE;
}

/* Where the loader of a driver container's own tree would look. */
static struct strings tree_loader_dirs(const struct driver_tree *tree)
{
    struct strings dirs = {0};

    ARRAY_FOR_EACH (path, loader_cache_find(tree->loader, LIBCUDA))
        strings_add(&dirs, path_parent(*path));
    return strings_concat(dirs, loader_default_dirs(tree->loader));
}

static void add_existing(struct strings *found, const struct driver_tree *tree, struct strings dirs)
{
    ARRAY_FOR_EACH (dir, dirs) {
        if (!view_is_directory(tree->view, *dir))
            continue;

        /* An absolute link in a driver_root would lead astray when followed from outside. */
        const char *path = *tree->prefix ? view_real_path(tree->view, *dir) : *dir;
        strings_add(found, pool_printf("%s%s", tree->prefix, path));
    }
}

struct strings driver_extra_dirs(struct subject *subject, struct loader *loader)
{
    struct driver_tree tree = {subject->view, loader, ""};
    struct strings found = {0};

    if (subject->config->driver_root)
        tree = driver_tree_of_machine(subject);
    if (!tree.view)
        return found;
    if (*tree.prefix)
        add_existing(&found, &tree, tree_loader_dirs(&tree));
    add_existing(&found, &tree, driver_tree_extra_dirs(subject, &tree));
    return found;
}

static bool fits(struct subject *subject, const struct driver_library *library)
{
    return !library->version || library_fit(library, platform_detect(subject),
                                            module_loaded_version(subject->view)) != FIT_NONE;
}

bool driver_library_fits(struct subject *subject, struct loader *loader,
                         const struct object *object)
{
    struct driver_tree tree = {subject->view, loader, ""};
    struct driver_library library = library_describe(&tree, object);

    return fits(subject, &library);
}

int driver_cuda_major(struct subject *subject, struct loader *loader)
{
    struct driver_tree tree = {subject->view, loader, ""};
    struct driver_library library = library_open(&tree, LIBCUDA);

    if (library.level && fits(subject, &library))
        return LEVEL_MAJOR(library.level);
    if (platform_detect(subject) != PLATFORM_LINUX)
        return 0;
    return LEVEL_MAJOR(release_level(module_loaded_version(subject->view)));
}
