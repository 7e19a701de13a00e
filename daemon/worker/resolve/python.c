/* Which Python the caller would run. */
#include <string.h>

#include "resolve/resolver.h"

struct pythons {
    const struct python *chosen;
    const struct python *on_path;
    bool is_explicit;
    bool path_searched;
};

/* The versions that pyenv would try: those of its variable, the nearest local file, or its own. */
static struct strings pyenv_versions(struct resolver *resolver, const char *pyenv)
{
    const char *text = call_getenv(resolver->call, "PYENV_VERSION");
    const char *directory = call_absolute_path(resolver->call, ".");

    while (!(text && *text) && directory) {
        text = view_read_text(resolver->view, path_join(directory, ".python-version"));
        directory = text_equal(directory, "/") ? NULL : path_parent(directory);
    }
    if (!(text && *text))
        text = view_read_text(resolver->view, path_join(pyenv, "version"));
    return strings_split(text, ": \t\r\n");
}

/* Returns the interpreter behind a shim of pyenv, NULL if it defers to PATH, or else @path. */
static const char *shim_follow(struct resolver *resolver, const char *path)
{
    const char *pyenv = path_strip(path, "shims/*");
    const char *versions = pyenv ? path_join(pyenv, "versions") : NULL;

    if (!versions || !view_is_directory(resolver->view, versions))
        return path;

    struct strings names = pyenv_versions(resolver, pyenv);
    ARRAY_FOR_EACH (name, names) {
        if (text_equal(*name, "system"))
            break;
        const char *exact = pool_printf("%s/%s/bin/%s", versions, *name, path_name(path));
        if (**name && view_is_file(resolver->view, exact))
            return exact;

        struct strings newest = resolver_glob_newest(
            resolver, versions, pool_printf("%s.*[0-9]/bin/%s", *name, path_name(path)));
        if (**name && newest.count)
            return newest.items[0];
    }
    return NULL;
}

static const char *interpreter_on_path(struct resolver *resolver, const char *name)
{
    size_t index = 0;

    for (const char *path; (path = resolver_which(resolver, name, &index));)
        if ((path = shim_follow(resolver, path)))
            return path;
    return NULL;
}

bool resolver_choose_python(struct resolver *resolver, const char *path)
{
    const char *found = *path && !strchr(path, '/') ? interpreter_on_path(resolver, path) : NULL;

    if (!found && *path)
        found = call_absolute_path(resolver->call, path);

    /* A venv that was copied here may have lost the interpreter behind its link. */
    const char *target;
    if (!found ||
        (!view_exists(resolver->view, found) && view_read_link(resolver->view, found, &target) < 0))
        return false;

    const struct python *python;
    if (view_is_directory(resolver->view, found)) {
        python = python_of_prefix(resolver, found);
        if (!python->version && !python->conda_prefix)
            return false;
    } else {
        const char *behind = shim_follow(resolver, found);
        behind = behind ? behind : interpreter_on_path(resolver, path_name(found));
        python = python_of_interpreter(resolver, behind ? behind : found);
    }
    resolver->pythons = POOL_NEW(struct pythons);
    *resolver->pythons = (struct pythons){.chosen = python, .is_explicit = true};
    return true;
}

static const struct python *python_on_path(struct resolver *resolver)
{
    struct pythons *pythons = resolver->pythons;

    if (!pythons->path_searched) {
        const char *executable = interpreter_on_path(resolver, "python3");
        pythons->on_path = executable ? python_of_interpreter(resolver, executable) : NULL;
        pythons->path_searched = true;
    }
    return pythons->on_path;
}

const struct python *resolver_chosen_python(struct resolver *resolver)
{
    if (resolver->pythons)
        return resolver->pythons->chosen;
    resolver->pythons = POOL_NEW(struct pythons);

    const char *venv = variable_environment(resolver, "VIRTUAL_ENV");
    const struct python *python =
        venv ? python_of_prefix(resolver, venv) : python_on_path(resolver);
    if (python && (venv || python->is_venv || python->conda_prefix))
        resolver->pythons->chosen = python;
    return resolver->pythons->chosen;
}

const struct python *resolver_other_python(struct resolver *resolver)
{
    const struct python *chosen = resolver_chosen_python(resolver);
    const struct python *python = python_on_path(resolver);

    return chosen && python && resolver_same_file(resolver, chosen->prefix, python->prefix) &&
                   text_equal(chosen->version, python->version)
               ? NULL
               : python;
}

bool resolver_python_is_explicit(struct resolver *resolver)
{
    return resolver->pythons && resolver->pythons->is_explicit;
}

struct strings resolver_sites(struct resolver *resolver)
{
    static const enum stage stages[] = {STAGE_CHOSEN_WHEELS, STAGE_OTHER_WHEELS};
    struct strings sites = {0};
    struct map seen = {0};

    for (size_t i = 0; i < LENGTH(stages); i++) {
        struct places places = stage_places(resolver, stages[i]);
        ARRAY_FOR_EACH (place, places)
            if (resolver_first_visit(resolver, &seen, (*place)->path))
                ARRAY_PUSH(sites, (*place)->path);
    }
    return sites;
}
