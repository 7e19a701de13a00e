/* Which kernel the next boot starts. */
#pragma once

#include "driver/boot/files.h"

struct boot_choice {
    struct boot_files files;
    const char *loader; /* "grub" or "systemd-boot", if that is where the choice was read. */
    const char *kernel; /* Its release. NULL if no kernel is in sight. */
    const char *doubt;  /* If the kernel is a guess, why it is, as a clause. */
    struct boot_entry entry;
};

/* The guess is the newest kernel among @modules that is of the running one's line. */
struct boot_choice boot_choose(const struct subject *subject, struct view *modules);
