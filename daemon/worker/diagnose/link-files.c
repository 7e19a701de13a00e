/* Faults of whole files. */
#include <string.h>

#include "advice/containers.h"
#include "advice/driver.h"
#include "advice/files.h"
#include "advice/libraries.h"
#include "diagnose/link.h"
#include "loader/glibc.h"
#include "resolve/scan.h"

#define STACK_REFUSED_SINCE "2.41"

/* A finding that blames @library for the failure of the file that needs it. */
static struct finding blame(enum finding_id id, const struct library *library, struct fix fix)
{
    const char *user = library->parent ? library->parent->path : NULL;

    return (struct finding){
        id, fix, {library->path, user}, .culprit = library, .victim = library->parent};
}

/* An installed copy of @library that lacks only a link of the name that is sought; or NULL. */
static const char *find_unlinked(struct inspection *inspection, const struct library *library)
{
    struct copies copies = {0};

    if (library->component)
        copies = resolver_copies(inspection->resolver, library->component);
    ARRAY_FOR_EACH (copy, copies)
        if (text_equal((*copy)->soname, library->name) ||
            (text_equal(library_link_name(library->component), library->name) &&
             loader_search(inspection->resolver->loader, library->parent->scope, (*copy)->soname)
                 .object))
            return (*copy)->path;
    return NULL;
}

static struct finding *missing(struct inspection *inspection, const struct library *library)
{
    const struct subject *subject = inspection->resolver->subject;
    const struct object *skipped = library->hit.skipped;
    struct strings copies = other_copies(inspection, library->parent, library);
    struct finding model = blame(ID_MISSING_LIBRARY, library, NO_FIX);
    const char *unlinked = find_unlinked(inspection, library);
    const char *detail = "";

    if (copies.count) {
        model.fix = advise_other_copy(subject, library, model.paths[0] = copies.items[0]);
        detail =
            pool_printf("; it is installed as %s, where the loader does not look", copies.items[0]);
    } else if (skipped) {
        detail = pool_printf("; %s %s", model.paths[0] = skipped->path, skipped->problem);
    } else if (unlinked) {
        model.fix = advise_link(subject, path_join(path_parent(unlinked), library->name), unlinked);
        detail = pool_printf("; %s is installed, but has no link of that name",
                             model.paths[0] = unlinked);
    } else if (library->component) {
        detail = other_sonames_text(inspection, library);
    }

    struct fix capability = advise_capability(subject, library->name);

    if (capability.count) {
        model.fix = capability;
        model.id = ID_IMAGE_CAPABILITY;
        detail = ", as the container does not ask for that part of the driver";
    } else if (subject->root && !subject->pid && component_is_driver(library->component)) {
        model.id = ID_DRIVER_NOT_IN_IMAGE;
        model.fix = fix_manual("Run the image with GPUs, which brings in the driver of the host.");
        return finding_new(model, "%s needs %s, which belongs to the host's driver.",
                           library->parent->path, library->name);
    }
    if (!model.fix.count)
        model.fix = advise_library(inspection, library);
    return finding_new(model, "%s needs %s, which the loader cannot find%s.", library->parent->path,
                       library->name, detail);
}

static struct finding *unusable(struct inspection *inspection, const struct library *library)
{
    const struct object *object = library->hit.object;
    bool placeholder = component_is_driver(library->component) && object->state == OBJECT_EMPTY;
    struct fix fix =
        placeholder ? advise_placeholder_gone()
        : library->parent || object->state == OBJECT_EMPTY || object->elf.damage
            ? advise_file_restored(inspection->resolver, object->path)
            : fix_manual(
                  "Name a program or a shared library for this machine, or reinstall this one.");

    if (!library->parent)
        return finding_new(blame(ID_BAD_FILE, library, fix), "%s %s.", object->path,
                           object->problem);
    return finding_new(blame(ID_BAD_LIBRARY, library, fix),
                       "%s %s; the loader takes it for %s, %s, and looks no further.", object->path,
                       object->problem, library->name, library_origin_text(library));
}

static struct fix advise_no_stub(struct inspection *inspection, const struct library *library)
{
    const struct loader_hit *hit = &library->hit;

    if (!inspection->file)
        return fix_manual("Start the process again without that directory on its library path.");
    if (library_is_by_setting(library))
        return advise_setting_gone(inspection->resolver->subject, library);
    if (hit->named_by)
        return fix_manual("Link %s again without %s in its run path.", hit->named_by->path,
                          hit->directory);
    if (hit->rule == LOADER_CACHE)
        return fix_then(
            fix_manual("Take it out of the directories in /etc/ld.so.conf.d, and then:"),
            advise_cache_current(inspection->resolver->subject));
    return fix_manual("Use it only for linking, and install the real library.");
}

static struct finding *stub(struct inspection *inspection, const struct library *library)
{
    struct finding model = blame(ID_STUB_LIBRARY, library, advise_no_stub(inspection, library));

    model.paths[1] = NULL;
    return finding_new(model, "%s%s is a stub for the linker: it loads, but every call fails.",
                       library->path,
                       library->parent ? pool_printf(" (%s)", library_origin_text(library)) : "");
}

static struct finding *stale(const struct library *library)
{
    return finding_new(blame(ID_STALE_LIBRARY, library, fix_manual("Restart the process.")),
                       "%s was %s after the process loaded it.", library_text(library),
                       library->state == LIBRARY_DELETED ? "deleted" : "replaced");
}

/* The stack is made executable for what a program starts with, but no longer for dlopen(). */
static struct finding *stack_fault(struct inspection *inspection, const struct library *library)
{
    const struct subject *subject = inspection->resolver->subject;
    struct loader *loader = inspection->resolver->loader;
    const char *tunables = subject_getenv(subject, "GLIBC_TUNABLES") ?: "";

    if (!inspection->file || inspection->file->hit.object->elf.is_program || library->preloaded ||
        !loader_wants_executable_stack(loader, &library->hit.object->elf) ||
        strstr(tunables, "glibc.rtld.execstack=2"))
        return NULL;

    const char *glibc = glibc_provided(inspection->view, loader);

    if (!glibc || version_compare(glibc, STACK_REFUSED_SINCE) < 0)
        return NULL;

    struct fix fix = fix_then(fix_manual("Upgrade it, or else clear the flag:"),
                              advise_plain_stack(subject, library->hit.object->real_path));

    return finding_new(
        (struct finding){ID_EXECUTABLE_STACK, fix, {library->path}, .culprit = library},
        "%s asks for an executable stack, which dlopen refuses in glibc %s.", library->path, glibc);
}

static struct finding *interpreter_fault(struct inspection *inspection)
{
    const struct library *file = inspection->file;
    const struct elf_file *elf = file && file->scope ? &file->hit.object->elf : NULL;

    if (!elf || !elf->is_program || !elf->interpreter || *elf->interpreter != '/' ||
        view_is_file(inspection->view, elf->interpreter))
        return NULL;
    return finding_new((struct finding){ID_MISSING_LOADER,
                                        fix_manual("Use a build of it for the C library here."),
                                        {elf->interpreter, file->path},
                                        .victim = file},
                       "%s is to be started by %s, which does not exist.", file->path,
                       elf->interpreter);
}

struct finding *library_fault(struct inspection *inspection, const struct library *library)
{
    switch (library->state) {
    case LIBRARY_OK:
        return stack_fault(inspection, library);
    case LIBRARY_MISSING:
        return missing(inspection, library);
    case LIBRARY_UNUSABLE:
        return unusable(inspection, library);
    case LIBRARY_STUB:
        return stub(inspection, library);
    default:
        return stale(library);
    }
}

void find_file_faults(struct findings *findings, struct inspection *inspection)
{
    const char *overflow = inspection->overflow ? inspection->overflow->path : NULL;

    if (overflow)
        FINDINGS_ADD(findings,
                     (struct finding){ID_BAD_FILE,
                                      advise_file_restored(inspection->resolver, overflow),
                                      {overflow}},
                     "%s needs more than %d libraries.", overflow, LIBRARIES_MAX);
    findings_push(findings, interpreter_fault(inspection));
    ARRAY_FOR_EACH (library, inspection->libraries)
        findings_push(findings, library_fault(inspection, *library));
}
