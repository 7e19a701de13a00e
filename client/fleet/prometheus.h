/* Instant queries and lists of labels, from a server with Prometheus' HTTP API. */
#pragma once

#include "client/fleet/endpoint.h"
#include "client/fleet/hosts.h"

struct prometheus_query {
    const char *expression;
    const char
        *label; /* If set, the values that this has had of late in those series are listed. */
    struct span result; /* Set to a checked JSON array, in the pool. */
};

/* The rounds of queries behind one summary. */
struct exchange {
    const struct endpoint *endpoint;
    int64_t deadline;
    struct gaps *gaps; /* It is told what the server says that it left out. */
};

/*
 * Runs all @queries side by side. Returns EXIT_YES, or reports the fault and returns the status to
 * exit with. A list that fails is not reported, since not every proxy passes such requests on.
 */
int prometheus_ask(const struct exchange *exchange, struct prometheus_query *queries, size_t count);
