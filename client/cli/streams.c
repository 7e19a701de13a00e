#include "client/cli/streams.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>

#include "client/cli/print.h"

static bool catches_broken_pipe;
static bool failure_reported;

/* Unlike SIG_IGN, a handler is not passed on by execve(). */
static void on_broken_pipe(UNUSED int number)
{
}

void streams_guard(void)
{
    struct sigaction catch = {.sa_handler = on_broken_pipe, .sa_flags = SA_RESTART};
    struct sigaction before;

    /* A path descriptor keeps a socket off the number, and fails to read or write as before. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH | O_CLOEXEC) < 0)
            _exit(EXIT_NO_ANSWER);

    sigaction(SIGPIPE, &catch, &before);
    catches_broken_pipe = before.sa_handler == SIG_DFL;
    if (!catches_broken_pipe)
        sigaction(SIGPIPE, &before, NULL);
}

int streams_flush(void)
{
    struct pollfd output = {STDOUT_FILENO};

    if (fflush(stdout) == 0 && !ferror(stdout))
        return EXIT_YES;

    int error = errno;
    if (catches_broken_pipe && poll(&output, 1, 0) > 0 && output.revents & (POLLERR | POLLHUP)) {
        signal(SIGPIPE, SIG_DFL);
        raise(SIGPIPE);
    }
    failure_reported = true;
    return cli_fail(EXIT_NO_ANSWER, "cannot write the answer: %s", strerror(error));
}

int streams_finish(int status)
{
    if (status > EXIT_NO || failure_reported)
        return status;
    return streams_flush() ?: status;
}
