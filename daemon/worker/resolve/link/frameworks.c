#include "resolve/link/frameworks.h"

#include <string.h>

#include "catalog/releases.h"
#include "common/version.h"
#include "resolve/scan.h"
#include "view/input.h"
#include "view/paths.h"

/* The import of one framework, as it proceeds. */
struct import {
    struct resolver *resolver;
    struct framework *framework;
    unsigned flags; /* Those of its row that hold for this version. */
    struct strings preloads;
};

static const char *site_path(const struct framework *framework, const char *name)
{
    return path_join(path_parent(framework->distribution->path), name);
}

/* The soname of cuDNN does not follow from the CUDA major. */
static bool import_takes(const struct import *import, const struct component *library,
                         const char *soname)
{
    const char *cudnn = import->framework->cudnn;

    return !cudnn || !text_equal(library->name, "cudnn") ||
           text_equal(soname, pool_printf("%s.so.%s", library->file, cudnn));
}

/* The first copy of @library that a framework with @flags finds by itself, or NULL. */
static const struct copy *reached_copy(const struct import *import, const struct component *library,
                                       unsigned flags)
{
    struct copies copies = resolver_copies(import->resolver, library);

    ARRAY_FOR_EACH (copy, copies)
        if ((*copy)->majors & majors_of(import->framework->major) &&
            import_takes(import, library, (*copy)->soname) &&
            (flags & FINDS_ALL ||
             (flags & FINDS_WHEELS && (*copy)->installation->type == INSTALLATION_WHEELS)))
            return *copy;
    return NULL;
}

/* The soname under which the loader would find @library for the framework's file, or NULL. */
static const char *loadable_soname(const struct import *import, const struct component *library)
{
    struct loader *loader = import->resolver->loader;
    const char *host = frameworks_host(import->resolver);
    const struct object *program = host ? loader_examine(loader, host) : NULL;
    const struct loader_scope *scope =
        program && program->elf.is_program ? loader_scope_new(loader, program, NULL) : NULL;
    struct strings sonames = library_sonames(library, majors_of(import->framework->major));

    scope = loader_scope_new(loader, loader_examine(loader, import->framework->file), scope);
    ARRAY_FOR_EACH (soname, sonames)
        if (import_takes(import, library, *soname) && loader_search(loader, scope, *soname).object)
            return *soname;
    return NULL;
}

/* Whether LD_PRELOAD has a copy of @library, which then comes before any that is opened later. */
static bool is_preloaded(const struct subject *subject, const struct component *library)
{
    ARRAY_FOR_EACH (entry, strings_split(subject_getenv(subject, "LD_PRELOAD"), ": "))
        if (catalog_find_library_file(path_name(*entry)) == library)
            return true;
    return false;
}

/* A framework that rescues opens only wheels, and leaves the rest to the needs of its file. */
static void import_open(struct import *import, const struct component *library, bool optional)
{
    const struct copy *copy = reached_copy(import, library, import->flags);
    bool rescues = import->framework->row->flags & RESCUES, by_name = !copy && !rescues;
    const char *name = copy ? copy->path : by_name ? loadable_soname(import, library) : NULL;

    if (rescues && is_preloaded(import->resolver->subject, library))
        return;
    if (name)
        strings_add(&import->preloads, name);
    else if (!optional)
        ARRAY_PUSH(import->framework->lacks, {library, reached_copy(import, library, FINDS_ALL)});
}

/* A build that states no major is from source, perhaps for ROCm, so it is taken to open nothing. */
static void import_open_first(struct import *import)
{
    const struct framework *framework = import->framework;
    const struct framework_row *row = framework->row;
    const char *list = row->opens;

    if (row->opens_own)
        ARRAY_PUSH(import->preloads, path_join(path_parent(framework->file), row->opens_own));
    if (!framework->major ||
        version_compare(framework->distribution->version, row->opens_since ?: "0") < 0)
        return;
    for (struct word word; word_next(&list, &word);)
        import_open(import, catalog_find(word.text + (*word.text == '?'), KIND_LIBRARY),
                    *word.text == '?');
}

static void framework_import(struct resolver *resolver, struct framework *framework)
{
    const struct framework_row *row = framework->row;
    struct import import = {resolver, framework, row->flags};
    size_t known;

    if (row->finder &&
        !view_mentions(resolver->view, site_path(framework, row->finder), row->finder_text))
        import.flags = 0;
    framework->finds_wheels = import.flags & (FINDS_WHEELS | FINDS_ALL);
    if (loader_examine(resolver->loader, framework->file)->state == OBJECT_OK)
        import_open_first(&import);

    do {
        known = import.preloads.count;
        framework->inspection =
            inspect_file(resolver, framework->file,
                         &(struct inspect_options){frameworks_host(resolver), import.preloads});
        ARRAY_FOR_EACH (library, framework->inspection->libraries)
            if (import.flags & RESCUES && (*library)->state == LIBRARY_MISSING &&
                (*library)->component)
                import_open(&import, (*library)->component, true);
    } while (import.preloads.count > known);
}

/*
 * The version that follows @key in any of the forms `cuda: Optional[str] = '12.4'`,
 * `"cuda": "12.x"` and `('cuda_version', '12.5.1')`; or NULL.
 */
static const char *stated_version(const char *text, const char *key)
{
    for (const char *at = text; at && (at = strstr(at, key));) {
        at += strlen(key);
        at = text_after(at, "_version") ?: at;
        at += strspn(at, "'\" ");

        const char *quote = at + strcspn(at, "'\"\n");

        if (*at && strchr(":=,", *at) && *quote && *quote != '\n' && version_numbers(quote + 1))
            return version_numbers(quote + 1);
    }
    return NULL;
}

static void framework_read(struct inventory *inventory, struct framework *framework)
{
    const struct framework_row *row = framework->row;
    struct view *view = inventory->pythons->subject->view;

    framework->major = major_in_name(framework->distribution->name);
    if (!framework->major && row->states_cuda) {
        const char *text = input_text(view, site_path(framework, row->states_cuda));
        const char *cuda = stated_version(text, "cuda");

        framework->major = majors_single(majors_of_version(cuda));
        framework->level = version_head(cuda, 2) ? level_parse(cuda) : 0;
        framework->cudnn = version_head(stated_version(text, "cudnn"), 1);
    }

    struct strings names = words_spell(row->requirer, majors_of(framework->major));
    const struct installed *requirer =
        inventory_find(inventory, names.count ? names.items[0] : row->distributions);

    if (requirer)
        framework->needs = inventory_needs(inventory, requirer);

    /* What it does not state outright, the wheels that it asks for show. */
    ARRAY_FOR_EACH (need, framework->needs) {
        if (!text_after(need->requirement->name, "nvidia-cudnn-cu"))
            continue;
        framework->major = framework->major ?: major_in_name(need->requirement->name);
        framework->cudnn = framework->cudnn ?: version_head(need->requirement->minimum, 1);
    }
}

/* A framework that states no major has that of the runtime which it names. */
static void framework_settle_major(struct framework *framework)
{
    const struct component *cudart = catalog_find("cudart", KIND_LIBRARY);

    ARRAY_FOR_EACH (library, framework->inspection->libraries)
        if (!framework->major && (*library)->component == cudart)
            framework->major = majors_single(library_soname_majors(cudart, (*library)->name));
}

struct frameworks frameworks_find(struct resolver *resolver, struct inventory *inventory)
{
    struct frameworks found = {0};

    for (const struct framework_row *row = catalog_frameworks; row->title; row++) {
        const struct distribution *wheel =
            python_distribution(resolver->pythons, row->distributions);
        struct strings files = wheel
                                   ? view_glob(resolver->view, path_parent(wheel->path), row->file)
                                   : (struct strings){0};

        if (!files.count)
            continue;

        struct framework framework = {row, wheel, files.items[0]};

        if (row->cuda_text &&
            !view_mentions(resolver->view, site_path(&framework, row->states_cuda), row->cuda_text))
            continue;
        framework_read(inventory, &framework);
        framework_import(resolver, &framework);
        framework_settle_major(&framework);
        ARRAY_PUSH(found, framework);
    }
    return found;
}

bool frameworks_load(struct frameworks frameworks, const char *real_path)
{
    ARRAY_FOR_EACH (framework, frameworks)
        ARRAY_FOR_EACH (library, framework->inspection->libraries)
            if ((*library)->hit.object && text_equal((*library)->hit.object->real_path, real_path))
                return true;
    return false;
}

const char *frameworks_host(struct resolver *resolver)
{
    const struct python *python = python_in_use(resolver->pythons);

    return python ? python_program(python) : NULL;
}

const struct framework *frameworks_get(struct frameworks frameworks,
                                       const struct framework_row *row)
{
    ARRAY_FOR_EACH (framework, frameworks)
        if (framework->row == row)
            return framework;
    return NULL;
}

const struct need *needs_find(struct needs needs, const struct component *component, int major)
{
    struct strings names = words_spell(major ? component->package->pip : NULL, majors_of(major));
    const struct need *found = NULL;

    ARRAY_FOR_EACH (need, needs) {
        const char *minimum = need->requirement->minimum;

        if (strings_contain(names, need->requirement->name) &&
            (!found || !found->requirement->minimum ||
             (minimum && version_compare(minimum, found->requirement->minimum) < 0)))
            found = need;
    }
    return found;
}

const struct requirement *framework_requirement(const struct framework *framework,
                                                const struct library *library)
{
    const struct need *need =
        framework && library && library->component
            ? needs_find(framework->needs, library->component, framework->major)
            : NULL;

    return need && need->requirement->minimum ? need->requirement : NULL;
}
