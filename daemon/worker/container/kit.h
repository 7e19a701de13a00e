/*
 * The kit: the driver's files as cudaq-runtime gives them, in one read-only directory of their own.
 *
 * The image gets only links into it. So a package manager can replace any of those, and an image
 * that is committed keeps no empty file that could pass for a library.
 */
#pragma once

#include "container/plan.h"

/* Paths below KIT_DIR. */
#define KIT_LIBRARIES "lib"
#define KIT_PROGRAMS "bin"

/* A file of the host's, or else a link. */
struct kit_entry {
    const char *path;
    const struct mount *mount;
    const char *target;
};

/* A name by which programs ask the loader for a library. */
struct kit_name {
    const char *name;
    const struct mount *mount; /* NULL if the image's compat directory provides the library. */
};

/* A file that programs look for at a path of the image. */
struct kit_place {
    const char *container_path;
    const struct mount *mount;
    const char *path; /* In the kit. NULL if it is bound in place, as a socket is. */
};

struct kit {
    ARRAY(struct kit_entry) entries;
    ARRAY(struct kit_name) names;
    ARRAY(struct kit_place) places;
};

/*
 * @compat is NULL, or maps sonames to the files of the image that stand in for the host's. Those
 * paths are only ever the targets of links.
 */
struct kit *kit_new(const struct plan *plan, const cJSON *compat);

/* Returns the entry of @kit that has this name, or NULL. */
const struct kit_name *kit_find_name(const struct kit *kit, const char *name);

/* The search path @list, which may be NULL, with @dir in front unless it is there already. */
const char *kit_path_first(const char *dir, const char *list);
