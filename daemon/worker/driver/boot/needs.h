/* What a module on disk needs in order to be there at the next boot, and to work then. */
#pragma once

#include "driver/report.h"

/* What builds the module on this machine. */
struct module_builder {
    const char *name;        /* "DKMS" or "akmods"; NULL if neither has NVIDIA's sources. */
    const char *failure_log; /* Of a build for the kernel that has failed, or NULL. */
    bool has_headers;
    bool runs_at_boot;
};

struct module_builder boot_module_builder(struct view *view, const char *kernel);

/* The path at which the next module's firmware is missing; NULL if it is there or not needed. */
const char *boot_missing_firmware(struct view *view, const struct driver_report *report);

/* Whether the kernel refuses a module that has no trusted signature. */
bool boot_enforces_signatures(const struct driver_report *report);

enum initramfs_doubt {
    INITRAMFS_SOUND,      /* Nothing speaks against it. */
    INITRAMFS_OLDER,      /* It is older than the module, and may or may not hold a copy. */
    INITRAMFS_OUTDATED,   /* It is older than the module, and is set up to hold a copy. */
    INITRAMFS_OVERRIDING, /* The last boot had these same files, and loaded another version. */
};

/* Judges by times and settings, since the image is not unpacked. Sets *@path to it, or NULL. */
enum initramfs_doubt boot_initramfs(const struct driver_report *report, const char **path);

/* Whether a file in modprobe.d, or the kernel's @options, keep the module @name from loading. */
bool boot_bars_module(struct view *view, const char *options, const char *name);

/* The file in modprobe.d that makes modprobe pass over nvidia or nvidia-uvm, or NULL. */
const char *boot_disabling_file(struct view *view);
