#include "formats/ldcache.h"

#include <errno.h>
#include <string.h>

#include "formats/ldcache-layout.h"

static uint32_t read_u32(const char *bytes)
{
    uint32_t value;

    memcpy(&value, bytes, sizeof(value));
    return value;
}

static bool fits(size_t size, uint64_t offset, uint64_t length)
{
    return offset <= size && length <= size - offset;
}

static void read_extensions(struct ldcache *cache, const char *data, size_t size, uint64_t at)
{
    struct extension record;

    if (!at || !fits(size, at, 8) || read_u32(data + at) != EXTENSION_MAGIC)
        return;

    uint32_t count = read_u32(data + at + 4);
    for (at += 8; count-- && fits(size, at, sizeof(record)); at += sizeof(record)) {
        memcpy(&record, data + at, sizeof(record));
        if (record.tag == EXTENSION_HWCAPS && fits(size, record.offset, record.size)) {
            cache->subdirectories = data + record.offset;
            cache->subdirectory_count = record.size / sizeof(uint32_t);
        }
    }
}

static bool starts_new_form(const char *data, size_t size, uint64_t at)
{
    return fits(size, at, sizeof(struct new_header)) &&
           memcmp(data + at, NEW_MAGIC, strlen(NEW_MAGIC)) == 0;
}

static int read_new_form(struct ldcache *cache, const char *data, size_t size, uint64_t at)
{
    struct new_header header;

    memcpy(&header, data + at, sizeof(header));
    if ((header.byte_order && (header.byte_order & 3) != OWN_BYTE_ORDER) ||
        !fits(size, at + sizeof(header), (uint64_t)header.count * sizeof(struct raw_entry)))
        return -EINVAL;

    *cache = (struct ldcache){header.count, data + at + sizeof(header), sizeof(struct raw_entry),
                              data + at, size - at};
    read_extensions(cache, data, size, header.extension);
    return 0;
}

int ldcache_init(struct ldcache *cache, const char *data, size_t size)
{
    const size_t entry_size = offsetof(struct raw_entry, os_version);

    *cache = (struct ldcache){0};
    if (starts_new_form(data, size, 0))
        return read_new_form(cache, data, size, 0);
    if (size < sizeof(struct old_header) || memcmp(data, OLD_MAGIC, strlen(OLD_MAGIC)) != 0)
        return -EINVAL;

    uint64_t count = read_u32(data + offsetof(struct old_header, count));
    uint64_t end = sizeof(struct old_header) + count * entry_size;
    uint64_t aligned_end = (end + 7) & ~7ULL;
    if (end > size)
        return -EINVAL;
    if (starts_new_form(data, size, aligned_end))
        return read_new_form(cache, data, size, aligned_end);

    *cache = (struct ldcache){count, data + sizeof(struct old_header), entry_size, data + end,
                              size - end};
    return 0;
}

static const char *cache_string(const struct ldcache *cache, uint32_t offset)
{
    return offset < cache->strings_size ? cache->strings + offset : NULL;
}

bool ldcache_get(const struct ldcache *cache, size_t index, struct ldcache_entry *entry)
{
    struct raw_entry raw = {0};

    memcpy(&raw, cache->entries + index * cache->entry_size, cache->entry_size);
    *entry = (struct ldcache_entry){cache_string(cache, raw.name), cache_string(cache, raw.path),
                                    raw.flags};

    uint32_t upper = raw.hwcap >> 32;
    size_t number = (uint32_t)raw.hwcap;
    if ((upper & ~HWCAP_LEVEL_MASK) != HWCAP_NAMED) {
        entry->legacy_mask = raw.hwcap;
    } else {
        if (number < cache->subdirectory_count)
            entry->subdirectory = cache_string(cache, read_u32(cache->subdirectories + 4 * number));
        if (!entry->subdirectory)
            return false;
        entry->isa_level = upper & HWCAP_LEVEL_MASK;
    }
    return entry->name && entry->path;
}
