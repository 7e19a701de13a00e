/* The steps that fill in a plan. Each reads the files of one kind. */
#pragma once

#include "container/plan.h"

/* libraries.c: a sound libcuda of the plan's version, or NULL. */
const struct object *libraries_find_libcuda(const struct plan *plan);

/* Adds the libraries that the plan's capabilities call for, and those that these need. */
void libraries_add(struct plan *plan);

/* files.c: programs, firmware, sockets, and the ICD files of OpenCL, Vulkan and EGL. */
void files_add(struct plan *plan);

/* platforms.c: what WSL2 and Jetson have besides. */
void platforms_add_files(struct plan *plan);

/* Their libraries, as paths in the driver's tree. */
struct strings platforms_libraries(const struct plan *plan);

/* The nodes that stand for their GPU, as paths below /dev. */
struct strings platforms_nodes(const struct plan *plan);

/* devices.c: adds the nodes and the devices. */
void devices_add(struct plan *plan);

/* The node, below /dev, of the driver's capability @key, such as "config"; or NULL. */
const char *devices_capability_node(const struct plan *plan, const char *key);

/* Adds the nodes below /dev that match @pattern, which may be NULL. Says whether there are any. */
bool devices_grant_matching(const struct plan *plan, struct node_grants *nodes,
                            const char *pattern);
