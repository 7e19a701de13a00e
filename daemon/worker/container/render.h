/* What the methods "mounts" and "cdi" have in common. */
#pragma once

#include "container/plan.h"

/*
 * Makes the plan that the params "capabilities" and "no_probe" ask for, and chooses among its
 * devices by "devices". Returns NULL after call_fail().
 */
struct plan *plan_from_params(struct call *call, struct devices *chosen);

/* A result with the plan's state and warnings. */
cJSON *plan_result(const struct plan *plan);

/* Adds the "options" of a bind mount, as CDI and OCI both spell them. */
void mount_add_options(cJSON *entry, const struct mount *mount);
