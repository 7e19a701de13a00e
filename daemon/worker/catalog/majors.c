#include "catalog/majors.h"

#include <fnmatch.h>
#include <string.h>

majors_t majors_of(int major)
{
    return major > 0 && major <= MAJOR_MAX ? (majors_t)1 << major : MAJORS_ANY;
}

majors_t majors_of_version(const char *version)
{
    long major = version ? strtol(version, NULL, 10) : 0;

    return major > 0 && major <= MAJOR_MAX ? majors_of((int)major) : MAJORS_ANY;
}

int majors_highest(majors_t majors)
{
    return majors ? MAJOR_MAX - __builtin_clz(majors) : 0;
}

int majors_single(majors_t majors)
{
    return majors & (majors - 1) ? 0 : majors_highest(majors);
}

majors_t majors_narrow(majors_t known, majors_t evidence)
{
    return known & evidence ? known & evidence : known;
}

const char *majors_text(majors_t majors)
{
    struct strings parts = {0};

    for (int major = 1; major <= MAJOR_MAX; major++) {
        if (!(majors & majors_of(major)))
            continue;
        ARRAY_PUSH(parts, pool_printf("%d", major));
        if (major < MAJOR_MAX && majors >> major == MAJORS_ANY >> major) {
            ARRAY_PUSH(parts, "later");
            break;
        }
    }
    return strings_join(parts, " or ");
}

/* Reads "12", "11-12" or "13-". */
static majors_t range_parse(const char *text)
{
    char *end;
    long first = strtol(text, &end, 10);
    long last = first;

    if (*end == '-')
        last = end[1] && end[1] != ' ' ? strtol(end + 1, NULL, 10) : MAJOR_MAX;
    return (UINT32_MAX << first) & (UINT32_MAX >> (MAJOR_MAX - last));
}

bool word_next(const char **list, struct word *word)
{
    const char *start = *list ? *list + strspn(*list, " ") : "";
    size_t size = strcspn(start, " =");

    if (!*start)
        return false;
    word->text = pool_strndup(start, size);
    word->majors = start[size] == '=' ? range_parse(start + size + 1) : MAJORS_ANY;
    *list = start + strcspn(start, " ");
    return true;
}

static const char *word_fill(const struct word *word, const char *major)
{
    const char *mark = strchr(word->text, '#');

    if (!mark)
        return word->text;
    return pool_printf("%.*s%s%s", (int)(mark - word->text), word->text, major, mark + 1);
}

const char *word_pattern(const struct word *word)
{
    return word_fill(word, "[1-9][0-9]");
}

majors_t word_match(const struct word *word, const char *text)
{
    const char *mark = strchr(word->text, '#');

    if (fnmatch(word_pattern(word), text, 0) != 0)
        return 0;
    return mark ? word->majors & majors_of_version(text + (mark - word->text)) : word->majors;
}

majors_t words_match(const char *list, const char *text)
{
    majors_t majors = 0;

    for (struct word word; word_next(&list, &word);)
        majors |= word_match(&word, text);
    return majors;
}

struct strings words_spell(const char *list, majors_t majors)
{
    struct strings spelt = {0};
    int top = majors_single(majors) ? majors_single(majors) : MAJOR_NEWEST;

    for (struct word word; word_next(&list, &word);)
        for (int major = top; major > 0; major--)
            if (majors & word.majors & majors_of(major))
                strings_add(&spelt, word_fill(&word, pool_printf("%d", major)));
    return spelt;
}
