/*
 * What has changed on the machine: the mechanism behind "never stale".
 *
 * Each change is a key in a numbered log: the hash of an inotify watch and a name, or of a mount
 * point. An answer has the sorted keys of all that its worker consulted, and the position in the
 * log at which that worker started. It is current while none of its keys has been logged since. So
 * nothing is done for an event but to log it, and a hash collision costs a miss, never a wrong
 * answer.
 *
 * The kernel queues an event before the call that caused it returns. Refreshing after a request has
 * been read therefore sees every change that had finished before it was sent.
 */
#pragma once

#include <uv.h>

#include "daemon/server/mounts.h"

#define CHANGES_LOG_SIZE 32768

/* Changes that inotify does not report. */
#define CHANGE_MODULE 1 /* The kernel module was loaded, unloaded or replaced. */
#define CHANGE_PROBE 2  /* There is a new probe, or the last one is to be repeated. */

typedef uint32_t change_key;

struct footprint {
    change_key *keys; /* Sorted. */
    size_t count;
};

struct changes {
    uv_loop_t *loop;
    int inotify_fd; /* It is negative if no instance could be made. */
    int mounts_fd;  /* Polling it clears its event, so it stays out of the loop. */
    struct mounts mounts;
    uint64_t mount_signals; /* How often the table was found to have changed. */
    int64_t next_replacement;
    char *module_file;
    char module_version[64];

    uint64_t position;     /* How many keys were ever logged. */
    uint64_t horizon;      /* Every answer from before this position is outdated. */
    uint64_t hang_horizon; /* A worker that hung before this position might not hang now. */
    change_key log[CHANGES_LOG_SIZE];

    uv_poll_t *poll;
    void (*listener)(void *data);
    void *listener_data;
};

void changes_init(struct changes *changes, uv_loop_t *loop, const char *root);

/* Logs the pending inotify events and any change of the mount table. */
void changes_refresh(struct changes *changes);

/*
 * Renaming a directory moves the mounts below it, and the table gives no signal for that. This
 * reads the table all the same, so that the end of such a mount is logged under its present path.
 */
void changes_find_moved_mounts(struct changes *changes);

/* Logs CHANGE_MODULE if the module's version is not what it was. /sys sends no events. */
void changes_refresh_module(struct changes *changes);

void changes_add(struct changes *changes, change_key key);
void changes_add_everything(struct changes *changes);

/* The key of the entry @name under @watch, or of the watched file itself if @name is "". */
change_key changes_key(int watch, const char *name);

/* The key of a mount on the entry @name in @directory, which is a path without links. */
change_key changes_mount_key(const char *directory, const char *name);

/* Has the mounts that @footprint depends on told from their successors; see struct mount. */
void changes_follow_mounts(struct changes *changes, const struct footprint *footprint);

/* Whether any of @footprint has been logged since @position. */
bool changes_since(const struct changes *changes, uint64_t position,
                   const struct footprint *footprint);

/* Returns the inotify instance for a worker that is about to start, or a negative number. */
int changes_lend_inotify(struct changes *changes);

/* Replaces the inotify instance, unless that was done recently. Only this frees watches. */
void changes_replace_inotify(struct changes *changes);

/* Has the loop wait for events and call @listener after each new key. NULL ends that. */
void changes_listen(struct changes *changes, void (*listener)(void *data), void *data);

void footprint_sort(struct footprint *footprint);
