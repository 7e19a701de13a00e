/*
 * Memory for short-lived programs: the worker, the probe and the command.
 *
 * Whatever comes from the pool lives until the process ends, so none of it has an owner and none is
 * freed. Running out of memory ends the process with status 3. The daemon and the client library,
 * which must outlive their requests, do not use it.
 */
#pragma once

#include "common/buffer.h"

#define POOL_RESULT __attribute__((returns_nonnull))

/* Ends the process as the pool does, for memory that was to come from elsewhere. */
_Noreturn void pool_exhausted(void);

/* Returns @size zeroed bytes. */
POOL_RESULT void *pool_alloc(size_t size);
#define POOL_NEW(type) ((type *)pool_alloc(sizeof(type)))

POOL_RESULT char *pool_strdup(const char *text);
POOL_RESULT char *pool_strndup(const char *text, size_t size);
POOL_RESULT PRINTF(1) char *pool_printf(const char *format, ...);
POOL_RESULT VPRINTF(1) char *pool_vprintf(const char *format, va_list arguments);

/* Empties @buffer and returns its contents, terminated. */
POOL_RESULT char *pool_take(struct buffer *buffer);

/* Makes cJSON allocate from the pool, so that its calls cannot fail and need no cJSON_Delete(). */
void pool_serve_json(void);

/* Has @on_limit called in place of an allocation that would pass @limit bytes. It must not return.
 */
void pool_set_limit(size_t limit, void (*on_limit)(size_t limit));

/* A loop that must not grow, such as a watch, releases all that it allocated since a mark. */
const void *pool_mark(void);
void pool_release(const void *mark);

/* A growing array in the pool. All zeroes is an empty one; a push may move the items. */
#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count;                                                                              \
    }

/* Defines struct @name as such an array, for one that is passed between functions. */
#define ARRAY_STRUCT(name, type)                                                                   \
    struct name {                                                                                  \
        __typeof__(type) *items;                                                                   \
        size_t count;                                                                              \
    }

POOL_RESULT void *pool_grow(void *items, size_t count, size_t item_size);

#define ARRAY_PUSH(array, ...)                                                                     \
    do {                                                                                           \
        __typeof__(*(array).items) pushed_ = __VA_ARGS__;                                          \
        (array).items = pool_grow((array).items, (array).count, sizeof(pushed_));                  \
        (array).items[(array).count++] = pushed_;                                                  \
    } while (0)

/*
 * Points @item at each element in turn; do not push meanwhile. The outer loop runs once, and only
 * holds the value of @array, which may therefore be a call.
 */
#define ARRAY_FOR_EACH(item, array)                                                                \
    for (__typeof__(array) item##_all = (array), *item##_once = &item##_all; item##_once;          \
         item##_once = NULL)                                                                       \
        for (__typeof__(*item##_all.items) *(item) = item##_all.items;                             \
             (item) && (item) < item##_all.items + item##_all.count; (item)++)
