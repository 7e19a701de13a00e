/*
 * The directories of search paths. One search can ask each of them for hundreds of names, nearly
 * all absent, and the view keeps a record of every look-up. So a directory that has been asked
 * often enough is listed once, and a miss there then costs neither a system call nor memory.
 */
#include <limits.h>
#include <string.h>

#include "loader/state.h"

/* Listing this many bytes of a directory costs about as much as one look-up. */
#define BYTES_PER_LOOKUP 1024

static struct directory *directory_new(struct loader *loader, const char *path)
{
    struct directory *directory = POOL_NEW(struct directory);
    struct view_file file;

    directory->path = path;
    directory->exists = view_stat(loader->view, path, &file) == 0 && S_ISDIR(file.stat.st_mode);
    if (directory->exists) {
        directory->variants = hwcaps_variants(loader, path);
        directory->lookups_left = 2 + (size_t)file.stat.st_size / BYTES_PER_LOOKUP;
    }
    map_put(&loader->directories, path, directory);
    return directory;
}

struct directory *directory_get(struct loader *loader, const char *path)
{
    return map_get(&loader->directories, path) ?: directory_new(loader, path);
}

/* The loader needs no right to list a directory, so one that denies it is never listed. */
static void directory_list(struct loader *loader, struct directory *directory)
{
    struct strings names;

    if (view_access(loader->view, directory->path, R_OK | X_OK) < 0 ||
        view_list(loader->view, directory->path, "*", &names) < 0)
        return;
    ARRAY_FOR_EACH (name, names)
        map_put(&directory->names, *name, *name);
    directory->is_listed = true;
}

/* Whether a listing can have @name. The others fail, or name a directory, in ways of their own. */
static bool name_is_plain(const char *name)
{
    return *name && *name != '.' && strlen(name) <= NAME_MAX;
}

const struct object *directory_examine(struct loader *loader, struct directory *directory,
                                       const char *name)
{
    if (directory->lookups_left && --directory->lookups_left == 0)
        directory_list(loader, directory);
    if (directory->is_listed && name_is_plain(name) && !map_get(&directory->names, name))
        return NULL;
    return loader_examine(loader, path_join(directory->path, name));
}
