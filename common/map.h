/* A hash table from strings to pointers, in the pool. All zeroes is an empty one. */
#pragma once

#include <stddef.h>

struct map {
    struct map_slot *slots;
    size_t capacity;
    size_t count;
};

/* Returns the value of @key, or NULL. */
void *map_get(const struct map *map, const char *key);

/* Sets the value of @key, which is not copied. */
void map_put(struct map *map, const char *key, const void *value);
