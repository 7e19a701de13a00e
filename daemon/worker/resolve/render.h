/* The resolver's findings as the protocol gives them. */
#pragma once

#include "resolve/resolve.h"

/* Adds the fields of a Component. @copy may be NULL, and so may @soname if the copy's will do. */
void render_copy(cJSON *object, struct resolver *resolver, const struct component *component,
                 const struct copy *copy, const char *soname);

/* Appends an Item to the array @items. */
void render_item(cJSON *items, struct resolver *resolver, const struct answer *answer,
                 const struct item *item, bool explain);

/* Appends each of @warnings to @array. */
void render_each_warning(cJSON *array, struct warnings warnings);

/* Adds "warnings": those about the variables consulted so far, then those of @answer, if any. */
void render_warnings(cJSON *result, struct resolver *resolver, const struct answer *answer);
