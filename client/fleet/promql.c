#include "client/fleet/promql.h"

#include <string.h>

#define MAX_AGE_SECONDS 300
#define LOOKBACK_SECONDS 3600

#define LABEL_START LETTERS "_"
#define LABEL_REST LABEL_START "0123456789"

/* Choosing by one of these would find a host's versions but not its faults, or the reverse. */
static bool label_is_ours(const char *label)
{
    return strings_contain(STRINGS("kernel_version", "library_version", "cuda_version", "flavor",
                                   "state", "cause", "verdict", "boot_loader", "pci_bus_id", "xid",
                                   "compute_capability"),
                           label);
}

static const char *skip_string(const char *at)
{
    char quote = *at++;

    for (; *at && *at != quote; at++)
        at += quote != '`' && *at == '\\' && at[1];
    return at + (*at == quote);
}

static const char *find_our_label(const char *at)
{
    while (*at) {
        size_t size = strspn(at, LABEL_REST);
        const char *word = pool_strndup(at, size);

        if (label_is_ours(word))
            return word;
        at = strchr("\"'`", *at) ? skip_string(at) : at + MAXIMUM(size, 1);
    }
    return NULL;
}

/* Returns @given and @more, which may be empty, as they stand between braces. */
static const char *matchers_join(const cJSON *given, const char *more)
{
    struct strings list = {0};

    if (*more)
        ARRAY_PUSH(list, more);
    JSON_FOR_EACH (matcher, given)
        ARRAY_PUSH(list, matcher->valuestring);
    return strings_join(list, ", ");
}

int promql_check(const cJSON *local)
{
    const cJSON *given = json_get(local, "match");
    const char *host_label = promql_host_label(local);
    const char *ours =
        label_is_ours(host_label) ? host_label : find_our_label(matchers_join(given, ""));

    if (!strspn(host_label, LABEL_START) || host_label[strspn(host_label, LABEL_REST)])
        return cli_fail(EXIT_USAGE, "--host-label needs a label's name, not \"%s\"", host_label);
    if (ours)
        return cli_fail(EXIT_USAGE,
                        "only some of a host's series have the label %s; use one of the target's, "
                        "such as job or instance",
                        ours);
    return EXIT_YES;
}

const char *promql_narrow(const char *label, struct strings values, size_t size_max)
{
    struct buffer text = {0};

    if (!values.count)
        return NULL;
    ARRAY_FOR_EACH (value, values) {
        buffer_puts(&text, value == values.items ? "" : "|");
        for (const char *at = *value; *at; at++)
            buffer_printf(&text, "%s%c", strchr("\\.+*?()|[]{}^$", *at) ? "\\" : "", *at);
    }

    const char *pattern = pool_take(&text);
    if (strlen(pattern) > size_max || strchr(pattern, '`'))
        return "";
    return pool_printf("%s=~`%s`", label, pattern);
}

const char *promql_host_label(const cJSON *local)
{
    return json_get_string(local, "host-label") ?: "instance";
}

const char *promql_fill(const char *template, const cJSON *local, const char *selection)
{
    int max_age = (int)json_get_integer(local, "max-age", MAX_AGE_SECONDS);
    int lookback = (int)json_get_integer(local, "lookback", LOOKBACK_SECONDS);
    const char *matchers = matchers_join(json_get(local, "match"), selection);
    struct buffer text = {0};

    for (const char *at = template; *at; at++) {
        if (*at != '$')
            buffer_append(&text, at, 1);
        else if (*++at == 'H' || *at == 'M')
            buffer_puts(&text, *at == 'H' ? promql_host_label(local) : matchers);
        else
            buffer_printf(&text, "%d", *at == 'A' ? max_age : MAXIMUM(lookback, 1));
    }
    return pool_take(&text);
}
