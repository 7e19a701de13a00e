#include "client/runtime/settings.h"

#include <errno.h>
#include <ini.h>
#include <stddef.h>
#include <string.h>

#define UNSET (-1)

static const struct {
    const char *key;
    size_t offset;
} switches[] = {
    {"accept-nvidia-visible-devices-envvar-when-unprivileged",
     offsetof(struct settings, accepts_variable)},
    {"accept-nvidia-visible-devices-as-volume-mounts", offsetof(struct settings, accepts_mounts)},
    {"accept-nvidia-visible-devices-as-annotations",
     offsetof(struct settings, accepts_annotations)},
    {"disable-require", offsetof(struct settings, ignores_requirements)},
};

struct reading {
    struct settings *settings;
    bool is_own;
    const char *flaw; /* Of the line that is being read. */
};

/* The words of a value, without a comment and without the punctuation of TOML. */
static struct strings words_of(const char *value)
{
    struct strings words = {0};

    ARRAY_FOR_EACH (word, strings_split(strings_split(value, "#").items[0], " \t,[]\"'"))
        if (**word)
            ARRAY_PUSH(words, *word);
    return words;
}

static const char *read_switch(int *field, struct strings words)
{
    const char *word = words.count == 1 ? words.items[0] : "";

    *field = !strcasecmp(word, "true") || !strcasecmp(word, "on") || !strcasecmp(word, "yes");
    if (*field || !strcasecmp(word, "false") || !strcasecmp(word, "off") || !strcasecmp(word, "no"))
        return NULL;
    return "the value must be true or false";
}

static int handle(void *data, UNUSED const char *section, const char *key, const char *value)
{
    struct reading *reading = data;
    struct strings words = words_of(value ?: "");

    key = strings_join(words_of(key), " ");
    for (size_t i = 0; i < LENGTH(switches); i++) {
        if (strcasecmp(key, switches[i].key) == 0) {
            reading->flaw =
                read_switch((int *)((char *)reading->settings + switches[i].offset), words);
            return true;
        }
    }
    if (strcasecmp(key, "runtimes") == 0 && words.count)
        reading->settings->runtimes = words;
    else if (reading->is_own)
        reading->flaw = strcasecmp(key, "runtimes") == 0 ? "it names no runtime"
                                                         : pool_printf("unknown key \"%s\"", key);
    return true;
}

static void settings_fail(struct settings *settings, const char *fault)
{
    settings->fault = settings->fault ?: fault;
}

/* inih gets one line at a time, since it would take an indented line for a continuation. */
void settings_apply(struct settings *settings, const char *path, const char *text, size_t size,
                    bool is_own)
{
    int number = 0;

    if (strlen(text) != size) {
        settings_fail(settings, pool_printf("%s holds NUL bytes; save it as UTF-8", path));
        return;
    }
    ARRAY_FOR_EACH (each, strings_split(text, "\n")) {
        number++;
        ARRAY_FOR_EACH (part, strings_split(*each, "\r")) {
            const char *line = string_trim(text_after(*part, "\xef\xbb\xbf") ?: *part);
            struct reading reading = {settings, is_own};

            if (*line == '#' || *line == ';')
                continue;
            if (strlen(line) > INI_MAX_LINE - 3)
                reading.flaw = is_own ? "the line is too long" : NULL;
            else if ((ini_parse_string(line, handle, &reading) ||
                      (*line == '[' && !text_ends_with(line, "]"))) &&
                     is_own)
                reading.flaw = "expected \"key = value\"";
            if (reading.flaw)
                settings_fail(settings, pool_printf("%s:%d: %s", path, number, reading.flaw));
        }
    }
}

static void settings_apply_file(struct settings *settings, const char *path, bool is_own)
{
    struct buffer text = {0};
    int r = buffer_read_file(&text, path, SETTINGS_SIZE_MAX);
    size_t size = text.size;
    const char *bytes = pool_take(&text);

    if (r == 0)
        settings_apply(settings, path, bytes, size, is_own);
    else if (r != -ENOENT && r != -ENOTDIR)
        settings_fail(settings, pool_printf("cannot read %s: %s", path, strerror(-r)));
}

struct settings settings_read(void)
{
    struct settings settings = {strings_split("runc crun", " "), .accepts_variable = true,
                                .accepts_mounts = UNSET, .accepts_annotations = UNSET};

    settings_apply_file(&settings, NVIDIA_SETTINGS_FILE, false);
    settings_apply_file(&settings, SETTINGS_FILE, true);
    if (settings.accepts_mounts == UNSET)
        settings.accepts_mounts = settings.accepts_variable;
    if (settings.accepts_annotations == UNSET)
        settings.accepts_annotations = settings.accepts_variable;
    return settings;
}
