/* An image as it will be with the plain mounts of a plan, as a CDI spec gives them. */
#pragma once

#include "container/plan.h"

struct image {
    struct subject *subject;
    struct driver_tree tree;
    const struct plan *plan;
    struct map covered;            /* The places in the image that the plan's mounts take. */
    struct driver_library libcuda; /* The image's own, if the loader takes that and not ours. */
    int level;                     /* The CUDA version that programs in the image are served. */
};

struct image *image_new(struct subject *subject, const struct plan *plan);

/* Where @path leads, or would if the missing part of it were made. */
const char *image_place_of(struct view *view, const char *path);

/* The path at which the loader's search for @soname would end; or NULL. */
const char *image_search_end(const struct image *image, const char *soname);

/* The image's own file that the loader would take for @soname, or NULL. */
const struct object *image_find_shadow(const struct image *image, const char *soname);

/* Returns NULL if @mount can be made at *@path. Else says what is in the way, and sets *@path. */
const char *image_obstacle(const struct image *image, const struct mount *mount, const char **path);

/* Without a dynamic loader, nothing in the image at @tree can load the driver. */
bool image_has_loader(const struct driver_tree *tree);
