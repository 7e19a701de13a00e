/*
 * Following an answer: by subscription while a daemon can serve it, else by asking every two
 * seconds. Each round of polling first tries to subscribe again, which is how a watch outlives a
 * restart.
 */
#include <errno.h>
#include <poll.h>
#include <string.h>

#include "client/lib/daemon.h"
#include "client/lib/question.h"
#include "common/clock.h"
#include "common/text.h"

#define POLL_MS 2000

/* A daemon on a named socket that has gone is taken to be restarting, for a while. */
#define RECONNECT_MS 250
#define RESTART_MS 5000

struct watch {
    const struct method *method;
    cJSON *params;
    struct channel channel; /* Open while subscribed. */
    struct pulse pulse;
    int64_t next_round; /* When to poll or, while subscribed, to see if the daemon lives. */
    int64_t lost;       /* When the last subscription ended. */
    char *last;         /* The answer last handed out. */
};

void watch_free(struct watch *watch)
{
    if (!watch)
        return;
    cJSON_Delete(watch->params);
    channel_close(&watch->channel);
    pulse_reset(&watch->pulse);
    free(watch->last);
    free(watch);
}

int cudaq_client_watch(struct cudaq_client *client, const char *method, const char *params)
{
    struct watch *watch = calloc(1, sizeof(*watch));

    if (!watch)
        return client_fail_memory(client);
    watch->channel = CHANNEL_CLOSED;
    watch->pulse = PULSE_NEW;

    int r = client_parse_question(client, method, params, &watch->method, &watch->params);
    watch_free(r < 0 ? watch : client->watch);
    if (r == 0)
        client->watch = watch;
    return r;
}

static int watch_subscribe(struct watch *watch, const struct question *question, char **answer)
{
    struct span message;
    int r = daemon_subscribe(question, &watch->channel);

    if (r == 0)
        r = daemon_receive(question, &watch->channel, &message);
    if (r == 0)
        r = client_read_answer(question->client, scan_member(message, "params"), answer);
    if (r < 0)
        channel_close(&watch->channel);
    return r;
}

/* Gets the present answer while there is no subscription. Leaves *@answer alone if it must wait. */
static int watch_run_round(struct watch *watch, struct cudaq_client *client, char **answer)
{
    struct question question = {client, watch->method, watch->params, clock_now() + client->timeout,
                                watch->last};
    int r;

    if (watch->method->scope == SCOPE_DAEMON)
        r = question_ask(&question, answer);
    else if (question_rules_out_daemon(&question) ||
             ((r = watch_subscribe(watch, &question, answer)) < 0 &&
              question_falls_back(&question, r)))
        r = question_ask_worker(&question, answer);

    bool restarting = watch->last && clock_now() < watch->lost + RESTART_MS &&
                      (r == -ENOENT || r == -ECONNREFUSED || r == -ECONNRESET);
    watch->next_round = clock_now() + (restarting ? RECONNECT_MS : POLL_MS);
    if (r == 0)
        cJSON_DeleteItemFromObjectCaseSensitive(watch->params, "refresh");
    return restarting ? 0 : r;
}

/* Waits for a notification. After anything but an answer, it ends the subscription. */
static void watch_listen(struct watch *watch, struct cudaq_client *client, int64_t deadline,
                         char **answer)
{
    struct span message;
    int r = channel_receive(&watch->channel, &message, MINIMUM(deadline, watch->next_round));

    if (r == -ETIMEDOUT && clock_now() < watch->next_round)
        return;
    if (r == -ETIMEDOUT &&
        daemon_lives(&(struct question){client, watch->method}, &watch->channel, &watch->pulse)) {
        watch->next_round = clock_now() + (watch->pulse.asked ? PULSE_MS : POLL_MS);
        return;
    }
    pulse_reset(&watch->pulse);
    watch->next_round = clock_now() + POLL_MS;
    if (r < 0 || scan_check(&message, JSON_DEPTH_MAX) < 0 ||
        client_read_answer(client, scan_member(message, "params"), answer) < 0) {
        channel_close(&watch->channel);
        watch->lost = clock_now();
        watch->next_round = watch->lost + (r < 0 ? RECONNECT_MS : 0);
    }
}

int cudaq_client_next(struct cudaq_client *client, int milliseconds, char **result)
{
    int64_t deadline = milliseconds < 0 ? CLOCK_NEVER : clock_now() + milliseconds;
    struct watch *watch = client->watch;

    if (!watch)
        return client_fail(client, -EINVAL, "nothing is being watched");

    do {
        CLEANUP(freep) char *answer = NULL;
        int r = 0;

        if (watch->channel.fd >= 0)
            watch_listen(watch, client, deadline, &answer);
        else if (clock_now() >= watch->next_round)
            r = watch_run_round(watch, client, &answer);
        else
            poll(NULL, 0, clock_until(MINIMUM(watch->next_round, deadline)));
        if (r < 0)
            return r;
        if (!answer || text_equal(answer, watch->last))
            continue;

        if (!(*result = strdup(answer)))
            return client_fail_memory(client);
        free(watch->last);
        watch->last = answer;
        answer = NULL;
        return 0;
    } while (clock_now() < deadline);
    return client_fail(client, -EAGAIN, "the answer has not changed");
}
