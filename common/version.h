/*
 * Versions as text: numbers with dots between them. Results are in the pool, which is why
 * version_compare() is not here but in text.h, where programs without a pool can use it.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether all of @text is one or more numbers with single dots between them. False for NULL. */
bool version_is_numbers(const char *text);

/* The numbers that start @text, such as "11.8.89" of "11.8.89.post1"; NULL if there are none. */
const char *version_numbers(const char *text);

/* The first @count numbers of @version; NULL if it is NULL or has fewer. */
const char *version_head(const char *version, size_t count);

/* Whether two versions are equal as far as both go. */
bool versions_agree(const char *a, const char *b);
