#include "client/cli/saved.h"

#include <errno.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Text that starts in ASCII shows UTF-16 by a mark, or by a NUL in every second byte. */
static bool is_utf16(const struct buffer *text)
{
    const char *at = text->data;

    return text->size >= 4 &&
           (text_after(at, "\xff\xfe") || text_after(at, "\xfe\xff") ||
            (at[0] && !at[1] && at[2] && !at[3]) || (!at[0] && at[1] && !at[2] && at[3]));
}

int saved_read(struct buffer *text, const char *path, size_t limit)
{
    int r = text_equal(path, STANDARD_INPUT) ? buffer_read_all(text, STDIN_FILENO, limit)
                                             : buffer_read_file(text, path, limit);

    if (r < 0 || !text->data)
        return r;
    if (text_after(text->data, BYTE_ORDER_MARK))
        buffer_consume(text, strlen(BYTE_ORDER_MARK));
    return is_utf16(text) ? -EILSEQ : 0;
}

const char *saved_error_text(int error, size_t limit)
{
    bool is_large = limit >> 20;

    if (error == -EFBIG)
        return pool_printf("it is over the limit of %zu %s", limit >> (is_large ? 20 : 10),
                           is_large ? "MiB" : "KiB");
    if (error == -EILSEQ)
        return "it is in UTF-16; save it as UTF-8";
    return strerror(-error);
}
