/* The checks of named components: "cublas", "cudnn>=9", "nccl>=2.20,<3". */
#pragma once

#include "check/checks.h"
#include "resolve/resolve.h"

struct bound {
    unsigned orders; /* Of enum require_order. */
    const char *version;
};

struct want {
    const char *text;
    const char *name;
    ARRAY(struct bound) bounds;
};

/* The "names" of a call, and what the search made of them. */
struct wants {
    ARRAY(struct want) all;
    struct resolver *resolver; /* These two are NULL if there are no names. */
    const struct answer *answer;
};

/* Searches for one set of the CUDA @major, or 0. Returns false after call_fail(). */
bool wants_resolve(struct wants *wants, struct call *call, int major);

/* The least CUDA that @copy is known to be from, as in releases.h; or 0. */
int copy_level(struct resolver *resolver, const struct copy *copy);

/* The level of the newest toolkit that what was found comes from, or 0. */
int wants_level(const struct wants *wants);

void check_names(struct checks *checks, struct call *call, const struct driver_report *driver,
                 const struct wants *wants);
