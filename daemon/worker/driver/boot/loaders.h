/* The boot loaders whose settings can be read. */
#pragma once

#include "driver/boot/files.h"

struct boot_menu {
    const char *loader; /* "grub" or "systemd-boot"; NULL if neither is found. */
    struct boot_entries entries;
    const struct boot_entry *chosen;
    const char *problem; /* If none is chosen, why not, as a clause. */
};

struct boot_menu boot_menu_read(const struct boot_files *files);

/* Where the file @path of an entry is mounted, or NULL. */
const char *boot_menu_locate(const struct boot_files *files, const char *path);
