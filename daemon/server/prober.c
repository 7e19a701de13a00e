#include "daemon/server/prober.h"

#include <errno.h>
#include <string.h>

#include "build-config.h"
#include "common/clock.h"
#include "common/process.h"
#include "proto/job.h"
#include "proto/json.h"

#define BACKOFF_MIN SECONDS(PROBE_RETRY_SECONDS)
#define BACKOFF_MAX SECONDS(600)
#define REFRESH_INTERVAL SECONDS(60)

/* Impatient methods wait a little less than their limit, which leaves time for their workers. */
#define PATIENCE (SECONDS(METHOD_PATIENCE_SECONDS) - 250)

void prober_init(struct prober *prober, struct server *server, void (*on_news)(struct prober *))
{
    prober->server = server;
    prober->on_news = on_news;
    prober->program = must(process_find_helper(NULL, BIN_TO_HELPERS, PROBE_NAME));
    prober->retry = CLOCK_NEVER;
}

static void prober_keep(struct prober *prober, const struct child_result *result)
{
    bool success = result->end == PROBE_EXITED && result->code == 0;
    CLEANUP(json_freep)
    cJSON *record =
        probe_record_new(prober->key, result->end, result->code, result->output, result->noise);
    struct buffer text = {0};

    json_print(&text, must(record));
    free(prober->record);
    prober->record = must(buffer_take(&text));
    prober->record_count++;
    prober->record_is_stuck = result->end == PROBE_STUCK;
    prober->ended = clock_now();
    prober->backoff = success ? 0 : MINIMUM(MAXIMUM(prober->backoff * 2, BACKOFF_MIN), BACKOFF_MAX);
    prober->retry = success ? CLOCK_NEVER : prober->ended + prober->backoff;
    changes_add(&prober->server->changes, CHANGE_PROBE);
    prober->on_news(prober);
}

static void prober_make_due(struct prober *prober)
{
    prober->retry = 0;
    changes_add(&prober->server->changes, CHANGE_PROBE);
}

static void prober_on_result(void *data, const struct child_result *result)
{
    struct prober *prober = data;

    prober->running = false;
    prober->is_slow = false;
    if (result->end == PROBE_TIMED_OUT)
        log_error("the probe (pid %d) did not finish in %d s", prober->pid, result->code);
    else
        prober->pid = 0;
    prober_keep(prober, result);
}

static void prober_on_late_exit(void *data)
{
    struct prober *prober = data;

    prober->pid = 0;
    if (prober->record_is_stuck)
        prober_make_due(prober);
}

static void prober_on_slow(void *data)
{
    struct prober *prober = data;

    prober->is_slow = true;
    prober->on_news(prober);
}

static pid_t prober_spawn(struct prober *prober, struct span arguments)
{
    CLEANUP(freep) char *argument = must(strndup(arguments.data, arguments.size));

    return child_start(&prober->server->children,
                       &(struct child_options){
                           .program = prober->program,
                           .argument = argument,
                           .environment = PROBE_ENVIRONMENT,
                           .seconds = prober->server->config.probe_timeout,
                           .output_fd = PROBE_REPORT_FD,
                           .output_limit = PROBE_REPORT_MAX,
                           .slow_ms = PATIENCE,
                           .on_slow = prober_on_slow,
                           .on_result = prober_on_result,
                           .data = prober,
                           .on_late_exit = prober_on_late_exit,
                           .late_data = prober,
                       });
}

void prober_start(struct prober *prober, struct span need)
{
    CLEANUP(json_freep) cJSON *parsed = json_parse(scan_member(need, "key"), NULL);
    const char *key = cJSON_IsString(parsed) ? parsed->valuestring : "";
    struct span arguments = scan_member(need, "arguments");
    struct buffer nothing = {0};

    if (prober->running)
        return;
    if (!text_equal(prober->key, key)) {
        free(prober->key);
        prober->key = must(strdup(key));
        prober->backoff = 0;
    }
    if (prober->pid) {
        prober_keep(prober, &(struct child_result){PROBE_STUCK, prober->pid, &nothing, &nothing});
        return;
    }

    pid_t pid = arguments.data ? prober_spawn(prober, arguments) : -EINVAL;
    if (pid < 0) {
        log_error("cannot start %s: %s", prober->program, strerror(-pid));
        prober_keep(prober, &(struct child_result){PROBE_NOT_STARTED, -pid, &nothing, &nothing});
        /* A failure to start says nothing about the driver, so the probe may be retried soon. */
        prober->backoff = 0;
        prober->retry = prober->ended + SECONDS(1);
        return;
    }
    prober->server->counters[COUNTER_PROBES]++;
    prober->pid = pid;
    prober->running = true;
}

void prober_refresh(struct prober *prober, const struct user *user)
{
    if (user->uid != 0) {
        if (clock_now() < prober->next_refresh)
            return;
        prober->next_refresh = clock_now() + REFRESH_INTERVAL;
    }
    prober_make_due(prober);
}

int64_t prober_due(const struct prober *prober)
{
    if (prober->retry != CLOCK_NEVER || !prober->record || !prober->server->config.probe_interval)
        return prober->retry;
    return prober->ended + SECONDS(prober->server->config.probe_interval);
}
