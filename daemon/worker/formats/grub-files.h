/* How a GRUB script reaches the files beside it. */
#pragma once

#include "formats/boot-entry.h"

/* The functions return 0 or a negative errno, which is -ENOENT if there is no such file. */
struct grub_files {
    const char *dir; /* That of grub.cfg and grubenv. */
    int (*read)(void *data, const char *path, const char **text);
    int (*list_entries)(void *data, struct boot_entries *entries); /* Those for blscfg. */
    void *data;
};
