/* Finding a better copy of a library, and saying how to install one or have the loader take it. */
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

/* Beside @user, then in the wheels or the conda environment that it is in, activated or not. */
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

const char *fix_library_path(const char *directory)
{
    return pool_printf("export LD_LIBRARY_PATH=%s\"${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}\"",
                       shell_quote(directory));
}

const char *advise_other_copy(const struct library *library, const char *path)
{
    if (library->preloaded)
        return pool_printf("Preload %s in place of %s.", path, library->path);
    if (library->path && (library->hit.rule == LOADER_RPATH || library->hit.rule == LOADER_PATH))
        return pool_printf("Load the right copy first:\nexport LD_PRELOAD=%s", shell_quote(path));
    return fix_library_path(path_parent(path));
}

/* The main library of the add-on that @component belongs to, as cudnn for cudnn_ops; or NULL. */
static const struct component *addon_of(const struct component *component)
{
    const char *name = pool_strndup(component->name, strcspn(component->name, "_"));

    return component->package->family == FAMILY_ADDON ? catalog_find(name, KIND_LIBRARY) : NULL;
}

const char *other_sonames_text(struct inspection *inspection, const struct library *library)
{
    struct copies copies = resolver_copies(inspection->resolver, library->component);
    const struct component *addon = addon_of(library->component);
    const char *ending = strstr(library->name, ".so");
    struct strings sonames = {0};

    /* Parts are renamed between majors. */
    if (!copies.count && addon)
        copies = resolver_copies(inspection->resolver, addon);
    ARRAY_FOR_EACH (copy, copies) {
        if (!(*copy)->soname)
            continue;
        if (ending && text_ends_with((*copy)->soname, ending))
            return "";
        strings_add(&sonames, (*copy)->soname);
    }
    if (!sonames.count)
        return "";
    return pool_printf("; only %s is installed, which cannot stand in for it",
                       strings_join(sonames, " or "));
}

/* The CUDA major that @library's soname shows or else those of the others do; or 0. */
static int wanted_major(const struct inspection *inspection, const struct library *library)
{
    int major = majors_single(library_soname_majors(library->component, library->name));

    ARRAY_FOR_EACH (other, inspection->libraries)
        if (!major && (*other)->component)
            major = majors_single(library_soname_majors((*other)->component, (*other)->name));
    return major;
}

const char *advise_install(struct inspection *inspection, const struct library *library)
{
    const struct component *component = library->component;

    if (!component)
        return pool_printf("Install %s, or add its directory to LD_LIBRARY_PATH.", library->name);

    /* The newest release of an add-on has only the newest soname. */
    const char *numbers = library_file_numbers(component, library->name);
    const struct component *addon = addon_of(component);
    struct strings known = addon ? library_sonames(addon, MAJORS_ANY) : (struct strings){0};
    const char *newest = known.count ? library_file_numbers(addon, known.items[0]) : NULL;
    if (numbers && *numbers && newest && version_compare(numbers, newest) < 0)
        return pool_printf("Install %s %s, which can lie beside other majors, or use a build of %s "
                           "for a newer one.",
                           addon->name, numbers, path_name(library->parent->path));
    return resolver_soname_advice(inspection->resolver, component, library->name,
                                  wanted_major(inspection, library));
}
