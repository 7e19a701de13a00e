/* An image's forward-compatibility libcuda, which lets a new toolkit run on an older module. */
#pragma once

#include "container/plan.h"

enum compat_verdict {
    COMPAT_ABSENT,
    COMPAT_NOT_NEEDED,
    COMPAT_REFUSED, /* It is needed, or the image insists on it, but it cannot work here. */
    COMPAT_CHOSEN,
};

struct compat {
    enum compat_verdict verdict;
    struct driver_library library;
    const char *refusal; /* Why it cannot work here, as a clause; or NULL. */
    int needed_below;    /* A driver that serves a lower CUDA version than this one needs it. */
};

/* The CUDA version of the runtime that a program in @image would be given; 0 if it has none. */
int image_own_level(struct subject *image);

/*
 * Finds and judges the compat library of @image, whose files are in @tree. One that the image puts
 * on LD_LIBRARY_PATH counts as needed.
 */
struct compat compat_judge(struct subject *image, const struct driver_tree *tree,
                           const struct plan *plan);

/* Returns NULL if @library may be used with the driver of @plan, or why not, as a clause. */
const char *compat_refusal(const struct plan *plan, const struct driver_library *library);

/* An object that maps the soname of @library, and of each sound library beside it, to its file. */
cJSON *compat_libraries(const struct driver_tree *tree, const struct driver_library *library);
