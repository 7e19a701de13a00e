#include "formats/boot-entry.h"

#include <string.h>

#define BLANKS " \t\r"

static struct strings setting_values(const char *text, const char *key)
{
    struct strings values = {0};

    ARRAY_FOR_EACH (line, strings_split(text, "\n")) {
        const char *rest = text_after(*line + strspn(*line, BLANKS), key);

        if (rest && strspn(rest, BLANKS) && rest[strspn(rest, BLANKS)])
            ARRAY_PUSH(values, string_trim(rest));
    }
    return values;
}

const char *boot_setting(const char *text, const char *key)
{
    struct strings values = setting_values(text, key);

    return values.count ? values.items[values.count - 1] : NULL;
}

static const char *setting_joined(const char *text, const char *key)
{
    struct strings values = setting_values(text, key);

    return values.count ? strings_join(values, " ") : NULL;
}

/* A counter stands before the suffix: "a+2-1.conf" has two tries left, and has had one. */
static void entry_read_name(struct boot_entry *entry, const char *name)
{
    const char *counter = strrchr(name, '+'), *suffix = strrchr(name, '.');
    size_t left = counter ? strspn(counter + 1, DIGITS) : 0;

    entry->id = name;
    if (!left || counter + 1 + strspn(counter + 1, DIGITS "-") != suffix)
        return;
    entry->id = pool_printf("%.*s%s", (int)(counter - name), name, suffix);
    entry->spent = strspn(counter + 1, "0") == left;
}

struct boot_entry boot_entry_parse(const char *name, const char *text)
{
    struct boot_entry entry = {
        .title = boot_setting(text, "title"),
        .image = boot_setting(text, "linux"),
        .initrd = setting_joined(text, "initrd"),
        .options = setting_joined(text, "options"),
        .version = boot_setting(text, "version"),
        .sort_key = boot_setting(text, "sort-key"),
        .machine_id = boot_setting(text, "machine-id"),
    };

    entry.image = entry.image ?: boot_setting(text, "uki") ?: boot_setting(text, "efi");
    entry_read_name(&entry, name);
    return entry;
}

/* The kinds of a version's parts, lowest first. Other characters only set parts apart. */
enum part_kind {
    PART_TILDE,
    PART_END,
    PART_HYPHEN,
    PART_WORD,
    PART_NUMBER,
};

struct part {
    enum part_kind kind;
    const char *text;
    size_t size;
};

static struct part part_take(const char **at)
{
    const char *text = *at + strcspn(*at, ALPHANUMERIC "~-");
    struct part part = {PART_END, text};

    if (*text == '~' || *text == '-') {
        part = (struct part){*text == '~' ? PART_TILDE : PART_HYPHEN, text, 1};
    } else if (strspn(text, DIGITS)) {
        text += strspn(text, "0");
        part = (struct part){PART_NUMBER, text, strspn(text, DIGITS)};
    } else if (*text) {
        part = (struct part){PART_WORD, text, strspn(text, LETTERS)};
    }
    *at = part.text + part.size;
    return part;
}

static int part_compare(struct part a, struct part b)
{
    int by_size = (a.size > b.size) - (a.size < b.size);

    if (a.kind != b.kind)
        return a.kind > b.kind ? 1 : -1;
    if (a.kind == PART_NUMBER && by_size)
        return by_size;
    return memcmp(a.text, b.text, MINIMUM(a.size, b.size)) ?: by_size;
}

int boot_version_compare(const char *a, const char *b)
{
    for (;;) {
        struct part first = part_take(&a);
        int order = part_compare(first, part_take(&b));

        if (order || first.kind == PART_END)
            return order;
    }
}

static int compare_as_grub(const void *first, const void *second)
{
    const struct boot_entry *a = first, *b = second;

    return boot_version_compare(b->id, a->id);
}

static int compare_sort_keys(const struct boot_entry *a, const struct boot_entry *b)
{
    if (!a->sort_key || !b->sort_key)
        return !a->sort_key - !b->sort_key;

    int order =
        strcmp(a->sort_key, b->sort_key) ?: strcmp(a->machine_id ?: "", b->machine_id ?: "");

    return order ?: boot_version_compare(b->version ?: "", a->version ?: "");
}

static int compare_as_systemd(const void *first, const void *second)
{
    const struct boot_entry *a = first, *b = second;

    if (a->spent != b->spent)
        return a->spent - b->spent;
    return compare_sort_keys(a, b) ?: boot_version_compare(b->id, a->id);
}

void boot_entries_sort_as_grub(struct boot_entries entries)
{
    if (entries.count)
        qsort(entries.items, entries.count, sizeof(*entries.items), compare_as_grub);
}

void boot_entries_sort_as_systemd(struct boot_entries entries)
{
    if (entries.count)
        qsort(entries.items, entries.count, sizeof(*entries.items), compare_as_systemd);
}
