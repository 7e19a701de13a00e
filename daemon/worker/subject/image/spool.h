/*
 * Where the bytes of a packed image's files are kept while a question is answered.
 *
 * They go into temporary files that have no name, so nothing stays behind, however the worker ends.
 * The functions return a negative errno on failure, and -EBADMSG if the archive is at fault.
 */
#pragma once

#include "formats/tar.h"
#include "view/made.h"

/* A file up to this size shares a temporary file with the others. */
#define SPOOL_SMALL_MAX (4 * 1024 * 1024)

/* What the entries of an image have cost so far, in all its layers. */
struct tally {
    size_t entries;
    size_t text_size;
};

struct spool {
    const char *directory;
    int shared_fd;
    off_t size; /* Of all that is kept. */
    off_t room; /* Half of what the file system had free at the start. */
    struct tally tally;
};

/* A file of an archive, as a view sees it. */
struct spooled {
    struct view_content content;
    struct spool *spool;
    struct extent extent; /* Its descriptor is -1 while the bytes are not kept. */
    bool alone;           /* The extent is all of its file. */
};

struct spool *spool_new(const char *directory);

/* Whether @size more bytes may be kept on a guess, with @budget for all. */
bool spool_has_room(const struct spool *spool, off_t size, off_t budget);

/* Returns the descriptor of a new temporary file. */
int spool_open_file(struct spool *spool);

/* Says what the negative errno @error means for @spool, as a clause. */
const char *spool_error(const struct spool *spool, int error);

/* The file of @entry. Its bytes count as kept if they lie in @archive as they are. */
struct spooled spooled_of(struct spool *spool, struct extent archive,
                          const struct tar_entry *entry);

/* Keeps the bytes of the present entry of @tar, up to @limit, of which @head were read already. */
int spooled_keep(struct spooled *file, struct tar *tar, const char *head, size_t head_size,
                 off_t limit);

/* The open() of a struct spooled whose bytes are kept. */
int spooled_open(const struct view_content *content);
