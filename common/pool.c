#include "common/pool.h"

#include <cJSON.h>
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "build-config.h"

/*
 * Allocations are cut from blocks, since a malloc() for each slows large searches by over a tenth.
 * Under AddressSanitizer each allocation is a block of its own, so that its bounds are checked.
 */
#ifdef CUDAQD_SANITIZE
#define BLOCK_SIZE 0
#else
#define BLOCK_SIZE (64 * 1024)
#endif

struct block {
    struct block *previous;
    size_t size; /* It includes this header. */
    size_t used;
    max_align_t data[];
};

static struct block *newest;

static struct {
    size_t held;
    size_t limit;
    void (*on_limit)(size_t limit);
} budget;

void pool_set_limit(size_t limit, void (*on_limit)(size_t limit))
{
    budget.limit = limit;
    budget.on_limit = on_limit;
}

_Noreturn void pool_exhausted(void)
{
    fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
    _exit(3);
}

static void pool_add_block(size_t room)
{
    size_t size = MAXIMUM(sizeof(struct block) + room, BLOCK_SIZE);

    budget.held += size;
    if (budget.on_limit && budget.held > budget.limit)
        budget.on_limit(budget.limit);

    struct block *block = malloc(size);
    if (!block)
        pool_exhausted();
    *block = (struct block){newest, size, sizeof(*block)};
    newest = block;
}

void *pool_alloc(size_t size)
{
    size_t alignment = BLOCK_SIZE ? _Alignof(max_align_t) : 1;

    if (size > SIZE_MAX / 2)
        pool_exhausted();
    size = (MAXIMUM(size, 1) + alignment - 1) / alignment * alignment;
    if (!newest || size > newest->size - newest->used)
        pool_add_block(size);

    void *memory = (char *)newest + newest->used;
    newest->used += size;
    return memset(memory, 0, size);
}

char *pool_strdup(const char *text)
{
    return pool_strndup(text, strlen(text));
}

char *pool_strndup(const char *text, size_t size)
{
    size = strnlen(text, size);
    return memcpy(pool_alloc(size + 1), text, size);
}

char *pool_vprintf(const char *format, va_list arguments)
{
    char text[256];
    va_list again;

    va_copy(again, arguments);
    int size = vsnprintf(text, sizeof(text), format, arguments);
    char *copy = pool_alloc(size < 0 ? SIZE_MAX : (size_t)size + 1);
    if ((size_t)size < sizeof(text))
        memcpy(copy, text, (size_t)size);
    else
        vsnprintf(copy, (size_t)size + 1, format, again);
    va_end(again);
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
    return pool_alloc(1);
}

void pool_release(const void *mark)
{
    while (newest && (uintptr_t)mark - (uintptr_t)newest >= newest->size) {
        struct block *block = newest;
        newest = block->previous;
        budget.held -= block->size;
        free(block);
    }
    if (newest)
        newest->used = (uintptr_t)mark - (uintptr_t)newest;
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
