#include "common/str.h"

#include <ctype.h>
#include <string.h>

#include "common/text.h"

struct strings strings_split(const char *text, const char *separators)
{
    struct strings list = {0};

    while (text) {
        size_t size = strcspn(text, separators);
        ARRAY_PUSH(list, pool_strndup(text, size));
        text = text[size] ? text + size + 1 : NULL;
    }
    return list;
}

char *strings_join(struct strings list, const char *separator)
{
    struct buffer text = {0};

    for (size_t i = 0; i < list.count; i++) {
        buffer_puts(&text, i ? separator : "");
        buffer_puts(&text, list.items[i]);
    }
    return pool_take(&text);
}

bool strings_contain(struct strings list, const char *text)
{
    ARRAY_FOR_EACH (item, list)
        if (text_equal(*item, text))
            return true;
    return false;
}

bool strings_add(struct strings *list, const char *text)
{
    if (strings_contain(*list, text))
        return false;
    ARRAY_PUSH(*list, text);
    return true;
}

static int strings_compare(const void *left, const void *right)
{
    const char *a = *(const char *const *)left;
    const char *b = *(const char *const *)right;
    int order = version_compare(a, b);

    return order ? order : strcmp(a, b);
}

void strings_sort(struct strings list)
{
    if (list.count)
        qsort(list.items, list.count, sizeof(*list.items), strings_compare);
}

char *string_trim(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;

    size_t size = strlen(text);
    while (size && isspace((unsigned char)text[size - 1]))
        size--;
    return pool_strndup(text, size);
}

char *path_join(const char *directory, const char *name)
{
    size_t size = strlen(directory);

    while (size && directory[size - 1] == '/')
        size--;
    name += strspn(name, "/");

    size_t name_size = strlen(name) + 1;
    char *path = pool_alloc(size + 1 + name_size);
    char *end = mempcpy(path, directory, size);
    *end = '/';
    memcpy(end + 1, name, name_size);
    return path;
}

char *path_tidy(const char *path)
{
    char *tidy = pool_alloc(strlen(path) + 2);
    char *end = tidy;
    bool absolute = *path == '/';

    while (*(path += strspn(path, "/"))) {
        size_t size = strcspn(path, "/");
        if (size > 1 || *path != '.') {
            if (absolute || end > tidy)
                *end++ = '/';
            end = mempcpy(end, path, size);
        }
        path += size;
    }
    if (end == tidy)
        *end = absolute ? '/' : '.';
    return tidy;
}

char *path_parent(const char *path)
{
    const char *slash = strrchr(path, '/');

    if (!slash)
        return pool_strdup(".");
    return pool_strndup(path, slash == path ? 1 : (size_t)(slash - path));
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

const char *path_below(const char *path, const char *directory)
{
    const char *rest = text_after(path, directory);

    if (!rest || !*rest || text_equal(directory, "/"))
        return rest;
    return *rest == '/' ? rest + 1 : NULL;
}

const char *shell_quote(const char *text)
{
    bool plain = *text;

    for (const char *c = text; *c; c++)
        plain = plain && (isalnum((unsigned char)*c) || strchr("%+,-./:=@_", *c));
    if (plain)
        return text;
    return pool_printf("'%s'", strings_join(strings_split(text, "'"), "'\\''"));
}
