#include <errno.h>

#include "formats/grub.h"
#include "tests/fuzz/fuzz.h"

/* Each file that the script reads is the script itself, which also makes it include itself. */
static int read_file(void *input, const char *path, const char **text)
{
    REQUIRE(path_below(path, "/boot/grub"));
    *text = input;
    return text_ends_with(path, "custom.cfg") ? -ENOENT : 0;
}

static int list_entries(void *input, struct boot_entries *entries)
{
    ARRAY_PUSH(*entries, boot_entry_parse("a-1.conf", input));
    ARRAY_PUSH(*entries, boot_entry_parse("a-2.conf", "linux /vmlinuz-2"));
    return 0;
}

static void fuzz(const char *text, UNUSED size_t size)
{
    struct grub_files files = {"/boot/grub", read_file, list_entries, (void *)text};
    struct grub_outcome outcome = grub_follow(text, &files);

    REQUIRE(!outcome.chosen != !outcome.problem);
    REQUIRE(outcome.entries.count <= BOOT_ENTRIES_MAX);
}
