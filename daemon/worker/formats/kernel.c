#include "formats/kernel.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>

#include "common/version.h"

bool kernel_is_version(const char *text)
{
    return version_is_numbers(text) && strchr(text, '.');
}

static const char *first_line(const char *text)
{
    return text ? pool_strndup(text, strcspn(text, "\n")) : "";
}

const char *kernel_banner_version(const char *text)
{
    ARRAY_FOR_EACH (word, strings_split(first_line(text), " \t"))
        if (kernel_is_version(*word))
            return *word;
    return NULL;
}

const char *kernel_banner_flavor(const char *text)
{
    const char *line = first_line(text);

    if (strstr(line, "Open Kernel Module"))
        return "open";
    return strstr(line, "Kernel Module") ? "proprietary" : NULL;
}

const char *kernel_field(const char *text, const char *key)
{
    ARRAY_FOR_EACH (line, strings_split(text, "\n")) {
        const char *rest = text_after(*line, key);
        if (!rest || *rest != ':')
            continue;

        const char *value = string_trim(rest + 1);
        bool placeholder = !*value || strstr(value, "??") || text_equal(value, "Unknown") ||
                           text_equal(value, "N/A");
        return placeholder ? NULL : value;
    }
    return NULL;
}

int kernel_device_major(const char *text, const char *name)
{
    ARRAY_FOR_EACH (line, strings_split(text, "\n")) {
        struct strings words = strings_split(string_trim(*line), " ");
        uint64_t major;

        if (text_after(*line, "Block devices"))
            break;
        if (words.count == 2 && text_equal(words.items[1], name) &&
            text_to_number(words.items[0], INT_MAX, &major) == 0)
            return (int)major;
    }
    return -1;
}

static bool is_main_module(const char *name)
{
    static const char *const stems[] = {
        "nvidia",
        "nvidia-current",
        "nvidia-current-open",
        "nvidia-tesla",
        "nvidia-tesla-[0-9][0-9][0-9]",
        "nvidia-legacy-[0-9][0-9][0-9]xx",
    };

    for (size_t i = 0; i < LENGTH(stems); i++)
        if (fnmatch(pool_printf("%s.ko*", stems[i]), name, 0) == 0)
            return true;
    return false;
}

const char *kernel_find_nvidia_module(const char *text)
{
    /* The file has thousands of lines, so only those that could match are taken apart. */
    for (const char *at = text; at && (at = strstr(at, "nvidia")); at = strchr(at, '\n')) {
        const char *line = at;

        while (line > text && line[-1] != '\n')
            line--;

        const char *path = pool_strndup(line, strcspn(line, ":\n"));
        if (is_main_module(path_name(path)))
            return path;
    }
    return NULL;
}

const char *kernel_find_chosen_module(const char *index, const char *settings)
{
    ARRAY_FOR_EACH (line, strings_split(settings, "\n")) {
        const char *name = text_after(*line, "install nvidia modprobe -i ");
        const char *file = name ? pool_printf("/%.*s.ko", (int)strcspn(name, " "), name) : NULL;
        const char *at = file && index ? strstr(index, file) : NULL;

        while (at && at > index && !strchr(" \n", at[-1]))
            at--;
        if (at)
            return pool_strndup(at, strcspn(at, ": \n"));
    }
    return NULL;
}

int64_t kernel_boot_time(const char *text)
{
    const char *line = text ? strstr(text, "\nbtime ") : NULL;
    uint64_t seconds;

    return line && text_to_number(first_line(line + strlen("\nbtime ")), INT64_MAX, &seconds) == 0
               ? (int64_t)seconds
               : -1;
}

bool kernel_option_lists(const char *options, const char *key, const char *value)
{
    ARRAY_FOR_EACH (option, strings_split(options, " \t")) {
        const char *rest = text_after(*option, key);

        if (rest && *rest == '=' && strings_contain(strings_split(rest + 1, ","), value))
            return true;
    }
    return false;
}

static bool looks_like_driver_version(const char *text)
{
    return fnmatch("[4-9][0-9][0-9].[0-9][0-9]*", text, 0) == 0 && kernel_is_version(text) &&
           strings_split(text, ".").count <= 3;
}

const char *kernel_find_driver_version(const char *bytes, size_t size, const char *expected)
{
    struct strings found = {0};

    for (const char *at = bytes, *end = bytes + size; at < end; at++) {
        size_t length = *at >= '0' && *at <= '9' ? strspn(at, DIGITS ".") : 0;

        if (length >= strlen("400.00") && length <= strlen("400.000.000") && at[3] == '.') {
            const char *version = pool_strndup(at, length);

            if (text_equal(version, expected))
                return expected;
            if (found.count < 2 && looks_like_driver_version(version))
                strings_add(&found, version);
        }
        at += length;
    }
    return found.count == 1 ? found.items[0] : NULL;
}
