/* The daemon's mount table, kept so that a change can be traced to the mount points that it hit. */
#pragma once

#include "daemon/server/util.h"
#include "proto/context.h"

struct mount {
    uint64_t hash; /* Of its whole line. */
    char *point;
    bool may_hang; /* Its file system has a server or a disk behind it. */

    /*
     * A line names the source of a bind mount by its path, and the kernel reuses ids. So if a
     * parent of the source is replaced, a new mount can have the same line as the old one. Such a
     * mount is told by the identity of its root, once an answer depends on it.
     */
    bool is_ambiguous;
    bool is_followed;
    char identity[IDENTITY_SIZE]; /* It is empty if that could not be learnt. */
};

struct mounts {
    struct mount *items; /* Sorted by hash. */
    size_t count;
};

/* Fills @mounts from the @text of a mountinfo file. Returns false if a line cannot be read. */
bool mounts_parse(struct mounts *mounts, const char *text);

/* Does the same for the open mountinfo file @fd. After a failure, @mounts is empty. */
bool mounts_read(struct mounts *mounts, int fd);

void mounts_deinit(struct mounts *mounts);

/* Whether both tables have the same lines. */
bool mounts_equal(const struct mounts *a, const struct mounts *b);

/* Notes the identity of @mount if its line is not enough to tell it from a successor. */
void mount_follow(struct mount *mount);

/* Calls @on_change for each mount that only one of the two tables has. */
void mounts_compare(const struct mounts *old, struct mounts *new,
                    void (*on_change)(void *data, const struct mount *mount), void *data);

/* Whether a file system that may hang is mounted at or below @point. */
bool mounts_may_hang_below(const struct mounts *mounts, const char *point);
