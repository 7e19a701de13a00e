/*
 * The libraries that a file would bring in, in the loader's order: breadth first, each name once.
 *
 * A name is served by a library that is already loaded if that was asked for by the same name, has
 * it as its soname, or turns out to be the same file. So the first to need a name decides for all.
 */
#include <string.h>

#include "resolve/link/inspection.h"
#include "view/input.h"

#define PRELOAD_FILE "/etc/ld.so.preload"

struct walk {
    struct inspection *inspection;
    struct loader *loader;
    struct map by_name;
    struct map by_file;
    const struct object *interpreter;
};

/* Programs and libraries alike. Plain objects and core files are not. */
static bool can_be_started(const struct object *object)
{
    return object->state == OBJECT_OK || (object->state == OBJECT_DAMAGED && !object->elf.damage &&
                                          object->elf.is_program && object->elf.little_endian);
}

static const char *file_key(const struct object *object)
{
    return pool_printf("%jx:%jx", (uintmax_t)object->stat.st_dev, (uintmax_t)object->stat.st_ino);
}

static void walk_accept(struct walk *walk, struct library *library,
                        const struct loader_scope *parent_scope)
{
    const struct object *object = library->hit.object;

    library->state = LIBRARY_OK;
    library->scope = loader_scope_new(walk->loader, object, parent_scope);
    library_identify(walk->inspection, library);
    if (object->elf.soname && !map_get(&walk->by_name, object->elf.soname))
        map_put(&walk->by_name, object->elf.soname, library);
}

static struct library *walk_add(struct walk *walk, struct library model)
{
    struct library *library = POOL_NEW(struct library);
    const struct object *object = model.hit.object;

    *library = model;
    library->path = object ? object->path : NULL;
    library->state = object ? LIBRARY_UNUSABLE : LIBRARY_MISSING;
    library->component = catalog_find_library_file(path_name(library->name));
    ARRAY_PUSH(walk->inspection->libraries, library);
    if (object)
        map_put(&walk->by_file, file_key(object), library);
    return library;
}

/* The loader is there before all else, and musl's is also the whole C library. */
static bool names_interpreter(const struct walk *walk, const char *name)
{
    static const char *const musl_names[] = {"libc.",  "libpthread.", "librt.",  "libm.",
                                             "libdl.", "libutil.",    "libxnet."};

    if (walk->interpreter->state != OBJECT_OK)
        return false;
    for (size_t i = 0; i < LENGTH(musl_names); i++)
        if (text_after(name, musl_names[i]) &&
            text_after(path_name(walk->interpreter->path), "ld-musl-"))
            return true;
    return text_equal(name, walk->interpreter->elf.soname);
}

static struct loader_hit walk_search(const struct walk *walk, const struct library *user,
                                     const char *name)
{
    if (names_interpreter(walk, name))
        return (struct loader_hit){walk->interpreter, LOADER_PATH};
    return loader_search(walk->loader, user->scope, name);
}

static struct library *walk_load(struct walk *walk, const struct library *user, const char *name)
{
    struct library *library = map_get(&walk->by_name, name);

    if (library)
        return library;

    struct loader_hit hit = walk_search(walk, user, name);
    if (!hit.object || !(library = map_get(&walk->by_file, file_key(hit.object)))) {
        library = walk_add(walk, (struct library){.name = name, .hit = hit, .parent = user});
        if (hit.object && hit.object->state == OBJECT_OK)
            walk_accept(walk, library, user->scope);
    }
    if (!strchr(name, '$'))
        map_put(&walk->by_name, name, library);
    return library;
}

/* The loader carries on without a preload that it cannot load. */
static void walk_preload(struct walk *walk, const char *list, struct strings names)
{
    const struct library *file = walk->inspection->file;

    ARRAY_FOR_EACH (name, names) {
        const struct object *object = **name ? walk_search(walk, file, *name).object : NULL;
        if (!object || object->state != OBJECT_OK)
            continue;

        struct library *library = walk_load(walk, file, *name);
        library->preloaded = true;
        library->preload_list = library->preload_list ?: list;
        library->name = object->elf.soname ? object->elf.soname : library->name;
    }
}

static void walk_needs(struct walk *walk)
{
    struct inspection *inspection = walk->inspection;

    for (size_t i = 0; i < inspection->libraries.count; i++) {
        struct library *user = inspection->libraries.items[i];
        if (!user->scope)
            continue;
        ARRAY_FOR_EACH (name, user->hit.object->elf.needed) {
            if (inspection->libraries.count >= LIBRARIES_MAX) {
                inspection->overflow = user;
                return;
            }
            ARRAY_PUSH(user->needs, walk_load(walk, user, *name));
        }
    }
}

static const struct loader_scope *host_scope(struct loader *loader, const char *host)
{
    const struct object *object = host ? loader_examine(loader, host) : NULL;

    return object && can_be_started(object) ? loader_scope_new(loader, object, NULL) : NULL;
}

static void walk_inherit(struct walk *walk, const struct inspection *base)
{
    ARRAY_FOR_EACH (each, base->libraries) {
        const struct library *library = *each;

        map_put(&walk->by_name, library->name, library);
        if (library->hit.object)
            map_put(&walk->by_file, file_key(library->hit.object), library);
        if (library->scope && library->hit.object && library->hit.object->elf.soname)
            map_put(&walk->by_name, library->hit.object->elf.soname, library);
    }
}

static void walk_file(struct walk *walk, const struct subject *subject,
                      const struct inspect_options *options)
{
    struct library *file = walk->inspection->file;
    const struct elf_file *elf = &file->hit.object->elf;
    const char *interpreter = elf->is_program ? elf->interpreter : NULL;

    walk->interpreter =
        loader_examine(walk->loader, interpreter ? interpreter : loader_interpreter(walk->loader));
    if ((walk->inspection->base = options->base))
        walk_inherit(walk, options->base);
    walk_accept(walk, file, host_scope(walk->loader, options->host));
    if (elf->is_program && !interpreter)
        return;

    walk_preload(walk, "LD_PRELOAD", strings_split(subject_getenv(subject, "LD_PRELOAD"), ": "));
    walk_preload(walk, PRELOAD_FILE,
                 strings_split(input_text(subject->view, PRELOAD_FILE), ": \t\n"));
    walk_preload(walk, NULL, options->preloads);
    walk_needs(walk);
}

struct inspection *inspect_file(struct resolver *resolver, const char *path,
                                const struct inspect_options *options)
{
    struct inspection *inspection = POOL_NEW(struct inspection);
    struct walk walk = {inspection, resolver->loader};
    const struct object *object = loader_examine(walk.loader, path);

    *inspection = (struct inspection){resolver->view, resolver};
    inspection->file =
        walk_add(&walk, (struct library){.name = path, .hit = {object, LOADER_PATH}});
    if (can_be_started(object))
        walk_file(&walk, resolver->subject, options ? options : &(struct inspect_options){0});

    return inspection;
}
