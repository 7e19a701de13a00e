#include "resolve/resolver.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "resolve/scan.h"

#define JSON_FILE_MAX (16 * 1024 * 1024)

static struct resolver *resolver_with(struct call *call, struct loader *loader)
{
    struct resolver *resolver = POOL_NEW(struct resolver);
    const char *python = json_get_string(call->params, "python");

    *resolver = (struct resolver){.call = call, .view = call->view, .loader = loader};
    if (python && !resolver_choose_python(resolver, python)) {
        call_fail(call, ERROR_PARAMS, "there is no Python interpreter or environment at '%s'%s",
                  python, resolver_root_phrase(resolver));
        return NULL;
    }
    return resolver;
}

static bool finds_any_library(struct resolver *resolver)
{
    for (const struct component *library = catalog_libraries; library->name; library++)
        if (scan_copy(resolver, scan_of(resolver, library), 0))
            return true;
    return false;
}

struct resolver *resolver_new(struct call *call)
{
    struct loader *loader = loader_new(call->view, call_getenv(call, "LD_LIBRARY_PATH"),
                                       call_absolute_path(call, "."), call->root);
    struct loader *other;

    /* A tree that does not show its processor, such as a bare venv, goes by its libraries. */
    for (size_t i = 0; loader_arch_is_guess(loader) && (other = loader_for_arch(loader, i)); i++) {
        struct resolver *trial = resolver_with(call, other);
        if (!trial)
            return NULL;
        if (finds_any_library(trial))
            return resolver_with(call, other);
    }
    return resolver_with(call, loader);
}

const char *resolver_root_phrase(const struct resolver *resolver)
{
    const char *root = resolver->call->root;

    return root ? pool_printf(" inside the root %s", root) : "";
}

const char *resolver_closed_directory(struct resolver *resolver, const char *path)
{
    struct view_file file;

    if (!view_faults(resolver->view)->denied_path ||
        view_stat(resolver->view, path, &file) != -EACCES)
        return NULL;

    /* Where the way ends at a link, what is closed lies behind that. */
    const char *target;
    while (!text_equal(path, "/") && view_stat(resolver->view, path, &file) == -EACCES &&
           view_read_link(resolver->view, path, &target) < 0)
        path = path_parent(path);
    return path;
}

void resolver_warn_of_closed(struct resolver *resolver, const char *path)
{
    if (map_get(&resolver->closed, path))
        return;
    map_put(&resolver->closed, path, path);
    warnings_add(&resolver->place_warnings, "unreadable-directory", NULL,
                 "Make it readable, or take it out of the search.",
                 "%s cannot be read, so the search went on without it.", path);
}

struct loader *resolver_loader(struct resolver *resolver)
{
    return resolver->loader;
}

struct warnings resolver_variable_warnings(struct resolver *resolver, bool all)
{
    static const enum stage stages[] = {
        STAGE_CHOSEN_WHEELS,  STAGE_CONDA,         STAGE_OWN_VARIABLES,
        STAGE_CUDA_VARIABLES, STAGE_NVCC_VARIABLE, STAGE_ROCM_VARIABLES,
    };

    for (size_t i = 0; all && i < LENGTH(stages); i++)
        stage_places(resolver, stages[i]);
    return resolver->variable_warnings;
}

struct warnings resolver_place_warnings(struct resolver *resolver)
{
    return resolver->place_warnings;
}

void warnings_add(struct warnings *warnings, const char *id, const char *variable, const char *fix,
                  const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const char *message = pool_vprintf(format, arguments);
    va_end(arguments);
    ARRAY_PUSH(*warnings, (struct warning){id, variable, message, fix});
}

bool resolver_first_visit(struct resolver *resolver, struct map *seen, const char *path)
{
    const char *real_path = view_real_path(resolver->view, path);

    if (!real_path || map_get(seen, real_path))
        return false;
    map_put(seen, real_path, real_path);
    return true;
}

bool resolver_same_file(struct resolver *resolver, const char *a, const char *b)
{
    const char *real_path = view_real_path(resolver->view, a);

    return real_path && text_equal(real_path, view_real_path(resolver->view, b));
}

const cJSON *resolver_read_json(struct resolver *resolver, const char *path)
{
    const cJSON *value = map_get(&resolver->records, path);
    char *text;
    size_t size;

    if (!value && view_read(resolver->view, path, JSON_FILE_MAX, &text, &size) == 0) {
        value = json_parse((struct span){text, size}, NULL);
        value = value ? value : cJSON_CreateNull();
        map_put(&resolver->records, path, value);
    }
    return cJSON_IsObject(value) ? value : NULL;
}

const char *path_strip(const char *path, const char *pattern)
{
    const char *slash = path + strlen(path);

    for (const char *part = pattern; part && slash; part = strchr(part + 1, '/'))
        slash = memrchr(path, '/', (size_t)(slash - path));
    if (!slash || fnmatch(pattern, slash + 1, FNM_PATHNAME) != 0)
        return NULL;
    return pool_strndup(path, slash == path ? 1 : (size_t)(slash - path));
}

struct strings resolver_glob_newest(struct resolver *resolver, const char *directory,
                                    const char *pattern)
{
    struct strings paths = view_glob(resolver->view, directory, pattern);
    struct strings newest_first = {0};

    while (paths.count)
        ARRAY_PUSH(newest_first, paths.items[--paths.count]);
    return newest_first;
}
