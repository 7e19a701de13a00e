/* The kernel's and the NVIDIA module's text files. Each function takes NULL for a missing file. */
#pragma once

#include "common/str.h"

/* Whether @text is two or more numbers with dots between them, as a driver's version is. */
bool kernel_is_version(const char *text);

/* From /proc/driver/nvidia/version. The flavor is "open" or "proprietary". NULL if not stated. */
const char *kernel_banner_version(const char *text);
const char *kernel_banner_flavor(const char *text);

/* The value of @key in a file of "key: value" lines; NULL if it is absent or a placeholder. */
const char *kernel_field(const char *text, const char *key);

/* From /proc/devices: the major number of the character device @name, or -1. */
int kernel_device_major(const char *text, const char *name);

/*
 * From modules.dep: the path of the main NVIDIA module, or NULL. Debian's names for it, such as
 * nvidia-current.ko, count too.
 */
const char *kernel_find_nvidia_module(const char *text);

/*
 * Debian can have the modules of several drivers installed, and says in the @settings of modprobe
 * which is in use. Returns that one's path in the text @index of modules.dep, or NULL.
 */
const char *kernel_find_chosen_module(const char *index, const char *settings);

/* From /proc/stat: when the machine booted, in seconds since 1970; or -1. */
int64_t kernel_boot_time(const char *text);

/* Whether the kernel's command line @options has @value in the list of an option "@key=a,b". */
bool kernel_option_lists(const char *options, const char *key, const char *value);

/*
 * Looks through the @size @bytes of a program, which a NUL must follow, for a driver's version.
 * Returns @expected if that is there, else the only other, and NULL if there is none or several.
 */
const char *kernel_find_driver_version(const char *bytes, size_t size, const char *expected);
