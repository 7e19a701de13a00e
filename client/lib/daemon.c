#include "client/lib/daemon.h"

#include <errno.h>
#include <poll.h>
#include <pwd.h>
#include <string.h>
#include <sys/socket.h>

#include "client/lib/context.h"
#include "common/clock.h"
#include "common/socket.h"
#include "common/text.h"

/*
 * How long a busy daemon may be silent. For a question about the machine, the caller's own worker
 * would start CUDA, so it waits as long as the daemon's watchdog does.
 */
#define MACHINE_PATIENCE SECONDS(30)
#define OTHER_PATIENCE SECONDS(10)

#define RETRY_FIRST_MS 10
#define RETRY_LAST_MS 500

static const char *daemon_path(const struct cudaq_client *client)
{
    return client->socket ?: PROTOCOL_SOCKET;
}

static int daemon_fail(const struct question *question, int error)
{
    struct cudaq_client *client = question->client;
    const char *path = daemon_path(client);

    if (error == -ETIMEDOUT && clock_now() >= question->deadline)
        return client_fail(client, error, "no answer from %s within the timeout of %d ms", path,
                           client->timeout);
    if (error == -ETIMEDOUT)
        return client_fail(client, -EHOSTDOWN, "the daemon at %s shows no sign of life", path);
    return client_fail(client, error, "no daemon answers at %s: %s", path, strerror(-error));
}

/* Half of the timeout is left for the caller's own worker. */
static int64_t daemon_patience(const struct question *question)
{
    return MINIMUM(question->method->scope == SCOPE_MACHINE ? MACHINE_PATIENCE : OTHER_PATIENCE,
                   MAXIMUM(question->client->timeout / 2, SECONDS(1)));
}

bool daemon_lives(const struct question *question, const struct channel *channel,
                  struct pulse *pulse)
{
    return pulse_check(pulse, daemon_path(question->client), channel->fd,
                       daemon_patience(question));
}

/* When to stop waiting and look at the pulse. A daemon on a named socket has no substitute. */
static int64_t daemon_next_look(const struct question *question)
{
    if (question->client->socket)
        return question->deadline;
    return MINIMUM(question->deadline, clock_now() + PULSE_MS);
}

static bool user_is_trusted(uid_t uid)
{
    struct passwd entry;
    struct passwd *found = NULL;
    char strings[4096];

    if (uid == 0 || uid == geteuid())
        return true;
    getpwnam_r(PROTOCOL_USER, &entry, strings, sizeof(strings), &found);
    return found && found->pw_uid == uid;
}

/* A stranger's daemon could name any file to load, so it gives only reports, on a named socket. */
static int daemon_check_owner(const struct question *question, int fd)
{
    struct ucred peer;
    socklen_t size = sizeof(peer);

    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
        return daemon_fail(question, -errno);
    if ((question->client->socket && (question->method->flags & METHOD_REPORT)) ||
        user_is_trusted(peer.uid))
        return 0;
    return client_fail(question->client, -EREMOTE,
                       "%s belongs to uid %u, not to root, " PROTOCOL_USER " or this user",
                       daemon_path(question->client), peer.uid);
}

static int daemon_connect(const struct question *question, struct channel *channel)
{
    CLEANUP(pulse_reset) struct pulse pulse = PULSE_NEW;

    do
        channel->fd =
            socket_connect(daemon_path(question->client), clock_until(daemon_next_look(question)));
    while (channel->fd == -ETIMEDOUT && clock_now() < question->deadline &&
           daemon_lives(question, channel, &pulse));
    return channel->fd < 0 ? daemon_fail(question, channel->fd)
                           : daemon_check_owner(question, channel->fd);
}

int daemon_receive(const struct question *question, struct channel *channel, struct span *message)
{
    CLEANUP(pulse_reset) struct pulse pulse = PULSE_NEW;
    int r;

    do
        r = channel_receive(channel, message, daemon_next_look(question));
    while (r == -ETIMEDOUT && clock_now() < question->deadline &&
           daemon_lives(question, channel, &pulse));
    if (r == 0 && scan_check(message, JSON_DEPTH_MAX) < 0)
        r = -EPROTO;
    return r < 0 ? daemon_fail(question, r) : 0;
}

/* Sends @question's params between @before and @after, and reads the reply. */
static int daemon_try(const struct question *question, struct channel *channel, const char *before,
                      const char *after, char **result)
{
    CLEANUP(buffer_deinit) struct buffer request = {0};
    struct span message;
    int r = daemon_connect(question, channel);

    if (r < 0)
        return r;

    buffer_printf(&request, "{\"jsonrpc\":\"2.0\",\"id\":1,%s\"method\":\"%s\",\"params\":", before,
                  question->method->name);
    r = context_print_params(question, AUDIENCE_DAEMON, &request);
    if (r < 0)
        return r;
    buffer_printf(&request, "%s}\n", after);

    /* A daemon that hangs up early has sent its reason first, so the reply is still read. */
    r = channel_send(channel, &request,
                     question->client->socket
                         ? question->deadline
                         : MINIMUM(question->deadline, clock_now() + daemon_patience(question)));
    if (r < 0 && r != -ECONNRESET)
        return daemon_fail(question, r);

    r = daemon_receive(question, channel, &message);
    return r < 0 ? r : client_read_answer(question->client, message, result);
}

/* Until when to wait at a limit. A search is quicker in the caller's own worker, if it may use
 * that. */
static int64_t daemon_retry_deadline(const struct question *question)
{
    enum method_scope scope = question->method->scope;

    if (scope == SCOPE_DAEMON || (scope != SCOPE_MACHINE && !question->client->socket))
        return 0;
    return question->deadline - (question->client->socket ? 0 : question->client->timeout / 2);
}

static int daemon_request(const struct question *question, struct channel *channel,
                          const char *before, const char *after, char **result)
{
    for (int pause = RETRY_FIRST_MS;; pause = MINIMUM(pause * 2, RETRY_LAST_MS)) {
        int r = daemon_try(question, channel, before, after, result);

        if (r != -EBUSY || !text_ends_with(cudaq_client_error(question->client), LIMIT_PASSES) ||
            clock_now() + pause >= daemon_retry_deadline(question))
            return r;
        channel_close(channel);
        poll(NULL, 0, pause);
    }
}

int daemon_ask(const struct question *question, char **result)
{
    CLEANUP(channel_close) struct channel channel = CHANNEL_CLOSED;

    return daemon_request(question, &channel, "", "", result);
}

int daemon_subscribe(const struct question *question, struct channel *channel)
{
    CLEANUP(freep) char *result = NULL;
    int r =
        daemon_request(question, channel, "\"method\":\"subscribe\",\"params\":{", "}", &result);

    if (r < 0)
        channel_close(channel);
    return r;
}
