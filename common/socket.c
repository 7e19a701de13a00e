#include "common/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "common/clock.h"
#include "common/macros.h"

#define CONNECT_RETRY_MS 5

struct address {
    struct sockaddr_un name;
    int dir_fd;
};

static void address_deinit(struct address *address)
{
    fd_closep(&address->dir_fd);
}

/* An address holds 107 bytes, so a longer path goes through a descriptor of its directory. */
static int address_init(struct address *address, const char *path)
{
    char *name = address->name.sun_path;
    size_t room = sizeof(address->name.sun_path);
    const char *slash = strrchr(path, '/');

    address->name.sun_family = AF_UNIX;
    if (memccpy(name, path, '\0', room))
        return 0;
    if (!slash)
        return -ENAMETOOLONG;

    CLEANUP(freep) char *directory = strndup(path, (size_t)(slash - path) + 1);
    if (!directory || (address->dir_fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC)) < 0)
        return -errno;
    if ((size_t)snprintf(name, room, "/proc/self/fd/%d%s", address->dir_fd, slash) >= room)
        return -ENAMETOOLONG;
    return 0;
}

static int socket_open(struct address *address, const char *path)
{
    int r = address_init(address, path);

    if (r < 0)
        return r;
    r = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    return r < 0 ? -errno : r;
}

int socket_connect(const char *path, int milliseconds)
{
    CLEANUP(address_deinit) struct address address = {.dir_fd = -1};
    CLEANUP(fd_closep) int fd = socket_open(&address, path);
    int64_t deadline = clock_now() + milliseconds;

    while (fd >= 0 && connect(fd, (struct sockaddr *)&address.name, sizeof(address.name)) < 0) {
        if (errno != EAGAIN)
            return -errno;
        if (clock_now() >= deadline)
            return -ETIMEDOUT;
        poll(NULL, 0, CONNECT_RETRY_MS);
    }
    return fd_take(&fd);
}

int socket_bind(const char *path)
{
    CLEANUP(address_deinit) struct address address = {.dir_fd = -1};
    CLEANUP(fd_closep) int fd = socket_open(&address, path);

    if (fd >= 0 && bind(fd, (struct sockaddr *)&address.name, sizeof(address.name)) < 0)
        return -errno;
    return fd_take(&fd);
}
