#include "subject/crowd.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "common/clock.h"
#include "common/process.h"
#include "common/str.h"
#include "proto/json.h"

#define RECORD_SIZE_MAX (4 * 1024 * 1024)
#define RECORD_POLL_MS 20

/* This many probe at once. A caller allows one more for each second that it has waited. */
#define TURNS 4
#define TURN_POLL_MS 50

static uint64_t name_hash(const char *text)
{
    return text_hash(0, text, strlen(text));
}

/* Anyone can make a file of this name first, and theirs is not used. */
static int record_open(const char *path)
{
    CLEANUP(fd_closep)
    int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0600);
    struct stat info;

    if (fd < 0 || fstat(fd, &info) < 0 || !S_ISREG(info.st_mode) || info.st_uid != geteuid() ||
        info.st_mode & 077)
        return -1;
    return fd_take(&fd);
}

static bool record_lock(int fd, int64_t deadline)
{
    while (flock(fd, LOCK_EX | LOCK_NB) < 0) {
        if (errno != EWOULDBLOCK || clock_now() >= deadline)
            return false;
        poll(NULL, 0, RECORD_POLL_MS);
    }
    return true;
}

static cJSON *record_read(int fd)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};

    if (buffer_read_all(&text, fd, RECORD_SIZE_MAX) < 0 || !text.size)
        return NULL;
    return json_parse((struct span){text.data, text.size}, NULL);
}

/*
 * The first caller holds the lock, and removes the file's name before it writes the record. So a
 * file that has a name is empty, and only those who opened it during the probe get the record.
 */
cJSON *crowd_join(struct crowd *crowd, const char *circumstances, int64_t deadline)
{
    crowd->path =
        pool_printf("/tmp/.cudaq-probe-%u-%016" PRIx64, geteuid(), name_hash(circumstances));
    do {
        CLEANUP(fd_closep) int fd = record_open(crowd->path);
        struct stat info;

        if (fd < 0 || !record_lock(fd, deadline) || fstat(fd, &info) < 0)
            return NULL;
        if (info.st_nlink) {
            crowd->record_fd = info.st_nlink == 1 && !info.st_size ? fd_take(&fd) : -1;
            return NULL;
        }

        cJSON *record = record_read(fd);
        if (record)
            return record;
    } while (clock_now() < deadline);
    return NULL;
}

/* A turn is an abstract socket's name, which needs no rights and which the kernel frees at exit. */
static bool turn_is_taken(int fd, const char *key, int64_t turn)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1,
             "cudaq-probe-%016" PRIx64 "-%" PRId64, name_hash(key), turn);
    return bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 && errno == EADDRINUSE;
}

void crowd_take_turn(struct crowd *crowd, const char *key, int64_t deadline)
{
    int64_t start = clock_now();

    crowd->turn_fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    for (int64_t now = start; now < deadline; now = clock_now()) {
        for (int64_t turn = 0; turn < TURNS + (now - start) / SECONDS(1); turn++)
            if (!turn_is_taken(crowd->turn_fd, key, turn))
                return;
        poll(NULL, 0, TURN_POLL_MS);
    }
}

/* A write beyond this limit kills the writer. */
static rlim_t file_size_limit(void)
{
    struct rlimit limit = {0};

    getrlimit(RLIMIT_FSIZE, &limit);
    return limit.rlim_cur;
}

void crowd_leave(struct crowd *crowd, const cJSON *record)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};

    if (crowd->record_fd >= 0 && unlink(crowd->path) == 0 && record) {
        json_print(&text, record);
        if (text.size <= file_size_limit())
            fd_write_all(crowd->record_fd, text.data, text.size);
    }
    fd_closep(&crowd->record_fd);
    fd_closep(&crowd->turn_fd);
}
