#include "client/fleet/listen.h"

#include <errno.h>
#include <netdb.h>
#include <string.h>

#include "common/text.h"

static int listen_bind(const struct addrinfo *address)
{
    CLEANUP(fd_closep)
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (fd < 0)
        return -errno;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (address->ai_family == AF_INET6)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    if (bind(fd, address->ai_addr, address->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0)
        return -errno;
    return fd_take(&fd);
}

static int listen_resolve(const char *host, const char *port, const char **why)
{
    const struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found;
    int r = getaddrinfo(host, port, &hints, &found);
    int fd = -EADDRNOTAVAIL;

    if (r != 0) {
        *why = gai_strerror(r);
        return fd;
    }
    for (const struct addrinfo *at = found; at && fd < 0 && fd != -EADDRINUSE; at = at->ai_next)
        fd = listen_bind(at);
    freeaddrinfo(found);
    *why = fd < 0 ? strerror(-fd) : NULL;
    return fd;
}

/* The port may have been 0, which leaves the choice to the kernel. */
static void listen_describe(int fd, struct buffer *words)
{
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof(address);
    char host[NI_MAXHOST] = "";
    char port[NI_MAXSERV] = "";

    if (getsockname(fd, (struct sockaddr *)&address, &size) == 0)
        getnameinfo((struct sockaddr *)&address, size, host, sizeof(host), port, sizeof(port),
                    NI_NUMERICHOST | NI_NUMERICSERV);
    buffer_printf(words, address.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}

/* Copies the address to @host and returns the port, or NULL. */
static const char *listen_split(const char *text, char host[NI_MAXHOST])
{
    bool bracketed = *text == '[';
    const char *end = strstr(text, bracketed ? "]:" : ":");
    size_t size = end ? (size_t)(end - text) - bracketed : 0;
    uint64_t number;

    if (!end || size >= NI_MAXHOST || (bracketed && !size))
        return NULL;
    memcpy(host, text + bracketed, size);
    host[size] = '\0';
    end += bracketed + 1;
    return text_to_number(end, UINT16_MAX, &number) == 0 ? end : NULL;
}

int listen_open(const char *text, struct buffer *words)
{
    char host[NI_MAXHOST];
    const char *port = listen_split(text, host);
    const char *why;

    if (!port) {
        buffer_puts(words, "--listen needs ADDRESS:PORT, [IPV6]:PORT or :PORT");
        return -EINVAL;
    }

    int fd = listen_resolve(*host ? host : "::", port, &why);
    if (fd == -EAFNOSUPPORT && !*host)
        fd = listen_resolve("0.0.0.0", port, &why);
    if (fd < 0)
        buffer_printf(words, "cannot listen on %s: %s", text, why);
    else
        listen_describe(fd, words);
    return fd;
}
