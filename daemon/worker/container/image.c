#include "container/image.h"

#include "container/compat.h"

const char *image_place_of(struct view *view, const char *path)
{
    return view_real_path(view, path)
               ?: path_join(image_place_of(view, path_parent(path)), path_name(path));
}

static bool is_covered(const struct image *image, const char *path)
{
    return map_get(&image->covered, image_place_of(image->tree.view, path));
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

const char *image_search_end(const struct image *image, const char *soname)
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
    const char *path = image->plan->filled ? image_search_end(image, soname) : NULL;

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

const char *image_obstacle(const struct image *image, const struct mount *mount, const char **path)
{
    struct view *view = image->tree.view;

    if (view_is_directory(view, *path) &&
        !view_is_directory(image->plan->subject->view, mount->host_path))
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

struct image *image_new(struct subject *subject, const struct plan *plan)
{
    struct image *image = POOL_NEW(struct image);

    *image = (struct image){subject, {subject->view, loader_of_subject(subject), ""}, plan};
    ARRAY_FOR_EACH (mount, plan->mounts)
        ARRAY_FOR_EACH (path, (*mount)->container_paths)
            map_put(&image->covered, image_place_of(subject->view, *path), *mount);

    image->libcuda = library_describe(&image->tree, image_find_shadow(image, LIBCUDA));
    image->level = image->libcuda.compat && !compat_refusal(plan, &image->libcuda)
                       ? image->libcuda.level
                       : plan->driver->level;
    return image;
}

/* Nix and Guix keep the loader in their stores. */
bool image_has_loader(const struct driver_tree *tree)
{
    return view_exists(tree->view, loader_interpreter(tree->loader)) ||
           view_exists(tree->view, "/nix/store") || view_exists(tree->view, "/gnu/store");
}
