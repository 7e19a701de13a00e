/*
 * Stacks the layers of an image in a view, in one pass and without unpacking a tree.
 *
 * A packed layer can only be read in order, so the pass keeps the files that the question is likely
 * to open. If another is opened after all, that layer is read again and more of it is kept.
 */
#pragma once

#include "subject/image/manifest.h"
#include "subject/image/spool.h"

#define IMAGE_ENTRIES_MAX 1000000
#define IMAGE_TEXT_MAX (64 * 1024 * 1024)
#define LAYER_SIZE_MAX ((off_t)64 << 30) /* Unpacked. */

enum keeping {
    KEEP_LITTLE, /* The driver's libraries, and small files other than sources and documents. */
    KEEP_MOST,   /* Also every ELF file, and every small one. */
};

/* Lays @layer over what @view has. Returns NULL, or what is wrong, as a clause. */
const char *layer_apply(struct view *view, const struct blob *layer, struct spool *spool,
                        enum keeping keeping, const volatile int *stop);

/* Does that for each layer of @manifest, while another process holds them against their digests. */
const char *layers_apply(struct view *view, const struct manifest *manifest, struct spool *spool,
                         enum keeping keeping);
