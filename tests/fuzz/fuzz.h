/* A libFuzzer target defines fuzz(). What it takes from the pool is released after each input. */
#pragma once

#include <string.h>
#include <sys/mman.h>

#include "common/pool.h"
#include "common/process.h"

/* @text has a NUL after its @size bytes. */
static void fuzz(const char *text, size_t size);

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

/* Returns a descriptor of a file that holds @data. */
static inline int file_of(const char *data, size_t size)
{
    int fd = memfd_create("input", MFD_CLOEXEC);

    REQUIRE(fd >= 0 && fd_write_all(fd, data, size) == 0);
    return fd;
}

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size);

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) /* NOLINT(misc-definitions-*) */
{
    const void *mark = pool_mark();

    fuzz(memcpy(pool_alloc(size + 1), data, size), size);
    pool_release(mark);
    return 0;
}
