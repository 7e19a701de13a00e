/*
 * Reading checked JSON in place. Only what is asked for is parsed, into the pool, since whole trees
 * of 10,000 hosts would take hundreds of megabytes.
 */
#pragma once

#include "proto/json.h"

/* These return a string; NULL if the value is none, or is empty. */
const char *span_text(struct span value);
const char *member_text(struct span object, const char *key);

struct member {
    const char *key;
    struct span *value;
};

/* Sets the value of each of @members, up to a NULL key, in one pass over @object. */
void members_find(struct span object, const struct member *members);

#define MEMBERS_FIND(object, ...) members_find(object, (const struct member[]){__VA_ARGS__, {0}})
