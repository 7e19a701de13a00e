#include "common/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

bool text_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

int text_compare_indirect(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char *text_after(const char *text, const char *prefix)
{
    size_t size = strlen(prefix);

    return strncmp(text, prefix, size) == 0 ? text + size : NULL;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t size = strlen(text);
    size_t suffix_size = strlen(suffix);

    return size >= suffix_size && strcmp(text + size - suffix_size, suffix) == 0;
}

int text_to_number(const char *text, uint64_t maximum, uint64_t *number)
{
    if (!*text || text[strspn(text, DIGITS)])
        return -EINVAL;

    errno = 0;
    uint64_t value = strtoull(text, NULL, 10);
    if (errno || value > maximum)
        return -ERANGE;
    *number = value;
    return 0;
}

static uint64_t hash_mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 32);
}

uint64_t text_hash(uint64_t seed, const void *data, size_t size)
{
    const unsigned char *bytes = data;
    uint64_t hash = hash_mix(hash_mix(seed, 0), size);

    for (size_t i = 0; i < size; i++)
        hash = hash_mix(hash, bytes[i]);
    return hash;
}

/* Compares the numbers at *@a and *@b, of any length, and steps over both. */
static int number_compare(const char **a, const char **b)
{
    const char *left = *a + strspn(*a, "0");
    const char *right = *b + strspn(*b, "0");
    size_t left_size = strspn(left, DIGITS);
    size_t right_size = strspn(right, DIGITS);

    *a = left + left_size;
    *b = right + right_size;
    if (left_size != right_size)
        return left_size < right_size ? -1 : 1;
    return memcmp(left, right, left_size);
}

static bool is_zero_parts(const char *text)
{
    return *text == '.' && !text[strspn(text, ".0")];
}

int version_compare(const char *a, const char *b)
{
    int order = 0;

    while (!order && (*a || *b)) {
        if (isdigit((unsigned char)*a) && isdigit((unsigned char)*b))
            order = number_compare(&a, &b);
        else if (is_zero_parts(*a ? a : b) && !(*a && *b))
            break;
        else
            order = (unsigned char)*a++ - (unsigned char)*b++;
    }
    return order;
}

size_t utf8_decode(const char *text, size_t size, uint32_t *code)
{
    static const uint32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;

    *code = bytes[0];
    if (*code < 0x80)
        return 1;

    size_t length = *code >= 0xf0 ? 4 : *code >= 0xe0 ? 3 : 2;
    if (*code < 0xc0 || *code >= 0xf8 || length > size)
        return 0;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3f);
    }
    if (*code < lowest[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
        return 0;
    return length;
}

static bool code_steers(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

size_t text_printable_span(const char *text)
{
    size_t size = 0;
    size_t length;
    uint32_t code;

    while (text[size] >= ' ' && text[size] <= '~')
        size++;
    while ((length = utf8_decode(text + size, strnlen(text + size, 4), &code)) &&
           !code_steers(code))
        size += length;
    return size;
}

void text_escape(struct buffer *out, const char *text)
{
    while (*text) {
        size_t size = text_printable_span(text);

        buffer_append(out, text, size);
        text += size;
        if (*text)
            buffer_printf(out, "\\x%02x", (unsigned char)*text++);
    }
}

void text_log(const char *prefix, const char *format, ...)
{
    CLEANUP(buffer_deinit) struct buffer line = {0};
    char message[4096];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    text_escape(&line, message);
    fprintf(stderr, "%s%s\n", prefix, line.data ?: format);
}
