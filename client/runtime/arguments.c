#include "client/runtime/arguments.h"

#include "common/str.h"

/*
 * If *@at is the option @name, with one dash or two, returns its value and steps over that.
 * Otherwise returns NULL.
 */
static const char *take_value(char *const **at, const char *name)
{
    const char *word = text_after(**at, "--") ?: text_after(**at, "-");
    const char *rest = word ? text_after(word, name) : NULL;

    if (rest && *rest == '=')
        return rest + 1;
    return rest && !*rest && (*at)[1] ? *++*at : NULL;
}

/* Returns the command, which is the first word that is neither an option nor an option's value. */
static char *const *read_global_options(struct arguments *arguments, char *const *at)
{
    static const char *const with_values[] = {"root", "criu", "rootless", "cgroup-manager",
                                              "log-level"};
    const char *value;

    for (; *at && **at == '-'; at++) {
        if ((value = take_value(&at, "log")))
            arguments->log = value;
        else if ((value = take_value(&at, "log-format")))
            arguments->logs_json = text_equal(value, "json");
        else if (strings_contain(STRINGS("--version", "-v", "-V"), *at))
            arguments->wants_version = true;
        else
            for (size_t i = 0; i < LENGTH(with_values) && !take_value(&at, with_values[i]); i++)
                continue;
    }
    return at;
}

/* crun also takes -bDIR. */
static const char *joined_bundle(const char *word)
{
    const char *value = text_after(word, "-b");

    return value && *value && !text_after(value, "undle") ? value : NULL;
}

struct arguments arguments_read(char *const argv[])
{
    struct arguments arguments = {.bundle = ".", .config = "config.json"};
    char *const *at = *argv ? read_global_options(&arguments, argv + 1) : argv;
    const char *value;

    arguments.starts_container = *at && strings_contain(STRINGS("create", "run", "restore"), *at);
    while (arguments.starts_container && *++at) {
        if ((value = take_value(&at, "bundle") ?: take_value(&at, "b") ?: joined_bundle(*at)))
            arguments.bundle = value;
        else if ((value = take_value(&at, "config") ?: take_value(&at, "f")))
            arguments.config = value;
    }
    return arguments;
}
