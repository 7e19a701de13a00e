/* GRUB's menu, and the entry in it that a value of the variable "default" selects. */
#pragma once

#include "formats/boot-entry.h"

struct grub_item {
    struct boot_entry entry;
    bool is_submenu;
    bool doubtful; /* It is made under a condition that files do not decide. */
    ARRAY(struct grub_item *) items;
};

/* Makes the item that the command menuentry or submenu with these @words starts. */
struct grub_item *grub_item_new(struct strings words);

/*
 * @choice is an index, a title or an id, and ">" in it enters a submenu. Returns NULL if it selects
 * nothing, or if a doubtful item could change what it selects.
 */
const struct boot_entry *grub_menu_select(const struct grub_item *menu, const char *choice);
