/* Where each method goes, and those that the daemon answers itself. */
#pragma once

#include "daemon/server/connection.h"
#include "daemon/server/jobs.h"

/* Like jobs_ask(): returns a reference to the answer, or NULL if @waiter will get it. */
struct answer *methods_call(struct connection *connection, const struct method *method,
                            struct span params, struct waiter *waiter);

/* Appends @result, with the daemon's counters added to its "text" as Prometheus metrics. */
void methods_print_with_counters(struct buffer *out, const struct server *server,
                                 struct span result);
