#include "python/sites.h"

#include <string.h>

#include "formats/python.h"
#include "subject/variables.h"
#include "view/input.h"

#define PTH_SIZE_MAX (4 * 1024 * 1024)
#define PTH_PATHS_MAX 10000

struct site_list {
    struct subject *subject;
    struct python *python;
    struct map seen;
    size_t pth_paths;
};

static bool sites_push(struct site_list *list, const char *path)
{
    if (!view_is_directory(list->subject->view, path) ||
        !view_first_visit(list->subject->view, &list->seen, path))
        return false;
    ARRAY_PUSH(list->python->sites, path);
    return true;
}

static void sites_add_pth(struct site_list *list, const char *site, const char *file)
{
    struct view *view = list->subject->view;
    struct strings paths = pth_parse(input_text_within(view, file, PTH_SIZE_MAX));

    list->pth_paths += paths.count;
    if (!input_count_fits(file, list->pth_paths, PTH_PATHS_MAX, "paths in all .pth files"))
        return;
    ARRAY_FOR_EACH (path, paths)
        sites_push(list, path_tidy(**path == '/' ? *path : path_join(site, *path)));
}

/* Adds the site at @format, whose %s is the version, and then what its .pth files name. */
static void sites_add(struct site_list *list, const char *prefix, const char *format)
{
    const char *site = path_join(prefix, pool_printf(format, list->python->version));
    struct strings files;

    if (!sites_push(list, site))
        return;
    view_list(list->subject->view, site, "[!.]*.pth", &files);
    ARRAY_FOR_EACH (file, files)
        sites_add_pth(list, site, path_join(site, *file));
}

static void sites_add_prefix(struct site_list *list, const char *prefix)
{
    sites_add(list, prefix, "lib/python%s/site-packages");
    sites_add(list, prefix, "lib64/python%s/site-packages");
}

/* The user's site, then those of the interpreter at @prefix. */
static void sites_add_base(struct site_list *list, const char *prefix)
{
    struct subject *subject = list->subject;
    const char *disabled = subject_getenv(subject, "PYTHONNOUSERSITE");
    const char *base = subject_getenv(subject, "PYTHONUSERBASE");
    const char *home = subject_getenv(subject, "HOME");

    if (!(base && *base))
        base = home && *home ? path_join(home, ".local") : NULL;
    if (base && !(disabled && *disabled) && (base = subject_path(subject, base)))
        sites_add(list, base, "lib/python%s/site-packages");
    if (!prefix)
        return;

    if (view_is_directory(subject->view, path_join(prefix, "lib/python3/dist-packages"))) {
        sites_add(list, prefix, "local/lib/python%s/dist-packages");
        sites_add(list, prefix, "lib/python3/dist-packages");
    } else if (text_equal(prefix, "/usr")) {
        sites_add(list, prefix, "local/lib/python%s/dist-packages");
        sites_add_prefix(list, "/usr/local");
    }
    sites_add(list, prefix, "lib/python%s/dist-packages");
    sites_add_prefix(list, prefix);
}

const struct python *python_with_sites(struct subject *subject, struct python *python)
{
    struct site_list list = {subject, python};

    if (!python || python->sites_known || !python->version)
        return python;
    python->sites_known = true;
    if (python->is_venv)
        sites_add_prefix(&list, python->prefix);
    if (python->uses_base_sites)
        sites_add_base(&list, python->base);
    return python;
}

static bool prefix_has_site(struct subject *subject, const char *prefix, const char *version)
{
    return view_exists(subject->view,
                       pool_printf("%s/lib/python%s/site-packages", prefix, version));
}

/* The version in a name such as "python3.13t", or NULL. */
static const char *version_in_name(const char *name)
{
    const char *minor = text_after(name, "python3.");
    size_t digits = minor ? strspn(minor, "0123456789") : 0;

    return digits && (!minor[digits] || text_equal(minor + digits, "t")) ? minor - 2 : NULL;
}

/*
 * The version as the directories of @prefix spell it. An environment has one Python, so there a
 * free-threaded directory settles what @version, which may be NULL, does not show.
 */
static const char *version_spelt(struct subject *subject, const char *prefix, const char *version,
                                 bool is_environment)
{
    if (version && is_environment && prefix_has_site(subject, prefix, pool_printf("%st", version)))
        return pool_printf("%st", version);
    if (version && (!is_environment || prefix_has_site(subject, prefix, version)))
        return version;

    struct strings paths = view_glob_newest(subject->view, prefix, "lib/python3.*");
    ARRAY_FOR_EACH (path, paths)
        if (version_in_name(path_name(*path)))
            return version_in_name(path_name(*path));
    return version;
}

static const char *conda_prefix_or_null(struct subject *subject, const char *prefix)
{
    return prefix && view_is_directory(subject->view, path_join(prefix, "conda-meta")) ? prefix
                                                                                       : NULL;
}

/* The prefix that the interpreter at @executable was installed to, spelt as the caller does. */
static const char *interpreter_prefix(struct subject *subject, const char *executable)
{
    const char *real_path = view_real_path(subject->view, executable);
    const char *spelt = path_parent(path_parent(executable));
    const char *prefix = real_path ? path_parent(path_parent(real_path)) : spelt;

    return view_same_file(subject->view, spelt, prefix) ? spelt : prefix;
}

static struct python *python_of_venv(struct subject *subject, const char *prefix, const char *text)
{
    struct python *python = POOL_NEW(struct python);
    struct pyvenv venv = pyvenv_parse(text);
    const char *home = venv.home ? view_real_path(subject->view, venv.home) : NULL;
    const char *base = home ? interpreter_prefix(subject, path_join(home, "python3")) : NULL;

    python->prefix = prefix;
    python->base = base;
    python->is_venv = true;
    python->made_by_uv = venv.made_by_uv;
    python->version = version_spelt(subject, prefix, venv.version, true);
    python->conda_prefix = conda_prefix_or_null(subject, base);
    python->uses_base_sites = venv.system_sites;
    return python;
}

static struct python *python_of_base(struct subject *subject, const char *prefix,
                                     const char *executable)
{
    const char *real_path = view_real_path(subject->view, executable);
    struct python *python = POOL_NEW(struct python);

    python->prefix = prefix;
    python->base = prefix;
    python->conda_prefix = conda_prefix_or_null(subject, prefix);
    python->version =
        version_spelt(subject, prefix, real_path ? version_in_name(path_name(real_path)) : NULL,
                      python->conda_prefix);
    python->uses_base_sites = true;
    return python;
}

struct python *python_of_prefix(struct subject *subject, const char *prefix)
{
    const char *text = input_text(subject->view, path_join(prefix, "pyvenv.cfg"));
    const char *executable = path_join(prefix, "bin/python3");
    struct python *python =
        text ? python_of_venv(subject, prefix, text) : python_of_base(subject, prefix, executable);

    if (!view_is_file(subject->view, executable))
        executable = path_join(prefix, "bin/python");
    python->executable = view_is_file(subject->view, executable) ? executable : NULL;
    return python;
}

/* A venv's interpreter is a link to its base's, so the path counts as it is given. */
struct python *python_of_interpreter(struct subject *subject, const char *executable)
{
    const char *bin = path_parent(executable);
    const char *text = input_text(subject->view, path_join(bin, "pyvenv.cfg"));
    struct strings homes = variable_search_list(subject, "PYTHONHOME");
    struct python *python;

    text = text ? text : input_text(subject->view, path_join(path_parent(bin), "pyvenv.cfg"));
    if (text)
        python = python_of_venv(subject, path_parent(bin), text);
    else
        python = python_of_base(
            subject, homes.count ? homes.items[0] : interpreter_prefix(subject, executable),
            executable);
    python->executable = executable;
    return python;
}

const char *python_program(const struct python *python)
{
    return python->executable ?: path_join(python->prefix, "bin/python3");
}
