/* The options by which a command asks about an image or a running process. */
#pragma once

#include "client/cli/command.h"

/* clang-format off */
#define IMAGE_OPTIONS \
    {"image", OPTION_STRING, "REF", "Ask about this image: a name, an archive or a directory"}, \
    {"image-env", OPTION_STRINGS, "NAME=VALUE", "Start that image with this variable", "image_env"}
#define GUEST_OPTIONS \
    IMAGE_OPTIONS, {"pid", OPTION_INTEGER, "N", "Ask about the files and variables of this process"}
/* clang-format on */

/* The prepare() of a command that has these options. */
int guest_prepare(struct invocation *invocation);
