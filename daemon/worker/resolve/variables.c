/* Variables as people set them. We find what was meant, and warn, since other tools will not. */
#include <errno.h>
#include <string.h>

#include "resolve/resolver.h"

/* Undoes what a shell would have: blanks, quotes and a tilde. */
static const char *entry_repair(struct resolver *resolver, const char *entry)
{
    const char *home = call_getenv(resolver->call, "HOME");
    const char *text = string_trim(entry);
    size_t size = strlen(text);

    if (size > 2 && strchr("'\"", *text) && text[size - 1] == *text)
        text = pool_strndup(text + 1, size - 2);
    return home && text_after(text, "~/") ? path_join(home, text + 1) : text;
}

static int entry_stat(struct resolver *resolver, const char *entry, const char **path)
{
    struct view_file file;

    *path = *entry ? call_absolute_path(resolver->call, entry) : NULL;
    if (!*path)
        return -EINVAL;

    /* The lookup inside a directory shows whether it can be searched. */
    int r = view_stat(resolver->view, *path, &file);
    if (r == 0 && view_stat(resolver->view, path_join(*path, "lib"), &file) == -EACCES &&
        view_access(resolver->view, *path, X_OK) < 0)
        return -EACCES;
    return r;
}

/* Returns the existing path that @entry of the variable @name means, or warns and returns NULL. */
static const char *entry_find(struct resolver *resolver, const char *name, const char *entry)
{
    struct warnings *warnings = &resolver->variable_warnings;
    const char *fix = pool_printf("Correct %s, or unset it.", name);
    const char *path;
    int r = entry_stat(resolver, entry, &path);

    if (r == 0 || entry_stat(resolver, entry_repair(resolver, entry), &path) == 0)
        return path;
    if (r == -EINVAL)
        warnings_add(warnings, "relative-variable", name, fix,
                     "%s has the relative path %s, and no directory was given to start from.", name,
                     entry);
    else if (r == -ENOENT)
        warnings_add(warnings, "missing-directory", name, fix, "%s names %s, which does not exist.",
                     name, entry);
    else
        warnings_add(warnings, "unreadable-directory", name, fix,
                     "%s names %s, which cannot be read: %s.", name, entry, strerror(-r));
    return NULL;
}

static bool has_usual_directories(struct resolver *resolver, const char *path)
{
    static const char *const names[] = {"bin", "lib64", "lib", "include"};

    for (size_t i = 0; i < LENGTH(names); i++)
        if (view_is_directory(resolver->view, path_join(path, names[i])))
            return true;
    return false;
}

/* People also name a prefix's bin or lib64, or its compiler. */
static const char *prefix_meant(struct resolver *resolver, const char *path)
{
    const char *directory = view_is_directory(resolver->view, path) ? path : path_parent(path);
    const char *prefix = prefix_of_directory(directory);

    return prefix && !has_usual_directories(resolver, directory) ? prefix : directory;
}

/* For an environment, they also name its site directory. */
static const char *environment_meant(struct resolver *resolver, const char *path)
{
    const char *prefix = path_strip(path, "lib*/python3*/site-packages");

    return prefix ? prefix : prefix_meant(resolver, path);
}

static void warn_unless_plain(struct resolver *resolver, const char *name, const char *meant)
{
    const char *value = call_getenv(resolver->call, name);

    if (!text_equal(call_absolute_path(resolver->call, value), meant))
        warnings_add(&resolver->variable_warnings, "malformed-variable", name,
                     pool_printf("export %s=%s", name, shell_quote(meant)),
                     "%s is %s, but other tools expect the one directory %s.", name,
                     shell_quote(value), meant);
}

static struct strings variable_read(struct resolver *resolver, const char *name,
                                    const char *(*meant)(struct resolver *, const char *path))
{
    const char *value = call_getenv(resolver->call, name);
    const char *whole = value && *value ? call_absolute_path(resolver->call, value) : NULL;
    bool single = whole && view_exists(resolver->view, whole);
    struct strings entries = strings_split(value, single ? "" : ":");
    struct strings prefixes = {0};
    struct map seen = {0};

    ARRAY_FOR_EACH (entry, entries) {
        const char *path = **entry ? entry_find(resolver, name, *entry) : NULL;
        const char *prefix = path && meant ? meant(resolver, path) : path;
        if (prefix && resolver_first_visit(resolver, &seen, prefix))
            ARRAY_PUSH(prefixes, prefix);
    }
    if (prefixes.count)
        warn_unless_plain(resolver, name, prefixes.items[0]);
    return prefixes;
}

struct strings variable_prefixes(struct resolver *resolver, const char *name)
{
    return variable_read(resolver, name, prefix_meant);
}

const char *variable_directory(struct resolver *resolver, const char *name)
{
    struct strings directories = variable_read(resolver, name, NULL);

    return directories.count ? directories.items[0] : NULL;
}

const char *variable_environment(struct resolver *resolver, const char *name)
{
    struct strings prefixes = variable_read(resolver, name, environment_meant);
    const char *prefix = prefixes.count ? prefixes.items[0] : NULL;

    if (prefix && !has_usual_directories(resolver, prefix) &&
        !view_exists(resolver->view, path_join(prefix, "conda-meta")) &&
        !view_exists(resolver->view, path_join(prefix, "pyvenv.cfg")))
        warnings_add(&resolver->variable_warnings, "malformed-variable", name,
                     pool_printf("Correct %s, or unset it.", name),
                     "%s names %s, which holds no environment.", name, prefix);
    return prefix;
}

struct strings variable_search_list(struct resolver *resolver, const char *name)
{
    const char *value = call_getenv(resolver->call, name);
    struct strings entries = strings_split(value && *value ? value : NULL, ":");
    struct strings directories = {0};

    ARRAY_FOR_EACH (entry, entries) {
        const char *directory = call_absolute_path(resolver->call, **entry ? *entry : ".");
        if (directory)
            ARRAY_PUSH(directories, directory);
    }
    return directories;
}

struct strings resolver_path_dirs(struct resolver *resolver)
{
    if (!resolver->path_dirs) {
        resolver->path_dirs = POOL_NEW(struct strings);
        *resolver->path_dirs = variable_search_list(resolver, "PATH");
    }
    return *resolver->path_dirs;
}

const char *resolver_which(struct resolver *resolver, const char *name, size_t *index)
{
    struct strings directories = resolver_path_dirs(resolver);
    struct view_file file;

    while (*index < directories.count) {
        const char *path = path_join(directories.items[(*index)++], name);
        if (view_stat(resolver->view, path, &file) == 0 && S_ISREG(file.stat.st_mode) &&
            file.stat.st_mode & 0111)
            return path;
    }
    return NULL;
}

static const char *command_find(struct resolver *resolver, const char *command)
{
    if (!strchr(command, '/'))
        return *command ? resolver_which(resolver, command, &(size_t){0}) : NULL;

    const char *path = call_absolute_path(resolver->call, command);
    return path && view_is_file(resolver->view, path) ? path : NULL;
}

/* It is a command line, so it may be "ccache nvcc" or "/opt/cuda/bin/nvcc -ccbin g++-12". */
const char *variable_nvcc(struct resolver *resolver)
{
    const char *value = call_getenv(resolver->call, "NVCC");
    struct strings words = strings_split(value ? string_trim(value) : "", " \t");
    const char *command = words.items[0];

    if (!*command)
        return NULL;
    ARRAY_FOR_EACH (word, words)
        if (text_equal(path_name(entry_repair(resolver, *word)), "nvcc"))
            command = *word;

    const char *path = command_find(resolver, entry_repair(resolver, value));
    path = path ? path : command_find(resolver, entry_repair(resolver, command));
    if (!path)
        warnings_add(&resolver->variable_warnings, "missing-program", "NVCC",
                     "Correct NVCC, or unset it.", "NVCC is %s, which names no program.",
                     shell_quote(value));
    return path;
}
