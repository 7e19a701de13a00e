/* The kernel module: the one that is loaded, and those on disk that would replace it. */
#pragma once

#include "driver/modinfo.h"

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
    const char *index;  /* The text of its modules.dep, or NULL. */
    const char *listed; /* Where its NVIDIA module should be; NULL if it is to have none. */
    const char *path;   /* The same, but NULL unless the file is there. */
    struct modinfo info;
};

struct disk_modules {
    struct disk_module running; /* What modprobe would load now. */
    struct disk_module next;    /* What a reboot would load. Often the same. */
    bool kernel_changes;        /* The next kernel is not the running one. */
};

/* The module of the release @kernel, which may be NULL. */
struct disk_module module_read_disk(struct view *view, const char *kernel);

/* The release of the running kernel, or NULL. */
const char *module_running_kernel(struct view *view);

/* The releases that have a directory of modules. */
struct strings module_kernels(struct view *view);

/* The path of the file @name in the directory of the modules of @kernel. */
const char *module_path(struct view *view, const char *kernel, const char *name);
