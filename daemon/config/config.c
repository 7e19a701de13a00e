/*
 * inih finds the sections and keys. Values are read here, from the whole line, because inih knows
 * neither quotes nor "#" after a value, and cuts lines at 200 bytes.
 */
#include "daemon/config/config.h"

#include <errno.h>
#include <ini.h>
#include <stdio.h>
#include <string.h>

#include "common/text.h"

#define BLANKS " \t"
#define NO_BREAK_SPACE "\xc2\xa0"

enum setting_type {
    SETTING_PATHS,
    SETTING_ROOT,
    SETTING_SWITCH,
    SETTING_NUMBER
};

struct setting {
    const char *section;
    const char *key;
    size_t offset;
    enum setting_type type;
    unsigned minimum;
    unsigned maximum;
};

#define SETTING(section, key) section, #key, offsetof(struct config, key)

static const struct setting settings[] = {
    {SETTING("search", prefixes), SETTING_PATHS},
    {SETTING("driver", library_dirs), SETTING_PATHS},
    {SETTING("driver", driver_root), SETTING_ROOT},
    {SETTING("driver", device_root), SETTING_ROOT},
    {SETTING("driver", probe), SETTING_SWITCH},
    {SETTING("driver", probe_timeout), SETTING_NUMBER, 1, 3600},
    {SETTING("driver", probe_interval), SETTING_NUMBER, 0, 31 * 86400},
    {SETTING("limits", connections_per_user), SETTING_NUMBER, 2, 65536},
    {SETTING("limits", subscriptions_per_user), SETTING_NUMBER, 1, 65536},
    {SETTING("limits", workers), SETTING_NUMBER, 2, 1024},
    {SETTING("limits", worker_timeout), SETTING_NUMBER, 1, 3600},
    {SETTING("limits", cache_mib), SETTING_NUMBER, 1, 4096},
};

static const struct config defaults = {
    .probe = true,
    .probe_timeout = 60,
    .connections_per_user = 256,
    .subscriptions_per_user = 256,
    .workers = 16,
    .worker_timeout = 10,
    .cache_mib = 16,
};

struct parser {
    struct config *config;
    struct config_error *error;
    char *rest; /* Of a copy of the text, which is cut up in place. */
    char *line;
    int line_number;
};

/* Keeps the first fault. Returns false. */
PRINTF(2) static bool parser_fail(struct parser *parser, const char *format, ...)
{
    va_list arguments;

    if (parser->error->line)
        return false;
    parser->error->line = parser->line_number;
    va_start(arguments, format);
    vsnprintf(parser->error->cause, sizeof(parser->error->cause), format, arguments);
    va_end(arguments);

    /* Text that was copied from a web page can hold these, and they look like blanks. */
    size_t size = strlen(parser->error->cause);
    if (strstr(parser->error->cause, NO_BREAK_SPACE))
        snprintf(parser->error->cause + size, sizeof(parser->error->cause) - size,
                 "; the line holds a no-break space");
    return false;
}

/* inih drops what follows "[section]" without a word, be it "probe = off". */
static bool parser_check_heading(struct parser *parser)
{
    const char *rest = *parser->line == '[' ? strchr(parser->line, ']') : NULL;

    if (!rest)
        return true;
    rest += 1 + strspn(rest + 1, BLANKS);
    return !*rest || strchr("#;", *rest) ||
           parser_fail(parser, "\"%s\" needs a line of its own", rest);
}

/* Gives inih a line without its indentation, which it would take for a continuation. */
static char *parser_read_line(char *buffer, int size, void *data)
{
    struct parser *parser = data;

    if (!*parser->rest)
        return NULL;
    parser->line_number++;
    parser->line = parser->rest + strspn(parser->rest, BLANKS);

    char *end = parser->line + strcspn(parser->line, "\r\n");
    parser->rest = end + (text_after(end, "\r\n") ? 2 : *end ? 1 : 0);
    *end = '\0';
    if (!parser_check_heading(parser))
        return NULL;
    snprintf(buffer, (size_t)size, "%.*s\n", size - 2, parser->line);
    return buffer;
}

/* Whether the unquoted word that began before @at ends there. */
static bool word_ends(const char *at, bool in_list)
{
    const char *next = at + strspn(at, BLANKS);

    if (!*next || (next > at && strchr("#;", *next)))
        return true;
    return in_list && (strchr(":,;", *next) || (next > at && strchr("/\"'", *next)));
}

/* Sets *@word, for free(), to the next word of *@value, or to NULL at the end or a comment. */
static bool parser_next_word(struct parser *parser, const char **value, bool in_list, char **word)
{
    const char *start = *value + (in_list && **value == ';');

    start += strspn(start, in_list ? BLANKS ":," : BLANKS);
    *word = NULL;
    if (!*start || strchr("#;", *start))
        return true;

    const char *end = start + 1;
    if (strchr("\"'", *start)) {
        if (!(end = strchr(start + 1, *start)))
            return parser_fail(parser, "the quote before %s is not closed", start + 1);
        *value = end + 1;
        start++;
    } else {
        while (!word_ends(end, in_list))
            end++;
        *value = end;
    }
    *word = strndup(start, (size_t)(end - start));
    return *word || parser_fail(parser, "out of memory");
}

static bool parser_check_path(struct parser *parser, const char *key, const char *path)
{
    return *path == '/' || parser_fail(parser, "%s needs an absolute path, not \"%s\"", key, path);
}

static bool parser_add_path(struct parser *parser, const char *key, const char *path,
                            struct config_paths *paths)
{
    if (!parser_check_path(parser, key, path))
        return false;

    char **items = reallocarray(paths->items, paths->count + 1, sizeof(*items));
    if (items)
        paths->items = items;
    if (!items || !(items[paths->count] = strdup(path)))
        return parser_fail(parser, "out of memory");
    paths->count++;
    return true;
}

/* A colon parts paths even in quotes, since the whole list may have been quoted. */
static bool parser_add_paths(struct parser *parser, const char *key, const char *value,
                             struct config_paths *paths)
{
    for (;;) {
        CLEANUP(freep) char *word = NULL;

        if (!parser_next_word(parser, &value, true, &word))
            return false;
        if (!word)
            return true;
        for (char *rest = word, *path; (path = strsep(&rest, ":"));)
            if (*path && !parser_add_path(parser, key, path, paths))
                return false;
    }
}

static bool word_is_one_of(const char *word, const char *const words[4])
{
    for (int i = 0; i < 4; i++)
        if (strcasecmp(word, words[i]) == 0)
            return true;
    return false;
}

static bool parser_set(struct parser *parser, const struct setting *setting, const char *word)
{
    void *field = (char *)parser->config + setting->offset;
    uint64_t number = 0;

    switch (setting->type) {
    case SETTING_ROOT:
        freep(field);
        *(char **)field = NULL;
        if (!word[strspn(word, "/")])
            return true;
        return parser_check_path(parser, setting->key, word) &&
               ((*(char **)field = strdup(word)) || parser_fail(parser, "out of memory"));
    case SETTING_SWITCH:
        *(bool *)field = word_is_one_of(word, (const char *[]){"on", "yes", "true", "1"});
        return *(bool *)field ||
               word_is_one_of(word, (const char *[]){"off", "no", "false", "0"}) ||
               parser_fail(parser, "%s must be on or off, not \"%s\"", setting->key, word);
    default:
        if (strcasecmp(word, "off") != 0 && text_to_number(word, setting->maximum, &number) < 0)
            number = UINT64_MAX;
        if (number < setting->minimum || number > setting->maximum)
            return parser_fail(parser, "%s must be a whole number from %u to %u, not \"%s\"",
                               setting->key, setting->minimum, setting->maximum, word);
        *(unsigned *)field = (unsigned)number;
        return true;
    }
}

static bool parser_apply(struct parser *parser, const struct setting *setting, const char *value)
{
    CLEANUP(freep) char *word = NULL;
    CLEANUP(freep) char *extra = NULL;

    if (setting->type == SETTING_PATHS)
        return parser_add_paths(parser, setting->key, value,
                                (void *)((char *)parser->config + setting->offset));
    if (!parser_next_word(parser, &value, false, &word) ||
        !parser_next_word(parser, &value, false, &extra))
        return false;
    if (extra)
        return parser_fail(parser, "%s takes one value, but \"%s\" follows", setting->key, extra);
    return parser_set(parser, setting, word ? word : "");
}

static bool section_is(const char *section, const char *name)
{
    size_t size = strlen(name);

    section += strspn(section, BLANKS);
    return strncasecmp(section, name, size) == 0 && !section[size + strspn(section + size, BLANKS)];
}

static int parser_handle(void *data, const char *section, const char *key, UNUSED const char *value)
{
    struct parser *parser = data;
    const char *sign = strpbrk(parser->line, "=:");

    for (const struct setting *setting = settings; setting < settings + LENGTH(settings);
         setting++) {
        if (!sign || strcasecmp(key, setting->key) != 0)
            continue;
        if (!section_is(section, setting->section))
            return parser_fail(parser, "%s belongs in the section [%s]", key, setting->section);
        return parser_apply(parser, setting, sign + 1);
    }
    return parser_fail(parser, "unknown key \"%s\"", key);
}

int config_init(struct config *config, const char *text, size_t size, struct config_error *error)
{
    CLEANUP(freep) char *copy = strndup(text, size);
    struct parser parser = {.config = config, .error = error, .rest = copy};

    *config = defaults;
    *error = (struct config_error){0};
    if (!copy || strlen(copy) < size) {
        parser.line_number = 1;
        parser_fail(&parser, copy ? "the file holds NUL bytes; save it as UTF-8" : "out of memory");
        return copy ? -EINVAL : -ENOMEM;
    }
    if (text_after(copy, "\xef\xbb\xbf"))
        parser.rest += 3;

    int line = ini_parse_stream(parser_read_line, &parser, parser_handle, &parser);
    if (line == 0 && !error->line)
        return 0;
    if (line != 0 && line != error->line) {
        error->line = 0;
        parser.line_number = line;
        parser_fail(&parser, "expected \"key = value\" or \"[section]\"");
    }
    config_deinit(config);
    return -EINVAL;
}

const char *config_read_fault(int error)
{
    return error == EFBIG ? "it is over the limit of " CONFIG_SIZE_TEXT : strerror(error);
}

const char *config_path_fault(const char *path, int error)
{
    if (error == ENOTDIR)
        return "is no directory";
    if (error != ENOENT)
        return "cannot be read";
    if (strpbrk(path, "*?[$~"))
        return "does not exist; wildcards and variables are not expanded";
    return strchr(path, '#') ? "does not exist; a comment needs a blank before it"
                             : "does not exist";
}

static void paths_deinit(struct config_paths *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        free(paths->items[i]);
    free(paths->items);
}

void config_deinit(struct config *config)
{
    paths_deinit(&config->prefixes);
    paths_deinit(&config->library_dirs);
    free(config->driver_root);
    free(config->device_root);
    *config = defaults;
}
