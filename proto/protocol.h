/* The protocol's constants and its method table. openrpc.json defines the messages. */
#pragma once

#include "proto/scan.h"

#define PROTOCOL_SOCKET "/run/cudaq/socket"
#define PROTOCOL_USER "cudaq"

#define REQUEST_SIZE_MAX (1024 * 1024)
#define REQUEST_DEPTH_MAX 32
#define REQUEST_BATCH_MAX 128
#define ANSWER_SIZE_MAX (16 * 1024 * 1024)

enum error_code {
    ERROR_PARSE = -32700,
    ERROR_REQUEST = -32600,
    ERROR_METHOD = -32601,
    ERROR_PARAMS = -32602,      /* Also an unknown name. The command exits 2. */
    ERROR_INTERNAL = -32603,    /* No answer could be had, and none is remembered. */
    ERROR_LIMIT = -32001,       /* The message names the limit. */
    ERROR_TIMEOUT = -32002,     /* The worker did not finish in time. */
    ERROR_NOT_VISIBLE = -32003, /* Only a worker that the caller runs can answer. */
};

/* The message of ERROR_LIMIT ends with this if there will soon be room. */
#define LIMIT_PASSES "; try again shortly"

/* Whom an answer is about, which decides who can give it. */
enum method_scope {
    SCOPE_CALLER,  /* The caller's variables and files. The daemon serves it if it sees the same. */
    SCOPE_PROCESS, /* The caller's own process and rights. The daemon never serves it. */
    SCOPE_MACHINE, /* The daemon's machine, for everyone. Only these may have it run a probe. */
    SCOPE_DAEMON,  /* The daemon itself. No worker is involved. */
};

enum method_flags {
    METHOD_REPORT = 1 << 0, /* Nobody loads or mounts its answer: any user's daemon may give it. */
    METHOD_IMPATIENT = 1 << 1, /* Waits only METHOD_PATIENCE_SECONDS for the probe. */
    METHOD_COUNTERS = 1 << 2,  /* The daemon appends its counters to the result's "text". */
};

#define METHOD_PATIENCE_SECONDS 5

struct method {
    const char *name;
    enum method_scope scope;
    unsigned flags;
};

/* These return NULL for an unknown method. The second takes a checked JSON string. */
const struct method *method_find(const char *name);
const struct method *method_find_json(struct span string);

/* The text of openrpc.json, on one line. */
extern const char protocol_definition[];

/* "cudaq metrics" and cudaq-exporter add this to the metrics, then the value and a newline. */
#define METRICS_UP                                                                                 \
    "# HELP cudaq_up Whether cudaq answered. If not, its other series are absent.\n"               \
    "# TYPE cudaq_up gauge\n"                                                                      \
    "cudaq_up "
