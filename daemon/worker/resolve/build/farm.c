#include "resolve/build/farm.h"

#include <string.h>

#include "catalog/releases.h"
#include "driver/library.h"
#include "resolve/scan.h"
#include "resolve/version.h"
#include "view/input.h"

#define DEPTH_MAX 16
#define LINKS_MAX 50000

/* What nvcc runs or reads beside itself, besides the catalog's programs. */
#define NVCC_AIDS "nvcc.profile crt cudafe++ fatbinary nvlink bin2c __nvcc_device_query"

static bool is_in_environment(struct resolver *resolver, const struct copy *copy)
{
    const struct python *python = python_in_use(resolver->pythons);
    const struct installation *home = copy->installation;

    if (home->type == INSTALLATION_CONDA)
        return !python || !python->conda_prefix ||
               view_same_file(resolver->view, python->conda_prefix, home->path);
    ARRAY_FOR_EACH (site, python_sites(resolver->pythons))
        if (home->type == INSTALLATION_WHEELS && view_same_file(resolver->view, *site, home->path))
            return true;
    return false;
}

static const struct copy *copy_in_farm(struct resolver *resolver, const struct farm *farm,
                                       const struct component *component)
{
    ARRAY_FOR_EACH (copy, resolver_copies(resolver, component))
        if ((*copy)->majors & majors_of(farm->major) &&
            (farm->source ? (*copy)->installation == farm->source
                          : is_in_environment(resolver, *copy)))
            return *copy;
    return NULL;
}

const struct copy *farm_copy(struct resolver *resolver, const struct farm *farm, const char *name)
{
    return copy_in_farm(resolver, farm, catalog_find(name, KIND_ANY));
}

/* An extension must be built with the CUDA of its framework, so that comes first. */
struct farm farm_survey(const struct linker *linker, int major)
{
    struct farm farm = {.major = major};

    ARRAY_FOR_EACH (framework, linker->frameworks)
        farm.major = farm.major ?: framework->major;
    ARRAY_FOR_EACH (name, STRINGS("nvcc", "cudart", "nvrtc", "cublas")) {
        const struct copy *copy = farm.source ? NULL : farm_copy(linker->resolver, &farm, *name);

        farm.source = copy ? copy->installation : farm.source;
        farm.major = farm.major ?: copy ? majors_highest(copy->majors) : 0;
    }
    ARRAY_FOR_EACH (name, STRINGS("cudart", "nvcc", "nvrtc")) {
        const struct copy *copy = farm_copy(linker->resolver, &farm, *name);

        farm.release = farm.release ?: copy ? copy_release(linker->resolver, copy) : NULL;
    }
    return farm;
}

static void farm_link(struct farm *farm, const char *path, const char *target)
{
    if (map_get(&farm->by_path, path))
        return;
    map_put(&farm->by_path, path, target);
    ARRAY_PUSH(farm->links, {path, target});
}

/* Links the files that match @patterns in @directory, and all that lies below such directories. */
static void farm_link_tree(struct farm *farm, struct view *view, const char *path,
                           const char *directory, const char *patterns)
{
    struct pending {
        const char *path, *directory;
        int depth;
    };
    ARRAY(struct pending) queue = {0};

    ARRAY_PUSH(queue, {path, directory});
    for (size_t i = 0;
         i < queue.count && input_count_fits(directory, farm->links.count + queue.count, LINKS_MAX,
                                             "files and directories in a toolkit");
         i++) {
        struct pending at = queue.items[i];
        struct strings names;

        view_list(view, at.directory, "*", &names);
        ARRAY_FOR_EACH (name, names) {
            const char *target = path_join(at.directory, *name);

            if (words_match("__init__.py __pycache__", *name) ||
                (!at.depth && !words_match(patterns, *name)))
                continue;
            if (view_is_file(view, target))
                farm_link(farm, path_join(at.path, *name), target);
            else if (at.depth < DEPTH_MAX && view_is_directory(view, target))
                ARRAY_PUSH(queue, {path_join(at.path, *name), target, at.depth + 1});
        }
    }
}

static void farm_link_prefix(struct farm *farm, struct view *view, const char *prefix)
{
    farm_link_tree(farm, view, "include", path_join(prefix, "include"), "*");
    farm_link_tree(farm, view, "lib64", path_join(prefix, "lib"), "*");
    farm_link_tree(farm, view, "nvvm", path_join(prefix, "nvvm"), "*");
}

static void farm_link_wheels(struct farm *farm, struct resolver *resolver)
{
    struct strings prefixes = {0};
    const struct component *component;

    CATALOG_FOR_EACH (component)
        if (component->package->wheel_dirs && copy_in_farm(resolver, farm, component))
            ARRAY_FOR_EACH (directory,
                            words_spell(component->package->wheel_dirs, majors_of(farm->major)))
                strings_add(&prefixes, path_join(farm->source->path, *directory));
    ARRAY_FOR_EACH (prefix, prefixes) {
        farm_link_tree(farm, resolver->view, "bin", path_join(*prefix, "bin"), "*");
        farm_link_prefix(farm, resolver->view, *prefix);
    }
}

/* A conda environment's own directories hold all else too, so only CUDA's files are taken. */
static void farm_link_conda(struct farm *farm, struct resolver *resolver)
{
    const char *prefix = farm->source->path;
    struct view *view = resolver->view;
    const struct component *component;

    ARRAY_FOR_EACH (target, view_glob(view, prefix, "targets/*-linux"))
        farm_link_prefix(farm, view, *target);
    farm_link_tree(farm, view, "nvvm", path_join(prefix, "nvvm"), "*");
    farm_link_tree(farm, view, "bin", path_join(prefix, "bin"), NVCC_AIDS);
    CATALOG_FOR_EACH (component) {
        if (component_is_driver(component) || !copy_in_farm(resolver, farm, component))
            continue;
        if (component->kind == KIND_PROGRAM)
            farm_link_tree(farm, view, "bin", path_join(prefix, "bin"), component->file);
        else if (component->kind == KIND_LIBRARY)
            farm_link_tree(farm, view, "lib64", path_join(prefix, "lib"),
                           pool_printf("%s.so*", component->file));
        else if (component->kind == KIND_HEADER && component->package->family == FAMILY_ADDON)
            farm_link_tree(farm, view, "include", path_join(prefix, "include"),
                           pool_printf("%s*", component->name));
    }
}

/* The linker wants names without a version, and NVVM's users look for it in nvvm/lib64. */
static void farm_link_names(struct farm *farm)
{
    size_t count = farm->links.count;

    for (size_t i = 0; i < count; i++) {
        struct farm_link link = farm->links.items[i];
        const char *ending = strstr(path_name(link.path), ".so.");
        const char *plain =
            ending ? pool_strndup(link.path, (size_t)(ending - link.path) + strlen(".so")) : NULL;

        if (plain)
            farm_link(farm, plain, link.target);
        if (plain && text_equal(plain, "lib64/libnvvm.so")) {
            farm_link(farm, path_join("nvvm", link.path), link.target);
            farm_link(farm, path_join("nvvm", plain), link.target);
        }
    }
}

void farm_plan(struct farm *farm, struct resolver *resolver)
{
    if (!farm->source)
        return;
    (farm->source->type == INSTALLATION_WHEELS ? farm_link_wheels : farm_link_conda)(farm,
                                                                                     resolver);
    farm_link_names(farm);
    farm_link(farm, "lib", "lib64");

    /* No wheel has a stub for -lcuda, and the driver's own library serves the linker as well. */
    const struct object *driver = loader_open(resolver->loader, "libcuda.so.1", NULL);
    if (driver && driver->state == OBJECT_OK)
        farm_link(farm, "lib64/stubs/libcuda.so", driver->path);
}
