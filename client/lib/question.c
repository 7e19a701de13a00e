/* Who answers a question, and how an answer is read. */
#include <errno.h>
#include <string.h>

#include "client/lib/client.h"
#include "client/lib/daemon.h"
#include "client/lib/worker.h"
#include "common/clock.h"

int client_parse_question(struct cudaq_client *client, const char *method_name, const char *text,
                          const struct method **method, cJSON **params)
{
    const char *why = "too large for the memory left";

    *method = method_find(method_name);
    if (!*method)
        return client_fail(client, -EOPNOTSUPP, "there is no method \"%s\"",
                           method_name ? method_name : "");
    *params = text ? json_parse(span_of(text), &why) : cJSON_CreateObject();
    if (!cJSON_IsObject(*params))
        return client_fail(client, -EINVAL, "the params are %s", *params ? "not an object" : why);
    return 0;
}

static int errno_from_code(int64_t code)
{
    switch (code) {
    case ERROR_PARSE:
    case ERROR_REQUEST:
    case ERROR_PARAMS:
        return -EINVAL;
    case ERROR_METHOD:
        return -EOPNOTSUPP;
    case ERROR_LIMIT:
        return -EBUSY;
    case ERROR_TIMEOUT:
        return -ETIMEDOUT;
    case ERROR_NOT_VISIBLE:
        return -EREMOTE;
    default:
        return -EIO;
    }
}

int client_read_answer(struct cudaq_client *client, struct span message, char **result)
{
    struct span value = scan_member(message, "result");

    if (value.data) {
        char *copy = strndup(value.data, value.size);
        if (!copy)
            return client_fail_memory(client);
        *result = copy;
        return 0;
    }

    CLEANUP(json_freep) cJSON *error = json_parse(scan_member(message, "error"), NULL);
    const char *text = json_get_string(error, "message");
    if (!text)
        return client_fail(client, -EPROTO, "the reply holds no answer");
    return client_fail(client, errno_from_code(json_get_integer(error, "code", 0)), "%s", text);
}

const char *question_rules_out_daemon(const struct question *question)
{
    const struct cudaq_client *client = question->client;

    if (!client->use_daemon)
        return "the daemon was not to be asked";
    if (question->method->scope == SCOPE_DAEMON)
        return NULL;
    if (client->root)
        return "the question is about another root";
    if (question->method->scope == SCOPE_PROCESS)
        return "the question needs the caller's own process";
    if (client->config_file && !client->socket)
        return "CUDAQD_CONFIG is set";
    return NULL;
}

bool question_falls_back(const struct question *question, int error)
{
    if (question->method->scope == SCOPE_DAEMON)
        return false;
    if (error == -EREMOTE)
        return true;
    /* What took the daemon's worker too long would take ours as long. The rest may be its age. */
    return !question->client->socket && error != -ETIMEDOUT && error != -ENOMEM;
}

int question_ask(struct question *question, char **result)
{
    struct cudaq_client *client = question->client;
    const char *reason = question_rules_out_daemon(question);

    buffer_deinit(&client->source);
    if (!reason) {
        int r = daemon_ask(question, result);
        if (r == 0 || !question_falls_back(question, r)) {
            buffer_puts(&client->source, "the daemon");
            return r;
        }
        reason = cudaq_client_error(client);
    } else if (question->method->scope == SCOPE_DAEMON) {
        return client_fail(client, -ENOTCONN, "only the daemon can answer %s",
                           question->method->name);
    }
    buffer_printf(&client->source, "its own worker (%s)", reason);
    return worker_ask(question, result);
}

int cudaq_client_call(struct cudaq_client *client, const char *method, const char *text,
                      char **result)
{
    struct question question = {.client = client, .deadline = clock_now() + client->timeout};
    CLEANUP(json_freep) cJSON *params = NULL;
    int r = client_parse_question(client, method, text, &question.method, &params);

    question.params = params;
    return r < 0 ? r : question_ask(&question, result);
}

int client_call_json(struct cudaq_client *client, const char *method, const cJSON *params,
                     cJSON **result)
{
    struct question question = {client, method_find(method), params, clock_now() + client->timeout};
    CLEANUP(freep) char *text = NULL;
    const char *why;

    int r = question_ask(&question, &text);
    if (r < 0)
        return r;
    *result = json_parse(span_of(text), &why);
    return *result ? 0 : client_fail(client, -EPROTO, "the answer is %s", why);
}
