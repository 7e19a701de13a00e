/*
 * A fitting: what must change in one image, so that its programs find the kit and nothing in the
 * kit's place. It is only a list. cudaq-runtime carries it out in a root, and --image in a view.
 */
#pragma once

#include "container/compat.h"
#include "container/kit.h"

/* A link or a file that replaces what is at a path of the image. */
struct edit {
    const char *path;
    const char *target;
    struct span bytes; /* If there is no target. */
};

/* A mount of the container's own. */
struct own_mount {
    const char *destination;
    bool is_volume; /* It is no tmpfs, so what is made in it outlives the container. */
};

ARRAY_STRUCT(own_mounts, struct own_mount);

/* A place outside the kit on which a file is bound: that of a socket, or of what would be found
 * first. */
struct cover {
    const char *path; /* It has no link in it. */
    const char *name; /* One of the kit's names, or the container path of one of its places. */
    bool is_new;      /* Its mount point is yet to be made in the root. */
};

struct fitting {
    struct compat compat;
    const cJSON *compat_libraries; /* NULL unless the compat library is chosen. */
    const struct kit *kit;
    int level; /* The CUDA version that programs in the container are served. */
    ARRAY(struct edit) edits;
    ARRAY(struct cover) covers;
    bool needs_variables; /* Something is in the way that only LD_LIBRARY_PATH can get past. */
    bool kit_is_hidden;   /* KIT_DIR lies in a mount of the container's own. */
};

/* Nothing is written in the @mounts, and nothing is bound in a volume. */
struct fitting *fitting_new(struct subject *image, const struct plan *plan,
                            struct own_mounts mounts);

/*
 * The host's file that covers a file called @name. NULL stands for fitting_passable, and is the
 * answer for a name that the compat directory provides, since no mount has its source in an image.
 */
const struct mount *fitting_cover_source(const struct kit *kit, const char *name);

/* The header of a 32-bit library. The loader passes over such a file, and so reaches the cache. */
extern const char fitting_passable[64];

/* A view of @image as it will be with @fitting and the files of @plan. */
struct view *fitting_view(const struct fitting *fitting, const struct subject *image,
                          const struct plan *plan);
