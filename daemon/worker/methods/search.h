/* What the methods that search have in common: their params, and the parts of their results. */
#pragma once

#include "diagnose/finding.h"
#include "methods/call.h"
#include "resolve/resolve.h"

struct query call_query(const struct call *call);

/* These return NULL after call_fail(), and also if @subject or @resolver is NULL. */
struct resolver *call_resolver(struct call *call, struct subject *subject);
const struct answer *call_resolve(struct call *call, struct resolver *resolver,
                                  const struct query *query);

/* Adds the fields of a Component. @copy may be NULL, and so may @soname if the copy's will do. */
void render_copy(cJSON *object, struct resolver *resolver, const struct component *component,
                 const struct copy *copy, const char *soname);

/* Adds "hint", "fix" and "actions" for the missed @item, or empty ones for NULL. */
void render_miss(cJSON *object, const struct answer *answer, const struct item *item);

/* Appends an Item to the array @items. */
void render_item(cJSON *items, const struct answer *answer, const struct item *item, bool explain);

/* Adds "warnings": the faults that the searches met on their way, and then @doubts. */
void render_warnings(cJSON *result, struct resolver *resolver, struct findings doubts);
