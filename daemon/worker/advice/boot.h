/* Changes that make the driver work after the next boot. */
#pragma once

#include "advice/fix.h"
#include "driver/boot/needs.h"

/* @builder must build the module for @kernel, which it has so far not done. */
struct fix advise_module_for_boot(const struct subject *subject, const char *kernel,
                                  const struct module_builder *builder);

/* The initramfs of @kernel must be made from the modules that are on disk now. */
struct fix advise_initramfs_current(const struct subject *subject, const char *kernel);

/* The module of @kernel must have a signature that the kernel trusts. */
struct fix advise_module_signed(const struct subject *subject, const char *kernel);

/* The firmware that the driver of @version needs must be installed. */
struct fix advise_firmware(const char *version);
