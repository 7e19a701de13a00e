/* Reads a cache, writes its entries anew, and reads those back. */
#include "formats/ldcache-write.h"
#include "tests/fuzz/fuzz.h"

static void fuzz(const char *text, size_t size)
{
    CLEANUP(buffer_deinit) struct buffer written = {0};
    struct ldcache_entries entries = {0};
    struct ldcache_entry entry;
    struct ldcache cache;

    ldcache_init(&cache, text, size);
    for (size_t i = 0; i < cache.count; i++) {
        if (ldcache_get(&cache, i, &entry)) {
            REQUIRE(strlen(entry.name) < size && strlen(entry.path) < size &&
                    strlen(entry.subdirectory ?: "") < size);
            ARRAY_PUSH(entries, entry);
        }
    }
    REQUIRE(ldcache_write(&written, entries) == 0);
    REQUIRE(ldcache_init(&cache, written.data, written.size) == 0 && cache.count == entries.count);
    for (size_t i = 0; i < cache.count; i++)
        REQUIRE(ldcache_get(&cache, i, &entry));
}
