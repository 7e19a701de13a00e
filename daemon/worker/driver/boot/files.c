#include "driver/boot/files.h"

#include <errno.h>

#define VARIABLES_DIR "/sys/firmware/efi/efivars"
#define VARIABLE_SIZE_MAX 4096
#define ATTRIBUTES_SIZE 4 /* These bytes precede the value of a variable. */

struct boot_files boot_files_of(const struct subject *subject)
{
    struct boot_files files = {subject->view, subject->view};

    if (subject->in_daemon || !subject->root)
        view_new(&files.unwatched, subject->root ?: "/", NULL);
    return files;
}

struct view *boot_files_view(const struct boot_files *files, const char *path)
{
    if (files->watched == files->unwatched)
        return files->watched;
    for (; !text_equal(path, "/"); path = path_parent(path))
        if (view_access(files->unwatched, path, R_OK) == -EACCES)
            return files->unwatched;
    return files->watched;
}

int boot_files_read(const struct boot_files *files, const char *path, size_t limit,
                    const char **text)
{
    return view_read(boot_files_view(files, path), path, limit, (char **)text, NULL);
}

int boot_files_add_entries(const struct boot_files *files, const char *dir, const char *pattern,
                           struct boot_entries *entries)
{
    struct strings names;
    int r = view_list(boot_files_view(files, dir), dir, pattern, &names);

    if (entries->count + names.count > BOOT_ENTRIES_MAX)
        return -E2BIG;
    ARRAY_FOR_EACH (name, names) {
        const char *path = path_join(dir, *name), *text = NULL;

        if (**name == '.')
            continue;
        if (text_ends_with(*name, ".conf"))
            r = boot_files_read(files, path, BOOT_ENTRY_SIZE_MAX, &text);
        if (r < 0)
            return r == -ENOENT ? -EIO : r;

        /* A unified kernel image is an entry by itself. */
        struct boot_entry entry = boot_entry_parse(*name, text);

        entry.image = text ? entry.image : path;
        ARRAY_PUSH(*entries, entry);
    }
    return r;
}

const char *boot_files_variable(const struct boot_files *files, const char *name)
{
    char *bytes;
    size_t size;

    if (view_read(files->unwatched, path_join(VARIABLES_DIR, name), VARIABLE_SIZE_MAX, &bytes,
                  &size) < 0)
        return NULL;

    /* The text is UTF-16. Ids of entries are ASCII, so any other character need only differ. */
    char *text = pool_alloc(size / 2 + 1);

    for (size_t from = ATTRIBUTES_SIZE, to = 0; from < size; from += 2)
        text[to++] = (char)(bytes[from + 1] || bytes[from] & 0x80 ? '_' : bytes[from]);
    return text;
}

bool boot_files_secure_boot(const struct boot_files *files)
{
    return text_equal(boot_files_variable(files, "SecureBoot-" EFI_GLOBAL), "\1");
}
