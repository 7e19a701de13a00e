/*
 * One question, as a method's handler sees it.
 *
 * A handler is plain blocking code. It reads files through call->view, the caller's variables
 * through call_getenv(), and allocates from the pool, cJSON included. Equal questions about equal
 * files must give equal answers: no times, pids or other accidents belong in a result.
 */
#pragma once

#include "common/str.h"
#include "daemon/config/config.h"
#include "proto/json.h"
#include "proto/protocol.h"
#include "view/view.h"

struct call {
    const struct method *method;
    const cJSON *params; /* An object that fits the handler's list. */
    struct view *view;
    const struct config *config;
    const char *root; /* Set under --root, where nothing may be run or loaded. */
    bool in_daemon;   /* Else the caller runs this worker, with the caller's rights. */
    bool by_timer;    /* Nobody asked just now: an answer is being kept up to date. */

    /* For call.c and probing.c. */
    const cJSON *daemon;
    const cJSON *last_probe;
    const cJSON *env;
    const char *cwd;
    cJSON *reply;
};

enum param_type {
    PARAM_BOOL,
    PARAM_INTEGER,
    PARAM_STRING,
    PARAM_STRINGS,
    PARAM_VERSION, /* A string, or an integer that the handler gets as a string. */
};

struct param {
    const char *name;
    enum param_type type;
    bool required;
};

struct handler {
    /* Its params besides the context, up to a NULL name. A null counts as absent. */
    const struct param *params;

    /* Returns the result, or what call_fail() returns. */
    cJSON *(*run)(struct call *call);
};

/* Makes the answer an error. Returns NULL. */
PRINTF(3) cJSON *call_fail(struct call *call, enum error_code code, const char *format, ...);

/* The list in the PARAM_STRINGS param @name; empty if it is absent. */
struct strings call_get_strings(const struct call *call, const char *name);

/*
 * The caller's variable @name, or NULL. Clients send only those in proto/context.c, except for
 * SCOPE_PROCESS, which gets all. Under the daemon, SCOPE_MACHINE gets none.
 */
const char *call_getenv(const struct call *call, const char *name);

/* Returns @path tidy and absolute; NULL if it is relative and the caller gave no "cwd". */
const char *call_absolute_path(const struct call *call, const char *path);

/* Gives the daemon one line about the driver's state, which it logs if that is news. */
void call_note_driver_state(struct call *call, const char *line);
