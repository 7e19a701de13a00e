#include "resolve/scan.h"

#include "common/version.h"
#include "driver/library.h"
#include "driver/links.h"

static void scan_pass_over(struct scan *scan, const struct place *place, const char *path,
                           const char *reason)
{
    ARRAY_PUSH(scan->steps, (struct step){place->via, path, .reason = reason});
}

/* The shell also skips a closed entry of PATH in silence, and few people have CuPy's tree. */
static void scan_pass_closed(struct resolver *resolver, struct scan *scan,
                             const struct place *place, const char *directory)
{
    scan_pass_over(scan, place, directory, "cannot be read: permission denied");
    if (place->type != PLACE_PROGRAMS && place->type != PLACE_CUPY)
        strings_add(&resolver->closed, directory);
}

static void scan_accept(struct resolver *resolver, struct scan *scan, const struct place *place,
                        const char *path, const struct object *object)
{
    const struct copy *copy = copy_new(resolver, scan->component, place, path, object);

    ARRAY_PUSH(scan->copies, copy);
    ARRAY_PUSH(scan->steps, (struct step){place->via, path, copy});
}

const char *library_objection(struct resolver *resolver, const struct component *library,
                              const struct object *object)
{
    if (object->state != OBJECT_OK)
        return object->problem;
    if (loader_is_stub(resolver->loader, object))
        return "is a stub, only for linking";

    const char *soname = object->elf.soname;
    const char *name = path_name(object->path);
    if (!soname)
        return NULL;

    /* A link from one major's name to another's file loads, and then misbehaves. */
    const char *own = library_file_numbers(library, soname);
    const char *claimed = library_file_numbers(library, name);
    if (!own || (*own && claimed && words_match(library->sonames, claimed) &&
                 !versions_agree(version_head(own, 1), claimed)))
        return pool_printf("is really %s", soname);
    return NULL;
}

static void scan_library(struct resolver *resolver, struct scan *scan, const struct place *place,
                         const struct object *object)
{
    const char *reason = library_objection(resolver, scan->component, object);

    /* A sound file may be refused for its name alone, and then still count under another. */
    bool by_name = !object->real_path || (reason && object->state == OBJECT_OK);
    const char *key = by_name ? pool_printf("as %s", object->path) : object->real_path;
    if (map_get(&scan->seen, key))
        return;
    map_put(&scan->seen, key, key);

    if (object->state == OBJECT_UNREADABLE)
        strings_add(&resolver->closed,
                    object->real_path ? object->real_path : path_parent(object->path));
    if (reason)
        scan_pass_over(scan, place, object->path, reason);
    else
        scan_accept(resolver, scan, place, object->path, object);
}

/* A file usually has three names. The soname is the one that programs use, so it goes first. */
static void scan_libraries(struct resolver *resolver, struct scan *scan, const struct place *place,
                           struct strings paths)
{
    for (int pass = 0; pass < 2; pass++) {
        ARRAY_FOR_EACH (path, paths) {
            const char *name = path_name(*path);
            const char *numbers = library_file_numbers(scan->component, name);
            if (!numbers)
                continue;

            const struct object *object = loader_examine(resolver->loader, *path);
            bool is_soname =
                object->state == OBJECT_OK && object->elf.soname
                    ? text_equal(name, object->elf.soname)
                    : *numbers && text_equal(name, library_soname_of(scan->component, name));
            if (is_soname == (pass == 0))
                scan_library(resolver, scan, place, object);
        }
    }
}

static const char *file_objection(const struct component *component, const struct stat *stat)
{
    if (component->kind == KIND_HEADER)
        return S_ISREG(stat->st_mode) || S_ISDIR(stat->st_mode) ? NULL : "is not a file";
    if (!S_ISREG(stat->st_mode))
        return "is not a file";
    if (component->kind == KIND_PROGRAM && !(stat->st_mode & 0111))
        return REASON_NOT_EXECUTABLE;

    /* An image that was built with the driver mounted keeps the mount points. */
    return component_is_driver(component) && !stat->st_size ? "is empty" : NULL;
}

/* @file shows that the component is there, and @answer is what the caller wants of it. */
static void scan_file(struct resolver *resolver, struct scan *scan, const struct place *place,
                      const char *file, const char *answer)
{
    struct view_file found;
    const char *target;
    int r = view_stat(resolver->view, file, &found);

    if (r < 0 && view_read_link(resolver->view, file, &target) == 0)
        scan_pass_over(scan, place, file, "is a link that leads nowhere");
    if (r < 0 || !view_first_visit(resolver->view, &scan->seen, file))
        return;

    const char *reason = file_objection(scan->component, &found.stat);
    if (reason)
        scan_pass_over(scan, place, file, reason);
    else
        scan_accept(resolver, scan, place, answer, NULL);
}

static void scan_root(struct resolver *resolver, struct scan *scan, const struct place *place,
                      const char *prefix)
{
    if (!view_first_visit(resolver->view, &scan->seen, prefix))
        return;
    if (prefix_has_toolkit(resolver, prefix, scan->component->package->family))
        scan_accept(resolver, scan, place, prefix, NULL);
    else if (place->leads)
        scan_pass_over(scan, place, prefix, "holds no toolkit");
}

/* This runs for each component in each place, so it makes a path only if a look-up was refused. */
static const char *closed_on_way_to(struct resolver *resolver, const char *directory,
                                    const char *name)
{
    if (!view_faults(resolver->view)->denied_path)
        return NULL;
    return view_closed_directory(resolver->view, path_join(directory, name));
}

static void scan_directory(struct resolver *resolver, struct scan *scan, const struct place *place,
                           const char *directory)
{
    const struct component *component = scan->component;
    const char *file =
        component->kind == KIND_LIBRARY ? NULL : path_join(directory, component->file);

    if (component->kind == KIND_LIBRARY)
        scan_libraries(resolver, scan, place, library_paths_in(resolver, directory, component));
    else if (component->kind == KIND_ROOT)
        scan_root(resolver, scan, place, directory);
    else
        scan_file(resolver, scan, place, file, component->kind == KIND_HEADER ? directory : file);

    if (closed_on_way_to(resolver, directory, component->file))
        scan_pass_closed(resolver, scan, place, directory);
}

static void scan_place(struct resolver *resolver, struct scan *scan, struct place *place)
{
    const struct component *component = scan->component;
    size_t known_steps = scan->steps.count;

    if (!place_serves(place, component))
        return;
    if (place->type == PLACE_CACHE) {
        scan_libraries(resolver, scan, place,
                       loader_cache_find(resolver->loader, pool_printf("%s.so*", component->file)));
    } else if (place->type == PLACE_COMPILER) {
        scan_file(resolver, scan, place, place->path, place->path);
    } else {
        ARRAY_FOR_EACH (directory, place_directories(resolver, place, component))
            scan_directory(resolver, scan, place, *directory);
    }
    if (scan->steps.count > known_steps)
        return;

    const char *closed = closed_on_way_to(resolver, place->path, "lib");
    if (closed || place->closed)
        scan_pass_closed(resolver, scan, place, closed ? place->path : place->closed);
    else
        scan_pass_over(scan, place, place->path, NULL);
}

/* Looks in the next place. Returns false if there is none. */
static bool scan_advance(struct resolver *resolver, struct scan *scan)
{
    for (; *scan->stage != STAGE_END; scan->stage++, scan->next_place = 0) {
        struct places places = stage_places(resolver, *scan->stage);
        if (scan->next_place < places.count) {
            scan_place(resolver, scan, places.items[scan->next_place++]);
            return true;
        }
    }
    return false;
}

/* Only a choice between copies justifies reading the kernel's files, which cannot be watched. */
static void scan_order_driver(struct resolver *resolver, struct scan *scan)
{
    struct copies ordered = {0};

    while (scan_advance(resolver, scan))
        continue;

    /* The loaded module's own file may have lost its soname link to another version. */
    for (size_t i = 0, count = scan->copies.count; i < count; i++) {
        const struct copy *copy = scan->copies.items[i];
        const struct object *own = links_own_file(resolver->view, resolver->loader, copy->object);

        if (own)
            scan_library(resolver, scan, copy->notes->place, own);
    }
    if (scan->copies.count < 2)
        return;
    for (int fits = 1; fits >= 0; fits--)
        ARRAY_FOR_EACH (copy, scan->copies)
            if (driver_library_fits(resolver->subject, resolver->loader, (*copy)->object) == fits)
                ARRAY_PUSH(ordered, *copy);
    scan->copies = ordered;
}

struct scan *scan_of(struct resolver *resolver, const struct component *component)
{
    const char *key = pool_printf("%d %s", component->kind, component->name);
    struct scan *scan = map_get(&resolver->scans, key);

    if (scan)
        return scan;
    scan = POOL_NEW(struct scan);
    *scan = (struct scan){.component = component, .stage = route_of(component)};
    map_put(&resolver->scans, key, scan);
    if (component->kind == KIND_LIBRARY && component_is_driver(component))
        scan_order_driver(resolver, scan);
    return scan;
}

struct scan *scan_of_places(struct resolver *resolver, const struct component *component,
                            struct places places)
{
    static const enum stage nowhere = STAGE_END;
    struct scan *scan = POOL_NEW(struct scan);

    *scan = (struct scan){.component = component, .stage = &nowhere};
    ARRAY_FOR_EACH (place, places)
        scan_place(resolver, scan, *place);
    return scan;
}

struct scan *scan_of_library(struct resolver *resolver, const struct component *library,
                             const struct object *object)
{
    static const struct place given = {.type = PLACE_LIBRARIES, .via = "file"};
    struct scan *scan = scan_of_places(resolver, library, (struct places){0});

    scan_accept(resolver, scan, &given, object->path, object);
    return scan;
}

const struct copy *scan_copy(struct resolver *resolver, struct scan *scan, size_t index)
{
    while (index >= scan->copies.count)
        if (!scan_advance(resolver, scan))
            return NULL;
    return scan->copies.items[index];
}

struct copies scan_copies(struct resolver *resolver, struct scan *scan)
{
    scan_copy(resolver, scan, SIZE_MAX);
    return scan->copies;
}

struct copies resolver_copies(struct resolver *resolver, const struct component *component)
{
    struct copies usable = {0};

    ARRAY_FOR_EACH (copy, scan_copies(resolver, scan_of(resolver, component)))
        if (!copy_is_last_resort(*copy))
            ARRAY_PUSH(usable, *copy);
    return usable;
}

struct steps resolver_steps(struct resolver *resolver, const struct component *component)
{
    resolver_copies(resolver, component);
    return scan_of(resolver, component)->steps;
}
