/*
 * The benchmarks' stopwatch. It runs its subjects in turn, so that drift hits them alike, and
 * prints each one's median in seconds.
 *
 *     meter spawn ROUNDS COMMAND... [+ COMMAND...]...   whole processes, and their peak KiB
 *     meter trips ROUNDS REQUEST SOCKET...              round trips on open connections
 */
#define _GNU_SOURCE 1
#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SUBJECTS_MAX 8
#define ROUNDS_MAX 100000

struct subject {
    char **argv;
    int fd;
    long peak_kib;
    double seconds[ROUNDS_MAX];
};

static struct subject subjects[SUBJECTS_MAX];
static posix_spawn_file_actions_t silence;
static const char *request;

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void subject_spawn(struct subject *subject)
{
    struct rusage usage;
    int status;
    pid_t pid;

    if (!subject->argv || !subject->argv[0])
        errx(2, "a command is empty");
    if (posix_spawn(&pid, subject->argv[0], &silence, NULL, subject->argv, environ) != 0 ||
        wait4(pid, &status, 0, &usage) < 0 || status != 0)
        errx(1, "%s failed", subject->argv[0]);
    subject->peak_kib = usage.ru_maxrss;
}

static void subject_trip(struct subject *subject)
{
    static char reply[1 << 16];
    ssize_t size = write(subject->fd, request, strlen(request));

    while (size > 0 && (size = read(subject->fd, reply, sizeof(reply))) > 0)
        if (reply[size - 1] == '\n')
            return;
    errx(1, "no reply");
}

static int subjects_from_commands(char **words)
{
    int count = 0;

    posix_spawn_file_actions_init(&silence);
    posix_spawn_file_actions_adddup2(&silence, open("/dev/null", O_WRONLY | O_CLOEXEC), 1);
    while (*words && count < SUBJECTS_MAX) {
        subjects[count++].argv = words;
        while (*words && strcmp(*words, "+") != 0)
            words++;
        if (*words)
            *words++ = NULL;
    }
    return count;
}

static int subjects_from_sockets(char **paths)
{
    int count = 0;

    for (; *paths && count < SUBJECTS_MAX; paths++) {
        struct sockaddr_un address = {.sun_family = AF_UNIX};
        int fd = subjects[count++].fd = socket(AF_UNIX, SOCK_STREAM, 0);

        snprintf(address.sun_path, sizeof(address.sun_path), "%s", *paths);
        if (connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
            err(1, "%s", *paths);
    }
    return count;
}

static int seconds_compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
    long rounds = argc > 3 ? strtol(argv[2], NULL, 10) : 0;

    if (rounds < 1 || rounds > ROUNDS_MAX)
        errx(2, "see the top of meter.c");
    request = strcmp(argv[1], "trips") == 0 ? argv[3] : NULL;

    int count = request ? subjects_from_sockets(argv + 4) : subjects_from_commands(argv + 3);
    for (long round = -1; round < rounds; round++) {
        for (struct subject *subject = subjects; subject < subjects + count; subject++) {
            double start = now();
            (request ? subject_trip : subject_spawn)(subject);
            subject->seconds[round < 0 ? 0 : round] = now() - start;
        }
    }
    for (struct subject *subject = subjects; subject < subjects + count; subject++) {
        qsort(subject->seconds, (size_t)rounds, sizeof(double), seconds_compare);
        printf("%.9f %ld\n", subject->seconds[rounds / 2], subject->peak_kib);
    }
    return 0;
}
