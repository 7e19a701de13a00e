#include "formats/boot-entry.h"
#include "tests/fuzz/fuzz.h"

static int sign(int number)
{
    return (number > 0) - (number < 0);
}

/* A form feed sets entries apart, and the first line of each is the name of its file. */
static void fuzz(const char *text, UNUSED size_t size)
{
    struct boot_entries entries = {0};

    ARRAY_FOR_EACH (file, strings_split(text, "\f"))
        ARRAY_PUSH(entries, boot_entry_parse(pool_strndup(*file, strcspn(*file, "\n")), *file));
    boot_entries_sort_as_systemd(entries);
    boot_entries_sort_as_grub(entries);
    for (size_t i = 1; i < entries.count; i++) {
        const char *a = entries.items[i - 1].id, *b = entries.items[i].id;

        REQUIRE(boot_version_compare(a, b) >= 0);
        REQUIRE(sign(boot_version_compare(a, b)) == -sign(boot_version_compare(b, a)));
    }
}
