/* Adds the caller's context to a question; proto/context.h says what that is. */
#pragma once

#include "client/lib/client.h"

enum audience {
    AUDIENCE_DAEMON,
    AUDIENCE_WORKER,
};

/* Appends the question's params, with as much context as @audience needs. */
int context_print_params(const struct question *question, enum audience audience,
                         struct buffer *out);
