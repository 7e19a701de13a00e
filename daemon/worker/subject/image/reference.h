/* From what a user calls an image to its files and its own settings. */
#pragma once

#include "subject/image/layers.h"
#include "subject/subject.h"

struct image_files {
    struct view *view;
    struct strings variables; /* NAME=VALUE. An unpacked image has none. */
    const char *cwd;
};

/*
 * Opens @reference, as @caller means it: a root file system, an OCI layout, an archive of either,
 * what `docker save` wrote, one of these with ":NAME" after it, or a name in a local store. @arch
 * chooses among platforms. Returns NULL, or what is wrong, as a clause.
 */
const char *image_open(struct image_files *files, const struct subject *caller,
                       const char *reference, const char *arch, enum keeping keeping);
