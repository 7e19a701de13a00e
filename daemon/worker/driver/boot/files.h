/*
 * Reads /boot and the firmware's variables without making an answer uncacheable.
 *
 * The daemon cannot watch a file that it may not read, and much of /boot is root's alone. Such
 * files are looked at outside the footprint. An answer about the driver reads /sys too, so it
 * expires within seconds, and a change of their modes shows then. Nor does a refusal count among
 * the faults of the subject's view, since it bears only on the next boot.
 */
#pragma once

#include "formats/boot-entry.h"
#include "subject/subject.h"

#define EFI_GLOBAL "8be4df61-93ca-11d2-aa0d-00e098032b8c"
#define EFI_LOADER "4a67b082-0a4c-41cf-b6c7-440b29bb8c4f"

struct boot_files {
    struct view *watched;
    struct view *unwatched;
};

struct boot_files boot_files_of(const struct subject *subject);

/* The view through which to look at @path: the watched one, if the daemon can watch the path. */
struct view *boot_files_view(const struct boot_files *files, const char *path);

/* Returns 0 or a negative errno, as view_read() does. */
int boot_files_read(const struct boot_files *files, const char *path, size_t limit,
                    const char **text);

/* Adds the entries that the files matching @pattern in @dir hold. Returns 0 or a negative errno. */
int boot_files_add_entries(const struct boot_files *files, const char *dir, const char *pattern,
                           struct boot_entries *entries);

/* The EFI variable @name, which ends in its GUID, as text; NULL if there is none. */
const char *boot_files_variable(const struct boot_files *files, const char *name);

bool boot_files_secure_boot(const struct boot_files *files);
