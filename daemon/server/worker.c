#include "daemon/server/worker.h"

#include <string.h>

#include "common/clock.h"
#include "proto/job.h"
#include "proto/json.h"

/* Every answer expires after this long, since some changes, as in an overlay, send no event. */
#define AGE_MAX SECONDS(300)

/* An answer that read /proc or /sys expires after this long, since those send no events. */
#define KERNEL_AGE_MAX SECONDS(4)

/* Watches are numbered as they are made, so this bounds what they hold of the kernel's memory. */
#define WATCH_NUMBER_MAX 16384

static const char *json_bool(bool value)
{
    return value ? "true" : "false";
}

void worker_print_job(const struct prober *prober, const struct question *question,
                      struct buffer *out)
{
    const struct server *server = prober->server;
    uid_t uid = question->user->uid;

    buffer_printf(out, "{\"by_timer\":%s", json_bool(question->by_timer));
    json_print_member(out, "method", question->method->name);
    json_print_member(out, "root", server->root);
    if (question->method->scope == SCOPE_MACHINE && prober->record)
        buffer_printf(out, ",\"probe\":%s", prober->record);
    buffer_printf(out, ",\"daemon\":{\"trusted\":%s,\"probe_due\":%s",
                  json_bool(server->is_dedicated || uid == 0 || uid == geteuid()),
                  json_bool(clock_now() >= prober_due(prober)));
    json_print_member(out, "config", server->config_text);
    buffer_puts(out, "},\"params\":");
    buffer_append(out, question->params.data, question->params.size);
    buffer_puts(out, "}\n");
}

/* Adds the keys of one of the reply's "watches". Returns the number of its watch, or 0. */
static int footprint_add(struct footprint *footprint, const cJSON *entry)
{
    int watch = (int)json_get_integer(entry, "watch", 0);
    const char *path = json_get_string(entry, "path");

    if (watch)
        footprint->keys[footprint->count++] = changes_key(watch, "");
    JSON_FOR_EACH (name, json_get(entry, "names")) {
        if (cJSON_IsString(name) && watch)
            footprint->keys[footprint->count++] = changes_key(watch, name->valuestring);
        if (cJSON_IsString(name) && path)
            footprint->keys[footprint->count++] = changes_mount_key(path, name->valuestring);
    }
    return watch;
}

/* Fills @footprint from @watches, with room for two more keys. Returns the highest watch number. */
static int footprint_read(struct footprint *footprint, const cJSON *watches)
{
    size_t capacity = 2;
    int highest = 0;

    JSON_FOR_EACH (entry, watches)
        capacity += 1 + 2 * (size_t)cJSON_GetArraySize(json_get(entry, "names"));
    footprint->keys = must(calloc(capacity, sizeof(*footprint->keys)));

    JSON_FOR_EACH (entry, watches) {
        int watch = footprint_add(footprint, entry);

        highest = MAXIMUM(highest, watch);
    }
    return highest;
}

static void answer_read_footprint(struct answer *answer, struct prober *prober, struct span reply)
{
    CLEANUP(json_freep) cJSON *json = json_parse(scan_member(reply, "footprint"), NULL);
    struct footprint *footprint = &answer->footprint;
    int highest = footprint_read(footprint, json_get(json, "watches"));
    bool complete = json_get_bool(json, "complete");
    const char *stated = answer->is_error ? scan_member(answer->value, "code").data : NULL;
    long code = stated ? strtol(stated, NULL, 10) : 0;
    int64_t now = clock_now();

    /* not_visible is never wrong, only slow, so it is kept for a moment even if it is unwatched. */
    answer->keepable =
        code == ERROR_NOT_VISIBLE || (complete && code != ERROR_INTERNAL && code != ERROR_LIMIT);
    answer->reads_kernel = json_get_bool(json, "reads_kernel");
    if (answer->keepable && complete)
        answer->expires = now + (answer->reads_kernel ? KERNEL_AGE_MAX : AGE_MAX);
    if (answer->reads_kernel)
        footprint->keys[footprint->count++] = CHANGE_MODULE;
    if (scan_member(reply, "uses_probe").data) {
        footprint->keys[footprint->count++] = CHANGE_PROBE;
        /* A probe that is already due was skipped so as not to wake a GPU, so wait a second. */
        answer->expires = MINIMUM(answer->expires, MAXIMUM(prober_due(prober), now + SECONDS(1)));
    }
    footprint_sort(footprint);
    changes_follow_mounts(&prober->server->changes, footprint);

    if (highest > WATCH_NUMBER_MAX || json_get_bool(json, "out_of_watches"))
        changes_replace_inotify(&prober->server->changes);
}

static void server_note_driver_state(struct server *server, struct span text)
{
    CLEANUP(json_freep) cJSON *parsed = json_parse(text, NULL);
    const char *state = cJSON_GetStringValue(parsed);
    CLEANUP(buffer_deinit) struct buffer line = {0};

    if (!state || text_equal(state, server->driver_state))
        return;
    server->counters[COUNTER_DRIVER_CHANGES] += server->driver_state != NULL;
    free(server->driver_state);
    server->driver_state = must(strdup(state));
    log_info("%s", state);
    text_escape(&line, state);
    sd_notifyf(0, "STATUS=%s", line.data ? line.data : "");
}

static struct answer *worker_time_out(const struct question *question, uint64_t position,
                                      const struct child_result *result)
{
    struct answer *answer = answer_fail(
        ERROR_TIMEOUT,
        "no answer within a worker's limit of %d s (worker_timeout); is a file system hung?",
        result->code);

    log_error("a worker for uid %u's %s timed out", question->user->uid, question->method->name);
    answer->position = position;
    answer->hung_worker = result->pid;
    return answer;
}

static struct answer *worker_fail(const struct question *question,
                                  const struct child_result *result)
{
    const char *method = question->method->name;
    const char *how = result->end == PROBE_SIGNALED ? "signal" : "status";

    log_error("a worker for uid %u's %s ended with %s %d and no answer: %s", question->user->uid,
              method, how, result->code, result->noise->size ? result->noise->data : "");
    return answer_fail(ERROR_INTERNAL, WORKER_NAME " ended with %s %d and no answer", how,
                       result->code);
}

struct answer *worker_read_reply(struct prober *prober, const struct question *question,
                                 uint64_t position, const struct child_result *result,
                                 struct span *need)
{
    struct span reply = {result->output->data, result->output->size};

    *need = (struct span){0};
    if (result->end == PROBE_TIMED_OUT)
        return worker_time_out(question, position, result);
    if (result->end != PROBE_EXITED || result->code != 0 || scan_check(&reply, JSON_DEPTH_MAX) < 0)
        return worker_fail(question, result);

    struct span success = scan_member(reply, "result");
    struct span value = success.data ? success : scan_member(reply, "error");
    if (!value.data)
        return worker_fail(question, result);

    struct answer *answer = answer_new(value);
    answer->is_error = !success.data;
    answer->position = position;
    answer_read_footprint(answer, prober, reply);

    /* Only a worker that read no user's files is believed about the machine. */
    if (question->method->scope == SCOPE_MACHINE && !answer->is_error) {
        *need = scan_member(reply, "needs_probe");
        if (!need->data && answer_is_unchanged(answer, &prober->server->changes))
            server_note_driver_state(prober->server, scan_member(reply, "driver_state"));
    }
    return answer;
}
