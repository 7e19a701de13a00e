/* What a file is: its installation, its soname and the CUDA majors that it may belong to. */
#include <string.h>

#include "resolve/scan.h"

#define WRAPPER_SIZE_MAX 8192
#define WRAPPERS_MAX 4
#define WHEEL_DEPTH_MAX 6 /* From a file up to its wheel's directory. */

/* The other program of its own name that the script at @path spells out, or NULL. */
static const char *wrapper_target(struct resolver *resolver, const char *path, const char *name)
{
    struct view_file file;
    char *text;

    if (view_stat(resolver->view, path, &file) < 0 || file.stat.st_size > WRAPPER_SIZE_MAX ||
        view_read(resolver->view, path, WRAPPER_SIZE_MAX, &text, NULL) < 0 ||
        !text_after(text, "#!"))
        return NULL;

    struct strings lines = strings_split(text, "\n");
    ARRAY_FOR_EACH (line, lines) {
        const char *code = string_trim(*line);
        struct strings words = strings_split(*code == '#' ? "" : code, " \t\"'=;");
        ARRAY_FOR_EACH (word, words)
            if (text_equal(path_name(*word), name) && view_is_file(resolver->view, *word) &&
                !resolver_same_file(resolver, *word, path))
                return *word;
    }
    return NULL;
}

const char *program_target(struct resolver *resolver, const char *path)
{
    const char *next;

    for (int i = 0; i < WRAPPERS_MAX && (next = wrapper_target(resolver, path, path_name(path)));
         i++)
        path = next;
    return view_real_path(resolver->view, path);
}

static bool is_site_of(struct resolver *resolver, const struct copy *copy, const char *site)
{
    const struct place *place = copy->notes->place;

    return (place && place->type == PLACE_SITE && text_equal(site, place->path)) ||
           text_ends_with(site, "-packages") ||
           package_distributions(resolver, site, copy->component->package).count;
}

/* Notes the site directory, and what its layout says of the major, if @path is a wheel's file. */
static bool copy_find_wheel(struct resolver *resolver, struct copy *copy, const char *path)
{
    const char *list = copy->component->package->wheel_dirs;

    for (struct word word; word_next(&list, &word);) {
        const char *pattern = word_pattern(&word);
        const char *directory = path;
        for (int depth = 0; depth < WHEEL_DEPTH_MAX; depth++, directory = path_parent(directory)) {
            const char *site = path_strip(directory, pattern);
            majors_t majors = site ? word_match(&word, path_below(directory, site)) : 0;
            if (!majors || !is_site_of(resolver, copy, site))
                continue;
            copy->notes->site = site;
            copy->notes->in_site = path_below(path, site);
            copy->installation = installation_of_site(resolver, site);
            copy->majors = majors_narrow(copy->majors, majors);
            return true;
        }
    }
    return false;
}

/* A wheel's file may be a link into a cache, so the path as given is tried too. */
static void copy_find_installation(struct resolver *resolver, struct copy *copy, const char *given)
{
    const char *file = copy->notes->file;
    const char *directory = path_parent(file);

    if (copy_find_wheel(resolver, copy, given) ||
        (!text_equal(given, file) && copy_find_wheel(resolver, copy, file)))
        return;
    if (copy->component->kind == KIND_HEADER)
        for (const char *part = copy->component->file; (part = strchr(part + 1, '/'));)
            directory = path_parent(directory);

    const char *prefix = copy->component->kind == KIND_ROOT ? file : prefix_of_directory(directory);
    copy->installation = installation_at(resolver, prefix ? prefix : directory);
}

static majors_t needed_majors(const struct object *object)
{
    majors_t majors = MAJORS_ANY;

    ARRAY_FOR_EACH (soname, object->elf.needed) {
        const struct component *library = catalog_find_library_file(*soname);
        if (library)
            majors = majors_narrow(majors, library_soname_majors(library, *soname));
    }
    return majors;
}

static majors_t owners_majors(struct resolver *resolver, const struct copy *copy)
{
    struct distributions owners = copy_true_owners(resolver, copy);
    majors_t majors = 0;

    ARRAY_FOR_EACH (owner, owners)
        majors |= words_match(copy->component->package->pip, (*owner)->name);
    return majors;
}

/* The directories that NVIDIA's and CuPy's installers name after a major. */
static majors_t directory_name_majors(const struct copy *copy)
{
    const struct place *place = copy->notes->place;
    const char *directory = path_parent(copy->notes->file);
    const char *name = path_name(directory);

    if (place && place->type == PLACE_CUPY)
        return majors_of_version(path_below(copy->path, place->path));
    if (path_strip(directory, "lib/1[0-9]") || path_strip(directory, "*-linux-gnu/*/1[0-9]"))
        return majors_of_version(name);
    return path_strip(directory, "include/nvshmem_1[0-9]")
               ? majors_of_version(strchr(name, '_') + 1)
               : MAJORS_ANY;
}

static majors_t surroundings_majors(struct resolver *resolver, const struct copy *copy)
{
    const struct installation *installation = copy->installation;

    /* In /usr, an add-on need not have been built for the toolkit beside it. */
    if (installation->type == INSTALLATION_WHEELS ||
        (installation->type == INSTALLATION_SYSTEM &&
         copy->component->package->family != FAMILY_TOOLKIT))
        return MAJORS_ANY;

    majors_t majors = MAJORS_ANY;
    if (copy->object && installation->type != INSTALLATION_CONDA)
        majors = directory_majors(resolver, path_parent(copy->real_path));
    return majors_single(majors)
               ? majors
               : majors_narrow(majors, installation_majors(resolver, installation));
}

/* The surest evidence comes first, and no more is read once one major is left. */
static void copy_find_majors(struct resolver *resolver, struct copy *copy)
{
    const struct component *component = copy->component;
    enum family family = component->package->family;

    if (family == FAMILY_DRIVER || family == FAMILY_ROCM ||
        (family == FAMILY_ADDON && component->kind == KIND_PROGRAM)) {
        copy->majors = MAJORS_ANY;
        return;
    }
    if (!majors_single(copy->majors))
        copy->majors = majors_narrow(copy->majors, directory_name_majors(copy));
    if (!majors_single(copy->majors))
        copy->majors = majors_narrow(copy->majors, owners_majors(resolver, copy));
    if (!majors_single(copy->majors) && component->package->numbered_as_cuda && component->macros)
        copy->majors = majors_narrow(copy->majors, majors_of_version(header_version(
                                                       resolver, copy->path, component->macros)));
    if (!majors_single(copy->majors))
        copy->majors = majors_narrow(copy->majors, surroundings_majors(resolver, copy));
}

/* Drops the hash that auditwheel puts into a name, as in libcudart-1a2b3c4d.so.11.0. */
static const char *name_without_hash(const char *name)
{
    const char *ending = strstr(name, ".so");
    const char *hyphen = ending ? memrchr(name, '-', (size_t)(ending - name)) : NULL;

    if (!hyphen || ending - hyphen <= 8 ||
        hyphen + 1 + strspn(hyphen + 1, "0123456789abcdef") != ending)
        return name;
    return pool_printf("%.*s%s", (int)(hyphen - name), name, ending);
}

static void copy_describe_library(struct copy *copy)
{
    const struct component *library = copy->component;
    const char *soname = copy->object->elf.soname;
    const char *names[] = {soname ? soname : "", path_name(copy->path), path_name(copy->real_path)};

    copy->soname = soname ? soname : library_link_name(library);
    for (size_t i = 0; i < LENGTH(names); i++) {
        const char *name = name_without_hash(names[i]);
        const char *numbers = library_file_numbers(library, name);
        if (!numbers || !*numbers)
            continue;
        if (i > 0)
            copy->soname = library_soname_of(library, name);
        copy->majors = library_soname_majors(library, library_soname_of(library, name));
        break;
    }
    if (!majors_single(copy->majors))
        copy->majors = majors_narrow(copy->majors, needed_majors(copy->object));
}

/* The loader may stop at such a file. Its name says nothing that can be trusted. */
static const struct copy *copy_of_unusable(struct resolver *resolver, struct copy *copy)
{
    copy->notes->file = copy->path;
    copy->notes->version_known = true;
    copy->installation = installation_at(resolver, path_parent(copy->path));
    return copy;
}

static bool file_is_empty(struct resolver *resolver, const char *path)
{
    struct view_file file;

    return view_stat(resolver->view, path, &file) == 0 && S_ISREG(file.stat.st_mode) &&
           !file.stat.st_size;
}

const struct copy *copy_new(struct resolver *resolver, const struct component *component,
                            const struct place *place, const char *path,
                            const struct object *object)
{
    struct copy *copy = POOL_NEW(struct copy);
    const char *file = component->kind == KIND_HEADER ? path_join(path, component->file) : path;

    *copy = (struct copy){
        .component = component,
        .path = path,
        .real_path = view_real_path(resolver->view, path),
        .object = object,
        .found_via = place ? place->via : NULL,
        .majors = MAJORS_ANY,
        .notes = POOL_NEW(struct copy_notes),
    };
    copy->notes->place = place;
    copy->notes->file = component->kind == KIND_PROGRAM ? program_target(resolver, file)
                                                        : view_real_path(resolver->view, file);
    if (object && object->state != OBJECT_OK)
        return copy_of_unusable(resolver, copy);
    if (object)
        copy_describe_library(copy);
    else
        copy->notes->is_empty = file_is_empty(resolver, file);
    copy_find_installation(resolver, copy, file);
    copy_find_majors(resolver, copy);
    return copy;
}

bool copy_is_last_resort(const struct copy *copy)
{
    return copy->notes->is_empty && copy->component->kind != KIND_HEADER;
}

const struct copy *resolver_identify(struct resolver *resolver, const char *path)
{
    const struct object *object = loader_examine(resolver->loader, path);

    if (object->state != OBJECT_OK)
        return NULL;

    const char *name = object->elf.soname ? object->elf.soname : path_name(object->real_path);
    const char *plain = name_without_hash(name);
    const struct component *library = catalog_find_library_file(plain);
    if (!library || (plain != name && library->function &&
                     !loader_exports(resolver->loader, object, library->function)))
        return NULL;
    return copy_new(resolver, library, NULL, path, object);
}
