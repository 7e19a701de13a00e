/*
 * Asking cudaq-probe, from a handler. daemon/probe/record.h describes the probe's side.
 *
 * A caller's own worker runs the probe and waits for it. The daemon's worker only says that it
 * needs one: the daemon runs a single probe for everyone, and then the worker again.
 */
#pragma once

#include "call.h"
#include "daemon/probe/record.h"

struct probe_outcome {
    enum probe_end end;
    int code;
    const cJSON *report; /* Its lines merged into one object, later keys winning. Never NULL. */
    const char *noise;   /* The tail of its standard output and error; "" if none. */
    int64_t time;        /* When it ended, in seconds since 1970. */
};

/*
 * Probes the machine's own driver, in a clean environment. @key is all that the outcome depends on:
 * the daemon reuses a run with an equal key. Without @may_start, only such a run will do.
 *
 * Returns NULL if there is no outcome: under --root, with probe = off, or while the daemon has yet
 * to finish the run. The handler then answers from files.
 */
const struct probe_outcome *probe_machine(struct call *call, const char *key,
                                          const cJSON *arguments, bool may_start);

/*
 * Runs a probe with the caller's variables and directory, for SCOPE_PROCESS. Returns NULL under
 * --root. Whether probe = off forbids it is for the handler to judge: not every probe uses the GPU.
 */
const struct probe_outcome *probe_as_caller(struct call *call, const cJSON *arguments);
