/*
 * Chooses an image in an OCI layout or in what `docker save` writes, and lists its parts. Both are
 * read through a view, so they may be a directory or an archive.
 */
#pragma once

#include "formats/extent.h"
#include "proto/json.h"
#include "view/view.h"

#define MANIFEST_SIZE_MAX (4 * 1024 * 1024)
#define LAYERS_MAX 256

struct blob {
    const char *name; /* For messages. */
    struct extent extent;
    const char *digest; /* Of the stored bytes; NULL if the image states none. */
};

struct manifest {
    ARRAY(struct blob) layers; /* The base comes first. */
    struct strings variables;
    const char *cwd;
};

/* Whether @store has an index of either kind. */
bool manifest_is_in(struct view *store);

/*
 * Takes the image called @name, which may be NULL if there is only one, in its build for @arch or
 * else in the first that is there. Returns NULL, or what is wrong, as a clause.
 */
const char *manifest_read(struct manifest *manifest, struct view *store, const char *name,
                          const char *arch);
