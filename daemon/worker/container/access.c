#include "container/access.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "common/process.h"

#define CGROUPS_DIR "/sys/fs/cgroup"

/* The cgroup of a paused container stops whoever joins it. */
#define PATIENCE_MS 2000

/* Version 1 has a hierarchy for devices. Without that, the rules are on the one of version 2. */
static const char *cgroup_directory(const struct subject *process)
{
    struct view *view = process->host->view;
    const char *text = view_read_text(view, pool_printf("/proc/%d/cgroup", process->pid));
    const char *found = NULL;

    ARRAY_FOR_EACH (line, strings_split(text, "\n")) {
        const char *rest = strchr(*line, ':') ?: "";
        const char *old = text_after(rest, ":devices:"), *unified = text_after(rest, "::");

        if (old && view_is_directory(view, CGROUPS_DIR "/devices"))
            return path_join(CGROUPS_DIR "/devices", old);
        if (unified)
            found = path_join(CGROUPS_DIR, unified);
    }
    return found;
}

/* Writes a byte for each path: whether it is refused. It writes none if it cannot join. */
static _Noreturn void child_run(const struct subject *process, struct strings paths, int procs_fd,
                                int writer)
{
    struct buffer verdicts = {0};

    if (fd_write_all(procs_fd, "0", 1) < 0)
        _exit(1);
    ARRAY_FOR_EACH (path, paths)
        buffer_puts(&verdicts,
                    view_access(process->view, *path, R_OK | W_OK) == -EPERM ? "y" : "n");
    _exit(fd_write_all(writer, verdicts.data, verdicts.size) < 0);
}

int access_find_refused(const struct subject *process, struct strings paths,
                        struct strings *refused)
{
    const char *directory = cgroup_directory(process);

    if (!directory || strstr(directory, "/../"))
        return -ENOENT;

    CLEANUP(fd_closep)
    int procs_fd = open(path_join(directory, "cgroup.procs"), O_WRONLY | O_CLOEXEC);
    CLEANUP(fd_closep) int reader = -1;
    CLEANUP(fd_closep) int writer = -1;
    pid_t pid = procs_fd < 0 || pipe_open_for_reading(&reader, &writer) < 0 ? -1 : fork();

    if (pid < 0)
        return -errno;
    if (pid == 0)
        child_run(process, paths, procs_fd, writer);
    fd_closep(&writer);

    char *verdicts = pool_alloc(paths.count);
    bool answered = poll(&(struct pollfd){reader, POLLIN}, 1, PATIENCE_MS) > 0 &&
                    read(reader, verdicts, paths.count) == (ssize_t)paths.count;

    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
    for (size_t i = 0; answered && i < paths.count; i++)
        if (verdicts[i] == 'y')
            ARRAY_PUSH(*refused, paths.items[i]);
    return answered ? 0 : -EPERM;
}
