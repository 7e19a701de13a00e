/*
 * Follows a grub.cfg to the entry that GRUB would boot if nobody pressed a key.
 *
 * Variables, tests of text, load_env, source and blscfg are followed. What only the running boot
 * loader knows, such as the outcome of a search for a disk, is unknown, and so is all that depends
 * on it. The script is never answered with a guess.
 */
#pragma once

#include "formats/grub-files.h"

#define GRUB_FILE_SIZE_MAX (1024 * 1024)
#define GRUB_DEPTH_MAX 32 /* Of conditions, loops and braces within each other. */
#define GRUB_FILES_MAX 16 /* That one script may read. */

struct grub_outcome {
    struct boot_entries entries;     /* All that the menu and its submenus have. */
    const struct boot_entry *chosen; /* Its image is NULL unless it starts one known kernel. */
    const char *problem;             /* If none is chosen, why not, as a clause. */
};

struct grub_outcome grub_follow(const char *script, const struct grub_files *files);
