/* Text that people saved, and that editors and other systems may have touched on its way here. */
#pragma once

#include "client/cli/print.h"

/* This operand stands for standard input. */
#define STANDARD_INPUT "-"

/*
 * Reads @path into the empty @text, without a UTF-8 byte-order mark. Returns 0, -EFBIG past @limit
 * bytes, -EILSEQ for UTF-16, or another negative errno.
 */
int saved_read(struct buffer *text, const char *path, size_t limit);

/* Says what an @error of saved_read() means, in words that can follow "cannot read FILE: ". */
const char *saved_error_text(int error, size_t limit);
