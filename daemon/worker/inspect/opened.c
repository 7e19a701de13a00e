/*
 * The libraries that a file names for dlopen(), as far as its strings show.
 *
 * A name is no proof of a call, and many files try several or can do without. So a name counts only
 * if none of those for its library can be had, and if that looks like a mistake: the library lies
 * beside the file, or only another major of it is installed.
 */
#include <string.h>

#include "common/text.h"
#include "inspect/checks.h"

/* More read-only data than NVRTC has is mostly tables, and not worth the time. */
#define STRINGS_SIZE_MAX (16 * 1024 * 1024)
#define CHUNK_SIZE (64 * 1024)
#define NAME_SIZE_MAX 64
#define NAMES_MAX 256

/* Adds the sonames of CUDA's libraries that are strings which start in the first @size of @text. */
static void add_sonames(struct strings *names, const char *text, size_t size)
{
    const char *end = text + size;

    for (const char *at = text; (at = memmem(at, (size_t)(end - at), "lib", 3)); at++) {
        if (strnlen(at, NAME_SIZE_MAX) == NAME_SIZE_MAX || !strstr(at, ".so.") ||
            (at > text && at[-1] == '/') || names->count >= NAMES_MAX)
            continue;
        if (!strings_contain(*names, at) && catalog_find_library_file(at))
            ARRAY_PUSH(*names, pool_strdup(at));
    }
}

static struct strings read_sonames(struct view *view, const struct object *object)
{
    CLEANUP(fd_closep) int fd = view_open(view, object->real_path);
    static char chunk[CHUNK_SIZE + NAME_SIZE_MAX + 1];
    struct strings names = {0};
    struct elf_segment data;

    if (fd < 0 || elf_find_section(fd, ".rodata", &data) < 0 || data.size > STRINGS_SIZE_MAX)
        return names;
    for (uint64_t done = 0; done < data.size; done += CHUNK_SIZE) {
        ssize_t size = pread(fd, chunk, MINIMUM(sizeof(chunk) - 1, data.size - done),
                             (off_t)(data.offset + done));
        if (size <= 0)
            break;
        chunk[size] = '\0';
        add_sonames(&names, chunk, MINIMUM((size_t)size, CHUNK_SIZE + strlen("li")));
    }
    return names;
}

/* Whether the file has @component already, or would get it under one of @names. */
static bool is_served(struct inspection *inspection, const struct component *component,
                      struct strings names)
{
    struct loader *loader = resolver_loader(inspection->resolver);

    ARRAY_FOR_EACH (library, inspection->libraries)
        if ((*library)->component == component)
            return true;
    ARRAY_FOR_EACH (name, names)
        if (catalog_find_library_file(*name) == component &&
            loader_search(loader, inspection->file->scope, *name).object)
            return true;
    return false;
}

/* Returns whether it added a problem. */
static bool judge_unserved(struct inspection *inspection, const struct library *library)
{
    const struct library *file = inspection->file;
    const char *beside = path_join(path_parent(file->hit.object->real_path), library->name);
    struct problem problem = {.id = "cannot-open", .severity = SEVERITY_WARNING, .victim = file};
    const char *detail = "";

    if (view_is_file(inspection->view, beside)) {
        detail = pool_printf("; it lies beside it as %s, where the loader does not look", beside);
        problem.fix = fix_library_path(path_parent(beside));
        ARRAY_PUSH(problem.paths, beside);
    } else if (library->component->package->family == FAMILY_ADDON &&
               !other_copies(inspection, file, library).count) {
        detail = other_sonames_text(inspection, library);
        problem.fix = advise_install(inspection, library);
    }
    if (!*detail)
        return false;
    problem.message = pool_printf("%s may open %s as it runs, which the loader cannot find%s",
                                  file->path, library->name, detail);
    ARRAY_PUSH(problem.paths, file->path);
    inspection_add(inspection, problem);
    return true;
}

void inspection_check_opened(struct inspection *inspection)
{
    const struct library *file = inspection->file;
    struct strings names =
        file->scope ? read_sonames(inspection->view, file->hit.object) : (struct strings){0};

    /* The first that fails is as far as a program gets. */
    ARRAY_FOR_EACH (name, names) {
        struct library library = {
            .name = *name, .component = catalog_find_library_file(*name), .parent = file};

        if (!component_is_driver(library.component) &&
            !is_served(inspection, library.component, names) &&
            judge_unserved(inspection, &library))
            return;
    }
}
