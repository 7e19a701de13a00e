#include "client/lib/worker.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "build-config.h"
#include "client/lib/channel.h"
#include "common/clock.h"
#include "common/process.h"
#include "proto/job.h"

/* A killed worker gets this long to exit. One that is stuck in a dead mount never does. */
#define KILL_GRACE_MS 100

#define REAP_INTERVAL_MAX_MS 128

struct worker {
    pid_t pid;              /* It is 0 once the worker is reaped. */
    struct channel channel; /* Its standard input, output and error. */
    struct buffer noise;    /* The first line that was not an answer. */
};

#ifdef CLIENT_IS_SHARED
static char own_file[PATH_MAX];

/* The loader may know this library by a relative path, which a later chdir() would spoil. */
__attribute__((constructor)) static void library_note_own_file(void)
{
    int error = errno;
    Dl_info info;

    if (!dladdr(own_file, &info) ||
        !(*info.dli_fname == '/' ? memccpy(own_file, info.dli_fname, '\0', PATH_MAX)
                                 : realpath(info.dli_fname, own_file)))
        *own_file = '\0';
    errno = error;
}
#endif

static char *worker_find_program(void)
{
#ifdef CLIENT_IS_SHARED
    if (*own_file)
        return process_find_helper(own_file, LIB_TO_HELPERS, WORKER_NAME);
#endif
    return process_find_helper(NULL, BIN_TO_HELPERS, WORKER_NAME);
}

static int worker_start(struct worker *worker, struct cudaq_client *client)
{
    CLEANUP(freep) char *program = worker_find_program();
    int ends[2];

    if (!program)
        return client_fail_memory(client);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return client_fail(client, -errno, "cannot start %s: %m", program);

    int r = process_spawn(&worker->pid, (const char *[]){program, NULL}, (const char *[]){NULL},
                          (int[]){ends[1], ends[1], ends[1], -1});
    close(ends[1]);
    if (r < 0) {
        close(ends[0]);
        return client_fail(client, r, "cannot start %s: %s", program, strerror(-r));
    }
    worker->channel.fd = ends[0];
    return 0;
}

/*
 * Reaps the worker if it has ended, and says whether it has. The host program may have reaped it
 * first, and then its pid may be another's: so nothing is killed before this says no.
 */
static bool worker_reap(struct worker *worker, int options)
{
    while (worker->pid) {
        pid_t pid = waitpid(worker->pid, NULL, options);

        if (pid == 0)
            return false;
        if (pid > 0 || errno != EINTR)
            worker->pid = 0;
    }
    return true;
}

/*
 * Reads a line. It gives -ECONNRESET once the worker has ended, even without an end of file: a
 * child that another thread forked at the wrong moment holds the worker's end of the socket.
 */
static int worker_read(struct worker *worker, int64_t deadline, struct span *line)
{
    for (int pause = 1;; pause = MINIMUM(pause * 2, REAP_INTERVAL_MAX_MS)) {
        int64_t until = worker->pid ? MINIMUM(deadline, clock_now() + pause) : 0;
        int r = channel_receive(&worker->channel, line, until);

        if (r != -ETIMEDOUT)
            return r;
        if (!worker->pid)
            return -ECONNRESET;
        if (!worker_reap(worker, WNOHANG) && clock_now() >= deadline)
            return r;
    }
}

/* Reads up to the answer and sets *@message to it. Returns 0 or the channel's error. */
static int worker_receive(struct worker *worker, int64_t deadline, struct span *message)
{
    int r;

    while ((r = worker_read(worker, deadline, message)) == 0) {
        struct span line = *message;

        if (scan_check(message, JSON_DEPTH_MAX) == 0)
            break;
        if (!worker->noise.size)
            buffer_append(&worker->noise, line.data, line.size);
    }
    return r;
}

/* Reaps the worker if it ends by @deadline, and says whether it has. */
static bool worker_wait(struct worker *worker, int64_t deadline)
{
    struct span line;
    int r;

    while ((r = worker_read(worker, deadline, &line)) == 0)
        continue;

    /* A worker whose output has ended is exiting, so a blocking wait for it is short. */
    return worker_reap(worker, r == -ECONNRESET ? 0 : WNOHANG);
}

void worker_reap_abandoned(struct cudaq_client *client)
{
    for (size_t i = 0; i < LENGTH(client->abandoned); i++)
        if (client->abandoned[i] && waitpid(client->abandoned[i], NULL, WNOHANG) != 0)
            client->abandoned[i] = 0;
}

static void worker_finish(struct worker *worker, struct cudaq_client *client, int64_t deadline)
{
    bool ended = worker_wait(worker, deadline);

    if (!ended) {
        kill(worker->pid, SIGKILL);
        ended = worker_wait(worker, clock_now() + KILL_GRACE_MS);
    }
    worker_reap_abandoned(client);
    for (size_t i = 0; !ended && i < LENGTH(client->abandoned); i++)
        if ((ended = !client->abandoned[i]))
            client->abandoned[i] = worker->pid;
    channel_close(&worker->channel);
    buffer_deinit(&worker->noise);
}

static int worker_fail(const struct worker *worker, struct cudaq_client *client, int error)
{
    if (error == -ETIMEDOUT)
        return client_fail(client, error, "no answer within the timeout of %d ms", client->timeout);
    if (error != -ECONNRESET)
        return client_fail(client, error, "cannot talk to " WORKER_NAME ": %s", strerror(-error));
    return client_fail(client, -EIO, WORKER_NAME " ended without an answer%s%s",
                       worker->noise.size ? ": " : "",
                       worker->noise.size ? worker->noise.data : "");
}

static void client_keep_probe(struct cudaq_client *client, struct span record)
{
    if (!record.data)
        return;
    free(client->last_probe);
    client->last_probe = strndup(record.data, record.size);
}

int worker_run(const struct question *question, const struct buffer *job, char **result)
{
    struct worker worker = {.channel = CHANNEL_CLOSED};
    struct span message = {0};
    int r = worker_start(&worker, question->client);

    if (r < 0)
        return r;

    /* A worker that could not start has printed its reason, so its output is still read. */
    r = channel_send(&worker.channel, job, question->deadline);
    if (r == 0 || r == -ECONNRESET)
        r = worker_receive(&worker, question->deadline, &message);

    if (r == 0)
        client_keep_probe(question->client, scan_member(message, "probe"));

    int64_t patience = r == -ETIMEDOUT ? 0 : clock_now() + SECONDS(1);
    r = r < 0 ? worker_fail(&worker, question->client, r)
              : client_read_answer(question->client, message, result);
    worker_finish(&worker, question->client, MINIMUM(patience, question->deadline));
    return r;
}
