/* Choices for property tests. The seed is fixed, so every run makes the same ones. */
#pragma once

#include <ctype.h>
#include <string.h>

#include "common/str.h"

#define ROUNDS 2000

/* Returns a number below @count. */
static inline unsigned random_below(unsigned count)
{
    static uint64_t state = 1;

    state = state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(state >> 33) % count;
}

static inline const char *random_item(struct strings items)
{
    return items.items[random_below((unsigned)items.count)];
}

#define RANDOM_OF(...) random_item(STRINGS(__VA_ARGS__))

/* Returns from 1 to @longest of the @characters. */
static inline const char *random_text(const char *characters, unsigned longest)
{
    size_t size = 1 + random_below(longest);
    char *text = pool_alloc(size + 1);

    while (size)
        text[--size] = characters[random_below((unsigned)strlen(characters))];
    return text;
}

/* Returns @text with each letter in either case. */
static inline const char *random_case(const char *text)
{
    char *mixed = pool_strdup(text);

    for (char *c = mixed; *c; c++)
        *c = (char)(random_below(2) ? toupper((unsigned char)*c) : tolower((unsigned char)*c));
    return mixed;
}
