/*
 * Reads a tar archive in order, plain or packed with gzip or zstd. libarchive does the work. It is
 * loaded when it is first needed, since it and what it links take milliseconds to load.
 */
#pragma once

#include <stdbool.h>

#include "formats/extent.h"

struct tar;

/* The strings last until the next entry is read. */
struct tar_entry {
    const char *path;
    const char *target;    /* Of a symbolic link. */
    const char *hard_link; /* The path of the earlier entry that this is another name for. */
    mode_t mode;
    off_t size;
    off_t offset; /* Where the bytes lie in the descriptor as they are; -1 if they do not. */
};

/* Returns NULL, or what must be installed. The other functions need this one to have succeeded. */
const char *tar_load(void);

/*
 * With @whole, the archive's one entry is all of @extent, unpacked. Reading fails soon after
 * *@stop, which may be NULL, has been set.
 */
struct tar *tar_new(struct extent extent, bool whole, const volatile int *stop);
void tar_freep(struct tar **tar);

/* Returns 1, 0 at the end, or -1. */
int tar_next(struct tar *tar, struct tar_entry *entry);

/* Reads on in the present entry. Returns a count, 0 at its end, or -1. */
ssize_t tar_read(struct tar *tar, void *data, size_t size);

/* Why a function returned -1, as a clause. */
const char *tar_error(struct tar *tar);

bool tar_is_packed(struct tar *tar);
