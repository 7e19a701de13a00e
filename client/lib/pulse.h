/*
 * Tells a daemon that is slow from one that has stopped, while its caller waits for something else.
 *
 * It asks for "status" on a second connection. A daemon that does not reply within a second is
 * given up, unless it is seen to be waiting for a processor.
 */
#pragma once

#include "client/lib/channel.h"

/* While a ping is open, pulse_check() is due this often. */
#define PULSE_MS 250

struct pulse {
    struct channel ping;
    int64_t asked; /* When the open ping began; 0 if none is open. */
    int64_t seen_busy;
    int64_t next_ping;
};

#define PULSE_NEW ((struct pulse){.ping = {.fd = -1}})

/* Ends the open ping, if there is one. */
void pulse_reset(struct pulse *pulse);

/*
 * Whether the daemon at @path is still worth waiting for. A busy one gets @patience milliseconds to
 * reply. @fd is a connection to it, or negative. Never blocks.
 */
bool pulse_check(struct pulse *pulse, const char *path, int fd, int64_t patience);
