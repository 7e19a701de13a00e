#include "resolve/layout.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#define LIBRARY_DIRS "lib64 lib targets/<target>/lib lib/<multiarch>"

static const char *const usual_dirs[KIND_COUNT] = {
    [KIND_LIBRARY] = LIBRARY_DIRS,
    [KIND_PROGRAM] = "bin",
    [KIND_STATIC] = LIBRARY_DIRS,
    [KIND_BITCODE] = LIBRARY_DIRS,
    [KIND_HEADER] = "include/<multiarch> include targets/<target>/include",
    [KIND_ROOT] = ".",
    [KIND_STUB] = "lib64/stubs lib/stubs targets/<target>/lib/stubs lib/<multiarch>/stubs",
};

struct place *places_add(struct places *places, enum place_type type, const char *path,
                         const char *via)
{
    struct place *place = POOL_NEW(struct place);

    *place = (struct place){.type = type, .path = path, .via = via};
    if (type == PLACE_LIBRARIES)
        place->prefix = prefix_of_directory(path);
    ARRAY_PUSH(*places, place);
    return place;
}

struct directories {
    struct resolver *resolver;
    struct place *place; /* May be NULL. */
    struct strings paths;
    struct map seen;
};

static void directories_push(struct directories *directories, const char *path)
{
    if (view_is_directory(directories->resolver->view, path) &&
        view_first_visit(directories->resolver->view, &directories->seen, path))
        ARRAY_PUSH(directories->paths, path);
}

static struct strings directories_match(struct directories *directories, const char *prefix,
                                        const char *pattern)
{
    struct strings paths = view_glob_newest(directories->resolver->view, prefix, pattern);
    struct place *place = directories->place;

    if (!paths.count && place && !place->closed)
        place->closed =
            view_closed_directory(directories->resolver->view, path_join(prefix, pattern));
    return paths;
}

static void directories_glob(struct directories *directories, const char *prefix,
                             const char *pattern)
{
    ARRAY_FOR_EACH (path, directories_match(directories, prefix, pattern))
        directories_push(directories, path_tidy(*path));
}

/* @pattern with @value in place of the one "<...>" in it. */
static const char *pattern_fill(const char *pattern, const char *value)
{
    return pool_printf("%.*s%s%s", (int)strcspn(pattern, "<"), pattern, value,
                       strchr(pattern, '>') + 1);
}

static void directories_add(struct directories *directories, const char *prefix, const char *list)
{
    for (struct word word; word_next(&list, &word);) {
        if (!strchr(word.text, '<')) {
            directories_glob(directories, prefix, word.text);
            continue;
        }

        struct loader *loader = directories->resolver->loader;
        const char *value = loader_triplet(loader);
        if (strstr(word.text, "<target>"))
            value = pool_printf("%s-linux", loader_arch(loader));
        if (text_equal(value, "aarch64-linux"))
            directories_glob(directories, prefix, pattern_fill(word.text, "sbsa-linux"));
        directories_glob(directories, prefix, pattern_fill(word.text, value));
    }
}

static void directories_add_prefix(struct directories *directories, const char *prefix,
                                   const struct component *component)
{
    directories_add(directories, prefix, component->dirs);
    directories_add(directories, prefix, usual_dirs[component->kind]);
}

struct strings prefix_directories(struct resolver *resolver, const char *prefix,
                                  const struct component *component)
{
    struct directories directories = {resolver};

    directories_add_prefix(&directories, prefix, component);
    return directories.paths;
}

/* Most components lie in the usual directories of their kind, so a place remembers those. */
static struct strings directories_of_prefix(struct resolver *resolver, struct place *place,
                                            const char *prefix, const struct component *component)
{
    struct map *memory = &place->usual_dirs[component->kind];
    const struct strings *usual = component->dirs ? NULL : map_get(memory, prefix);

    if (usual)
        return *usual;

    struct directories *directories = POOL_NEW(struct directories);
    *directories = (struct directories){resolver, place};
    directories_add_prefix(directories, prefix, component);
    if (place->flat)
        directories_push(directories, prefix);
    if (!component->dirs)
        map_put(memory, prefix, &directories->paths);
    return directories->paths;
}

static void directories_add_wheels(struct directories *directories,
                                   const struct component *component)
{
    struct resolver *resolver = directories->resolver;
    struct place *place = directories->place;
    const char *list = component->package->wheel_dirs;

    for (struct word word; word_next(&list, &word);) {
        ARRAY_FOR_EACH (prefix, directories_match(directories, place->path, word_pattern(&word))) {
            if (!word_match(&word, path_below(*prefix, place->path)))
                continue;
            ARRAY_FOR_EACH (path, directories_of_prefix(resolver, place, *prefix, component))
                directories_push(directories, *path);
        }
    }
}

bool place_serves(const struct place *place, const struct component *component)
{
    if (place->only && place->only != component->package)
        return false;

    switch (place->type) {
    case PLACE_SITE:
        return component->package->wheel_dirs;
    case PLACE_PREFIX:
        return true;
    case PLACE_LIBRARIES:
        /* Headers and tools should match the libraries that the caller has put in reach. */
        return component->kind == KIND_LIBRARY ||
               (!text_equal(place->via, "default_dir") && place->prefix);
    case PLACE_PROGRAMS:
        return component->kind == KIND_PROGRAM;
    case PLACE_COMPILER:
        return component->kind == KIND_PROGRAM && text_equal(component->name, "nvcc");
    case PLACE_CACHE:
        return component->kind == KIND_LIBRARY;
    case PLACE_CUPY:
        return component->package->cupy_name;
    }
    return false;
}

struct strings place_directories(struct resolver *resolver, struct place *place,
                                 const struct component *component)
{
    struct directories directories = {resolver, place};

    if (place->type == PLACE_PREFIX)
        return directories_of_prefix(resolver, place, place->path, component);
    if (place->type == PLACE_LIBRARIES && component->kind != KIND_LIBRARY)
        return directories_of_prefix(resolver, place, place->prefix, component);

    if (place->type == PLACE_SITE) {
        directories_add_wheels(&directories, component);
    } else if (place->type == PLACE_CUPY) {
        struct strings prefixes = view_glob_newest(
            resolver->view, place->path, pool_printf("*/%s/*", component->package->cupy_name));
        ARRAY_FOR_EACH (prefix, prefixes)
            directories_add_prefix(&directories, *prefix, component);
    } else if (view_is_directory(resolver->view, place->path)) {
        ARRAY_PUSH(directories.paths, place->path);
    }
    return directories.paths;
}

static struct strings known_names_in(struct resolver *resolver, const char *directory,
                                     const struct component *library)
{
    struct strings names = library_sonames(library, MAJORS_ANY);
    struct strings paths = {0};
    const char *target;

    strings_add(&names, library_link_name(library));
    ARRAY_FOR_EACH (name, names) {
        const char *path = path_join(directory, *name);
        int r =
            text_ends_with(*name, "*") ? -ENOENT : view_read_link(resolver->view, path, &target);
        if (r == 0 || r == -EINVAL)
            ARRAY_PUSH(paths, path);
    }
    return paths;
}

/* The system's directories are large and change often, so there we ask for names where we can. */
static bool should_list(const char *directory, const struct component *library)
{
    if (!text_after(directory, "/usr/lib") && !text_after(directory, "/lib"))
        return true;

    const char *prefix = prefix_of_directory(directory);
    return !prefix || !prefix_is_system(prefix) ||
           text_ends_with(library_sonames(library, MAJORS_ANY).items[0], "*");
}

struct strings library_paths_in(struct resolver *resolver, const char *directory,
                                const struct component *library)
{
    struct strings paths = {0};
    struct strings names;
    char pattern[NAME_MAX];

    snprintf(pattern, sizeof(pattern), "%s.so*", library->file);
    if (!should_list(directory, library) ||
        view_list(resolver->view, directory, pattern, &names) < 0)
        return known_names_in(resolver, directory, library);
    while (names.count)
        if (library_file_numbers(library, names.items[--names.count]))
            ARRAY_PUSH(paths, path_join(directory, names.items[names.count]));
    return paths;
}
