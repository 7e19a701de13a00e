#include "proto/context.h"

#include <stddef.h>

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

const char *const context_path_params[] = {"python", "pins", "file", "verify", NULL};

const char *const context_landmarks[] = {"/", "/etc/ld.so.cache", "/usr/lib", "/usr/local", NULL};

/* Returns the end of the digits. A short-lived client would spend longer paging in snprintf(). */
static char *digits_append(char *text, uint64_t number)
{
    char *end = text + 1;

    for (uint64_t rest = number; rest >= 10; rest /= 10)
        end++;
    for (char *at = end; at > text; number /= 10)
        *--at = (char)('0' + number % 10);
    return end;
}

void identity_format(char text[IDENTITY_SIZE], uint64_t device, uint64_t inode)
{
    char *end = digits_append(text, device);

    *end = ':';
    *digits_append(end + 1, inode) = '\0';
}
