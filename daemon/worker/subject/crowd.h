/*
 * Many callers that probe the machine at the same moment, with no daemon to do it once for all.
 *
 * Those of one user share a probe: the first runs it, and hands its record to all who came while it
 * ran. Users cannot trust each other's records, so they only take turns. Nothing outlasts the
 * probe, every wait has an end, and a caller who cannot take part simply probes.
 */
#pragma once

#include <cJSON.h>
#include <stdint.h>

struct crowd {
    const char *path;
    int record_fd; /* The locked file, while this caller is the first of its user. */
    int turn_fd;
};

#define CROWD_ALONE ((struct crowd){.record_fd = -1, .turn_fd = -1})

/*
 * Waits for this user's probe of @circumstances, which is any text, and returns its record. Returns
 * NULL if there is none by @deadline, or at once if this caller is the first.
 */
cJSON *crowd_join(struct crowd *crowd, const char *circumstances, int64_t deadline);

/* Waits until few others are probing @key, but not past @deadline. */
void crowd_take_turn(struct crowd *crowd, const char *key, int64_t deadline);

/* Ends the turn, and gives @record, unless that is NULL, to those who wait for it. */
void crowd_leave(struct crowd *crowd, const cJSON *record);
