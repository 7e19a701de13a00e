/* Changes that make the driver work after the next boot. */
#pragma once

#include "advice/fix.h"
#include "driver/boot/needs.h"

/* The next kernel must get the module of the installed driver, from @builder if there is one. */
struct fix advise_module_for_boot(const struct driver_report *report,
                                  const struct module_builder *builder);

/* modprobe must know of the modules of @kernel. */
struct fix advise_modules_indexed(const struct subject *subject, const char *kernel);

/* The initramfs of @kernel must be made from the modules that are on disk now. */
struct fix advise_initramfs_current(const struct subject *subject, const char *kernel);

/* The module of the next kernel must have a signature that the kernel trusts. */
struct fix advise_module_signed(const struct driver_report *report);

/* The firmware that the driver of @version needs must be installed. */
struct fix advise_firmware(const char *version);
