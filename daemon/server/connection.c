#include "daemon/server/connection.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#include "common/clock.h"
#include "daemon/server/rpc.h"

/* No more messages are taken while this much is unsent. */
#define OUTPUT_PAUSE (64 * 1024)

/* An empty buffer that is larger than this is freed. */
#define BUFFER_KEPT (16 * 1024)

/* A closed connection is freed on a later turn of the loop. */
struct connection {
    struct rpc rpc;
    uv_poll_t poll;
    int events;

    struct buffer input; /* It does not move while a message is open. */
    size_t consumed;
    size_t searched;
    bool skipping; /* The rest of a line that is too long is being dropped. */
    bool input_ended;
    size_t charged; /* The size of the buffers, as counted against the user. */
};

static void connection_advance(struct peer *peer);

static void connection_on_close(uv_handle_t *handle)
{
    struct connection *connection = CONTAINER_OF(handle, struct connection, poll);

    buffer_deinit(&connection->input);
    buffer_deinit(&connection->rpc.peer.output);
    user_unref(connection->rpc.peer.user);
    free(connection);
}

static void connection_close(struct connection *connection)
{
    struct service *service = connection->rpc.service;
    struct peer *peer = &connection->rpc.peer;

    rpc_cancel(&connection->rpc);
    subscriptions_end(&service->subscriptions, peer);
    peer->user->connections--;
    peer->user->buffered_bytes -= connection->charged;
    service->server->connection_count--;
    uv_close((uv_handle_t *)&connection->poll, connection_on_close);
    fd_closep(&peer->fd);
}

static void socket_send_error(int fd, struct answer *error)
{
    CLEANUP(buffer_deinit) struct buffer line = {0};

    rpc_print_failure(&line, error);
    send(fd, line.data, line.size, MSG_NOSIGNAL | MSG_DONTWAIT);
}

/* Returns false if the client has gone. */
static bool peer_flush(struct peer *peer)
{
    struct buffer *output = &peer->output;

    if (output->size) {
        ssize_t count = send(peer->fd, output->data, output->size, MSG_NOSIGNAL);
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
        rpc_print_failure(&connection->rpc.peer.output,
                          answer_fail(ERROR_LIMIT, "the request is over the limit of 1 MiB"));
    else if (!connection->skipping)
        rpc_handle(&connection->rpc, (struct span){input->data + start, end - start});
    connection->skipping = !newline;
    return true;
}

/* Frees idle buffers and charges the user for the rest. Returns false if that is too much. */
static bool connection_account(struct connection *connection)
{
    struct buffer *input = &connection->input;
    struct buffer *output = &connection->rpc.peer.output;
    struct user *user = connection->rpc.peer.user;

    if (!connection->rpc.message) {
        buffer_consume(input, connection->consumed);
        connection->searched -= MINIMUM(connection->searched, connection->consumed);
        connection->consumed = 0;
    }
    if (!input->size && input->capacity > BUFFER_KEPT)
        buffer_deinit(input);
    if (!output->size && output->capacity > BUFFER_KEPT)
        buffer_deinit(output);

    /* Answers were checked when they came, so only the input can be too much. */
    user->buffered_bytes -= connection->charged;
    bool fits = output->size || connection->rpc.message || user_has_room(user, input->size);
    connection->charged = input->capacity + output->capacity;
    user->buffered_bytes += connection->charged;
    if (!fits)
        socket_send_error(connection->rpc.peer.fd, user_fail_no_room());
    return fits;
}

static void connection_on_events(uv_poll_t *poll, int status, int events)
{
    struct connection *connection = CONTAINER_OF(poll, struct connection, poll);
    ssize_t count =
        events & UV_READABLE ? buffer_read(&connection->input, connection->rpc.peer.fd) : 1;

    connection->input_ended |= count == 0;
    if (status < 0 || events == UV_PRIORITIZED || (count < 0 && count != -EAGAIN))
        connection_close(connection);
    else
        connection_advance(&connection->rpc.peer);
}

/* libuv reports a hang-up only as an awaited event, so an idle connection awaits urgent data. */
static int connection_wanted_events(const struct connection *connection)
{
    if (connection->rpc.peer.output.size)
        return UV_WRITABLE;
    return connection->rpc.message || connection->input_ended ? UV_PRIORITIZED : UV_READABLE;
}

/* Serves messages until one stays open, input ends or output backs up. False means a hang-up. */
static bool connection_serve(struct connection *connection)
{
    struct peer *peer = &connection->rpc.peer;

    while (!connection->rpc.message) {
        if (peer->output.size >= OUTPUT_PAUSE) {
            if (!peer_flush(peer))
                return false;
            if (peer->output.size)
                return true;
        }
        if (!connection_take_line(connection))
            break;
    }
    return peer_flush(peer);
}

static void connection_advance(struct peer *peer)
{
    struct connection *connection = CONTAINER_OF(peer, struct connection, rpc.peer);

    if (peer->fd < 0)
        return;

    bool alive = connection_serve(connection);
    int events = connection_wanted_events(connection);
    bool finished =
        events == UV_PRIORITIZED && !connection->rpc.message && list_is_empty(&peer->subscriptions);
    if (!alive || finished || !connection_account(connection))
        connection_close(connection);
    else if (events != connection->events)
        uv_poll_start(&connection->poll, connection->events = events, connection_on_events);
}

static bool users_are_active(struct list *users)
{
    LIST_FOR_EACH (struct user, user, users, link)
        if (user_is_active(user))
            return true;
    return false;
}

static struct answer *connection_open(struct service *service, struct user *user, int fd)
{
    struct server *server = service->server;

    if (server->connection_count >= server->connections_max)
        return answer_fail(ERROR_LIMIT,
                           "the daemon's limit of %u connections is reached "
                           "(its limit on open files)%s",
                           server->connections_max,
                           users_are_active(&server->users) ? LIMIT_PASSES : "");
    if (user->connections >= server->config.connections_per_user)
        return answer_fail(
            ERROR_LIMIT, "this user's limit of %u connections is reached (connections_per_user)%s",
            server->config.connections_per_user, user_is_active(user) ? LIMIT_PASSES : "");

    struct connection *connection = NEW(struct connection);
    int r = uv_poll_init(server->loop, &connection->poll, fd);
    if (r < 0) {
        free(connection);
        return answer_fail(ERROR_INTERNAL, "cannot serve the connection: %s", uv_strerror(r));
    }
    connection->rpc.service = service;
    connection->rpc.peer =
        (struct peer){.user = user_ref(user), .fd = fd, .advance = connection_advance};
    list_init(&connection->rpc.peer.subscriptions);
    server->connection_count++;
    user->connections++;
    user->last_active = clock_now();
    connection_advance(&connection->rpc.peer);
    return NULL;
}

void connection_accept(struct service *service, int fd)
{
    struct ucred peer;
    socklen_t size = sizeof(peer);

    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0) {
        close(fd);
        return;
    }

    struct user *user = user_get(&service->server->users, peer.uid);
    struct answer *error = connection_open(service, user, fd);
    if (error) {
        socket_send_error(fd, error);
        close(fd);
    }
    user_unref(user);
}
