#include "daemon/server/rpc.h"

#include <errno.h>

#include "common/clock.h"

struct request {
    struct waiter waiter;
    struct message *message;
    struct span id; /* Absent in a notification. Points into the connection's input. */
    const struct method *method;
    struct answer *answer;
};

struct message {
    struct rpc *rpc;
    bool is_batch;
    size_t count;
    size_t unanswered;
    size_t charged; /* The answers count against the user with this many bytes. */
    struct request requests[];
};

enum {
    MEMBER_VERSION,
    MEMBER_ID,
    MEMBER_METHOD,
    MEMBER_PARAMS,
    MEMBER_COUNT
};

void rpc_print_failure(struct buffer *out, struct answer *error)
{
    buffer_puts(out, "{\"jsonrpc\":\"2.0\",\"id\":null,\"error\":");
    buffer_append(out, error->value.data, error->value.size);
    buffer_puts(out, "}\n");
    answer_unref(error);
}

static void message_print(const struct message *message, struct buffer *out)
{
    bool printed = false;

    for (size_t i = 0; i < message->count; i++) {
        const struct request *request = &message->requests[i];

        if (!request->id.data)
            continue;
        if (message->is_batch)
            buffer_puts(out, printed ? "," : "[");
        buffer_puts(out, "{\"jsonrpc\":\"2.0\",\"id\":");
        buffer_append(out, request->id.data, request->id.size);
        buffer_puts(out, ",");
        server_print_answer(message->rpc->service->server, request->method, request->answer, out);
        buffer_puts(out, "}");
        printed = true;
    }
    if (printed)
        buffer_puts(out, message->is_batch ? "]\n" : "\n");
}

void rpc_cancel(struct rpc *rpc)
{
    struct message *message = rpc->message;

    for (size_t i = 0; message && i < message->count; i++) {
        waiter_cancel(&message->requests[i].waiter);
        answer_unref(message->requests[i].answer);
    }
    rpc->peer.user->buffered_bytes -= message ? message->charged : 0;
    rpc->peer.user->open_messages -= message != NULL;
    free(message);
    rpc->message = NULL;
}

static void rpc_finish(struct rpc *rpc)
{
    message_print(rpc->message, &rpc->peer.output);
    rpc_cancel(rpc);
    subscriptions_begin(&rpc->service->subscriptions, &rpc->peer);
}

/* Takes over @answer, or puts an error in its place if there is no room for it. */
static void request_keep(struct request *request, struct answer *answer)
{
    struct message *message = request->message;
    struct user *user = message->rpc->peer.user;
    size_t size = answer->value.size;

    if (message->charged + size > ANSWER_SIZE_MAX)
        request->answer = answer_fail(ERROR_LIMIT, "the reply is over the limit of 16 MiB");
    else if (!user_has_room(user, size))
        request->answer = user_fail_no_room();
    else
        request->answer = answer_ref(answer);
    answer_unref(answer);
    message->charged += request->answer->value.size;
    user->buffered_bytes += request->answer->value.size;
}

static void request_on_answer(struct waiter *waiter, struct answer *answer)
{
    struct request *request = CONTAINER_OF(waiter, struct request, waiter);
    struct rpc *rpc = request->message->rpc;

    request_keep(request, answer_ref(answer));
    rpc->peer.user->last_active = clock_now();
    if (--request->message->unanswered)
        return;
    rpc_finish(rpc);
    rpc->peer.advance(&rpc->peer);
}

static bool id_is_valid(struct span id)
{
    char type = span_type(id);

    return type != '{' && type != '[' && type != 't' && type != 'f';
}

/* Fills @members from the request @text. Returns what is wrong with it, or NULL. */
static const char *request_split(struct span text, struct span members[MEMBER_COUNT])
{
    static const char *const names[MEMBER_COUNT] = {"jsonrpc", "id", "method", "params"};

    if (span_type(text) != '{')
        return "a request must be an object";
    for (struct scan_cursor cursor = {0}; scan_next(text, &cursor);) {
        for (int i = 0; i < MEMBER_COUNT; i++) {
            if (!scan_string_is(cursor.key, names[i]))
                continue;
            if (members[i].data)
                return "a request has the same key twice";
            members[i] = cursor.value;
        }
    }

    char params = span_type(members[MEMBER_PARAMS]);
    if (!id_is_valid(members[MEMBER_ID]))
        return "\"id\" must be a string, a number or null";
    if (!scan_string_is(members[MEMBER_VERSION], "2.0"))
        return "\"jsonrpc\" must be \"2.0\"";
    if (span_type(members[MEMBER_METHOD]) != '"')
        return "\"method\" must be a string";
    if (params && params != '{' && params != '[' && params != 'n')
        return "\"params\" must be an object";
    return NULL;
}

/* Returns the answer, or NULL if it will come to the request's waiter. */
static struct answer *request_start(struct request *request, struct span text)
{
    struct rpc *rpc = request->message->rpc;
    struct span members[MEMBER_COUNT] = {0};
    const char *fault = request_split(text, members);
    struct span name = members[MEMBER_METHOD];

    rpc->service->server->counters[COUNTER_REQUESTS]++;
    request->id = members[MEMBER_ID];
    if (fault) {
        if (!request->id.data || !id_is_valid(request->id))
            request->id = span_of("null");
        return answer_fail(ERROR_REQUEST, "%s", fault);
    }

    request->method = method_find_json(name);
    if (!request->method)
        return answer_fail(ERROR_METHOD, "there is no method %.*s; rpc.discover lists them",
                           (int)MINIMUM(name.size, 100), name.data);
    request->waiter.on_answer = request_on_answer;
    return service_call(rpc->service, &rpc->peer, request->method, members[MEMBER_PARAMS],
                        &request->waiter);
}

/* Sets *@count to the number of requests in *@text. Returns an error, or NULL. */
static struct answer *message_check(struct span *text, size_t *count)
{
    int r = scan_check(text, REQUEST_DEPTH_MAX);

    if (r == -ELOOP)
        return answer_fail(ERROR_LIMIT, "the request is nested deeper than the limit of %d",
                           REQUEST_DEPTH_MAX);
    if (r < 0)
        return answer_fail(ERROR_PARSE, "the line is not JSON in UTF-8");

    *count = span_type(*text) != '[';
    if (*count)
        return NULL;
    for (struct scan_cursor cursor = {0}; scan_next(*text, &cursor);)
        if (++*count > REQUEST_BATCH_MAX)
            return answer_fail(ERROR_LIMIT, "the batch is over the limit of %d requests",
                               REQUEST_BATCH_MAX);
    return *count ? NULL : answer_fail(ERROR_REQUEST, "the batch is empty");
}

void rpc_handle(struct rpc *rpc, struct span line)
{
    size_t count = 0;

    if (line.size == 0 || span_equals(line, "\r"))
        return;

    struct answer *error = message_check(&line, &count);
    if (error) {
        rpc_print_failure(&rpc->peer.output, error);
        return;
    }

    struct message *message = must(calloc(1, sizeof(*message) + count * sizeof(struct request)));
    *message = (struct message){rpc, span_type(line) == '[', count, 0, 0};
    rpc->message = message;
    rpc->peer.user->open_messages++;

    struct scan_cursor cursor = {0};
    for (struct request *request = message->requests; count--; request++) {
        request->message = message;
        struct answer *answer = request_start(
            request, message->is_batch && scan_next(line, &cursor) ? cursor.value : line);
        if (answer)
            request_keep(request, answer);
        else
            message->unanswered++;
    }
    if (!message->unanswered)
        rpc_finish(rpc);
}
