/*
 * A host program for libcudaq-client. Each argument is a step, "verb" or "verb=argument", and each
 * step prints one line. At the end it checks that the library left the process as it found it.
 */
#define _GNU_SOURCE 1
#include <cudaq-client.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static struct cudaq_client *client;
static void *handle;
static int flags;

static void report(int r, const char *text)
{
    if (r < 0 || !text)
        text = cudaq_client_error(client);
    printf("%s %.*s\n",
           r < 0 ? strerrorname_np(-r)
           : r   ? "1"
                 : "0",
           (int)strcspn(text, "\n"), text);
}

static void report_and_free(int r, char **text)
{
    report(r, *text);
    free(*text);
}

static void reap(int number)
{
    int saved = errno;

    while (number == SIGCHLD && waitpid(-1, NULL, WNOHANG) > 0)
        continue;
    errno = saved;
}

static void *find_often(void *name)
{
    struct cudaq_client *own;
    char *path = NULL;

    for (int i = 0; i < 10 && (i == 0 || path); i++) {
        free(path);
        path = NULL;
        if (cudaq_client_new(&own) == 0)
            cudaq_client_find_library(own, name, &path);
        cudaq_client_free(own);
    }
    return path;
}

static void find_in_threads(char *name)
{
    pthread_t threads[4];

    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, find_often, name);
    for (int i = 0; i < 4; i++) {
        char *path;
        pthread_join(threads[i], (void **)&path);
        report_and_free(0, &path);
    }
}

static void load(const char *name)
{
    struct link_map *map = NULL;
    int r = cudaq_client_load(client, name, flags, &handle);

    if (r >= 0)
        dlinfo(handle, RTLD_DI_LINKMAP, &map);
    report(r, map ? map->l_name : NULL);
}

static void symbol(void *in, const char *name)
{
    void *address = &address;
    int r = cudaq_client_symbol(client, in, name, &address);

    report(r, address ? "set" : "null");
}

static int forks_in_socketpair;
static pid_t forked;

/* Stands in for a thread that forks at the worst moment. Its child keeps both ends open. */
int socketpair(int domain, int type, int protocol, int fds[2])
{
    int r = (int)syscall(SYS_socketpair, domain, type, protocol, fds);

    if (forks_in_socketpair && !forked && (forked = fork()) == 0)
        _exit(pause());
    return r;
}

#define IS(name) (strcmp(verb, name) == 0)

/* Makes the process an awkward host. */
static void prepare(const char *verb, const char *argument)
{
    if (IS("ignore-children"))
        signal(SIGCHLD, SIG_IGN);
    else if (IS("reap-children"))
        sigaction(SIGCHLD, &(struct sigaction){.sa_handler = reap}, NULL);
    else if (IS("interrupt") && !sigaction(SIGALRM, &(struct sigaction){.sa_handler = reap}, NULL))
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    else if (IS("close-streams"))
        close(STDIN_FILENO), close(STDERR_FILENO);
    else if (IS("fork"))
        forks_in_socketpair = 1;
    else if (IS("chdir") && chdir(argument) == 0)
        return;
    else if (IS("local"))
        flags = RTLD_LOCAL | RTLD_LAZY;
    else if (IS("dlclose"))
        dlclose(handle);
    else if (!IS("dlopen") || !dlopen(argument, RTLD_NOW))
        abort();
}

static void step(const char *verb, char *argument)
{
    char *text = NULL;

    if (IS("find"))
        report_and_free(cudaq_client_find_library(client, argument, &text), &text);
    else if (IS("locate")) {
        const char *name = strsep(&argument, " ");
        report_and_free(cudaq_client_locate(client, name, argument, &text), &text);
    } else if (IS("call")) {
        const char *method = strsep(&argument, " ");
        report_and_free(cudaq_client_call(client, method, argument, &text), &text);
    } else if (IS("watch"))
        report(cudaq_client_watch(client, "where", argument), "");
    else if (IS("next"))
        report_and_free(cudaq_client_next(client, 50, &text), &text);
    else if (IS("threads"))
        find_in_threads(argument);
    else if (IS("load"))
        load(argument);
    else if (IS("symbol") || IS("global"))
        symbol(IS("symbol") ? handle : RTLD_DEFAULT, argument);
    else if (IS("cuda"))
        cudaq_client_set_cuda(client, argument);
    else if (IS("prefer"))
        cudaq_client_prefer_cuda(client, (int)strtol(argument, NULL, 10));
    else if (IS("python"))
        cudaq_client_set_python(client, argument);
    else if (IS("python-path"))
        cudaq_client_set_python_path(client, argument ? (const char *[]){argument, NULL} : NULL);
    else if (IS("unset"))
        cudaq_client_set_env(client, argument, NULL);
    else if (IS("no-daemon"))
        cudaq_client_set_daemon(client, 0);
    else
        prepare(verb, argument);
}

static int count_descriptors(void)
{
    int count = 0;

    for (int fd = 3; fd < 256; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

int main(int argc, char **argv)
{
    int descriptors = count_descriptors();
    struct sigaction on_pipe;

    signal(SIGPIPE, SIG_DFL);
    if (cudaq_client_new(&client) < 0)
        return 1;
    for (int i = 1; i < argc; i++) {
        const char *verb = strsep(&argv[i], "=");
        step(verb, argv[i]);
    }
    cudaq_client_free(client);
    if (forked > 0 && kill(forked, SIGKILL) == 0)
        waitpid(forked, NULL, 0);

    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    sigaction(SIGPIPE, NULL, &on_pipe);
    if (count_descriptors() != descriptors)
        return 2;
    if (waitpid(-1, NULL, WNOHANG) >= 0)
        return 3;
    return on_pipe.sa_handler == SIG_DFL ? 0 : 4;
}
