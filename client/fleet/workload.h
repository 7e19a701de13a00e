/* What a workload asks of a host, and whether a host has it. It lives in the pool. */
#pragma once

#include "client/fleet/image.h"
#include "daemon/worker/formats/require.h"

struct requirement {
    const char *text;
    struct require_expression expression;
    const char *flaw; /* In an image's text, after the alternatives that could be read. */
};

struct workload {
    ARRAY(struct requirement) requirements;
    const struct image_needs *image; /* Or NULL. */
};

/* A fleet has many hosts of few kinds, so each kind is assessed once. Zero all but the workload. */
struct assessor {
    const struct workload *workload;
    struct map by_kind;
};

/* Adds the expression @text. Returns NULL, or what is wrong with it. */
const char *workload_require(struct workload *workload, const char *text);

/* Adds the image @reference. @image is that field of a result of check. */
void workload_add_image(struct workload *workload, const char *reference, const cJSON *image);

/* The facts of a GPU that can matter to a workload. */
struct gpu_needs {
    bool capability;
    bool brand;
    bool market; /* Whether it is for data centers, which its brand or its name tells. */
};

struct gpu_needs workload_gpu_needs(const struct workload *workload);

const struct assessment *assessor_assess(struct assessor *assessor, const struct host *host);
