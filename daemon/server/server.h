/*
 * The daemon's state. One thread runs one libuv loop, and nothing on it may block: the daemon never
 * touches a path from a request, and knows nothing of where CUDA lies.
 *
 * A request travels listener -> connection -> rpc -> jobs, which answers from the cache or runs a
 * worker, and the prober if the worker needs it. Subscriptions ask the jobs in the same way.
 */
#pragma once

#include <uv.h>

#include "daemon/config/config.h"
#include "daemon/server/cache.h"
#include "daemon/server/changes.h"
#include "daemon/server/child.h"
#include "daemon/server/jobs.h"
#include "daemon/server/listener.h"
#include "daemon/server/prober.h"
#include "daemon/server/subscription.h"

struct counters {
    uint64_t requests;
    uint64_t cache_hits;
    uint64_t cache_misses;
    uint64_t workers;
    uint64_t probes;
    uint64_t driver_changes;
};

struct server {
    uv_loop_t *loop;
    char *root; /* Absolute, or NULL. */
    struct config config;
    char *config_text;
    bool is_dedicated; /* It runs as the user cudaq, who can read nobody's private files. */
    int64_t started;
    char *driver_state; /* As last logged. */

    struct list users;
    struct list connections;
    unsigned connection_count;
    struct counters counters;

    struct cache cache;
    struct changes changes;
    struct children children;
    struct jobs jobs;
    struct listener listener;
    struct prober prober;
    struct subscriptions subscriptions;
};

/* Readies all but the listener. The root and the configuration are set before. */
void server_init(struct server *server, uv_loop_t *loop);
