/* What files alone tell about the driver, as far as a search for libraries needs it. */
#pragma once

#include "call.h"
#include "loader/loader.h"

/* The loaded kernel module's version, or NULL. */
const char *driver_module_version(struct call *call);

/*
 * The existing directories where a driver may lie beyond the loader's reach, as paths in
 * call->view: the configured ones, then those of the platforms.
 */
struct strings driver_extra_dirs(struct call *call, struct loader *loader);

/* False if the driver library @object is known not to work with the loaded module. */
bool driver_library_fits(struct call *call, struct loader *loader, const struct object *object);

/* The highest CUDA major that the driver supports, or 0 if files do not show it. */
int driver_cuda_major(struct call *call, struct loader *loader);
