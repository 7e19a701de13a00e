#include "client/lib/pulse.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "common/clock.h"
#include "common/socket.h"

#define SIGN_OF_LIFE_MS 1000
#define PING_INTERVAL_MS 1000

#define PROC_FILE_MAX 4096

/* The state letter of the daemon behind @fd, or NUL. Behind systemd's socket stands systemd. */
static int daemon_state(int fd)
{
    static const char name[] = " (cudaqd) ";
    CLEANUP(buffer_deinit) struct buffer text = {0};
    struct ucred peer;
    socklen_t size = sizeof(peer);
    char path[32];

    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
        return '\0';
    snprintf(path, sizeof(path), "/proc/%d/stat", peer.pid);

    const char *at =
        buffer_read_file(&text, path, PROC_FILE_MAX) == 0 ? strstr(text.data, name) : NULL;
    return at ? at[strlen(name)] : '\0';
}

/* The fourth field of /proc/loadavg starts with the number of threads that can run just now. */
static bool machine_is_overloaded(void)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};

    if (buffer_read_file(&text, "/proc/loadavg", PROC_FILE_MAX) < 0)
        return false;

    const char *space = memrchr(text.data, ' ', strcspn(text.data, "/"));
    return space && strtol(space, NULL, 10) > sysconf(_SC_NPROCESSORS_ONLN);
}

/* A daemon is in the state D while a worker that it has started waits for a processor. */
static bool daemon_is_busy(int fd)
{
    int state = daemon_state(fd);

    return state ? state == 'R' || state == 'D' : machine_is_overloaded();
}

/* Returns 0, -ETIMEDOUT if the daemon's queue is full, or why nobody listens. */
static int ping_send(struct channel *ping, const char *path)
{
    static const char request[] = "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"status\"}\n";

    ping->fd = socket_connect(path, 0);
    if (ping->fd < 0)
        return ping->fd;

    /* The daemon then closes its end with the reply, which frees one of this user's connections. */
    send(ping->fd, request, strlen(request), MSG_NOSIGNAL | MSG_DONTWAIT);
    shutdown(ping->fd, SHUT_WR);
    return 0;
}

void pulse_reset(struct pulse *pulse)
{
    channel_close(&pulse->ping);
    *pulse = PULSE_NEW;
}

bool pulse_check(struct pulse *pulse, const char *path, int fd, int64_t patience)
{
    int64_t now = clock_now();
    struct span line;

    if (now < pulse->next_ping)
        return true;
    if (pulse->ping.fd < 0) {
        int r = ping_send(&pulse->ping, path);

        if (r < 0 && r != -ETIMEDOUT)
            return false;
        if (!pulse->asked)
            pulse->asked = pulse->seen_busy = clock_now();
    }

    /* The state is read first, since a daemon that has gone to sleep since then has replied. */
    if (daemon_is_busy(fd))
        pulse->seen_busy = now;

    /* A refusal at a connection limit is a reply too. */
    if (pulse->ping.fd >= 0 && channel_receive(&pulse->ping, &line, 0) != -ETIMEDOUT) {
        pulse_reset(pulse);
        pulse->next_ping = now + PING_INTERVAL_MS;
        return true;
    }
    return now < pulse->seen_busy + SIGN_OF_LIFE_MS && now < pulse->asked + patience;
}
