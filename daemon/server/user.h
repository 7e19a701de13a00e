/* What one uid holds. Every limit is per user, so that one cannot starve another. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "daemon/server/util.h"

struct user {
    struct list link;
    uid_t uid;
    unsigned references;

    unsigned connections;
    unsigned subscriptions;
    size_t buffered_bytes;

    struct list jobs;
    unsigned job_count;
    unsigned running_workers;
    unsigned stuck_workers;

    struct list cache_entries; /* The least recently used first. */
    size_t cache_bytes;
};

/* Finds or adds @uid in @users, and returns a reference. */
struct user *user_get(struct list *users, uid_t uid);
struct user *user_ref(struct user *user);
void user_unref(struct user *user);
