/* --output: a file that is never seen half written. */
#pragma once

#include <stddef.h>

/*
 * Makes @data the contents of @path, through a hidden neighbour and rename(). An existing file
 * keeps its mode, a link is followed, and a device or FIFO is simply written to. Returns 0, or a
 * negative errno with @path as it was.
 */
int file_replace(const char *path, const char *data, size_t size);
