/* Finding a better copy of a library, and saying how to make the loader take it. */
#include <string.h>

#include "common/text.h"
#include "inspect/checks.h"

static bool is_chosen(const struct library *library, const char *real_path)
{
    return library->hit.object && text_equal(library->hit.object->real_path, real_path);
}

const struct object *shipped_copy(struct inspection *inspection, const struct library *user,
                                  const struct library *library)
{
    struct loader *loader = resolver_loader(inspection->resolver);
    const struct object *object =
        loader_search_run_paths(loader, user->scope, library->name).object;

    if (!object || object->state != OBJECT_OK || is_chosen(library, object->real_path))
        return NULL;
    return object;
}

/* Beside @user, then in the wheels or the conda environment that it is part of, activated or not.
 */
static struct strings nearby_dirs(struct view *view, const struct library *user)
{
    const char *directory = path_parent(user->hit.object->real_path);
    struct strings dirs = {0};

    ARRAY_PUSH(dirs, directory);
    for (; !text_equal(directory, "/"); directory = path_parent(directory)) {
        struct strings wheels = {0};
        if (text_ends_with(directory, "-packages"))
            wheels = view_glob(view, directory, "nvidia/*/lib");
        ARRAY_FOR_EACH (wheel, wheels)
            ARRAY_PUSH(dirs, *wheel);
        if (view_is_directory(view, path_join(directory, "conda-meta")))
            ARRAY_PUSH(dirs, path_join(directory, "lib"));
    }
    return dirs;
}

struct strings other_copies(struct inspection *inspection, const struct library *user,
                            const struct library *library)
{
    struct loader *loader = resolver_loader(inspection->resolver);
    struct strings dirs = nearby_dirs(inspection->view, user), paths = {0};
    struct copies installed = {0};

    if (strchr(library->name, '/'))
        return paths;
    if (library->component)
        installed = resolver_copies(inspection->resolver, library->component);
    ARRAY_FOR_EACH (copy, installed)
        ARRAY_PUSH(dirs, path_parent((*copy)->path));

    ARRAY_FOR_EACH (directory, dirs) {
        const struct object *object = loader_examine(loader, path_join(*directory, library->name));
        if (object->state == OBJECT_OK && !is_chosen(library, object->real_path) &&
            !loader_is_stub(loader, object))
            strings_add(&paths, object->path);
    }
    return paths;
}

const char *advise_other_copy(const struct library *library, const char *path)
{
    const char *directory = shell_quote(path_parent(path));

    if (library->preloaded)
        return pool_printf("Preload %s in place of %s.", path, library->path);
    if (library->path && (library->hit.rule == LOADER_RPATH || library->hit.rule == LOADER_PATH))
        return pool_printf("Load the right copy first: export LD_PRELOAD=%s", shell_quote(path));
    return pool_printf("Have the loader find %s: "
                       "export LD_LIBRARY_PATH=%s${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}",
                       path, directory);
}
