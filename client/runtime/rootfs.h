/* The runtime's work on a container's root. All that touches the image is done in the jail. */
#pragma once

#include "client/runtime/config.h"
#include "container/fitting.h"
#include "diagnose/offer.h"

/* What the bundle must have for the root as it now is. */
struct rootfs {
    const struct kit *kit;
    const char *kit_dir;
    ARRAY(struct cover) covers;
    bool needs_variables;
};

/*
 * Judges @requirements for the image at @root and, only if they hold, writes the links and files of
 * its fitting. Returns NULL, or the sentence of a refusal.
 */
const char *rootfs_prepare(struct rootfs *rootfs, const char *root,
                           const struct container *container, const struct offer *offer,
                           struct strings requirements);
