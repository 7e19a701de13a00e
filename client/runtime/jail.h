/*
 * Runs a function on a root file system that may be hostile.
 *
 * The function runs in a child whose root is that file system, alone and without its devices, in
 * a mount namespace of its own. So the kernel keeps every link inside it, however links change. The
 * child has no descriptor of the host's and no capability but that of writing files, and it may
 * make only the system calls that reading files and replacing them take.
 */
#pragma once

#include "proto/json.h"

#define JAIL_SECONDS 10
#define JAIL_MEMORY_MAX (1024 * 1024 * 1024)
#define JAIL_REPLY_MAX (1024 * 1024)

/*
 * Sets *@reply to what @work returned in the child, which is untrusted: the image may have
 * subverted it. Returns NULL, or why there is no reply, as a clause.
 */
const char *jail_run(const char *root, cJSON *(*work)(const void *data), const void *data,
                     const cJSON **reply);
