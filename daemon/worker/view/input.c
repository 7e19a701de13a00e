#include "view/input.h"

#include <errno.h>
#include <string.h>

/* A worker answers one question, which may read through several views, as with --pid. */
static const char *refusal;

const char *input_refusal(void)
{
    return refusal;
}

const char *size_text(size_t bytes)
{
    return bytes % (1 << 20) ? pool_printf("%zu KiB", bytes >> 10)
                             : pool_printf("%zu MiB", bytes >> 20);
}

static void input_refuse(const char *path, size_t limit)
{
    refusal = refusal ?: pool_printf("%s is over the limit of %s", path, size_text(limit));
}

int input_read(struct view *view, const char *path, size_t limit, struct buffer *contents)
{
    CLEANUP(fd_closep) int fd = view_open(view, path);
    struct stat info;

    if (fd < 0)
        return fd;

    bool is_large = fstat(fd, &info) == 0 && (uintmax_t)info.st_size > limit;
    int r = is_large ? -EFBIG : buffer_read_all(contents, fd, limit);
    if (r == -EFBIG)
        input_refuse(path, limit);
    else if (r < 0)
        refusal = refusal ?: pool_printf("cannot read %s: %s", path, strerror(-r));
    else if (text_after(contents->data, BYTE_ORDER_MARK))
        buffer_consume(contents, strlen(BYTE_ORDER_MARK));
    return r;
}

int input_bytes(struct view *view, const char *path, size_t limit, char **data, size_t *size)
{
    int r = view_read(view, path, limit, data, size);

    if (r == -EFBIG)
        input_refuse(path, limit);
    return r;
}

const char *input_text_within(struct view *view, const char *path, size_t limit)
{
    char *text;
    int r = input_bytes(view, path, limit, &text, NULL);

    return r < 0 ? NULL : string_trim(text_after(text, BYTE_ORDER_MARK) ?: text);
}

const char *input_text(struct view *view, const char *path)
{
    return input_text_within(view, path, INPUT_TEXT_MAX);
}

bool input_count_fits(const char *owner, size_t count, size_t limit, const char *what)
{
    if (count > limit && !refusal)
        refusal = pool_printf("%s is over the limit of %zu %s", owner, limit, what);
    return count <= limit;
}
