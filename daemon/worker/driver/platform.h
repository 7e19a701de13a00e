/* The kinds of machine whose driver is not the usual kernel module with its /proc files. */
#pragma once

#include "call.h"

enum platform {
    PLATFORM_LINUX,
    PLATFORM_WSL2,   /* Windows drives the GPU, through /dev/dxg. */
    PLATFORM_JETSON, /* The GPU is on no PCI bus, and versions are another series. */
};

#define WSL_LIBRARY_DIR "/usr/lib/wsl/lib"

enum platform platform_detect(struct call *call);

/* "linux", "wsl2" or "jetson". */
const char *platform_name(enum platform platform);

/* The directory that holds the device nodes, as a path in call->view. */
const char *platform_device_dir(const struct call *call);

/* Whether this is a container, where the driver is the runtime's to provide. */
bool platform_is_container(struct call *call);
