#include "daemon/server/connection.h"

#include <errno.h>
#include <linux/sockios.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "daemon/server/rpc.h"
#include "daemon/server/server.h"

/* No more messages are taken while this much is unsent. */
#define OUTPUT_PAUSE (64 * 1024)

/* An empty buffer larger than this is given back. */
#define BUFFER_KEPT (16 * 1024)

static void connection_on_close(uv_handle_t *handle)
{
    struct connection *connection = CONTAINER_OF(handle, struct connection, poll);

    list_remove(&connection->link);
    buffer_deinit(&connection->input);
    buffer_deinit(&connection->output);
    user_unref(connection->user);
    free(connection);
}

static void connection_close(struct connection *connection)
{
    rpc_cancel(connection);
    subscriptions_end(connection);
    connection->user->connections--;
    connection->user->buffered_bytes -= connection->charged;
    connection->server->connection_count--;
    uv_close((uv_handle_t *)&connection->poll, connection_on_close);
    fd_closep(&connection->fd);
}

static void socket_send_error(int fd, struct answer *error)
{
    CLEANUP(buffer_deinit) struct buffer line = {0};

    rpc_print_failure(&line, error);
    send(fd, line.data, line.size, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void connection_refuse(int fd, struct answer *error)
{
    socket_send_error(fd, error);
    close(fd);
}

/* Returns false if the client has gone. */
static bool connection_flush(struct connection *connection)
{
    struct buffer *output = &connection->output;

    if (output->size) {
        ssize_t count = send(connection->fd, output->data, output->size, MSG_NOSIGNAL);
        if (count < 0 && errno != EAGAIN && errno != EINTR)
            return false;
        buffer_consume(output, count < 0 ? 0 : (size_t)count);
    }
    return !output->failed;
}

/* Takes one line from the input. Returns false if there is no whole one. */
static bool connection_take_line(struct connection *connection)
{
    struct buffer *input = &connection->input;
    size_t start = connection->consumed;

    if (start == input->size)
        return false;

    size_t from = MAXIMUM(start, connection->searched);
    const char *newline = memchr(input->data + from, '\n', input->size - from);
    size_t end = newline ? (size_t)(newline - input->data) : input->size;
    bool too_long = end - start > REQUEST_SIZE_MAX;

    connection->searched = end;
    if (!newline && !connection->input_ended && !too_long && !connection->skipping)
        return false;

    connection->consumed = newline ? end + 1 : end;
    if (too_long && !connection->skipping)
        rpc_print_failure(&connection->output,
                          answer_fail(ERROR_LIMIT, "the request is over the limit of 1 MiB"));
    else if (!connection->skipping)
        rpc_handle(connection, (struct span){input->data + start, end - start});
    connection->skipping = !newline;
    return true;
}

/* Gives back what the buffers no longer need. Returns false if the user now holds too much. */
static bool connection_account(struct connection *connection)
{
    struct buffer *input = &connection->input;
    struct buffer *output = &connection->output;

    if (!connection->message) {
        buffer_consume(input, connection->consumed);
        connection->searched -= MINIMUM(connection->searched, connection->consumed);
        connection->consumed = 0;
    }
    if (!input->size && input->capacity > BUFFER_KEPT)
        buffer_deinit(input);
    if (!output->size && output->capacity > BUFFER_KEPT)
        buffer_deinit(output);

    /* Answers were checked when they came, so only the input can be too much. */
    connection->user->buffered_bytes -= connection->charged;
    bool fits = output->size || connection->message || user_has_room(connection->user, input->size);
    connection->charged = input->capacity + output->capacity;
    connection->user->buffered_bytes += connection->charged;
    if (!fits)
        socket_send_error(connection->fd, user_fail_no_room());
    return fits;
}

static void connection_on_events(uv_poll_t *poll, int status, int events)
{
    struct connection *connection = CONTAINER_OF(poll, struct connection, poll);
    ssize_t count = events & UV_READABLE ? buffer_read(&connection->input, connection->fd) : 1;

    connection->input_ended |= count == 0;
    if (status < 0 || events == UV_PRIORITIZED || (count < 0 && count != -EAGAIN))
        connection_close(connection);
    else
        connection_advance(connection);
}

/*
 * libuv reports a hang-up as whatever is waited for, so with nothing else we wait for
 * urgent data.
 */
static int connection_wanted_events(const struct connection *connection)
{
    if (connection->output.size)
        return UV_WRITABLE;
    return connection->message || connection->input_ended ? UV_PRIORITIZED : UV_READABLE;
}

/*
 * Takes messages until one stays open, the input runs out or the output backs up. Returns
 * false if the client has gone.
 */
static bool connection_serve(struct connection *connection)
{
    while (!connection->message) {
        if (connection->output.size >= OUTPUT_PAUSE) {
            if (!connection_flush(connection))
                return false;
            if (connection->output.size)
                return true;
        }
        if (!connection_take_line(connection))
            break;
    }
    return connection_flush(connection);
}

void connection_advance(struct connection *connection)
{
    if (connection->fd < 0)
        return;

    bool alive = connection_serve(connection);
    int events = connection_wanted_events(connection);
    bool finished = events == UV_PRIORITIZED && !connection->message &&
                    list_is_empty(&connection->subscriptions);
    if (!alive || finished || !connection_account(connection))
        connection_close(connection);
    else if (events != connection->events)
        uv_poll_start(&connection->poll, connection->events = events, connection_on_events);
}

bool connection_is_drained(const struct connection *connection)
{
    int unread = 0;

    ioctl(connection->fd, SIOCOUTQ, &unread);
    return !connection->output.size && unread == 0;
}

static struct answer *connection_open(struct server *server, struct user *user, int fd)
{
    if (user->connections >= server->config.connections_per_user)
        return answer_fail(ERROR_LIMIT,
                           "this user's limit of %u connections is reached (connections_per_user)",
                           server->config.connections_per_user);

    struct connection *connection = NEW(struct connection);
    int r = uv_poll_init(server->loop, &connection->poll, fd);
    if (r < 0) {
        free(connection);
        return answer_fail(ERROR_INTERNAL, "cannot serve the connection: %s", uv_strerror(r));
    }
    connection->server = server;
    connection->user = user_ref(user);
    connection->fd = fd;
    list_init(&connection->subscriptions);
    list_append(&server->connections, &connection->link);
    server->connection_count++;
    user->connections++;
    connection_advance(connection);
    return NULL;
}

void connection_accept(struct server *server, int fd)
{
    struct ucred peer;
    socklen_t size = sizeof(peer);

    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0) {
        close(fd);
        return;
    }

    struct user *user = user_get(&server->users, peer.uid);
    struct answer *error = connection_open(server, user, fd);
    if (error)
        connection_refuse(fd, error);
    user_unref(user);
}
