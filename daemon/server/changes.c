#include "daemon/server/changes.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>

#include "common/clock.h"
#include "proto/job.h"

#define MODULE_FILE "/sys/module/nvidia/version"

/* Replacing the inotify instance empties the cache, so do it at most this often. */
#define REPLACEMENT_INTERVAL SECONDS(30)

void changes_init(struct changes *changes, uv_loop_t *loop, const char *root)
{
    struct buffer path = {0};

    buffer_printf(&path, "%s" MODULE_FILE, root ? root : "");
    changes->module_file = must(buffer_take(&path));
    changes->loop = loop;
    changes->inotify_fd = -1;
    changes->mounts_fd = open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC);
    if (changes->mounts_fd < 0)
        log_error("cannot open /proc/self/mountinfo, so nothing will be cached: %m");
    else
        mounts_read(&changes->mounts, changes->mounts_fd);
}

change_key changes_key(int watch, const char *name)
{
    return (change_key)text_hash((uint64_t)watch, name, strlen(name));
}

static change_key entry_key(const char *directory, size_t size, const char *name)
{
    return (change_key)text_hash(text_hash(0, directory, size), name, strlen(name));
}

change_key changes_mount_key(const char *directory, const char *name)
{
    return entry_key(directory, text_equal(directory, "/") ? 0 : strlen(directory), name);
}

static change_key mount_key(const struct mount *mount)
{
    const char *slash = strrchr(mount->point, '/');

    return entry_key(mount->point, (size_t)(slash - mount->point), slash + 1);
}

void changes_add(struct changes *changes, change_key key)
{
    changes->log[changes->position++ % CHANGES_LOG_SIZE] = key;
    if (changes->listener)
        changes->listener(changes->listener_data);
}

void changes_add_everything(struct changes *changes)
{
    changes->horizon = changes->hang_horizon = changes->position + 1;
    changes_add(changes, 0);
}

static void changes_add_event(struct changes *changes, const struct inotify_event *event)
{
    if (event->mask & IN_Q_OVERFLOW)
        changes_add_everything(changes);
    else
        changes_add(changes, changes_key(event->wd, event->len ? event->name : ""));
    if (event->mask & (IN_CREATE | IN_DELETE | IN_MOVE))
        changes_add(changes, changes_key(event->wd, JOB_ANY_NAME));
}

/* Reads only what is queued now, so that a flood of events cannot hold up the loop. */
static void changes_drain(struct changes *changes)
{
    _Alignas(struct inotify_event) char events[16384];
    int queued = 0;

    ioctl(changes->inotify_fd, FIONREAD, &queued);
    while (queued > 0) {
        ssize_t size = read(changes->inotify_fd, events, sizeof(events));
        if (size <= 0) {
            changes_add_everything(changes);
            return;
        }
        for (const char *at = events; at < events + size;) {
            const struct inotify_event *event = (const void *)at;
            changes_add_event(changes, event);
            at += sizeof(*event) + event->len;
        }
        queued -= (int)size;
    }
}

static void changes_on_mount(void *data, const struct mount *mount)
{
    struct changes *changes = data;

    if (text_equal(mount->point, "/")) {
        changes_add_everything(changes);
        return;
    }
    changes_add(changes, mount_key(mount));
    if (mounts_may_hang_below(&changes->mounts, mount->point))
        changes->hang_horizon = changes->position;
}

/* A table that could not be read is empty, and tells nothing. */
static void changes_compare_mounts(struct changes *changes)
{
    struct mounts now;

    changes->mount_signals++;
    if (mounts_read(&now, changes->mounts_fd) && changes->mounts.count)
        mounts_compare(&changes->mounts, &now, changes_on_mount, changes);
    else
        changes_add_everything(changes);
    mounts_deinit(&changes->mounts);
    changes->mounts = now;
}

void changes_refresh(struct changes *changes)
{
    struct pollfd polls[] = {{changes->inotify_fd, POLLIN, 0}, {changes->mounts_fd, POLLPRI, 0}};
    int count;

    do
        count = poll(polls, LENGTH(polls), 0);
    while (count < 0 && errno == EINTR);
    if (polls[0].revents)
        changes_drain(changes);
    if (count < 0)
        changes_add_everything(changes);
    else if (polls[1].revents)
        changes_compare_mounts(changes);
}

void changes_find_moved_mounts(struct changes *changes)
{
    struct mounts now = {0};
    bool moved = changes->mounts.count &&
                 !(mounts_read(&now, changes->mounts_fd) && mounts_equal(&changes->mounts, &now));

    mounts_deinit(&now);
    if (moved)
        changes_compare_mounts(changes);
}

void changes_refresh_module(struct changes *changes)
{
    CLEANUP(fd_closep) int fd = open(changes->module_file, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    char version[sizeof(changes->module_version)] = "";

    if (fd < 0 || read(fd, version, sizeof(version)) < 0)
        version[0] = '\0';
    if (memcmp(version, changes->module_version, sizeof(version)) == 0)
        return;
    memcpy(changes->module_version, version, sizeof(version));
    changes_add(changes, CHANGE_MODULE);
}

static int key_compare(const void *left, const void *right)
{
    change_key a = *(const change_key *)left;
    change_key b = *(const change_key *)right;

    return (a > b) - (a < b);
}

void footprint_sort(struct footprint *footprint)
{
    if (footprint->count)
        qsort(footprint->keys, footprint->count, sizeof(*footprint->keys), key_compare);
}

static bool footprint_has(const struct footprint *footprint, change_key key)
{
    return footprint->count &&
           bsearch(&key, footprint->keys, footprint->count, sizeof(key), key_compare);
}

void changes_follow_mounts(struct changes *changes, const struct footprint *footprint)
{
    for (size_t i = 0; i < changes->mounts.count; i++) {
        struct mount *mount = &changes->mounts.items[i];

        if (mount->is_ambiguous && footprint_has(footprint, mount_key(mount)))
            mount_follow(mount);
    }
}

bool changes_since(const struct changes *changes, uint64_t position,
                   const struct footprint *footprint)
{
    if (position < changes->horizon || changes->position - position > CHANGES_LOG_SIZE)
        return true;
    for (; footprint->count && position < changes->position; position++)
        if (footprint_has(footprint, changes->log[position % CHANGES_LOG_SIZE]))
            return true;
    return false;
}

static void changes_on_events(uv_poll_t *poll, UNUSED int status, UNUSED int events)
{
    changes_refresh(poll->data);
}

static void poll_on_close(uv_handle_t *handle)
{
    free(handle);
}

static void changes_update_poll(struct changes *changes)
{
    bool wanted = changes->listener && changes->inotify_fd >= 0;

    if (changes->poll && !wanted) {
        uv_close((uv_handle_t *)changes->poll, poll_on_close);
        changes->poll = NULL;
    } else if (!changes->poll && wanted) {
        uv_poll_t *poll = NEW(uv_poll_t);
        if (uv_poll_init(changes->loop, poll, changes->inotify_fd) < 0) {
            free(poll);
            return;
        }
        poll->data = changes;
        uv_poll_start(poll, UV_READABLE, changes_on_events);
        changes->poll = poll;
    }
}

void changes_listen(struct changes *changes, void (*listener)(void *data), void *data)
{
    changes->listener = listener;
    changes->listener_data = data;
    changes_update_poll(changes);
}

int changes_lend_inotify(struct changes *changes)
{
    if (changes->inotify_fd < 0 && changes->mounts_fd >= 0) {
        changes->inotify_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
        changes_update_poll(changes);
    }
    return changes->inotify_fd;
}

void changes_replace_inotify(struct changes *changes)
{
    if (clock_now() < changes->next_replacement)
        return;
    changes->next_replacement = clock_now() + REPLACEMENT_INTERVAL;

    CLEANUP(fd_closep) UNUSED int old = fd_take(&changes->inotify_fd);
    changes_update_poll(changes);
    changes_add_everything(changes);
}
