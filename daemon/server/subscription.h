/*
 * Subscriptions: a question that is asked again whenever its answer may have changed.
 *
 * After a change it waits for quiet, so that an upgrade of many files gives one new answer. Only
 * the newest answer is held, and it is sent when the client has read the one before. While there is
 * no subscription the daemon has no timer and does not wait for inotify.
 */
#pragma once

#include <uv.h>

#include "daemon/server/util.h"
#include "proto/protocol.h"

struct connection;
struct server;

struct subscriptions {
    struct list all;
    unsigned count;
    uv_timer_t review;
};

void subscriptions_init(struct server *server);

/* Returns its number. It stays silent until subscriptions_begin(), so that the reply goes first. */
unsigned subscription_add(struct connection *connection, const struct method *method,
                          struct span params);

void subscriptions_begin(struct connection *connection);
void subscriptions_end(struct connection *connection);
