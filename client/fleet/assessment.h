/* Whether one host can run a workload, and why not. It lives in the pool. */
#pragma once

#include "common/str.h"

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

static inline void assessment_add(struct assessment *assessment, enum ability ability,
                                  const char *reason)
{
    if (ability > assessment->ability)
        *assessment = (struct assessment){ability};
    if (ability == assessment->ability)
        strings_add(&assessment->reasons, reason);
}
