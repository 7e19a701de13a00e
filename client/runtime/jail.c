#include "client/runtime/jail.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "build-config.h"
#include "common/clock.h"
#include "common/process.h"
#include "common/str.h"

#if defined(__x86_64__)
#define OWN_AUDIT_ARCH AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define OWN_AUDIT_ARCH AUDIT_ARCH_AARCH64
#elif defined(__powerpc64__)
#define OWN_AUDIT_ARCH AUDIT_ARCH_PPC64LE
#else
#define OWN_AUDIT_ARCH AUDIT_ARCH_RISCV64
#endif

#define ALLOW(name)                                                                                \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1),                                         \
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

/* Any other call seems not to exist, so that the C library falls back to an older one. */
/* clang-format off */
static struct sock_filter filter[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, OWN_AUDIT_ARCH, 1, 0),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL),
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),

    ALLOW(openat), ALLOW(close), ALLOW(read), ALLOW(pread64), ALLOW(lseek), ALLOW(getdents64),
    ALLOW(fstat), ALLOW(newfstatat), ALLOW(fstatfs), ALLOW(readlinkat), ALLOW(faccessat),
    ALLOW(write), ALLOW(mkdirat), ALLOW(symlinkat), ALLOW(unlinkat), ALLOW(renameat2),
#ifdef SYS_renameat
    ALLOW(renameat),
#endif
    ALLOW(brk), ALLOW(mmap), ALLOW(mremap), ALLOW(munmap), ALLOW(madvise), ALLOW(getrandom),
    ALLOW(exit_group),
#ifdef CUDAQD_SANITIZE /* AddressSanitizer looks for the signal stack before _exit(). */
    ALLOW(sigaltstack),
#endif

    /* These two can also reach other processes, so they pass only with harmless arguments. */
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_prlimit64, 0, 2),
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[0])),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 4, 5),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_fcntl, 0, 4),
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
    BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, F_GETFL, 2, 0),
    BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, F_GETFD, 0, 1),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
};
/* clang-format on */

/* The bind is not recursive, so it leaves out a /proc or a /dev that is mounted in @root. */
static bool enter_root(const char *root)
{
    struct statvfs before;

    return (unshare(CLONE_NEWNS) == 0 || unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0) &&
           mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 && statvfs(root, &before) == 0 &&
           mount(root, root, NULL, MS_BIND, NULL) == 0 &&
           mount(NULL, root, NULL,
                 MS_BIND | MS_REMOUNT | MS_NODEV | MS_NOSUID |
                     (before.f_flag & ST_RDONLY ? MS_RDONLY : 0) |
                     (before.f_flag & ST_NOEXEC ? MS_NOEXEC : 0),
                 NULL) == 0 &&
           chdir(root) == 0 && chroot(".") == 0;
}

/*
 * New files belong to the owner of the root, who is the container's root user even in a user
 * namespace. The capability that remains is for Red Hat's directories, which have the mode 555.
 */
static bool drop_privileges(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[2] = {{1 << CAP_DAC_OVERRIDE, 1 << CAP_DAC_OVERRIDE, 0}};
    struct stat root;

    if (stat("/", &root) < 0)
        return false;
    setfsgid(root.st_gid);
    setfsuid(root.st_uid);
    umask(022);
    return syscall(SYS_capset, &header, sets) == 0 && prctl(PR_SET_DUMPABLE, 0) == 0 &&
           prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
}

static bool confine(const char *root)
{
#ifndef CUDAQD_SANITIZE /* AddressSanitizer reserves terabytes. */
    setrlimit(RLIMIT_AS, &(struct rlimit){JAIL_MEMORY_MAX, JAIL_MEMORY_MAX});
#endif
    return enter_root(root) && drop_privileges() &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                 &(struct sock_fprog){LENGTH(filter), filter}) == 0;
}

/* The engine's descriptors are the container's, so the child's three all lead to @writer. */
static _Noreturn void child_run(int writer, const char *root, cJSON *(*work)(const void *data),
                                const void *data)
{
    struct buffer reply = {0};

    for (int fd = 0; fd < PROCESS_FD_COUNT; fd++)
        dup2(writer, fd);
    process_become_helper();
    if (confine(root))
        json_print(&reply, work(data));
    else
        buffer_printf(&reply, "no confined process can be made: %m");
    buffer_puts(&reply, "\n");
    _exit(reply.failed || fd_write_all(STDOUT_FILENO, reply.data, reply.size) < 0);
}

static int read_line(struct buffer *line, int reader)
{
    int64_t deadline = clock_now() + SECONDS(JAIL_SECONDS);

    while (!line->size || line->data[line->size - 1] != '\n') {
        if (poll(&(struct pollfd){reader, POLLIN}, 1, clock_until(deadline)) == 0)
            return -ETIMEDOUT;

        ssize_t count = buffer_read(line, reader);
        if (count == 0 || line->size > JAIL_REPLY_MAX || (count < 0 && count != -EAGAIN))
            return -EPIPE;
    }
    return 0;
}

const char *jail_run(const char *root, cJSON *(*work)(const void *data), const void *data,
                     const cJSON **reply)
{
    CLEANUP(buffer_deinit) struct buffer line = {0};
    CLEANUP(fd_closep) int reader = -1;
    CLEANUP(fd_closep) int writer = -1;
    pid_t pid = pipe_open_for_reading(&reader, &writer) < 0 ? -1 : fork();

    if (pid < 0)
        return pool_printf("no process can be started: %m");
    if (pid == 0)
        child_run(writer, root, work, data);
    fd_closep(&writer);

    int r = read_line(&line, reader);

    /* The child must be gone before the container starts, unless a dead mount holds it. */
    kill(pid, SIGKILL);
    waitpid(pid, NULL, r == -ETIMEDOUT ? WNOHANG : 0);
    if (r == -ETIMEDOUT)
        return pool_printf("it takes over %d seconds", JAIL_SECONDS);
    if (r < 0)
        return "the process that read it crashed";
    *reply = json_parse((struct span){line.data, line.size}, NULL);
    return *reply ? NULL : string_trim(strings_split(line.data, "\n").items[0]);
}
