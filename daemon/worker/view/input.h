/*
 * Files on which an answer depends. Passing over such a file for its size would give a wrong
 * answer, so the question is refused instead, with the file and its limit. docs/limits.md lists the
 * limits.
 */
#pragma once

#include "view/view.h"

#define INPUT_TEXT_MAX (1024 * 1024)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Reads text into @contents, outside the pool and less a byte-order mark. Returns 0 or -errno. */
int input_read(struct view *view, const char *path, size_t limit, struct buffer *contents);

/* Like view_read(). */
int input_bytes(struct view *view, const char *path, size_t limit, char **data, size_t *size);

/* Returns a file's text without a byte-order mark or the white space around it, or NULL. */
const char *input_text_within(struct view *view, const char *path, size_t limit);

/* The same for a file of settings, which may have INPUT_TEXT_MAX bytes. */
const char *input_text(struct view *view, const char *path);

/* Whether @count is within @limit. If not, the question is refused for the @what of @owner. */
bool input_count_fits(const char *owner, size_t count, size_t limit, const char *what);

/* Why the question must be refused, for the first input that was over its limit; or NULL. */
const char *input_refusal(void);

/* Spells a limit that is a whole number of KiB, such as "256 KiB" or "8 MiB". */
const char *size_text(size_t bytes);
