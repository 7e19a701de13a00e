#include "client/runtime/stage.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>

#include "common/process.h"
#include "container/fitting.h"

/* A container that still runs may use an earlier stage, so each kit gets a name of its own. */
static const char *stage_name(const struct kit *kit)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};

    ARRAY_FOR_EACH (entry, kit->entries)
        buffer_printf(&text, "%s %s\n", entry->path, entry->target ?: "");
    return pool_printf("cudaq-driver-%016" PRIx64, text_hash(0, text.data, text.size));
}

static int make_directory(int stage_fd, const char *path)
{
    int r = text_equal(path, ".") ? 0 : make_directory(stage_fd, path_parent(path));

    return r < 0 || mkdirat(stage_fd, path, 0755) == 0 || errno == EEXIST ? r : -errno;
}

static int make_file(int stage_fd, const char *path, const char *data, size_t size)
{
    CLEANUP(fd_closep)
    int fd = openat(stage_fd, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

    return fd < 0 ? -errno : fd_write_all(fd, data, size);
}

/* No entry of a kit lies below another, so none of these paths leads through a link. */
static int stage_fill(const char *path, const struct kit *kit)
{
    CLEANUP(fd_closep) int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct strings made = {0};

    if (fd < 0 || fchmod(fd, 0755) < 0)
        return -errno;

    int r = make_file(fd, STAGE_PASSABLE, fitting_passable, sizeof(fitting_passable));
    ARRAY_FOR_EACH (entry, kit->entries) {
        if (r == 0 && strings_add(&made, path_parent(entry->path)))
            r = make_directory(fd, path_parent(entry->path));
        if (r == 0 && entry->target)
            r = symlinkat(entry->target, fd, entry->path) < 0 ? -errno : 0;
        else if (r == 0)
            r = make_file(fd, entry->path, "", 0);
    }
    return r;
}

static int remove_entry(const char *path, UNUSED const struct stat *stat, UNUSED int type,
                        UNUSED struct FTW *walk)
{
    return remove(path);
}

int stage_make(const char **path, const char *bundle, const struct kit *kit)
{
    char *unfinished = path_join(bundle, ".cudaq-XXXXXX");

    *path = path_join(bundle, stage_name(kit));
    if (access(*path, F_OK) == 0)
        return 0;
    if (!mkdtemp(unfinished))
        return -errno;

    mode_t mask = umask(022);
    int r = stage_fill(unfinished, kit);

    umask(mask);
    if (r == 0 && rename(unfinished, *path) == 0)
        return 0;
    r = r ?: errno == ENOTEMPTY ? 0 : -errno;
    nftw(unfinished, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return r;
}
