/* The kernel module: the one that is loaded, and those on disk that would replace it. */
#pragma once

#include "view/view.h"

struct loaded_module {
    bool loaded;
    bool uvm_loaded;
    const char *version;
    const char *flavor; /* "open", "proprietary" or NULL. */
};

/* Cheaper than module_read_loaded(), and takes no lock of the driver's where sysfs tells. */
const char *module_loaded_version(struct view *view);

struct loaded_module module_read_loaded(struct view *view);

struct disk_module {
    const char *kernel; /* The kernel's release; NULL if no such kernel is installed. */
    const char *path;   /* NULL if that kernel has no NVIDIA module. */
    const char *version;
};

struct disk_modules {
    struct disk_module running; /* What modprobe would load now. */
    struct disk_module newest;  /* What a reboot would load. Often the same. */
    bool upgraded;              /* The newest kernel is not the running one. */
};

/* @machine has /proc, and @files has /lib/modules: they differ for a driver container. */
struct disk_modules module_read_disk(struct view *machine, struct view *files);
