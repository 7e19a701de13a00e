#include "common/pool.h"

#include <cJSON.h>
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* Each allocation is a block of its own, so that sanitizers see its bounds. */
struct block {
    struct block *previous;
    max_align_t data[];
};

static struct block *newest;

static _Noreturn void pool_exhausted(void)
{
    fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
    _exit(3);
}

void *pool_alloc(size_t size)
{
    struct block *block = size < SIZE_MAX / 2 ? calloc(1, sizeof(*block) + size) : NULL;

    if (!block)
        pool_exhausted();
    block->previous = newest;
    newest = block;
    return block->data;
}

char *pool_strdup(const char *text)
{
    return pool_strndup(text, SIZE_MAX);
}

char *pool_strndup(const char *text, size_t size)
{
    size = size == SIZE_MAX ? strlen(text) : strnlen(text, size);
    return memcpy(pool_alloc(size + 1), text, size);
}

char *pool_vprintf(const char *format, va_list arguments)
{
    char *text;

    if (vasprintf(&text, format, arguments) < 0)
        pool_exhausted();
    char *copy = pool_strdup(text);
    free(text);
    return copy;
}

char *pool_printf(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = pool_vprintf(format, arguments);
    va_end(arguments);
    return text;
}

char *pool_take(struct buffer *buffer)
{
    if (buffer->failed)
        pool_exhausted();

    char *text = pool_alloc(buffer->size + 1);
    if (buffer->size)
        memcpy(text, buffer->data, buffer->size);
    buffer_deinit(buffer);
    return text;
}

static void pool_keep(UNUSED void *memory)
{
}

void pool_serve_json(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){.malloc_fn = pool_alloc, .free_fn = pool_keep});
}

const void *pool_mark(void)
{
    return newest;
}

void pool_release(const void *mark)
{
    while (newest != mark) {
        struct block *block = newest;
        newest = block->previous;
        free(block);
    }
}

/* The capacity is not stored: it is the power of two at or above the count. */
void *pool_grow(void *items, size_t count, size_t item_size)
{
    if (count & (count - 1))
        return items;

    void *grown = pool_alloc(MAXIMUM(count * 2, 1) * item_size);
    if (count)
        memcpy(grown, items, count * item_size);
    return grown;
}
