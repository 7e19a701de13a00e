/* Where a server is and what goes with each request to it, from the options. It is in the pool. */
#pragma once

#include "client/cli/command.h"

struct endpoint {
    const char *url;   /* Without its query and any final slash. */
    const char *shown; /* The same without a password. */
    const char *query; /* The URL's own parameters, each followed by "&". */
    const char *ca_file;
    struct strings headers; /* Each is "Name: value". They may hold secrets. */
    bool has_token;
};

/*
 * Fills @endpoint from the options in @local. It reads each file once, as that may be a pipe.
 * Returns EXIT_YES, or reports the fault and returns the status to exit with.
 */
int endpoint_init(struct endpoint *endpoint, const cJSON *local);

/* These two return NULL, or what is wrong. The words never quote their input, as it is secret. */
const char *endpoint_set_url(struct endpoint *endpoint, const char *url);
const char *endpoint_add_header(struct endpoint *endpoint, const char *line);
