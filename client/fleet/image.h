/*
 * What an image asks of a host besides its expressions. The rules are those by which "cudaq check
 * --image" judges the machine that it runs on. A level is a CUDA version, such as 12040 for 12.4.
 */
#pragma once

#include "client/fleet/assessment.h"
#include "client/fleet/hosts.h"

/* A field that is unknown is NULL or zero. */
struct image_needs {
    const char *reference;
    const char *processor;
    bool has_loader;
    int level;

    /* Its forward-compatibility libcuda. */
    const char *compat_version;
    int compat_level;
    int compat_needed_below;
    struct strings compat_branches; /* None if it does not say which it accepts. */
};

enum compat_use {
    COMPAT_UNUSED,
    COMPAT_USED,
    COMPAT_OPEN, /* It is needed, but the host does not tell whether its GPUs allow it. */
};

/* Reads @image, which is that field of a result of check. */
struct image_needs image_needs_read(const char *reference, const cJSON *image);

/* Whether a container on @host would run on the image's own libcuda. */
enum compat_use image_compat_use(const struct image_needs *image, const struct host *host);

/* Adds what keeps the image from @gpu of @host, where libcuda serves the level @served. */
void image_assess(struct assessment *assessment, const struct image_needs *image,
                  const struct host *host, const struct gpu_kind *gpu, int served);
