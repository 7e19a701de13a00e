#include "common/map.h"

#include <string.h>

#include "common/pool.h"
#include "common/text.h"

struct map_slot {
    const char *key;
    const void *value;
};

/* Returns the slot that holds @key, or the free one where it belongs. */
static struct map_slot *map_find(const struct map *map, const char *key)
{
    size_t mask = map->capacity - 1;
    size_t i = text_hash(0, key, strlen(key)) & mask;

    while (map->slots[i].key && !text_equal(map->slots[i].key, key))
        i = (i + 1) & mask;
    return &map->slots[i];
}

void *map_get(const struct map *map, const char *key)
{
    return map->capacity ? (void *)map_find(map, key)->value : NULL;
}

static void map_grow(struct map *map)
{
    struct map old = *map;

    map->capacity = MAXIMUM(old.capacity * 2, 8);
    map->slots = pool_alloc(map->capacity * sizeof(*map->slots));
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].key)
            *map_find(map, old.slots[i].key) = old.slots[i];
}

void map_put(struct map *map, const char *key, const void *value)
{
    if (map->count * 2 >= map->capacity)
        map_grow(map);

    struct map_slot *slot = map_find(map, key);
    map->count += !slot->key;
    *slot = (struct map_slot){key, value};
}
