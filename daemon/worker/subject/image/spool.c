#include "subject/image/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>

#include "common/process.h"

struct spool *spool_new(const char *directory)
{
    struct spool *spool = POOL_NEW(struct spool);
    struct statvfs disk;
    struct rlimit files;

    /* Each large file that is kept holds a descriptor. */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    *spool = (struct spool){directory, -1, .room = INT64_MAX};
    if (statvfs(directory, &disk) == 0 && disk.f_blocks)
        spool->room = (off_t)(disk.f_bavail * disk.f_frsize / 2);
    return spool;
}

bool spool_has_room(const struct spool *spool, off_t size, off_t budget)
{
    return size <= MINIMUM(spool->room, budget) - spool->size;
}

int spool_open_file(struct spool *spool)
{
    char *path = path_join(spool->directory, "cudaq-XXXXXX");
    int fd = mkostemp(path, O_CLOEXEC);

    if (fd < 0)
        return -errno;
    unlink(path);
    return fd;
}

const char *spool_error(const struct spool *spool, int error)
{
    return pool_printf("a temporary file in %s cannot be written: %s; set TMPDIR to another place",
                       spool->directory, strerror(-error));
}

struct spooled spooled_of(struct spool *spool, struct extent archive, const struct tar_entry *entry)
{
    return (struct spooled){
        {spooled_open}, spool, {entry->offset < 0 ? -1 : archive.fd, entry->offset, entry->size}};
}

int spooled_keep(struct spooled *file, struct tar *tar, const char *head, size_t head_size,
                 off_t limit)
{
    static char block[256 * 1024];
    struct spool *spool = file->spool;
    bool alone = limit > SPOOL_SMALL_MAX;

    if (!alone && spool->shared_fd < 0)
        spool->shared_fd = spool_open_file(spool);

    int fd = alone ? spool_open_file(spool) : spool->shared_fd;
    if (fd < 0)
        return fd;

    struct extent extent = {fd, lseek(fd, 0, SEEK_CUR), (off_t)head_size};
    int r = fd_write_all(fd, head, head_size);

    for (ssize_t size; r == 0 && (size = tar_read(tar, block, sizeof(block))); extent.size += size)
        r = size < 0                     ? -EBADMSG
            : extent.size + size > limit ? -EFBIG
                                         : fd_write_all(fd, block, (size_t)size);
    spool->size += extent.size;
    if (r == 0) {
        file->extent = extent;
        file->alone = alone;
    }
    return r;
}

/* Returns a descriptor of a file that holds only @file's bytes. */
static int spooled_copy(const struct spooled *file)
{
    struct extent rest = file->extent;
    bool small = rest.size <= SPOOL_SMALL_MAX;
    CLEANUP(fd_closep)
    int fd = small ? memfd_create("file", MFD_CLOEXEC) : spool_open_file(file->spool);

    if (fd < 0)
        return small ? -errno : fd;
    for (ssize_t size; rest.size; rest.size -= size)
        if ((size = sendfile(fd, rest.fd, &rest.offset, (size_t)rest.size)) <= 0)
            return size < 0 ? -errno : -EBADMSG;
    return fd_take(&fd);
}

int spooled_open(const struct view_content *content)
{
    struct spooled *file = (struct spooled *)content;
    int fd = file->alone ? file->extent.fd : spooled_copy(file);

    if (fd >= 0 && (file->alone || file->extent.size > SPOOL_SMALL_MAX)) {
        file->extent = (struct extent){fd, 0, file->extent.size};
        file->alone = true;
        if ((fd = fcntl(fd, F_DUPFD_CLOEXEC, 0)) < 0)
            return -errno;
    }
    if (fd >= 0)
        lseek(fd, 0, SEEK_SET);
    return fd;
}
