/* The steps that fill in a plan. Each reads the files of one kind. */
#pragma once

#include "container/plan.h"

/* libraries.c: a sound libcuda of the plan's version, or NULL. */
const struct object *libraries_find_libcuda(const struct plan *plan);

/* Adds the libraries that the plan's capabilities call for, and those that these need. */
void libraries_add(struct plan *plan, const struct object *libcuda);

/* files.c: programs, firmware, sockets, and the ICD files of OpenCL, Vulkan and EGL. */
void files_add(struct plan *plan, const struct object *libcuda);

/* platforms.c: what WSL2 and Jetson have besides. */
void platforms_add_files(struct plan *plan);

/* Their libraries, as paths in the driver's tree. */
struct strings platforms_libraries(const struct plan *plan);

/* The nodes that stand for their GPU, as paths below /dev. */
struct strings platforms_nodes(const struct plan *plan);

/* devices.c: adds the nodes and devices. Returns NULL, or why no container could use a GPU. */
const struct driver_verdict *devices_add(struct plan *plan);

/* The verdict for a container that needs @device, which has trouble. */
const struct driver_verdict *device_fault(const struct device *device);

/*
 * spelling.c: leaves out the files whose paths are not UTF-8, each with a warning. Returns NULL, or
 * the fault if that of @libcuda or of a node is not.
 */
const struct driver_verdict *spelling_check(struct plan *plan, const struct object *libcuda);
