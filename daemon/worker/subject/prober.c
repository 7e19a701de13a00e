#include "subject/prober.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "common/clock.h"
#include "common/process.h"
#include "common/text.h"
#include "proto/job.h"
#include "proto/protocol.h"
#include "subject/crowd.h"

#define TURN_WAIT_MAX SECONDS(30)

enum {
    POLL_REPORT,
    POLL_NOISE,
    POLL_EXIT,
    POLL_COUNT
};

struct run {
    pid_t pid;
    struct pollfd polls[POLL_COUNT];
    struct buffer report;
    struct buffer noise;
};

static void run_deinit(struct run *run)
{
    for (int i = 0; i < POLL_COUNT; i++)
        fd_closep(&run->polls[i].fd);
    buffer_deinit(&run->report);
    buffer_deinit(&run->noise);
}

static int run_start(struct run *run, const cJSON *arguments, const char *const envp[])
{
    CLEANUP(freep) char *program = process_find_helper(NULL, ".", PROBE_NAME);
    CLEANUP(fd_closep) int input = -1;
    CLEANUP(fd_closep) int report = -1;
    CLEANUP(fd_closep) int noise = -1;
    struct buffer text = {0};
    sigset_t signals;
    int ends[2];

    if (!program)
        return -ENOMEM;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    if ((run->polls[POLL_EXIT].fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC)) < 0)
        return -errno;

    int r = pipe_open_for_reading(&run->polls[POLL_REPORT].fd, &report);
    if (r < 0 || (r = pipe_open_for_reading(&run->polls[POLL_NOISE].fd, &noise)) < 0)
        return r;
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -errno;
    input = ends[0];
    close(ends[1]);

    json_print(&text, arguments);
    return process_spawn(&run->pid, (const char *[]){program, pool_take(&text), NULL}, envp,
                         (int[]){input, noise, noise, report});
}

static void run_collect(struct run *run)
{
    if (buffer_read_tail(&run->report, run->polls[POLL_REPORT].fd, PROBE_REPORT_MAX) != -EAGAIN)
        fd_closep(&run->polls[POLL_REPORT].fd);
    if (buffer_read_tail(&run->noise, run->polls[POLL_NOISE].fd, PROBE_NOISE_MAX) != -EAGAIN)
        fd_closep(&run->polls[POLL_NOISE].fd);
}

/* Waits for the exit, not for the pipes: a process that the driver started may hold them open. */
static enum probe_end run_wait(struct run *run, int seconds, int *code)
{
    int64_t deadline = clock_now() + SECONDS(seconds);

    do {
        struct signalfd_siginfo signal;
        int status;

        poll(run->polls, POLL_COUNT, clock_until(deadline));
        while (read(run->polls[POLL_EXIT].fd, &signal, sizeof(signal)) > 0)
            continue;

        bool exited = waitpid(run->pid, &status, WNOHANG) == run->pid;
        run_collect(run);
        if (exited)
            return probe_end_from_status(status, code);
    } while (clock_now() < deadline);

    /* It may be past killing, so it is left for init to reap. */
    kill(-run->pid, SIGKILL);
    *code = seconds;
    return PROBE_TIMED_OUT;
}

/* An impatient method gets NULL if the probe has not ended by @patience. */
static cJSON *probe_run(struct subject *subject, const char *key, const cJSON *arguments,
                        const char *const envp[], int64_t patience)
{
    CLEANUP(run_deinit) struct run run = {0};
    int seconds = (int)subject->config->probe_timeout;
    enum probe_end end = PROBE_NOT_STARTED;

    seconds = MINIMUM(seconds, clock_until(patience) / 1000 + 1);

    for (int i = 0; i < POLL_COUNT; i++)
        run.polls[i] = (struct pollfd){.fd = -1, .events = POLLIN};
    int code = -run_start(&run, arguments, envp);
    if (!code)
        end = run_wait(&run, seconds, &code);
    if (end == PROBE_TIMED_OUT && seconds < (int)subject->config->probe_timeout)
        return NULL;
    return probe_record_new(key, end, code, &run.report, &run.noise);
}

static int64_t prober_patience(const struct prober *prober)
{
    return prober->impatient ? clock_now() + SECONDS(METHOD_PATIENCE_SECONDS) - 1 : CLOCK_NEVER;
}

/* A probe inherits these limits, and can fail for them. */
static const char *probe_circumstances(const struct subject *subject, const char *key)
{
    static const int resources[] = {RLIMIT_AS,     RLIMIT_DATA,  RLIMIT_MEMLOCK,
                                    RLIMIT_NOFILE, RLIMIT_NPROC, RLIMIT_STACK};
    struct buffer text = {0};

    buffer_printf(&text, "%s %u", key, subject->config->probe_timeout);
    for (size_t i = 0; i < LENGTH(resources); i++) {
        struct rlimit limit = {0};

        getrlimit(resources[i], &limit);
        buffer_printf(&text, " %ju", (uintmax_t)limit.rlim_cur);
    }
    return pool_take(&text);
}

static cJSON *probe_run_in_crowd(struct subject *subject, const char *key, const cJSON *arguments)
{
    int64_t patience = prober_patience(subject->prober);
    int64_t longest = TURN_WAIT_MAX + SECONDS(subject->config->probe_timeout + 1);
    struct crowd crowd = CROWD_ALONE;
    cJSON *record = crowd_join(&crowd, probe_circumstances(subject, key),
                               MINIMUM(patience, clock_now() + longest));

    if (json_has_string(record, "key", key))
        return record;
    crowd_take_turn(&crowd, key, MINIMUM(patience, clock_now() + TURN_WAIT_MAX));
    record = clock_now() < patience
                 ? probe_run(subject, key, arguments, PROBE_ENVIRONMENT, patience)
                 : NULL;
    crowd_leave(&crowd, record);
    return record;
}

/* A library may have written to the report's descriptor too, so lines not ours are skipped. */
static cJSON *report_merge(const char *text)
{
    cJSON *report = cJSON_CreateObject();

    ARRAY_FOR_EACH (line, strings_split(text, "\n")) {
        cJSON *object = json_parse(span_of(*line), NULL);

        while (cJSON_IsObject(object) && object->child) {
            cJSON *member = cJSON_DetachItemViaPointer(object, object->child);
            cJSON_DeleteItemFromObjectCaseSensitive(report, member->string);
            cJSON_AddItemToObject(report, member->string, member);
        }
    }
    return report;
}

static const struct probe_outcome *outcome_from_record(const cJSON *record)
{
    if (!record)
        return NULL;

    struct probe_outcome *outcome = POOL_NEW(struct probe_outcome);
    outcome->end = (enum probe_end)json_get_integer(record, "end", PROBE_NOT_STARTED);
    outcome->code = (int)json_get_integer(record, "code", 0);
    outcome->report = report_merge(json_get_string(record, "report"));
    outcome->noise = string_trim(json_get_string(record, "noise"));
    outcome->time = json_get_integer(record, "time", 0);
    return outcome;
}

/* The daemon backs off by itself. A caller's own worker goes by the record's age. */
static bool last_probe_is_due(const struct subject *subject)
{
    const cJSON *record = subject->prober->last;
    int64_t age = time(NULL) - json_get_integer(record, "time", 0);

    if (subject->in_daemon)
        return subject->prober->due;
    if (json_get_integer(record, "end", -1) != PROBE_EXITED || json_get_integer(record, "code", -1))
        return age >= PROBE_RETRY_SECONDS;
    return subject->config->probe_interval && age >= subject->config->probe_interval;
}

static void reply_set(struct subject *subject, const char *key, cJSON *value)
{
    cJSON_DeleteItemFromObjectCaseSensitive(subject->prober->reply, key);
    cJSON_AddItemToObject(subject->prober->reply, key, value);
}

const struct probe_outcome *probe_machine(struct subject *subject, const char *key,
                                          const cJSON *arguments, bool may_start)
{
    if (subject->root || !subject->config->probe)
        return NULL;

    bool fits = text_equal(json_get_string(subject->prober->last, "key"), key);
    bool start = may_start && (!fits || last_probe_is_due(subject));
    reply_set(subject, "uses_probe", cJSON_CreateTrue());
    if (start && !subject->in_daemon) {
        cJSON *record = probe_run_in_crowd(subject, key, arguments);
        reply_set(subject, "probe", record);
        return outcome_from_record(record);
    }
    if (start) {
        cJSON *need = cJSON_CreateObject();
        json_add_string(need, "key", key);
        cJSON_AddItemToObject(need, "arguments", cJSON_Duplicate(arguments, true));
        reply_set(subject, "needs_probe", need);
    }
    /* While a repeat is under way, the last outcome is more telling than none. */
    return fits ? outcome_from_record(subject->prober->last) : NULL;
}

const struct probe_outcome *probe_as_caller(struct subject *subject, const cJSON *arguments)
{
    struct strings envp = {0};

    if (subject->root || subject->in_daemon)
        return NULL;
    JSON_FOR_EACH (variable, subject->variables)
        if (cJSON_IsString(variable))
            ARRAY_PUSH(envp, pool_printf("%s=%s", variable->string, variable->valuestring));
    ARRAY_PUSH(envp, NULL);
    return outcome_from_record(
        probe_run(subject, NULL, arguments, envp.items, prober_patience(subject->prober)));
}

const struct probe_outcome *probe_as_caller_within(const struct subject *subject,
                                                   const cJSON *arguments, int seconds)
{
    struct subject hasty = *subject;
    struct config config = *subject->config;

    config.probe_timeout = MINIMUM(config.probe_timeout, (unsigned)seconds);
    hasty.config = &config;
    return probe_as_caller(&hasty, arguments);
}

void probe_note_state(struct subject *subject, const char *line)
{
    reply_set(subject, "driver_state", cJSON_CreateString(line));
}
