#include "python/choice.h"

#include <string.h>

#include "subject/variables.h"
#include "view/input.h"

/* The versions that pyenv would try: those of its variable, the nearest local file, or its own. */
static struct strings pyenv_versions(struct subject *subject, const char *pyenv)
{
    const char *text = subject_getenv(subject, "PYENV_VERSION");
    const char *directory = subject_path(subject, ".");

    while (!(text && *text) && directory) {
        text = input_text(subject->view, path_join(directory, ".python-version"));
        directory = text_equal(directory, "/") ? NULL : path_parent(directory);
    }
    if (!(text && *text))
        text = input_text(subject->view, path_join(pyenv, "version"));
    return strings_split(text, ": \t\r\n");
}

/* Returns the interpreter behind a shim of pyenv, NULL if it defers to PATH, or else @path. */
static const char *shim_follow(struct subject *subject, const char *path)
{
    const char *pyenv = path_strip(path, "shims/*");
    const char *versions = pyenv ? path_join(pyenv, "versions") : NULL;

    if (!versions || !view_is_directory(subject->view, versions))
        return path;

    ARRAY_FOR_EACH (name, pyenv_versions(subject, pyenv)) {
        if (text_equal(*name, "system"))
            break;
        const char *exact = pool_printf("%s/%s/bin/%s", versions, *name, path_name(path));
        if (**name && view_is_file(subject->view, exact))
            return exact;

        struct strings newest = view_glob_newest(
            subject->view, versions, pool_printf("%s.*[0-9]/bin/%s", *name, path_name(path)));
        if (**name && newest.count)
            return newest.items[0];
    }
    return NULL;
}

static bool lacks_path(const struct subject *subject)
{
    return subject->root && !subject_getenv(subject, "PATH");
}

static const char *interpreter_on_path(struct subject *subject, const char *name)
{
    struct strings directories = lacks_path(subject) ? strings_split(IMAGE_PATH, ":")
                                                     : variable_search_list(subject, "PATH");
    size_t index = 0;

    for (const char *path; (path = program_find(subject->view, directories, name, &index));)
        if ((path = shim_follow(subject, path)))
            return path;
    return NULL;
}

/* The Python of @path, which is an interpreter, a command or an environment; or NULL. */
static struct python *python_named(struct subject *subject, const char *path)
{
    const char *found = *path && !strchr(path, '/') ? interpreter_on_path(subject, path) : NULL;
    const char *target;

    if (!found && *path)
        found = subject_path(subject, path);

    /* A venv that was copied here may have lost the interpreter behind its link. */
    if (!found ||
        (!view_exists(subject->view, found) && view_read_link(subject->view, found, &target) < 0))
        return NULL;
    if (!view_is_directory(subject->view, found))
        return python_of_interpreter(subject, shim_follow(subject, found) ?: interpreter_on_path(subject, path_name(found)) ?: found);

    struct python *python = python_of_prefix(subject, found);
    return python->version || python->conda_prefix ? python : NULL;
}

struct pythons *pythons_new(struct subject *subject)
{
    struct pythons *pythons = POOL_NEW(struct pythons);

    *pythons = (struct pythons){subject, .chosen_known = subject->python};
    return !subject->python || (pythons->chosen = python_named(subject, subject->python)) ? pythons
                                                                                          : NULL;
}

static struct python *python_on_path(struct pythons *pythons)
{
    if (!pythons->on_path_known) {
        const char *executable = interpreter_on_path(pythons->subject, "python3");

        pythons->on_path = executable ? python_of_interpreter(pythons->subject, executable) : NULL;
        pythons->on_path_known = true;
    }
    return pythons->on_path;
}

static struct python *python_choose(struct pythons *pythons)
{
    if (pythons->chosen_known)
        return pythons->chosen;

    const char *venv = variable_environment(pythons->subject, "VIRTUAL_ENV");
    struct python *python =
        venv ? python_of_prefix(pythons->subject, venv) : python_on_path(pythons);

    if (python && (venv || python->is_venv || python->conda_prefix))
        pythons->chosen = python;
    pythons->chosen_known = true;
    return pythons->chosen;
}

const struct python *python_chosen(struct pythons *pythons)
{
    return python_with_sites(pythons->subject, python_choose(pythons));
}

const struct python *python_other(struct pythons *pythons)
{
    if (pythons->subject->python_path)
        return NULL;

    struct python *chosen = python_choose(pythons), *python = python_on_path(pythons);
    bool same = chosen && python && text_equal(chosen->version, python->version) &&
                view_same_file(pythons->subject->view, chosen->prefix, python->prefix);

    if (same || (chosen && lacks_path(pythons->subject)))
        return NULL;
    return python_with_sites(pythons->subject, python);
}

const struct python *python_in_use(struct pythons *pythons)
{
    return python_with_sites(pythons->subject, python_choose(pythons) ?: python_on_path(pythons));
}

struct strings python_search_path(struct pythons *pythons, const struct python *python)
{
    struct subject *subject = pythons->subject;
    struct strings directories = {0};

    if (!subject->python_path)
        return strings_concat(variable_search_list(subject, "PYTHONPATH"),
                              python ? python->sites : directories);
    JSON_FOR_EACH (entry, subject->python_path) {
        const char *directory = subject_path(subject, entry->valuestring);

        if (directory && view_is_directory(subject->view, directory))
            ARRAY_PUSH(directories, directory);
    }
    return directories;
}

struct strings python_sites(struct pythons *pythons)
{
    struct strings all = python_search_path(pythons, python_in_use(pythons));
    struct strings sites = {0};
    struct map seen = {0};

    ARRAY_FOR_EACH (site, all)
        if (view_first_visit(pythons->subject->view, &seen, *site))
            ARRAY_PUSH(sites, *site);
    return sites;
}
