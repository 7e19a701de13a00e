/* What an image has in the way of the mounts, and which of its files the loader would prefer. */
#include "check/image.h"
#include "common/text.h"

#define REBUILD "# Build the image without it. The driver's files are the host's to provide."

/* Where @path leads, or would if the missing part of it were made. */
static const char *place_of(struct view *view, const char *path)
{
    return view_real_path(view, path)
               ?: path_join(place_of(view, path_parent(path)), path_name(path));
}

void image_cover(struct image *image)
{
    ARRAY_FOR_EACH (mount, image->plan->mounts)
        ARRAY_FOR_EACH (path, (*mount)->container_paths)
            map_put(&image->covered, place_of(image->tree.view, *path), *mount);
}

static bool is_covered(const struct image *image, const char *path)
{
    return map_get(&image->covered, place_of(image->tree.view, path));
}

/* @own is where the search ends without the mounts: maybe in a subdirectory for this processor. */
static void paths_add_in(struct strings *paths, struct strings dirs, const char *soname,
                         struct loader_hit own)
{
    ARRAY_FOR_EACH (dir, dirs) {
        if (own.object && text_equal(own.directory, *dir))
            ARRAY_PUSH(*paths, own.object->path);
        ARRAY_PUSH(*paths, path_join(*dir, soname));
    }
}

/* The path at which the loader's search would end, with the mounts in place; or NULL. */
static const char *search_end(const struct image *image, const char *soname)
{
    struct loader *loader = image->tree.loader;
    struct loader_hit own = loader_search(loader, NULL, soname);
    struct strings cached = loader_cache_find(loader, soname);
    struct strings paths = {0};

    paths_add_in(&paths, loader_library_path(loader), soname, own);
    if (cached.count && *cached.items[0] == '/' && !loader_is_musl(loader))
        ARRAY_PUSH(paths, path_tidy(cached.items[0]));
    paths_add_in(&paths, loader_default_dirs(loader), soname, own);

    ARRAY_FOR_EACH (path, paths) {
        const struct object *object = loader_examine(loader, *path);

        if (is_covered(image, *path) || (!object->error && object->state != OBJECT_FOREIGN))
            return *path;
    }
    return NULL;
}

const struct object *image_find_shadow(const struct image *image, const char *soname)
{
    const char *path = image->plan->ok ? search_end(image, soname) : NULL;

    return path && !is_covered(image, path) ? loader_examine(image->tree.loader, path) : NULL;
}

/* Whether the runtime makes @target: podman makes /run, and any makes the way to a mount. */
static bool will_be_made(const struct image *image, const char *target)
{
    ARRAY_FOR_EACH (mount, image->plan->mounts)
        ARRAY_FOR_EACH (path, (*mount)->container_paths)
            if (path_below(path_parent(*path), target))
                return true;
    return is_covered(image, target) || text_equal(target, "/run");
}

static bool is_dead_link(const struct image *image, const char *path)
{
    const char *target;

    if (view_exists(image->tree.view, path) || view_read_link(image->tree.view, path, &target) < 0)
        return false;
    target = path_tidy(*target == '/' ? target : path_join(path_parent(path), target));
    return text_equal(target, path) || !will_be_made(image, target);
}

/* Returns NULL if @mount can be made at *@path. Else that becomes the path of the obstacle. */
static const char *obstacle_at(const struct image *image, const struct mount *mount,
                               const char **path)
{
    struct view *view = image->tree.view;

    if (view_is_directory(view, *path) &&
        !view_is_directory(image->plan->call->view, mount->host_path))
        return "a directory";
    for (const char *step = *path; !text_equal(step, "/"); step = path_parent(step)) {
        bool blocks = step != *path && view_exists(view, step) && !view_is_directory(view, step);

        if (blocks || is_dead_link(image, step)) {
            *path = step;
            return blocks ? "no directory" : "a link that leads nowhere";
        }
    }
    return NULL;
}

void check_mount_points(struct checks *checks, const struct image *image)
{
    struct strings told = {0};

    ARRAY_FOR_EACH (mount, image->plan->mounts) {
        ARRAY_FOR_EACH (each, (*mount)->container_paths) {
            const char *path = *each;
            const char *obstacle = obstacle_at(image, *mount, &path);
            struct check check = {"image-mount-point", path_name(path), CHECK_FAIL, .fix = REBUILD,
                                  .path = path};

            if (obstacle && strings_add(&told, place_of(image->tree.view, path)))
                checks_add(checks, check, "The image's %s is %s, so the container will not start.",
                           path, obstacle);
        }
    }
}

static const char *describe(const struct driver_library *library)
{
    if (library->object->state == OBJECT_EMPTY)
        return "is an empty placeholder";
    if (library->object->state != OBJECT_OK)
        return library->object->problem;
    if (library->stub)
        return "is a stub, made for linking only";
    return library->version ? pool_printf("is of the driver %s", library->version)
                            : "is of an unknown driver";
}

/* @status is for a copy that does not work here. */
static void check_shadow(struct checks *checks, const struct image *image, const char *soname,
                         const struct driver_library *own, enum check_status status)
{
    bool fits =
        library_is_usable(own) && own->version && text_equal(own->version, image->plan->version);
    bool named = strings_contain(loader_library_path(image->tree.loader), path_parent(own->path));
    struct check check = {"image-shadow", soname, fits ? CHECK_WARNING : status, .path = own->path,
                          .fix = named ? "# Take its directory out of the image's LD_LIBRARY_PATH."
                                       : REBUILD};

    checks_add(checks, check,
               "The image's %s %s, and the loader takes it in place of the host's.%s", own->path,
               describe(own), fits ? " That works only until the host's driver changes." : "");
}

static void check_host_libcuda(struct checks *checks, const struct image *image)
{
    struct check check = {"image-shadow", LIBCUDA, CHECK_PASS, .path = search_end(image, LIBCUDA)};

    if (!check.path) {
        check.status = CHECK_FAIL;
        check.fix = pool_printf("# Add %s to the container's LD_LIBRARY_PATH.",
                                plan_library_dirs(image->plan).items[0]);
        checks_add(checks, check,
                   "The image's loader searches none of the directories that it is mounted in.");
        return;
    }

    struct driver_library own =
        library_describe(&image->tree, loader_examine(image->tree.loader, check.path));
    if (!own.real_path) {
        checks_add(checks, check, "The loader takes the host's, at %s.", check.path);
        return;
    }
    check.status = CHECK_WARNING;
    check.fix = REBUILD;
    checks_add(checks, check, "The image's %s %s. The host's is mounted over it.", check.path,
               describe(&own));
}

/* Tells of the first of @mount's names, libcuda.so among them, that leads to the image's own. */
static void check_names_of(struct checks *checks, const struct image *image,
                           const struct mount *mount)
{
    const struct driver_library *libcuda = &image->libcuda;
    const char *dir = plan_library_dirs(image->plan).items[0];

    ARRAY_FOR_EACH (path, mount->container_paths) {
        const char *name = path_name(*path);
        if (!text_equal(path_parent(*path), dir))
            continue;

        /* What lies beside the image's own libcuda stands or falls with it. */
        struct driver_library own = library_describe(&image->tree, image_find_shadow(image, name));
        if (own.object &&
            !(libcuda->object && text_equal(path_parent(own.path), path_parent(libcuda->path)))) {
            check_shadow(checks, image, name, &own, CHECK_WARNING);
            return;
        }
    }
}

void check_shadows(struct checks *checks, const struct image *image)
{
    const struct driver_library *libcuda = &image->libcuda;

    if (!image->plan->ok)
        return;
    if (!libcuda->object)
        check_host_libcuda(checks, image);
    else if (!libcuda->compat)
        check_shadow(checks, image, LIBCUDA, libcuda, CHECK_FAIL);
    ARRAY_FOR_EACH (mount, image->plan->mounts)
        check_names_of(checks, image, *mount);
}
