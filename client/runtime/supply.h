/* Serves an order: from the machine's driver and the container's root to a patch for its config. */
#pragma once

#include "client/runtime/order.h"

struct supply {
    const cJSON *patch; /* For config_patch(). */
    struct strings warnings;
};

/* @bundle is absolute. Returns NULL, or the sentence of a refusal. */
const char *supply_make(struct supply *supply, const char *bundle,
                        const struct container *container, const struct order *order,
                        const struct settings *settings);
