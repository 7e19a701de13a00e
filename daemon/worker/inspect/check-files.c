/* Problems with whole files: missing, unusable, a stub, or refused for its stack. */
#include <string.h>

#include "common/text.h"
#include "inspect/checks.h"

#define STACK_REFUSED_SINCE "2.41"

/* An installed copy that has @library's soname, but only a longer file name. */
static const char *find_unlinked(struct inspection *inspection, const struct library *library)
{
    struct copies copies = {0};

    if (library->component)
        copies = resolver_copies(inspection->resolver, library->component);
    ARRAY_FOR_EACH (copy, copies)
        if (text_equal((*copy)->soname, library->name))
            return (*copy)->path;
    return NULL;
}

static struct problem describe_missing(struct inspection *inspection, const struct library *library)
{
    const struct object *skipped = library->hit.skipped;
    struct strings copies = other_copies(inspection, library->parent, library);
    struct problem problem = {
        .id = "missing-library", .culprit = library, .victim = library->parent};
    const char *unlinked = find_unlinked(inspection, library);
    const char *detail = "";

    if (copies.count) {
        problem.fix = advise_other_copy(library, copies.items[0]);
        ARRAY_PUSH(problem.paths, copies.items[0]);
        detail =
            pool_printf("; it is installed as %s, where the loader does not look", copies.items[0]);
    } else if (skipped) {
        ARRAY_PUSH(problem.paths, skipped->path);
        detail = pool_printf("; %s %s", skipped->path, skipped->problem);
    } else if (unlinked) {
        ARRAY_PUSH(problem.paths, unlinked);
        detail = pool_printf("; %s is installed, but has no link of that name", unlinked);
        problem.fix = pool_printf("ln -s %s %s", shell_quote(path_name(unlinked)),
                                  shell_quote(path_join(path_parent(unlinked), library->name)));
    } else if (library->component) {
        detail = other_sonames_text(inspection, library);
    }
    ARRAY_PUSH(problem.paths, library->parent->path);
    problem.message = pool_printf("%s needs %s, which the loader cannot find%s",
                                  library->parent->path, library->name, detail);
    if (!problem.fix)
        problem.fix = advise_install(inspection, library);
    return problem;
}

static void check_missing(struct inspection *inspection, const struct call *call,
                          const struct library *library)
{
    struct problem problem = describe_missing(inspection, library);

    if (!call->root || !component_is_driver(library->component)) {
        inspection_refuse(inspection, problem);
        return;
    }
    problem.id = "driver-not-in-image";
    problem.severity = SEVERITY_NOTE;
    problem.message = pool_printf("%s needs %s, which belongs to the host's driver",
                                  library->parent->path, library->name);
    problem.fix = "Run the image with the host's GPUs, which brings the driver's libraries in.";
    inspection_add(inspection, problem);
}

static void check_unusable(struct inspection *inspection, const struct library *library)
{
    const struct object *object = library->hit.object;
    struct problem problem = {
        .id = "bad-file",
        .message = pool_printf("%s %s", object->path, object->problem),
        .fix = "Name a program or a shared library for this machine, or reinstall this one.",
        .paths = PATHS(object->path, library->parent ? library->parent->path : NULL),
        .culprit = library,
        .victim = library->parent,
    };

    if (library->parent) {
        problem.id = "bad-library";
        problem.message = pool_printf("%s; the loader takes it for %s, %s, and looks no further",
                                      problem.message, library->name, library_origin_text(library));
        problem.fix = component_is_driver(library->component) && object->state == OBJECT_EMPTY
                          ? FIX_PLACEHOLDER
                          : pool_printf("Reinstall or remove %s.", object->path);
    }
    inspection_refuse(inspection, problem);
}

static void check_stub(struct inspection *inspection, const struct library *library)
{
    const char *how = library->parent ? pool_printf(" (%s)", library_origin_text(library)) : "";
    const char *fix = "Use it only for linking, and install the real library.";

    if (library->hit.rule == LOADER_LIBRARY_PATH)
        fix = pool_printf("Remove %s from LD_LIBRARY_PATH.", library->hit.directory);
    else if (library->hit.named_by)
        fix = pool_printf("Link %s again without %s in its run path.", library->hit.named_by->path,
                          library->hit.directory);
    else if (library->hit.rule == LOADER_CACHE)
        fix = "Take it out of the directories in /etc/ld.so.conf.d, and run ldconfig.";
    inspection_add(
        inspection,
        (struct problem){
            .id = "stub-library",
            .message = pool_printf("%s%s is a stub for the linker: it loads, but every call fails",
                                   library->path, how),
            .fix = fix,
            .paths = PATHS(library->path),
            .culprit = library,
            .victim = library->parent,
        });
}

/* The stack is made executable for what a program starts with, but no longer for dlopen(). */
static void check_stack(struct inspection *inspection, const struct call *call,
                        const struct library *library)
{
    struct loader *loader = resolver_loader(inspection->resolver);
    const char *tunables = call_getenv(call, "GLIBC_TUNABLES");

    if (inspection->file->hit.object->elf.is_program || library->preloaded ||
        !loader_wants_executable_stack(loader, &library->hit.object->elf) ||
        (tunables && strstr(tunables, "glibc.rtld.execstack=2")))
        return;

    const char *glibc = glibc_provided(inspection->view, loader);
    if (!glibc || version_compare(glibc, STACK_REFUSED_SINCE) < 0)
        return;
    inspection_refuse(
        inspection,
        (struct problem){
            .id = "executable-stack",
            .message =
                pool_printf("%s asks for an executable stack, which dlopen refuses from glibc "
                            "%s on; this is glibc %s",
                            library->path, STACK_REFUSED_SINCE, glibc),
            .fix = pool_printf("Upgrade it, or clear the flag:\npatchelf --clear-execstack %s",
                               shell_quote(library->hit.object->real_path)),
            .paths = PATHS(library->path),
            .culprit = library,
        });
}

static void check_interpreter(struct inspection *inspection)
{
    const struct library *file = inspection->file;
    const struct elf_file *elf = &file->hit.object->elf;

    if (!file->scope || !elf->is_program || !elf->interpreter || *elf->interpreter != '/' ||
        view_is_file(inspection->view, elf->interpreter))
        return;
    inspection_refuse(inspection,
                      (struct problem){
                          .id = "missing-loader",
                          .message = pool_printf("%s is to be started by %s, which does not exist",
                                                 file->path, elf->interpreter),
                          .fix = "Use a build of it for this system's C library.",
                          .paths = PATHS(elf->interpreter, file->path),
                          .victim = file,
                      });
}

void check_files(struct inspection *inspection, const struct call *call)
{
    check_interpreter(inspection);
    ARRAY_FOR_EACH (at, inspection->libraries) {
        const struct library *library = *at;

        if (library->state == LIBRARY_MISSING)
            check_missing(inspection, call, library);
        else if (library->state == LIBRARY_UNUSABLE)
            check_unusable(inspection, library);
        else if (library->state == LIBRARY_STUB)
            check_stub(inspection, library);
        else
            check_stack(inspection, call, library);
    }
}
