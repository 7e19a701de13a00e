/*
 * A supervised helper process: its input is ready before it starts, its output is collected, and it
 * has a deadline. The daemon never waits for one. A child that SIGKILL cannot end, as in a hung
 * driver or mount, is reported at its deadline and reaped whenever it goes.
 */
#pragma once

#include <uv.h>

#include "daemon/probe/record.h"
#include "daemon/server/util.h"
#include "proto/scan.h"

struct children {
    uv_signal_t signal;
    struct list all;
};

struct child_result {
    enum probe_end end; /* PROBE_EXITED, PROBE_SIGNALED or PROBE_TIMED_OUT. */
    int code;
    struct buffer *output;
    struct buffer *noise;
    pid_t pid;
};

struct child_options {
    const char *program;
    const char *argument;           /* May be NULL. */
    const char *const *environment; /* NULL is an empty one. */
    struct span input;
    unsigned seconds;

    int output_fd; /* The child's output is on 1 or 3. With 3, descriptor 1 is noise like 2. */
    size_t output_limit;
    int lent_fd; /* With output on 1, this becomes its descriptor 3 unless negative. */

    /* Called if it runs for @slow_ms, and in any case before a time-out. */
    int64_t slow_ms;
    void (*on_slow)(void *data);

    /* Called once, at its exit or deadline; never from child_start(). */
    void (*on_result)(void *data, const struct child_result *result);
    void *data;

    /* Called after a time-out, when the process has gone at last. */
    void (*on_late_exit)(void *data);
    void *late_data;
};

void children_init(struct children *children, uv_loop_t *loop);
void children_kill(struct children *children);

/* Returns the child @pid if it has yet to be reaped, or NULL. */
struct child *children_find(struct children *children, pid_t pid);

/* Returns the pid, or a negative errno. */
pid_t child_start(struct children *children, const struct child_options *options);
