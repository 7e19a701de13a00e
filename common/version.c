#include "common/version.h"

#include <ctype.h>

#include "common/str.h"
#include "common/text.h"

bool version_is_numbers(const char *text)
{
    return text && text_equal(version_numbers(text), text);
}

const char *version_numbers(const char *text)
{
    size_t size = 0;

    while (text && isdigit((unsigned char)text[size + (size && text[size] == '.')]))
        size += 1 + (text[size] == '.');
    return size ? pool_strndup(text, size) : NULL;
}

const char *version_head(const char *version, size_t count)
{
    struct strings parts = strings_split(version, ".");

    return parts.count < count ? NULL : strings_join((struct strings){parts.items, count}, ".");
}

bool versions_agree(const char *a, const char *b)
{
    struct strings left = strings_split(a, ".");
    struct strings right = strings_split(b, ".");

    for (size_t i = 0; i < MINIMUM(left.count, right.count); i++)
        if (version_compare(left.items[i], right.items[i]) != 0)
            return false;
    return true;
}
