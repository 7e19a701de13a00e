/*
 * The JSON grammar, strictly and without allocating.
 *
 * cJSON accepts text that is not JSON and rounds large integers. So all input passes here first,
 * and what must travel unchanged (an id, params, a result) travels as a span of the original text.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct span {
    const char *data; /* NULL where a value is absent. */
    size_t size;
};

struct span span_of(const char *text);
bool span_equals(struct span span, const char *text);

/* The first character of a value, which tells its type; NUL for an absent one. */
char span_type(struct span value);

/*
 * Checks that *@text is one JSON value in UTF-8, nested at most @depth deep, and trims the white
 * space around it. Returns 0, -ELOOP if it is nested deeper, or -EBADMSG.
 */
int scan_check(struct span *text, int depth);

/* Steps through the members or elements of a checked value; start with a zeroed @cursor. */
struct scan_cursor {
    struct span key; /* With its quotes. Absent in an array. */
    struct span value;
};

bool scan_next(struct span container, struct scan_cursor *cursor);

/* Whether the checked JSON string @string spells the ASCII text @text, escapes or not. */
bool scan_string_is(struct span string, const char *text);

/* The value of @key in the checked @object; absent if there is none or @object is no object. */
struct span scan_member(struct span object, const char *key);
