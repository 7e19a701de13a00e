/* What a kernel module's file says of itself, as modinfo(8) shows it. */
#pragma once

#include "view/view.h"

struct modinfo {
    const char *version; /* NULL if the file cannot be read. */
    const char *flavor;  /* "open", "proprietary" or NULL. */
    bool is_signed;
    const char *signer; /* With the serial number of the key. NULL if libkmod does not tell. */
    struct strings firmware;
    bool is_empty;     /* A full disk leaves such a file. */
    bool of_companion; /* A smaller module was read, which tells no flavor and no firmware. */
};

/* Reads the file at @path. Unpacking NVIDIA's main module can take a second. */
struct modinfo modinfo_read(struct view *view, const char *path);

/* The same, but from a module that was built with it where that is much quicker. */
struct modinfo modinfo_read_quickly(struct view *view, const char *path);
