/* What one uid holds. Every limit is per user, so that one cannot starve another. */
#pragma once

#include "daemon/server/util.h"

struct user {
    struct list link;
    struct list *all;
    uid_t uid;
    unsigned references;

    unsigned connections;
    unsigned open_messages;
    int64_t last_active; /* When a connection was last opened, or a request got its job's answer. */
    unsigned subscriptions;
    size_t buffered_bytes; /* In connections, open messages and subscriptions. */

    struct list jobs;
    unsigned job_count;
    unsigned running_workers;
    unsigned slow_workers; /* No longer counted as running, until they have gone. */

    struct list cache_entries; /* The least recently used first. */
    size_t cache_bytes;
};

/* Finds or adds @uid in @users, and returns a reference. */
struct user *user_get(struct list *users, uid_t uid);
struct user *user_ref(struct user *user);
void user_unref(struct user *user);

/* Whether some of the connections of @user are likely to end soon, unlike those of a watch. */
bool user_is_active(const struct user *user);

/* Whether @user may hold @size more bytes. Small sizes always fit, so small questions go on. */
bool user_has_room(const struct user *user, size_t size);

/* Returns the error for a user who has no room. */
struct answer *user_fail_no_room(void);

/* The client at the other end of a connection, as the code that answers it sees it. */
struct peer {
    struct user *user;
    int fd; /* Negative once the connection is closed. */
    struct buffer output;

    /* Sends what was added to the output, and takes more input. It may close the connection. */
    void (*advance)(struct peer *peer);

    struct list link; /* In the list of subscribers, while it has subscriptions. */
    struct list subscriptions;
    unsigned last_subscription;
};
