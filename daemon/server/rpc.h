/* JSON-RPC 2.0: a message is taken apart into requests, and their answers are put together. */
#pragma once

#include "daemon/server/connection.h"

/* Answers @line into the output, or leaves connection->message open until the answers have come. */
void rpc_handle(struct connection *connection, struct span line);

/* Drops the open message, if there is one. */
void rpc_cancel(struct connection *connection);

/* Appends the line that reports @error for no request in particular, and releases @error. */
void rpc_print_failure(struct buffer *out, struct answer *error);

/* Appends "result":... or "error":... for an @answer to @method, which may be NULL for an error. */
void rpc_print_answer(struct buffer *out, const struct server *server, const struct method *method,
                      const struct answer *answer);
