/*
 * The runtime's settings. They have the keys of NVIDIA's config.toml, which is read first, so that
 * a node that was hardened for NVIDIA's runtime stays so under this one.
 */
#pragma once

#include "common/str.h"

#define SETTINGS_FILE "/etc/cudaq/runtime.conf"
#define NVIDIA_SETTINGS_FILE "/etc/nvidia-container-runtime/config.toml"
#define SETTINGS_SIZE_MAX (64 * 1024)

struct settings {
    struct strings runtimes; /* The first of these that is installed runs the container. */

    /* Each is 1 or 0. Mounts and annotations are accepted like the variable, unless they are set.
     */
    int accepts_variable; /* Also in a container without CAP_SYS_ADMIN. */
    int accepts_mounts;
    int accepts_annotations;
    int ignores_requirements;

    /* The first fault in a file, or NULL. It stops only containers that may want a GPU. */
    const char *fault;
};

struct settings settings_read(void);

/* Applies the @size bytes at @text. In the file of another program, unknown lines are no fault. */
void settings_apply(struct settings *settings, const char *path, const char *text, size_t size,
                    bool is_own);
