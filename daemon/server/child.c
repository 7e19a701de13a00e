#include "daemon/server/child.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "common/clock.h"
#include "common/process.h"

enum {
    STREAM_OUTPUT,
    STREAM_NOISE,
    STREAM_COUNT
};

struct stream {
    uv_poll_t poll;
    int fd;
    size_t limit;
    struct buffer data;
};

struct child {
    struct list link;
    struct child_options options;
    pid_t pid;
    bool timed_out;
    uv_timer_t deadline;
    struct stream streams[STREAM_COUNT];
    unsigned open_handles;
};

static void child_on_close(uv_handle_t *handle)
{
    struct child *child = handle->data;

    if (--child->open_handles)
        return;
    for (int i = 0; i < STREAM_COUNT; i++)
        buffer_deinit(&child->streams[i].data);
    free(child);
}

static void stream_close(struct stream *stream)
{
    if (stream->fd >= 0)
        uv_close((uv_handle_t *)&stream->poll, child_on_close);
    fd_closep(&stream->fd);
}

static void stream_on_readable(uv_poll_t *poll, UNUSED int status, UNUSED int events)
{
    struct stream *stream = CONTAINER_OF(poll, struct stream, poll);

    if (stream->fd >= 0 && buffer_read_tail(&stream->data, stream->fd, stream->limit) != -EAGAIN)
        stream_close(stream);
}

/* Sets *@writer to the child's end. */
static int stream_open(struct stream *stream, struct child *child, size_t limit, int *writer)
{
    int r = pipe_open_for_reading(&stream->fd, writer);

    if (r < 0 || (r = uv_poll_init(child->deadline.loop, &stream->poll, stream->fd)) < 0) {
        fd_closep(&stream->fd);
        return r;
    }
    stream->limit = limit;
    stream->poll.data = child;
    child->open_handles++;
    return uv_poll_start(&stream->poll, UV_READABLE, stream_on_readable);
}

static void child_free(struct child *child)
{
    list_remove(&child->link);
    for (int i = 0; i < STREAM_COUNT; i++)
        stream_close(&child->streams[i]);
    uv_close((uv_handle_t *)&child->deadline, child_on_close);
}

/* Reports without waiting for the pipes to end, as a child of the driver may hold them. */
static void child_report(struct child *child, enum probe_end end, int code)
{
    struct stream *streams = child->streams;

    for (int i = 0; i < STREAM_COUNT; i++) {
        stream_on_readable(&streams[i].poll, 0, 0);
        stream_close(&streams[i]);
    }

    struct child_result result = {end, code, &streams[STREAM_OUTPUT].data,
                                  &streams[STREAM_NOISE].data, child->pid};
    child->options.on_result(child->options.data, &result);
}

static void child_on_deadline(uv_timer_t *timer)
{
    struct child *child = timer->data;

    kill(-child->pid, SIGKILL);
    child->timed_out = true;
    child_report(child, PROBE_TIMED_OUT, (int)child->options.seconds);
}

static void child_on_slow(uv_timer_t *timer)
{
    struct child *child = timer->data;
    int64_t rest = SECONDS(child->options.seconds) - child->options.slow_ms;

    uv_timer_start(timer, child_on_deadline, (uint64_t)MAXIMUM(rest, 0), 0);
    child->options.on_slow(child->options.data);
}

static void child_on_exit(struct child *child, int status)
{
    int code;
    enum probe_end end = probe_end_from_status(status, &code);

    if (child->timed_out)
        child->options.on_late_exit(child->options.late_data);
    else
        child_report(child, end, code);
    child_free(child);
}

struct child *children_find(struct children *children, pid_t pid)
{
    LIST_FOR_EACH (struct child, child, &children->all, link)
        if (child->pid == pid)
            return child;
    return NULL;
}

/* Reaps orphans too, which the daemon inherits when it is a container's first process. */
static void children_on_signal(uv_signal_t *signal, UNUSED int number)
{
    struct children *children = CONTAINER_OF(signal, struct children, signal);
    int status;

    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        struct child *child = children_find(children, pid);
        if (child)
            child_on_exit(child, status);
    }
}

void children_init(struct children *children, uv_loop_t *loop)
{
    list_init(&children->all);
    uv_signal_init(loop, &children->signal);
    uv_signal_start(&children->signal, children_on_signal, SIGCHLD);
}

void children_kill(struct children *children)
{
    LIST_FOR_EACH (struct child, child, &children->all, link)
        kill(-child->pid, SIGKILL);
}

/* This avoids uv_spawn(), whose fork() blocks the loop for longer as the cache grows. */
static int child_spawn(struct child *child)
{
    const struct child_options *options = &child->options;
    CLEANUP(fd_closep) int output = -1;
    CLEANUP(fd_closep) int noise = -1;
    CLEANUP(fd_closep) int input = memfd_create("job", MFD_CLOEXEC);
    int r = input < 0 ? -errno : fd_write_all(input, options->input.data, options->input.size);

    if (r == 0)
        r = stream_open(&child->streams[STREAM_OUTPUT], child, options->output_limit, &output);
    if (r == 0)
        r = stream_open(&child->streams[STREAM_NOISE], child, PROBE_NOISE_MAX, &noise);
    if (r < 0)
        return r;

    int fds[PROCESS_FD_COUNT] = {input, noise, noise, options->lent_fd};
    fds[options->output_fd] = output;
    lseek(input, 0, SEEK_SET);
    return process_spawn(&child->pid, (const char *[]){options->program, options->argument, NULL},
                         options->environment ?: (const char *[]){NULL}, fds);
}

pid_t child_start(struct children *children, const struct child_options *options)
{
    struct child *child = NEW(struct child);

    *child = (struct child){.options = *options, .streams = {{.fd = -1}, {.fd = -1}}};
    list_append(&children->all, &child->link);
    uv_timer_init(children->signal.loop, &child->deadline);
    child->deadline.data = child;
    child->open_handles = 1;

    int r = child_spawn(child);
    if (r < 0) {
        child_free(child);
        return r;
    }
    uv_update_time(children->signal.loop);
    uv_timer_start(&child->deadline, child_on_slow,
                   (uint64_t)MINIMUM(options->slow_ms, SECONDS(options->seconds)), 0);
    return child->pid;
}
