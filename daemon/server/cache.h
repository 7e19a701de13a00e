/*
 * Questions and their answers. Stale entries go when they are next asked for, or when room is
 * needed; room is then taken from the user who holds the most. A shared entry counts against the
 * user who asked first.
 */
#pragma once

#include "daemon/config/config.h"
#include "daemon/server/answer.h"
#include "daemon/server/question.h"

#define CACHE_BUCKETS 8192

struct cache {
    const struct config *config;
    struct list *users;
    struct changes *changes;
    size_t count;
    size_t bytes;
    struct cache_entry *buckets[CACHE_BUCKETS];
};

/* Returns the answer, borrowed, if there is one that holds at this moment. */
struct answer *cache_find(struct cache *cache, const struct question *question);

void cache_add(struct cache *cache, const struct question *question, struct answer *answer);

/* Evicts down to the configured size. */
void cache_trim(struct cache *cache);
