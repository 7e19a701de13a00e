/* An inspection's list of problems, and the words for its libraries. */
#include "inspect/checks.h"

const char *severity_name(enum severity severity)
{
    static const char *const names[] = {"error", "warning", "note"};

    return names[severity];
}

void inspection_add(struct inspection *inspection, struct problem problem)
{
    struct strings given = problem.paths;
    size_t at = inspection->problems.count;

    problem.paths = (struct strings){0};
    ARRAY_FOR_EACH (path, given)
        if (*path)
            strings_add(&problem.paths, *path);

    ARRAY_PUSH(inspection->problems, problem);
    for (; at && inspection->problems.items[at - 1].severity > problem.severity; at--)
        inspection->problems.items[at] = inspection->problems.items[at - 1];
    inspection->problems.items[at] = problem;
}

void inspection_refuse(struct inspection *inspection, struct problem problem)
{
    problem.severity = SEVERITY_ERROR;
    inspection_add(inspection, problem);
    inspection->loads = false;
}

void library_identify(struct inspection *inspection, struct library *library)
{
    struct loader *loader = resolver_loader(inspection->resolver);
    const struct copy *copy = resolver_identify(inspection->resolver, library->path);

    if (!copy)
        return;
    library->component = copy->component;
    if (loader_is_stub(loader, loader_examine(loader, library->path))) {
        library->state = LIBRARY_STUB;
    } else {
        library->copy = copy;
        library->version = copy_version(inspection->resolver, copy);
    }
}

const char *library_text(const struct library *library)
{
    if (!library->version)
        return library->path;
    return pool_printf("%s (%s)", library->path, library->version);
}

const char *library_origin_text(const struct library *library)
{
    const struct loader_hit *hit = &library->hit;

    switch (hit->rule) {
    case LOADER_RPATH:
    case LOADER_RUNPATH:
        return pool_printf("from the %s of %s", hit->rule == LOADER_RPATH ? "RPATH" : "RUNPATH",
                           path_name(hit->named_by->path));
    case LOADER_LIBRARY_PATH:
        return "from LD_LIBRARY_PATH";
    case LOADER_CACHE:
        return "from ld.so.cache";
    case LOADER_DEFAULT_DIR:
        return "from a default directory";
    default:
        return library->preloaded ? "as a preload" : "by its path";
    }
}

const char *library_setting(const struct library *library)
{
    if (library->preload_list)
        return pool_printf("%s from %s", library->path, library->preload_list);
    return library->hit.rule == LOADER_LIBRARY_PATH
               ? pool_printf("%s from LD_LIBRARY_PATH", library->hit.directory)
               : NULL;
}
