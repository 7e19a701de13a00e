#include "formats/ldcache-write.h"

#include <errno.h>
#include <string.h>

#include "common/map.h"
#include "common/str.h"
#include "formats/ldcache-layout.h"

struct strings_table {
    struct buffer text;
    size_t start; /* In the file. */
};

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static unsigned take_number(const char **text)
{
    unsigned number = 0;

    while (is_digit(**text))
        number = number * 10 + (unsigned)(*(*text)++ - '0');
    return number;
}

/* The loader bisects by this order: runs of digits by their value, and after all other bytes. */
static int name_compare(const char *a, const char *b)
{
    while (*a) {
        if (is_digit(*a) != is_digit(*b))
            return is_digit(*a) ? 1 : -1;
        if (is_digit(*a)) {
            unsigned first = take_number(&a), second = take_number(&b);

            if (first != second)
                return first < second ? -1 : 1;
        } else if (*a != *b) {
            break;
        } else {
            a++;
            b++;
        }
    }
    return *a - *b;
}

/* The file has the highest name first. The pointers lead into one array, and so give its order. */
static int entry_compare(const void *left, const void *right)
{
    const struct ldcache_entry *a = *(const struct ldcache_entry *const *)left;
    const struct ldcache_entry *b = *(const struct ldcache_entry *const *)right;

    return name_compare(b->name, a->name) ?: a < b ? -1 : 1;
}

static uint32_t table_add(struct strings_table *table, const char *text)
{
    size_t offset = table->start + table->text.size;

    if (offset < LDCACHE_SIZE_MAX)
        buffer_append(&table->text, text, strlen(text) + 1);
    return (uint32_t)offset;
}

/* The loader wants the names of the subdirectories sorted by their bytes. */
static struct strings subdirectories_of(struct ldcache_entries entries)
{
    struct strings names = {0};
    struct map seen = {0};

    ARRAY_FOR_EACH (entry, entries) {
        if (entry->subdirectory && !map_get(&seen, entry->subdirectory)) {
            map_put(&seen, entry->subdirectory, entry);
            ARRAY_PUSH(names, entry->subdirectory);
        }
    }
    if (names.count)
        qsort(names.items, names.count, sizeof(*names.items), text_compare_indirect);
    return names;
}

static uint64_t hwcap_of(const struct ldcache_entry *entry, struct strings subdirectories)
{
    if (!entry->subdirectory || !subdirectories.count)
        return entry->legacy_mask;

    const char **found = bsearch(&entry->subdirectory, subdirectories.items, subdirectories.count,
                                 sizeof(*found), text_compare_indirect);
    return (uint64_t)(HWCAP_NAMED | entry->isa_level) << 32 |
           (uint32_t)(found - subdirectories.items);
}

static void append_extension(struct buffer *out, const struct buffer *offsets)
{
    const uint32_t head[] = {EXTENSION_MAGIC, 1};
    struct extension record = {EXTENSION_HWCAPS, 0,
                               (uint32_t)(out->size + sizeof(head) + sizeof(record)),
                               (uint32_t)offsets->size};

    buffer_append(out, head, sizeof(head));
    buffer_append(out, &record, sizeof(record));
    buffer_append(out, offsets->data, offsets->size);
}

int ldcache_write(struct buffer *out, struct ldcache_entries entries)
{
    const struct ldcache_entry **sorted = pool_alloc(entries.count * sizeof(void *));
    struct strings subdirectories = subdirectories_of(entries);
    struct strings_table table = {.start = sizeof(struct new_header) +
                                           entries.count * sizeof(struct raw_entry)};
    CLEANUP(buffer_deinit) struct buffer records = {0};
    CLEANUP(buffer_deinit) struct buffer offsets = {0};
    struct new_header header;

    for (size_t i = 0; i < entries.count; i++)
        sorted[i] = &entries.items[i];
    qsort(sorted, entries.count, sizeof(void *), entry_compare);
    for (size_t i = 0; i < entries.count; i++) {
        struct raw_entry raw = {sorted[i]->flags, .hwcap = hwcap_of(sorted[i], subdirectories)};

        raw.name = table_add(&table, sorted[i]->name);
        raw.path = table_add(&table, sorted[i]->path);
        buffer_append(&records, &raw, sizeof(raw));
    }
    ARRAY_FOR_EACH (name, subdirectories)
        buffer_append(&offsets, &(uint32_t){table_add(&table, *name)}, sizeof(uint32_t));
    buffer_append(&table.text, "\0\0\0", 4 - table.text.size % 4);

    memset(&header, 0, sizeof(header));
    memcpy(header.magic, NEW_MAGIC, sizeof(header.magic));
    header.count = (uint32_t)entries.count;
    header.strings_size = (uint32_t)table.text.size;
    header.byte_order = OWN_BYTE_ORDER;
    header.extension = offsets.size ? (uint32_t)(table.start + table.text.size) : 0;
    buffer_append(out, &header, sizeof(header));
    if (records.size)
        buffer_append(out, records.data, records.size);
    buffer_append(out, table.text.data, table.text.size);
    if (offsets.size)
        append_extension(out, &offsets);

    bool failed = out->failed || records.failed || offsets.failed || table.text.failed;
    buffer_deinit(&table.text);
    return failed ? -ENOMEM : out->size >= LDCACHE_SIZE_MAX ? -EFBIG : 0;
}
