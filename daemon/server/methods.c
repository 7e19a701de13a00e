#include "daemon/server/methods.h"

#include <inttypes.h>

#include "build-config.h"
#include "common/clock.h"
#include "common/text.h"
#include "daemon/server/server.h"

static const struct {
    const char *name;
    size_t offset;
    const char *help;
} counter_table[] = {
#define COUNTER(name, help)                                                                        \
    {                                                                                              \
#name, offsetof(struct counters, name), help                                               \
    }
    COUNTER(requests, "Requests that the daemon has received."),
    COUNTER(cache_hits, "Questions answered from the cache."),
    COUNTER(cache_misses, "Questions that needed a worker."),
    COUNTER(workers, "Workers started."),
    COUNTER(probes, "Probes of the driver started."),
    COUNTER(driver_changes, "Changes seen in the state or version of the driver."),
};

static uint64_t counter_value(const struct server *server, size_t index)
{
    return *(const uint64_t *)((const char *)&server->counters + counter_table[index].offset);
}

void methods_print_with_counters(struct buffer *out, const struct server *server,
                                 struct span result)
{
    struct span text = scan_member(result, "text");

    if (span_type(text) != '"') {
        buffer_append(out, result.data, result.size);
        return;
    }

    size_t head = (size_t)(text.data - result.data) + text.size - 1;
    buffer_append(out, result.data, head);
    for (size_t i = 0; i < LENGTH(counter_table); i++) {
        const char *name = counter_table[i].name;
        buffer_printf(out, "# HELP cudaq_%s_total %s\\n", name, counter_table[i].help);
        buffer_printf(out, "# TYPE cudaq_%s_total counter\\n", name);
        buffer_printf(out, "cudaq_%s_total %" PRIu64 "\\n", name, counter_value(server, i));
    }
    buffer_append(out, result.data + head, result.size - head);
}

static struct answer *answer_from_buffer(struct buffer *result)
{
    CLEANUP(freep) char *text = must(buffer_take(result));

    return answer_new_result(span_of(text));
}

static struct answer *status_call(const struct server *server)
{
    struct buffer result = {0};

    buffer_printf(&result,
                  "{\"version\":\"" PROJECT_VERSION "\",\"pid\":%d,\"uptime_seconds\":%" PRId64,
                  getpid(), (clock_now() - server->started) / 1000);
    for (size_t i = 0; i < LENGTH(counter_table); i++)
        buffer_printf(&result, ",\"%s\":%" PRIu64, counter_table[i].name, counter_value(server, i));
    buffer_printf(&result,
                  ",\"connections\":%u,\"subscriptions\":%u,\"cache_entries\":%zu,"
                  "\"cache_bytes\":%zu}",
                  server->connection_count, server->subscriptions.count, server->cache.count,
                  server->cache.bytes);
    return answer_from_buffer(&result);
}

/* Returns an error if @params has a member that is not in @accepted, which ends with NULL. */
static struct answer *params_check(const struct method *method, struct span params,
                                   const char *const *accepted)
{
    for (struct scan_cursor cursor = {0}; scan_next(params, &cursor);) {
        const char *const *name = accepted;

        if (!cursor.key.data)
            return answer_fail(ERROR_PARAMS, "params go by name, in an object");
        while (*name && !scan_string_is(cursor.key, *name))
            name++;
        if (!*name)
            return answer_fail(ERROR_PARAMS, "%s has no param %.*s", method->name,
                               (int)MINIMUM(cursor.key.size, 100), cursor.key.data);
    }
    return NULL;
}

/* Returns not_visible if no worker of the daemon may answer @method. Honours "refresh". */
static struct answer *question_admit(struct connection *connection, const struct method *method,
                                     struct span params)
{
    if (method->scope == SCOPE_PROCESS)
        return answer_fail(ERROR_NOT_VISIBLE, "not_visible: %s needs the caller's own process",
                           method->name);
    if (method->scope == SCOPE_MACHINE && span_equals(scan_member(params, "refresh"), "true"))
        prober_refresh(connection->server, connection->user);
    return NULL;
}

static struct answer *subscribe_call(struct connection *connection, struct span params)
{
    const struct method *method = method_find_json(scan_member(params, "method"));
    struct span inner = scan_member(params, "params");
    unsigned limit = connection->server->config.subscriptions_per_user;
    struct buffer result = {0};

    if (!method || method->scope == SCOPE_DAEMON)
        return answer_fail(ERROR_PARAMS,
                           "the param \"method\" must name a question, such as driver");
    if (inner.data && span_type(inner) != '{' && span_type(inner) != 'n')
        return answer_fail(ERROR_PARAMS, "the param \"params\" must be an object");
    if (connection->user->subscriptions >= limit)
        return answer_fail(ERROR_LIMIT,
                           "this user's limit of %u subscriptions is reached "
                           "(subscriptions_per_user)",
                           limit);

    struct answer *error = user_has_room(connection->user, inner.size)
                               ? question_admit(connection, method, inner)
                               : user_fail_no_room();
    if (error)
        return error;
    buffer_printf(&result, "{\"subscription\":%u}", subscription_add(connection, method, inner));
    return answer_from_buffer(&result);
}

static struct answer *daemon_call(struct connection *connection, const struct method *method,
                                  struct span params)
{
    static const char *const subscribe_params[] = {"method", "params", NULL};
    static const char *const context_params[] = {"env", "cwd", "view", NULL};
    bool subscribe = text_equal(method->name, "subscribe");
    struct answer *error =
        params_check(method, params, subscribe ? subscribe_params : context_params);

    if (error)
        return error;
    if (subscribe)
        return subscribe_call(connection, params);
    if (text_equal(method->name, "status"))
        return status_call(connection->server);
    return answer_new_result(span_of(protocol_definition));
}

struct answer *methods_call(struct connection *connection, const struct method *method,
                            struct span params, struct waiter *waiter)
{
    if (method->scope == SCOPE_DAEMON)
        return daemon_call(connection, method, params);

    struct answer *error = question_admit(connection, method, params);
    if (error)
        return error;

    struct question question = question_of(connection->user, method, params, false);
    return jobs_ask(connection->server, &question, waiter);
}
