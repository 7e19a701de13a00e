/* A reference-counted answer, with the footprint that tells whether it is still current. */
#pragma once

#include "daemon/server/changes.h"
#include "proto/protocol.h"

/* A subscription repeats its question this often if no event can tell it of a change. */
#define ANSWER_RETRY_MS 2000

struct answer {
    unsigned references;
    bool is_error;
    struct span value; /* The result or the error object. */

    bool keepable; /* Its footprint is all that it depends on. */
    bool reads_kernel;
    struct footprint footprint;
    uint64_t position; /* The answer was current at this position in the log of changes. */
    int64_t expires;
    pid_t hung_worker; /* For a time-out: the process that was sent SIGKILL. */
};

/* These return an answer that is not keepable. The first copies @value, the second empties it. */
struct answer *answer_new(struct span value);
struct answer *answer_take(struct buffer *value);
PRINTF(2) struct answer *answer_fail(enum error_code code, const char *format, ...);

struct answer *answer_ref(struct answer *answer);

/* Accepts NULL. Returns NULL. */
struct answer *answer_unref(struct answer *answer);
void answer_unrefp(struct answer **answer);

/* Whether nothing in its footprint has changed, as far as @changes has been refreshed. */
bool answer_is_unchanged(struct answer *answer, struct changes *changes);

bool answer_equal(const struct answer *a, const struct answer *b);
size_t answer_size(const struct answer *answer);
