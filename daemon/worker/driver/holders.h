/*
 * What keeps the driver in use: the processes that have one of its devices open or mapped, and the
 * modules that are loaded on top of it. No GPU is asked, so this works while the driver hangs.
 */
#pragma once

#include "formats/cgroup.h"
#include "subject/subject.h"

struct holder {
    int pid;
    uid_t user;
    const char *name;
    struct cgroup_owner owner;
    struct strings devices; /* As that process names them. */
};

struct holders {
    ARRAY(struct holder) processes; /* By pid. */
    int64_t unseen; /* Processes that this user may not look into; -1 if they cannot be counted. */
    struct strings modules; /* In an order in which they can be unloaded. */
};

/* Returns 0, or a negative errno if the processes cannot be listed. */
int holders_find(const struct subject *subject, struct holders *holders);
