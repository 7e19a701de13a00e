/* Instant queries to a server with Prometheus' HTTP API. */
#pragma once

#include "client/cli/command.h"

struct prometheus_query {
    const char *expression;
    struct span samples; /* Set to the checked JSON array that is its result, in the pool. */
};

/*
 * Runs all @queries side by side, at the server that the options in @local name. Returns EXIT_YES,
 * or reports the fault and returns the status to exit with.
 */
int prometheus_ask(const cJSON *local, struct prometheus_query *queries, size_t count);
