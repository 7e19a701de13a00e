#include "diagnose/settings.h"

#include <errno.h>

static void find_bad_path(struct findings *findings, struct view *view, const char *key,
                          const char *path)
{
    struct view_file file;
    int r = view_stat(view, path, &file);
    struct finding model = {ID_BAD_SETTING,
                            fix_manual("Correct %s in cudaqd.conf, or take the path out.", key),
                            {path}};

    if (r == 0 && S_ISDIR(file.stat.st_mode))
        return;
    FINDINGS_ADD(findings, model, "%s in cudaqd.conf names %s, which %s.", key, path,
                 config_path_fault(path, r ? -r : ENOTDIR));
}

void find_bad_prefixes(struct findings *findings, struct subject *subject)
{
    ARRAY_FOR_EACH (prefix, subject->config->prefixes)
        find_bad_path(findings, subject->view, "prefixes", path_tidy(*prefix));
}

void find_bad_library_dirs(struct findings *findings, struct subject *subject)
{
    const char *root = subject->config->driver_root ?: "/";
    struct view *tree;

    /* A driver_root that is not there has a finding of its own. */
    if (view_enter(&tree, subject->view, root) < 0)
        return;
    ARRAY_FOR_EACH (directory, subject->config->library_dirs)
        find_bad_path(findings, tree, "library_dirs", path_tidy(*directory));
}
