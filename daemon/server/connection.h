/*
 * One client: lines in, lines out. Messages are taken one at a time, so replies keep their order.
 * A client that does not read, or whose message is still being answered, is not read from.
 */
#pragma once

#include <uv.h>

#include "daemon/server/answer.h"
#include "daemon/server/user.h"

struct server;

struct connection {
    struct server *server;
    struct user *user;
    struct list link;
    uv_poll_t poll;
    int fd; /* Negative once closed. It is freed on a later turn of the loop. */
    int events;

    struct buffer input; /* Does not move while a message is open. */
    size_t consumed;
    size_t searched;
    bool skipping; /* The rest of a line that is too long. */
    bool input_ended;
    struct buffer output;
    size_t charged; /* To its user, for the buffers. */

    struct message *message; /* Open, waiting for answers. */
    struct list subscriptions;
    unsigned last_subscription;
};

/* Takes over @fd. Past a limit, it sends an error and closes. */
void connection_accept(struct server *server, int fd);

/* Sends @error, which it releases, and closes @fd. */
void connection_refuse(int fd, struct answer *error);

/* Goes on after something was added to the output, or a message was finished. May close it. */
void connection_advance(struct connection *connection);

/* Whether the client has read all that it was sent. */
bool connection_is_drained(const struct connection *connection);
