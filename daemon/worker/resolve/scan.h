/* The search for one component along its route. It goes on only when a further copy is wanted. */
#pragma once

#include "resolve/resolver.h"

#define REASON_NOT_EXECUTABLE "is not executable"

struct scan {
    const struct component *component;
    const enum stage *stage; /* What is left of the route. */
    size_t next_place;       /* In that stage. */
    struct copies copies;
    struct steps steps;
    struct map seen; /* Real paths. */
};

/* The one scan for @component. */
struct scan *scan_of(struct resolver *resolver, const struct component *component);

/* A finished scan of just @places. */
struct scan *scan_of_places(struct resolver *resolver, const struct component *component,
                            struct places places);

/* A finished scan that has found just @object. */
struct scan *scan_of_library(struct resolver *resolver, const struct component *library,
                             const struct object *object);

/* The copy at @index in search order, or NULL if there are no more. */
const struct copy *scan_copy(struct resolver *resolver, struct scan *scan, size_t index);

/* All its copies. */
struct copies scan_copies(struct resolver *resolver, struct scan *scan);

/* Why @object cannot serve as @library, or NULL if it can. */
const char *library_objection(struct resolver *resolver, const struct component *library,
                              const struct object *object);
