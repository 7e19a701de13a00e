/*
 * /proc is read directly. The view would remember an entry for each descriptor of each process, and
 * this answer is never cached. No link is followed below /proc, so nothing leads out of a --root.
 */
#include "driver/holders.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "formats/kernel.h"

#define MODULES_MAX 64
#define OPEN_FLAGS (O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)

struct scan {
    const struct subject *subject;
    int majors[2];
};

static void dir_closep(DIR **dir)
{
    if (*dir)
        closedir(*dir);
}

static DIR *dir_open(int parent, const char *name)
{
    CLEANUP(fd_closep) int fd = openat(parent, name, OPEN_FLAGS | O_DIRECTORY);
    DIR *dir = fd < 0 ? NULL : fdopendir(fd);

    if (dir)
        fd_take(&fd);
    return dir;
}

static int file_open(int dir, const char *name)
{
    struct stat info;

    return fstatat(dir, name, &info, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(info.st_mode)
               ? openat(dir, name, OPEN_FLAGS)
               : -1;
}

static const char *file_text(int dir, const char *name)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    CLEANUP(fd_closep) int fd = file_open(dir, name);

    return fd < 0 || buffer_read_all(&text, fd, CGROUP_FILE_MAX) < 0
               ? NULL
               : string_trim(pool_take(&text));
}

/* A node of the display, such as /dev/dri/card0, holds nvidia_drm if its GPU is NVIDIA's. */
static bool is_display_node(const struct scan *scan, const char *path)
{
    const char *name = text_after(path, "/dev/dri/"), *driver;

    return name &&
           view_read_link(scan->subject->view, pool_printf("/sys/class/drm/%s/device/driver", name),
                          &driver) == 0 &&
           text_equal(path_name(driver), "nvidia");
}

/* A driver container has its nodes below another directory, and a node may have been deleted. */
static const char *device_named(const struct scan *scan, char *path)
{
    const char *name = strstr(path, "/dev/nvidia");

    if (text_ends_with(path, " (deleted)"))
        path[strlen(path) - strlen(" (deleted)")] = '\0';
    if (name && name != path && !text_after(path, "/run/"))
        name = NULL;
    return name || is_display_node(scan, path) ? pool_strdup(path) : NULL;
}

/* A container may give a node any name. Only those in /dev are examined, as others could hang. */
static bool has_drivers_number(const struct scan *scan, DIR *dir, const char *name,
                               const char *path)
{
    struct stat info;

    return !scan->subject->root && text_after(path, "/dev/") &&
           fstatat(dirfd(dir), name, &info, 0) == 0 && S_ISCHR(info.st_mode) &&
           ((int)major(info.st_rdev) == scan->majors[0] ||
            (int)major(info.st_rdev) == scan->majors[1]);
}

/* Returns false if this user may not see them. */
static bool read_descriptors(const struct scan *scan, int process, struct strings *devices)
{
    CLEANUP(dir_closep) DIR *dir = dir_open(process, "fd");

    if (!dir)
        return errno != EACCES && errno != EPERM;
    for (const struct dirent *entry; (entry = readdir(dir));) {
        char path[PATH_MAX];
        ssize_t size = readlinkat(dirfd(dir), entry->d_name, path, sizeof(path) - 1);

        if (size < 0 && (errno == EACCES || errno == EPERM))
            return false;
        path[MAXIMUM(size, 0)] = '\0';

        const char *device = device_named(scan, path);

        if (device || has_drivers_number(scan, dir, entry->d_name, path))
            strings_add(devices, device ?: pool_strdup(path));
    }
    return true;
}

/* A mapping outlives its descriptor. */
static void read_mappings(const struct scan *scan, int process, struct strings *devices)
{
    CLEANUP(fd_closep) int fd = file_open(process, "maps");
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    char line[PATH_MAX + 128];

    if (!file)
        return;
    fd_take(&fd);
    while (fgets(line, sizeof(line), file)) {
        line[strcspn(line, "\n")] = '\0';

        char *path = strchr(line, '/');
        const char *device = path ? device_named(scan, path) : NULL;

        if (device)
            strings_add(devices, device);
    }
    fclose(file);
}

/*
 * Once its main thread has ended, a process shows as a zombie with no files, though its other
 * threads keep them. Returns the directory of such a thread, or else -1.
 */
static int surviving_thread(int process, int pid)
{
    const char *status = file_text(process, "status");
    CLEANUP(dir_closep)
    DIR *dir = status && strstr(status, "\nState:\tZ") ? dir_open(process, "task") : NULL;

    for (const struct dirent *entry; dir && (entry = readdir(dir));) {
        uint64_t id;

        if (text_to_number(entry->d_name, INT_MAX, &id) == 0 && (int)id != pid)
            return openat(dirfd(dir), entry->d_name, OPEN_FLAGS | O_DIRECTORY);
    }
    return -1;
}

/* The file of mappings waits for a process that is stuck in the driver, so it is the last resort.
 */
static void holders_examine(struct holders *holders, const struct scan *scan, int process, int pid)
{
    CLEANUP(fd_closep) int survivor = surviving_thread(process, pid);
    int thread = survivor < 0 ? process : survivor;
    struct holder holder = {pid};
    struct stat info;

    if (!read_descriptors(scan, thread, &holder.devices))
        holders->unseen++;
    else if (!holder.devices.count)
        read_mappings(scan, thread, &holder.devices);
    if (!holder.devices.count || fstat(thread, &info) < 0)
        return;
    strings_sort(holder.devices);
    holder.user = info.st_uid;
    holder.name = file_text(process, "comm");
    holder.owner = cgroup_parse(file_text(thread, "cgroup"));
    ARRAY_PUSH(holders->processes, holder);
}

/* Adds the modules that hold @name, each after those that hold it in turn. */
static void modules_add_above(struct strings *modules, struct view *view, const char *name,
                              struct strings *seen)
{
    struct strings above;

    view_list(view, pool_printf("/sys/module/%s/holders", name), "*", &above);
    ARRAY_FOR_EACH (module, above) {
        if (seen->count < MODULES_MAX && strings_add(seen, *module)) {
            modules_add_above(modules, view, *module, seen);
            ARRAY_PUSH(*modules, *module);
        }
    }
}

/* Some sandboxes show a module without its holders, so NVIDIA's own are looked for by name too. */
static struct strings modules_above(struct view *view)
{
    struct strings modules = {0}, seen = {0};

    modules_add_above(&modules, view, "nvidia", &seen);
    ARRAY_FOR_EACH (name, STRINGS("nvidia_drm", "nvidia_modeset", "nvidia_peermem", "nvidia_uvm"))
        if (view_exists(view, path_join("/sys/module", *name)))
            strings_add(&modules, *name);
    return modules;
}

static int compare_pids(const void *a, const void *b)
{
    return ((const struct holder *)a)->pid - ((const struct holder *)b)->pid;
}

int holders_find(const struct subject *subject, struct holders *holders)
{
    const char *numbers = view_read_text(subject->view, "/proc/devices");
    const char *proc = view_real_path(subject->view, "/proc");
    struct scan scan = {subject,
                        {MAXIMUM(kernel_device_major(numbers, "nvidiactl"),
                                 kernel_device_major(numbers, "nvidia-frontend")),
                         kernel_device_major(numbers, "nvidia-uvm")}};

    if (!proc)
        return -ENOENT;

    CLEANUP(dir_closep) DIR *dir = dir_open(AT_FDCWD, path_join(subject->root ?: "/", proc));

    if (!dir)
        return -errno;
    *holders = (struct holders){.modules = modules_above(subject->view)};
    for (const struct dirent *entry; (entry = readdir(dir));) {
        uint64_t pid;

        if (text_to_number(entry->d_name, INT_MAX, &pid) < 0)
            continue;

        CLEANUP(fd_closep)
        int process = openat(dirfd(dir), entry->d_name, OPEN_FLAGS | O_DIRECTORY);

        if (process >= 0)
            holders_examine(holders, &scan, process, (int)pid);
        else
            holders->unseen += errno == EACCES || errno == EPERM;
    }
    /* With hidepid, /proc does not even list the processes of others, such as the first. */
    if (!subject->root && faccessat(dirfd(dir), "1", F_OK, 0) < 0 && errno == ENOENT)
        holders->unseen = -1;
    if (holders->processes.count)
        qsort(holders->processes.items, holders->processes.count, sizeof(struct holder),
              compare_pids);
    return 0;
}
