/* What a workload asks of a host, and whether a host has it. It lives in the pool. */
#pragma once

#include "client/fleet/hosts.h"
#include "daemon/worker/formats/require.h"

/* Of several answers, the one listed last counts. */
enum ability {
    ABILITY_CAN_RUN,
    ABILITY_UNKNOWN,
    ABILITY_CANNOT_RUN,
};

struct assessment {
    enum ability ability;
    struct strings reasons; /* For that answer. There are none if the host can run it. */
};

struct requirement {
    const char *text;
    struct require_expression expression;
};

struct workload {
    ARRAY(struct requirement) requirements;
};

/* A fleet has many hosts of few kinds, so each kind is assessed once. Zero all but the workload. */
struct assessor {
    const struct workload *workload;
    struct map by_kind;
};

/* Adds the expression @text. Returns NULL, or what is wrong with it. */
const char *workload_require(struct workload *workload, const char *text);

/* The facts of a GPU that can matter to a workload. */
struct gpu_needs {
    bool capability;
    bool brand;
    bool market; /* Whether it is for data centers, which its brand or its name tells. */
};

struct gpu_needs workload_gpu_needs(const struct workload *workload);

const struct assessment *assessor_assess(struct assessor *assessor, const struct host *host);
