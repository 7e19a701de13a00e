#include "client/cli/command.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#include "client/cli/streams.h"
#include "common/clock.h"
#include "common/process.h"

#define RENEW_SECONDS_MAX 86400

#define LINKS_MAX 40

#define WRITE_RETRY_MS 2000

void invocation_renew_every(struct invocation *invocation, int seconds)
{
    invocation->renew_seconds = MINIMUM(MAXIMUM(seconds, 1), RENEW_SECONDS_MAX);
}

int command_fail(const struct cudaq_client *client, int error)
{
    return cli_fail(error == -EINVAL ? EXIT_USAGE : EXIT_NO_ANSWER, "%s",
                    cudaq_client_error(client));
}

/* Parses and frees what the library returned. */
static int answer_parse(char *text, cJSON **result)
{
    const char *why;

    *result = json_parse(span_of(text), &why);
    free(text);
    return *result ? EXIT_YES : cli_fail(EXIT_NO_ANSWER, "the answer is %s", why);
}

int command_ask(const struct invocation *invocation, cJSON **result)
{
    char *text;
    int r = cudaq_client_call(invocation->client, invocation->method, json_text(invocation->params),
                              &text);

    if (r < 0)
        return command_fail(invocation->client, r);
    if (json_get_bool(invocation->params, "explain") && !json_get_bool(invocation->local, "json"))
        cli_warn("answered by %s", cudaq_client_source(invocation->client));
    return answer_parse(text, result);
}

static int command_print(const struct invocation *invocation, const cJSON *result,
                         struct output *out)
{
    if (json_get_bool(invocation->local, "json")) {
        print_json(out, result, out->terminal);
        return EXIT_YES;
    }

    print_keep_paths(result);
    int status = invocation->command->print(invocation, result, out);
    print_keep_paths(NULL);
    return status;
}

static int file_overwrite(const char *path, const char *data, size_t size)
{
    CLEANUP(fd_closep) int fd = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);

    return fd < 0 ? -errno : fd_write_all(fd, data, size);
}

/* The temporary file is hidden and has no suffix, so that no collector picks it up. */
static int file_write_beside(const char *path, const struct stat *old, const char *data,
                             size_t size)
{
    char *neighbour = pool_printf("%s/.%.200s.XXXXXX", path_parent(path), path_name(path));
    CLEANUP(fd_closep) int fd = mkostemp(neighbour, O_CLOEXEC);
    mode_t mask = umask(0);

    umask(mask);
    if (fd < 0)
        return -errno;

    int r = fd_write_all(fd, data, size);
    if (r == 0 && old && geteuid() == 0 && fchown(fd, old->st_uid, old->st_gid) < 0 &&
        errno != EPERM && errno != EINVAL)
        r = -errno;
    if (r == 0 && (fchmod(fd, old ? old->st_mode & 0777 : 0644 & ~mask) < 0 || fsync(fd) < 0 ||
                   rename(neighbour, path) < 0))
        r = -errno;
    if (r < 0)
        unlink(neighbour);
    return r;
}

/* Follows links at the end of @path, even to a file that is yet to be made. */
static const char *path_follow(const char *path)
{
    char target[PATH_MAX];
    ssize_t size;

    for (int i = 0; i < LINKS_MAX && (size = readlink(path, target, sizeof(target))) > 0; i++) {
        const char *text = pool_strndup(target, (size_t)size);
        path = *text == '/' ? text : path_join(path_parent(path), text);
    }
    return path;
}

static bool stream_is_file(int fd, const struct stat *file)
{
    struct stat stream;

    return fstat(fd, &stream) == 0 && stream.st_dev == file->st_dev &&
           stream.st_ino == file->st_ino;
}

int file_replace(const char *path, const char *data, size_t size)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    sigset_t all;
    sigset_t before;

    /* A path such as /dev/stdout is written through its stream, which may be appending to a log. */
    for (int fd = STDOUT_FILENO; exists && fd <= STDERR_FILENO; fd++)
        if (stream_is_file(fd, &old))
            return fd_write_all(fd, data, size);
    if (exists && !S_ISREG(old.st_mode))
        return file_overwrite(path, data, size);

    /* Signals are blocked until the temporary file is gone, so a stopped watch leaves none. */
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    int r = file_write_beside(path_follow(path), exists ? &old : NULL, data, size);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return r;
}

/* Prints @result into @text. Returns the command's status. */
static int command_render(const struct invocation *invocation, const cJSON *result,
                          struct buffer *text)
{
    CLEANUP(freep) char *data = NULL;
    size_t size = 0;
    struct output out = {.file = open_memstream(&data, &size)};
    int status = out.file ? command_print(invocation, result, &out) : EXIT_YES;

    buffer_deinit(text);
    text->failed = !out.file || fclose(out.file) != 0;
    buffer_append(text, data, size);
    return text->failed ? cli_fail(EXIT_NO_ANSWER, "out of memory") : status;
}

static int command_print_to_file(const struct invocation *invocation, const cJSON *result,
                                 const char *path)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    int status = command_render(invocation, result, &text);
    int r = status == EXIT_YES ? file_replace(path, text.data, text.size) : 0;

    return r < 0 ? cli_fail(EXIT_NO_ANSWER, "cannot write %s: %s", path, strerror(-r)) : status;
}

int command_emit(const struct invocation *invocation, const cJSON *result)
{
    const struct command *command = invocation->command;
    const char *path = json_get_string(invocation->local, "output");
    struct output out = output_for(stdout);
    int status = path ? command_print_to_file(invocation, result, path)
                      : command_print(invocation, result, &out);

    if (streams_flush() != EXIT_YES)
        return EXIT_NO_ANSWER;
    if (status == EXIT_YES && command->is_yes && !command->is_yes(result))
        return EXIT_NO;
    return status;
}

/* A watch that has given its first answer. It outlasts a lost daemon and a full disk. */
struct follower {
    const struct invocation *invocation;
    const char *path;        /* Of --output, or NULL. */
    struct buffer unwritten; /* What that file should hold. Its data is NULL if it does. */
    int64_t renewal;
    int ask_error; /* These two errors were reported last, and are not repeated. */
    int write_error;
};

static void follower_plan_renewal(struct follower *follower)
{
    int seconds = follower->invocation->renew_seconds;

    follower->renewal = seconds ? clock_now() + SECONDS(seconds) : CLOCK_NEVER;
}

/* Sets *@text to the next answer, or to the present one when it is time to renew. */
static int follower_ask(struct follower *follower, char **text)
{
    const struct invocation *invocation = follower->invocation;
    int wait = MINIMUM(clock_until(follower->renewal),
                       follower->unwritten.data ? WRITE_RETRY_MS : INT_MAX);
    int r = cudaq_client_next(invocation->client, wait, text);

    if (r == -EAGAIN && clock_now() < follower->renewal)
        return r;
    if (r == -EAGAIN)
        r = cudaq_client_call(invocation->client, invocation->method, json_text(invocation->params),
                              text);
    if (r < 0 && r != follower->ask_error)
        cli_warn("%s; still watching", cudaq_client_error(invocation->client));
    follower->ask_error = r;
    follower_plan_renewal(follower);
    return r;
}

static void follower_write(struct follower *follower)
{
    int r = file_replace(follower->path, follower->unwritten.data, follower->unwritten.size);

    if (r == 0)
        buffer_deinit(&follower->unwritten);
    else if (r != follower->write_error)
        cli_warn("cannot write %s: %s; still watching", follower->path, strerror(-r));
    follower->write_error = r;
}

static int follower_advance(struct follower *follower)
{
    int status = EXIT_YES;
    cJSON *result;
    char *text;

    if (follower_ask(follower, &text) == 0 && (status = answer_parse(text, &result)) == EXIT_YES)
        status = follower->path ? command_render(follower->invocation, result, &follower->unwritten)
                                : command_emit(follower->invocation, result);
    if (status != EXIT_YES)
        buffer_deinit(&follower->unwritten);
    if (follower->unwritten.data)
        follower_write(follower);
    return status;
}

/* Emits each answer until a status is above EXIT_NO, and returns that. The pool does not grow. */
static int command_watch(const struct invocation *invocation)
{
    struct cudaq_client *client = invocation->client;
    struct follower follower = {invocation, json_get_string(invocation->local, "output")};
    cJSON *result;
    char *text;
    int r = cudaq_client_watch(client, invocation->method, json_text(invocation->params));

    if (r < 0 || (r = cudaq_client_next(client, -1, &text)) < 0)
        return command_fail(client, r);

    int status = answer_parse(text, &result) ?: command_emit(invocation, result);
    follower_plan_renewal(&follower);
    while (status <= EXIT_NO) {
        const void *mark = pool_mark();

        status = follower_advance(&follower);
        pool_release(mark);
    }
    return status;
}

int command_run(struct invocation *invocation)
{
    cJSON *result = NULL;

    if (json_get_bool(invocation->local, "watch"))
        return command_watch(invocation);

    int status = command_ask(invocation, &result);
    return status == EXIT_YES ? command_emit(invocation, result) : status;
}
