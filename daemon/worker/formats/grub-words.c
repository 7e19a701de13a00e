#include "formats/grub-words.h"

#include <string.h>

#define NAME_CHARACTERS ALPHANUMERIC "_"

struct word {
    struct grub_scope *scope;
    struct buffer text;
    bool quoted; /* Without quotes, an empty variable makes no word. */
};

bool grub_is_unknown(const char *word)
{
    return strstr(word, GRUB_UNKNOWN);
}

static void word_append(struct word *word, const char *text, size_t size)
{
    word->scope->expanded += size;
    if (word->scope->expanded <= GRUB_EXPANSION_MAX)
        buffer_append(&word->text, text, size);
}

/* Each word_take_*() gets what follows its mark. It returns the rest, or NULL for a fault. */
static const char *word_take_variable(struct word *word, const char *at)
{
    bool braced = *at == '{';
    const char *name = at + braced;
    size_t size = strspn(name, "?#@*") ? 1 : strspn(name, NAME_CHARACTERS);

    if (braced && name[size] != '}')
        return NULL;

    const char *key = pool_strndup(name, size);
    const char *value = map_get(&word->scope->variables, key);

    /* GRUB sets each of its feature_ variables to y, and a script only tests for them. */
    if (!value)
        value = text_after(key, "feature_") ? "y" : strspn(key, LETTERS "_") ? "" : GRUB_UNKNOWN;
    word_append(word, value, strlen(value));
    return name + size + braced;
}

static const char *word_take_single_quoted(struct word *word, const char *at)
{
    const char *end = strchr(at, '\'');

    if (!end)
        return NULL;
    word->quoted = true;
    word_append(word, at, (size_t)(end - at));
    return end + 1;
}

static const char *word_take_escaped(struct word *word, const char *at)
{
    if (!*at)
        return NULL;
    if (*at != '\n')
        word_append(word, at, 1);
    return at + 1;
}

static const char *word_take_double_quoted(struct word *word, const char *at)
{
    word->quoted = true;
    while (at && *at != '"') {
        if (!*at || word->scope->expanded > GRUB_EXPANSION_MAX)
            return NULL;
        if (*at == '$')
            at = word_take_variable(word, at + 1);
        else if (*at == '\\' && at[1] && strchr("$\"\\\n", at[1]))
            at = word_take_escaped(word, at + 1);
        else
            word_append(word, at++, 1);
    }
    return at ? at + 1 : NULL;
}

static const char *word_take(struct word *word, const char *at)
{
    while (at && !strchr(" \t\r\n;{}", *at)) {
        char mark = *at++;

        if (mark == '\'')
            at = word_take_single_quoted(word, at);
        else if (mark == '"')
            at = word_take_double_quoted(word, at);
        else if (mark == '\\')
            at = word_take_escaped(word, at);
        else if (mark == '$' && *at != '"') /* $"text" is text that may be translated. */
            at = word_take_variable(word, at);
        else if (mark != '$')
            word_append(word, &mark, 1);
        if (word->scope->expanded > GRUB_EXPANSION_MAX)
            return NULL;
    }
    return at;
}

enum grub_end grub_read_command(const char **at, struct grub_scope *scope, struct strings *words)
{
    *words = (struct strings){0};
    for (;;) {
        *at += strspn(*at, " \t\r");
        if (**at == '#')
            *at += strcspn(*at, "\n");
        if (!**at)
            return GRUB_END_FILE;
        if (strchr("\n;{}", **at)) {
            char mark = *(*at)++;

            return mark == '{' ? GRUB_END_OPEN : mark == '}' ? GRUB_END_CLOSE : GRUB_END_LINE;
        }

        struct word word = {scope};
        const char *rest = word_take(&word, *at);
        const char *text = pool_take(&word.text);

        if (!rest)
            return GRUB_END_FAULT;
        *at = rest;
        if (*text || word.quoted)
            ARRAY_PUSH(*words, text);
    }
}
