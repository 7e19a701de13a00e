#include "proto/context.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include "common/macros.h"

/* From <linux/openat2.h> of Linux 5.12, which the headers at hand may predate. */
#define OPENAT2_NUMBER 437
#define OPENAT2_RESOLVE_CACHED 0x20

#define LOOKUP_TRIES 3

struct openat2_how {
    uint64_t flags;
    uint64_t mode;
    uint64_t resolve;
};

const struct context_variable context_variables[] = {
    {"PATH", ":"},
    {"LD_LIBRARY_PATH", ":;"},
    {"HOME", ""},
    {"PYTHONPATH", ":"},
    {"PYTHONHOME", ":"},
    {"PYTHONUSERBASE", ""},
    {"PYTHONNOUSERSITE", NULL},
    {"PYENV_VERSION", NULL},
    {"VIRTUAL_ENV", ""},
    {"CONDA_PREFIX", ""},
    {"CUDA_PATH", ":"},
    {"CUDA_HOME", ":"},
    {"CUDNN_PATH", ":"},
    {"NCCL_HOME", ":"},
    {"CUPY_CUDA_LIB_PATH", ""},
    {"NVHPC_ROOT", ""},
    {"NVCC", ""},
    {"ROCM_HOME", ":"},
    {"ROCM_PATH", ":"},
    {"HIP_PATH", ":"},
    {"CPATH", NULL},
    {"LIBRARY_PATH", NULL},
    {NULL, NULL},
};

const char *const context_path_params[] = {
    "python", "python_path", "pins", "file", "verify", NULL,
};

const char *const context_landmarks[] = {"/", "/etc/ld.so.cache", "/usr/lib", "/usr/local", NULL};

void identity_format(char text[IDENTITY_SIZE], uint64_t device, uint64_t inode)
{
    snprintf(text, IDENTITY_SIZE, "%" PRIu64 ":%" PRIu64, device, inode);
}

int identity_from_fd(int fd, char identity[IDENTITY_SIZE])
{
    struct statx info;

    if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, &info) < 0)
        return -EAGAIN;
    identity_format(identity, makedev(info.stx_dev_major, info.stx_dev_minor), info.stx_ino);
    return 0;
}

int identity_from_cache(const char *path, char identity[IDENTITY_SIZE])
{
    struct openat2_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = OPENAT2_RESOLVE_CACHED};
    CLEANUP(fd_closep) int fd = -1;
    int tries = 0;

    /* A mount or rename anywhere on the machine at that moment also gives EAGAIN. */
    do
        fd = (int)syscall(OPENAT2_NUMBER, AT_FDCWD, path, &how, sizeof(how));
    while (fd < 0 && errno == EAGAIN && ++tries < LOOKUP_TRIES);
    if (fd >= 0)
        return identity_from_fd(fd, identity);
    if (errno == ENOSYS || errno == EINVAL || errno == EPERM)
        return -ENOSYS;
    return errno == EAGAIN ? -EAGAIN : -ENOENT;
}
