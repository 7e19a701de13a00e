/* Which GPUs a container has ordered, by any of the ways that engines and Kubernetes have. */
#pragma once

#include "client/runtime/config.h"
#include "client/runtime/settings.h"

struct order {
    struct strings devices;  /* As plan_select() takes them. None if the container wants no GPU. */
    struct strings channels; /* Of IMEX. */
    const char *refusal;     /* Why the order cannot be served, whatever the machine has. */
    bool was_ignored;        /* A variable names devices, and this container may not use it. */
};

struct order order_read(const struct container *container, const struct settings *settings);
