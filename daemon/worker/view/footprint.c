#include "view/footprint.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/statfs.h>

#include "common/str.h"
#include "proto/job.h"
#include "proto/json.h"

#define SELF_EVENTS (IN_ATTRIB | IN_DELETE_SELF | IN_MOVE_SELF)

/* Writes are left to the files' own watches, or a busy /tmp would flood the queue. */
#define DIRECTORY_EVENTS (SELF_EVENTS | IN_CREATE | IN_DELETE | IN_MOVE)

/* A write through a shared mapping shows only as IN_CLOSE_WRITE. */
#define FILE_EVENTS (SELF_EVENTS | IN_MODIFY | IN_CLOSE_WRITE)

enum file_system_kind {
    FILE_SYSTEM_LOCAL,
    FILE_SYSTEM_KERNEL, /* A watch succeeds and stays silent. */
    FILE_SYSTEM_OTHER,  /* Another machine or program can change it without this kernel knowing. */
};

struct file_system {
    dev_t device;
    enum file_system_kind kind;
};

struct watch {
    int descriptor;   /* It is 0 on the kernel's file systems. */
    const char *path; /* Of a directory, as the mount table would spell it. */
    struct strings names;
};

struct footprint {
    int inotify_fd;
    ARRAY(struct watch *) watches;
    ARRAY(struct file_system) file_systems;
    bool reads_kernel;
    bool incomplete;
    bool out_of_watches;
};

struct footprint *footprint_new(int inotify_fd)
{
    struct footprint *footprint = POOL_NEW(struct footprint);

    footprint->inotify_fd = inotify_fd;
    return footprint;
}

static enum file_system_kind file_system_classify(int dir_fd, const char *name)
{
    CLEANUP(fd_closep) int fd = name ? openat(dir_fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC) : -1;
    struct statfs info;

    if (fstatfs(name ? fd : dir_fd, &info) < 0)
        return FILE_SYSTEM_OTHER;

    switch ((unsigned)info.f_type) {
    case PROC_SUPER_MAGIC:
    case SYSFS_MAGIC:
        return FILE_SYSTEM_KERNEL;
    case BTRFS_SUPER_MAGIC:
    case EXT4_SUPER_MAGIC:
    case F2FS_SUPER_MAGIC:
    case ISOFS_SUPER_MAGIC:
    case MSDOS_SUPER_MAGIC:
    case OVERLAYFS_SUPER_MAGIC:
    case RAMFS_MAGIC:
    case SQUASHFS_MAGIC:
    case TMPFS_MAGIC:
    case 0x58465342: /* XFS */
    case 0x2fc12fc1: /* ZFS */
    case 0xca451a4e: /* bcachefs */
    case 0xe0f5e1e2: /* EROFS */
        return FILE_SYSTEM_LOCAL;
    default:
        return FILE_SYSTEM_OTHER;
    }
}

static enum file_system_kind footprint_classify(struct footprint *footprint, int dir_fd,
                                                const char *name, dev_t device)
{
    ARRAY_FOR_EACH (known, footprint->file_systems)
        if (known->device == device)
            return known->kind;

    struct file_system added = {device, file_system_classify(dir_fd, name)};
    ARRAY_PUSH(footprint->file_systems, added);
    return added.kind;
}

static int footprint_add_watch(struct footprint *footprint, int dir_fd, const char *name)
{
    uint32_t mask = IN_MASK_ADD | (name ? FILE_EVENTS | IN_DONT_FOLLOW : DIRECTORY_EVENTS);
    char path[32 + NAME_MAX];

    snprintf(path, sizeof(path), "/proc/self/fd/%d/%s", dir_fd, name ? name : "");

    int descriptor = inotify_add_watch(footprint->inotify_fd, path, mask);
    footprint->out_of_watches |= descriptor < 0 && errno == ENOSPC;
    return descriptor;
}

static const char *directory_path(int fd)
{
    char link[32], path[PATH_MAX];

    snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);

    ssize_t size = readlink(link, path, sizeof(path));
    return size > 0 && size < PATH_MAX ? pool_strndup(path, (size_t)size) : NULL;
}

struct watch *footprint_watch(struct footprint *footprint, int dir_fd, const char *name,
                              dev_t device)
{
    if (!footprint)
        return NULL;

    enum file_system_kind kind = footprint_classify(footprint, dir_fd, name, device);
    footprint->reads_kernel |= kind == FILE_SYSTEM_KERNEL;
    footprint->incomplete |= kind == FILE_SYSTEM_OTHER;
    if (kind == FILE_SYSTEM_OTHER || (kind == FILE_SYSTEM_KERNEL && name))
        return NULL;

    struct watch *watch = POOL_NEW(struct watch);
    if (kind == FILE_SYSTEM_LOCAL)
        watch->descriptor = footprint_add_watch(footprint, dir_fd, name);
    if (watch->descriptor < 0 || (!name && !(watch->path = directory_path(dir_fd)))) {
        footprint->incomplete = true;
        return NULL;
    }
    ARRAY_PUSH(footprint->watches, watch);
    return watch;
}

void watch_add_name(struct watch *watch, const char *name)
{
    if (watch)
        ARRAY_PUSH(watch->names, name ? name : JOB_ANY_NAME);
}

void footprint_spoil(struct footprint *footprint)
{
    if (footprint)
        footprint->incomplete = true;
}

cJSON *footprint_to_json(const struct footprint *footprint)
{
    cJSON *json = cJSON_CreateObject();
    cJSON *watches = cJSON_AddArrayToObject(json, "watches");

    ARRAY_FOR_EACH (watch, footprint->watches) {
        cJSON *entry = json_push_object(watches);
        json_add_count(entry, "watch", (*watch)->descriptor);
        json_add_string(entry, "path", (*watch)->path);
        json_add_strings(entry, "names", (*watch)->names.items, (*watch)->names.count);
    }
    cJSON_AddBoolToObject(json, "complete", !footprint->incomplete);
    cJSON_AddBoolToObject(json, "reads_kernel", footprint->reads_kernel);
    cJSON_AddBoolToObject(json, "out_of_watches", footprint->out_of_watches);
    return json;
}
