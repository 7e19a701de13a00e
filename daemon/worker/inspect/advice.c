/* Finding a better copy of a library, and saying how to make the loader take it. */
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

struct copies other_copies(struct inspection *inspection, const struct library *library)
{
    struct copies all = {0}, others = {0};

    if (library->component)
        all = resolver_copies(inspection->resolver, library->component);
    ARRAY_FOR_EACH (copy, all)
        if (!is_chosen(library, (*copy)->real_path) &&
            (text_equal((*copy)->soname, library->name) ||
             text_equal(path_name((*copy)->path), library->name)))
            ARRAY_PUSH(others, *copy);
    return others;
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
