/*
 * Talking to the daemon. Each question has a connection of its own, which costs less than a stat()
 * of each path in PATH and leaves nothing to go wrong across fork() or a restart.
 */
#pragma once

#include "client/lib/client.h"
#include "client/lib/pulse.h"

/* Sets *@result, for free(). */
int daemon_ask(const struct question *question, char **result);

/* Does pulse_check() on the daemon that has yet to answer @question on @channel. */
bool daemon_lives(const struct question *question, const struct channel *channel,
                  struct pulse *pulse);

/* Opens @channel and subscribes to @question. What comes next on it are the notifications. */
int daemon_subscribe(const struct question *question, struct channel *channel);

/*
 * Waits for the next message until question->deadline. Fails early, with -EHOSTDOWN, if the daemon
 * on the default socket shows no sign of life.
 */
int daemon_receive(const struct question *question, struct channel *channel, struct span *message);
