/* Instant queries to a server with Prometheus' HTTP API. */
#pragma once

#include "client/fleet/endpoint.h"
#include "client/fleet/hosts.h"

struct prometheus_query {
    const char *expression;
    struct span samples; /* Set to the checked JSON array that is its result, in the pool. */
};

/* The rounds of queries behind one summary. */
struct exchange {
    const struct endpoint *endpoint;
    int64_t deadline;
    struct gaps *gaps; /* It is told what the server says that it left out. */
};

/* Runs all @queries side by side. Returns EXIT_YES, or reports the fault and returns the status. */
int prometheus_ask(const struct exchange *exchange, struct prometheus_query *queries, size_t count);
