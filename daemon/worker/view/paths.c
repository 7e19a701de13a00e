#include "view/paths.h"

#include <errno.h>
#include <string.h>

#define CHUNK_SIZE (64 * 1024)

bool view_same_file(struct view *view, const char *a, const char *b)
{
    const char *real_path = view_real_path(view, a);

    return real_path && text_equal(real_path, view_real_path(view, b));
}

bool view_first_visit(struct view *view, struct map *seen, const char *path)
{
    const char *real_path = view_real_path(view, path);

    if (!real_path || map_get(seen, real_path))
        return false;
    map_put(seen, real_path, real_path);
    return true;
}

struct strings view_glob_newest(struct view *view, const char *directory, const char *pattern)
{
    struct strings paths = view_glob(view, directory, pattern);
    struct strings newest_first = {0};

    while (paths.count)
        ARRAY_PUSH(newest_first, paths.items[--paths.count]);
    return newest_first;
}

const char *view_closed_directory(struct view *view, const char *path)
{
    struct view_file file;

    if (!view_faults(view)->denied_path || view_stat(view, path, &file) != -EACCES)
        return NULL;

    /* Where the way ends at a link, what is closed lies behind that. */
    const char *target;
    while (!text_equal(path, "/") && view_stat(view, path, &file) == -EACCES &&
           view_read_link(view, path, &target) < 0)
        path = path_parent(path);
    return path;
}

bool view_mentions(struct view *view, const char *path, const char *text)
{
    CLEANUP(fd_closep) int fd = view_open(view, path);
    static char chunk[CHUNK_SIZE];
    size_t length = strlen(text);

    for (off_t offset = 0; fd >= 0 && length < CHUNK_SIZE; offset += (off_t)(CHUNK_SIZE - length)) {
        ssize_t size = pread(fd, chunk, CHUNK_SIZE, offset);
        if (size > 0 && memmem(chunk, (size_t)size, text, length))
            return true;
        if (size < CHUNK_SIZE)
            break;
    }
    return false;
}

static const char *destination_from(struct view *view, const char *at, const char *path, int *links)
{
    const char *target;

    at = *path == '/' ? "/" : at;
    ARRAY_FOR_EACH (name, strings_split(path, "/")) {
        const char *next =
            text_equal(*name, "..") ? path_parent(at) : path_tidy(path_join(at, *name));

        if (view_read_link(view, next, &target) == 0 && (*links)-- > 0)
            next = destination_from(view, at, target, links);
        at = next;
    }
    return at;
}

const char *view_destination(struct view *view, const char *path)
{
    return view_real_path(view, path) ?: destination_from(view, "/", path, &(int){40});
}
