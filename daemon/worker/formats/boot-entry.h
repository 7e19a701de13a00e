/* The entries of a boot menu, and the files of the Boot Loader Specification that hold one each. */
#pragma once

#include "common/str.h"

#define BOOT_ENTRIES_MAX 1024
#define BOOT_ENTRY_SIZE_MAX (64 * 1024)

/* What an entry does not state is NULL. */
struct boot_entry {
    const char *id;
    const char *title;
    const char *image; /* The kernel's file, as a path on the boot loader's partition. */
    const char *initrd;
    const char *options;
    const char *version;
    const char *sort_key;
    const char *machine_id;
    bool spent; /* Boot counting has left it no tries. */
};

ARRAY_STRUCT(boot_entries, struct boot_entry);

/* Reads the file called @name. Its id is that name without any boot counter. */
struct boot_entry boot_entry_parse(const char *name, const char *text);

/* The last value of @key in a file of "key value" lines, such as loader.conf; or NULL. */
const char *boot_setting(const char *text, const char *key);

/*
 * Orders kernel releases and the names of entries as the boot loaders do. Unlike version_compare(),
 * it takes 427.13.el9 for newer than 427.el9, and 6.9~rc1 for older than 6.9.
 */
int boot_version_compare(const char *a, const char *b);

/* These put @entries in the order of that boot loader's menu. */
void boot_entries_sort_as_grub(struct boot_entries entries);
void boot_entries_sort_as_systemd(struct boot_entries entries);
