/* The kinds of machine whose driver is not the usual kernel module with its /proc files. */
#pragma once

#include "subject/subject.h"

enum platform {
    PLATFORM_LINUX,
    PLATFORM_WSL2,   /* Windows drives the GPU, through /dev/dxg. */
    PLATFORM_JETSON, /* The GPU is part of the processor, and versions are another series. */
};

#define WSL_LIBRARY_DIR "/usr/lib/wsl/lib"

enum platform platform_detect(struct subject *subject);

/* Whether Windows has passed WSL2 its own libraries, and none of a driver of NVIDIA's. */
bool platform_wsl_lacks_nvidia(const struct subject *subject);

/* "linux", "wsl2" or "jetson". */
const char *platform_name(enum platform platform);

/* The directory that holds the device nodes, as a path in subject->view. */
const char *platform_device_dir(const struct subject *subject);
