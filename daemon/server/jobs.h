/*
 * Getting the answer to a question: from the cache, or from a job that all who ask it share.
 *
 * A job is queued, runs a worker, and may wait for the probe and run the worker again. A waiter who
 * came before the worker started can always have its answer. One who came later can have it only if
 * nothing that the worker consulted has changed meanwhile; otherwise the job runs again for them.
 *
 * A worker runs on the share of a sponsor, who is any of the job's waiters with room for one. So a
 * user cannot hold up a shared question by asking it first.
 */
#pragma once

#include "daemon/server/prober.h"

struct waiter {
    struct list link;
    struct job *job; /* NULL unless it is waiting. */
    struct user *user;
    bool is_late;

    /* @answer is borrowed. This may ask and cancel. */
    void (*on_answer)(struct waiter *waiter, struct answer *answer);
};

struct jobs {
    struct server *server;
    struct prober prober;
    char *program;
    uv_idle_t dispatch;
    struct list shared; /* The jobs of questions that all users share. */
    struct list queued;
    struct list probing;
    unsigned running;
};

void jobs_init(struct jobs *jobs, struct server *server);

/* Returns a reference to the answer, or NULL: then @waiter gets it on a later turn of the loop. */
struct answer *jobs_ask(struct jobs *jobs, const struct question *question, struct waiter *waiter);

/* Stops @waiter from waiting. It does nothing if @waiter is not waiting. */
void waiter_cancel(struct waiter *waiter);

/* Whether @waiter waits for a probe although the files have changed since it asked. */
bool waiter_awaits_outdated_probe(const struct waiter *waiter);
