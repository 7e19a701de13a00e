/* cudaq diff: how one saved result of doctor differs from another. It asks no daemon. */
#include "client/cli/command.h"
#include "client/cli/diff-compare.h"
#include "client/cli/saved.h"

#define FILE_SIZE_MAX ((size_t)2 << 20)

static int result_load(const char *path, const cJSON **result)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    int r = saved_read(&text, path, FILE_SIZE_MAX);
    const char *why;

    if (r < 0)
        return cli_fail(EXIT_USAGE, "cannot read %s: %s", path, saved_error_text(r, FILE_SIZE_MAX));
    if (!(*result = diff_parse((struct span){text.data, text.size}, &why)))
        return cli_fail(EXIT_USAGE, "%s %s; diff needs what cudaq doctor --json prints", path, why);
    return EXIT_YES;
}

static int diff_prepare(struct invocation *invocation)
{
    const char *const *paths = invocation->extras.items;

    if (invocation->extras.count != 2)
        return cli_fail(EXIT_USAGE, "name two saved results: cudaq diff A.json B.json");
    if (text_equal(paths[0], STANDARD_INPUT) && text_equal(paths[1], STANDARD_INPUT))
        return cli_fail(EXIT_USAGE, "only one of the results can come from the standard input");
    ARRAY_FOR_EACH (option, STRINGS("root", "env", "watch"))
        if (json_get(invocation->local, *option))
            return cli_fail(EXIT_USAGE, "--%s does not go with diff", *option);
    return EXIT_YES;
}

static int diff_run(struct invocation *invocation)
{
    const char *const *paths = invocation->extras.items;
    cJSON *report = cJSON_CreateObject();
    const cJSON *a = NULL, *b = NULL;
    int status = result_load(paths[0], &a) ?: result_load(paths[1], &b);

    if (status != EXIT_YES)
        return status;
    json_add_string(report, "a", paths[0]);
    json_add_string(report, "b", paths[1]);
    diff_compare(report, a, b);
    return command_emit(invocation, report);
}

static bool diff_is_yes(const cJSON *report)
{
    return !json_get(report, "differences")->child;
}

/* A side that has no such value gets no line, as in diff(1). */
static void print_side(struct output *out, const cJSON *difference, int width, bool is_a)
{
    const char *value = json_get_string(difference, is_a ? "a" : "b");
    const char *message = json_get_string(difference, "message");
    const char *name = safe_field(difference, "name");

    if (value)
        print_line(out, "%s %-*s  \t%s%s%s",
                   is_a ? styled(out, STYLE_BAD, "-") : styled(out, STYLE_GOOD, "+"), width, name,
                   *value ? safe(value) : "(empty)", message ? ": " : "",
                   message ? safe(message) : "");
}

static int diff_print(UNUSED const struct invocation *invocation, const cJSON *report,
                      struct output *out)
{
    const cJSON *differences = json_get(report, "differences");
    int count = cJSON_GetArraySize(differences);
    int width = column_width(differences, "name", -1);
    struct strings skipped = {0};

    if (count)
        fprintf(out->file, "--- %s\n+++ %s\n", safe_field(report, "a"), safe_field(report, "b"));
    JSON_FOR_EACH (difference, differences) {
        print_side(out, difference, width, true);
        print_side(out, difference, width, false);
    }
    if (count)
        print_line(out, "\n%d difference%s.", count, count == 1 ? "" : "s");
    else
        print_line(out, "No differences.");

    JSON_FOR_EACH (name, json_get(report, "not_compared"))
        ARRAY_PUSH(skipped, safe(name->valuestring));
    if (skipped.count)
        print_line(out, "Not compared, since the two results do not record them alike: %s.",
                   strings_join(skipped, ", "));
    return EXIT_YES;
}

const struct command diff_command = {
    .name = "diff",
    .operands = "FILE FILE",
    .summary = "Tell how two hosts differ, from their saved results of doctor",
    .examples = "cudaq diff works.json fails.json\n"
                "ssh gpu7 cudaq doctor --json | cudaq diff works.json -\n",
    .prepare = diff_prepare,
    .is_yes = diff_is_yes,
    .print = diff_print,
    .run = diff_run,
};
