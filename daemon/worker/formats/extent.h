/* A run of bytes in an open file. */
#pragma once

#include <sys/types.h>

struct extent {
    int fd;
    off_t offset;
    off_t size;
};
