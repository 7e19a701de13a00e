/*
 * Whether an unpacked image will work on this machine, once it has the mounts of a plan.
 *
 * The image is read through a view that is rooted in it, so no link leads out, and it counts as a
 * --root, so nothing in it is run.
 */
#pragma once

#include "check/checks.h"
#include "container/plan.h"

/* An unpacked image has no PATH. This is the runtimes', after where images keep their Python. */
#define IMAGE_DEFAULT_PATH                                                                         \
    "/opt/venv/bin:/opt/conda/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

struct image {
    /* A question about the image: its files, its variables, and its requirements as params. */
    struct call call;
    struct driver_tree tree;

    /* These are set by image_meet_driver(). */
    const struct plan *plan;
    struct map covered;            /* The places in it that the plan's mounts take. */
    struct driver_library libcuda; /* The image's own, if the loader takes that and not ours. */
    struct driver_report driver;   /* The machine's, as programs in the image would find it. */
};

/* Opens what the params "image" and "image_env" of @call name. Returns NULL after call_fail(). */
struct image *image_open(struct call *call);

/* Asks the driver of the machine that @call is about. */
const struct driver_report *image_meet_driver(struct image *image, struct call *call);

/* Adds the checks of the image itself. A @level other than 0 stands for its toolkit's. */
void check_image(struct checks *checks, struct image *image, int level);

/* image-shadow.c: which files win once the mounts are in place. */

void image_cover(struct image *image);

/* The image's own file that the loader would take for @soname, or NULL. */
const struct object *image_find_shadow(const struct image *image, const char *soname);

void check_mount_points(struct checks *checks, const struct image *image);
void check_shadows(struct checks *checks, const struct image *image);

/* image-compat.c: forward compatibility. */

/* Returns NULL if @library may be used with the machine's driver, or why not, as a clause. */
const char *compat_refusal(const struct image *image, const struct driver_library *library);

/* Judges the image's compat library for a toolkit of @level. Returns the level then served. */
int check_compat(struct checks *checks, const struct image *image, int level);
