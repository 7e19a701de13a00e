/* cudaq where: one path a line, and on standard error what explains it. */
#include "client/cli/guest.h"
#include "client/cli/result.h"
#include "common/text.h"

#define PLACES_NAMED_MAX 3 /* For each source, unless --explain asks for all. */

static bool where_is_yes(const cJSON *result)
{
    JSON_FOR_EACH (item, json_get(result, "items"))
        if (item_is_missed(item))
            return false;
    return true;
}

/* Prints the places of one source from @step on, and returns the step after them. */
static const cJSON *print_source(struct output *err, const cJSON *step)
{
    const char *via = json_get_string(step, "via");
    struct strings paths = {0};
    size_t count = 0;

    for (; step && json_has_string(step, "via", via); step = step->next)
        if (count++ < PLACES_NAMED_MAX)
            ARRAY_PUSH(paths, safe_field(step, "path"));
    print_line(err, "    %-19s \t%s%s", safe(via), strings_join(paths, ", "),
               count > paths.count ? pool_printf(" and %zu more", count - paths.count) : "");
    return step;
}

static void print_miss(struct output *err, const cJSON *item, bool with_places)
{
    const char *fix = print_hint_headline(item);
    const cJSON *searched = json_get(item, "searched");

    if (with_places && cJSON_GetArraySize(searched)) {
        fputs("  Looked in:\n", err->file);
        for (const cJSON *step = searched->child; step;)
            step = print_source(err, step);
    }
    print_fix(err, "  ", fix);
}

static void print_step(struct output *err, const cJSON *step)
{
    const char *outcome = json_get_string(step, "outcome");
    const char *reason = json_get_string(step, "reason");
    enum style style = text_equal(outcome, "chosen") ? STYLE_GOOD
                       : reason                      ? STYLE_WARNING
                                                     : STYLE_DIM;

    if (!reason)
        reason = text_equal(outcome, "absent") ? "nothing" : outcome;
    else
        reason = pool_printf("passed over: it %s", reason);
    print_line(err, "  %-19s \t%s  %s", safe_field(step, "via"), safe_field(step, "path"),
               styled(err, style, reason));
}

static void print_reach(struct output *err, const cJSON *item)
{
    const char *soname = json_get_string(item, "soname");
    const char *opened = json_get_string(item, "loader_path");

    if (soname && opened)
        print_line(err, "  \tdlopen(\"%s\") would open %s", safe(soname), safe(opened));
    else if (soname && json_get_string(item, "path"))
        print_line(err, "  \tinstalled but unreachable: dlopen(\"%s\") would fail", safe(soname));
}

static void print_explanation(struct output *err, const cJSON *item)
{
    const char *version = json_get_string(item, "version");
    const char *parent = json_get_string(item, "needed_by");
    const char *need = json_get_bool(item, "optional") ? "optional for" : "needed by";

    print_line(err, "%s %s%s%s:", styled(err, STYLE_BOLD, json_get_string(item, "name")),
               safe_field(item, "kind"), version ? pool_printf(", version %s", safe(version)) : "",
               parent ? pool_printf(", %s %s", need, safe(parent)) : "");
    JSON_FOR_EACH (step, json_get(item, "searched"))
        print_step(err, step);
    print_reach(err, item);
}

static int where_print(const struct invocation *invocation, const cJSON *result, struct output *out)
{
    bool explain = json_get_bool(invocation->params, "explain");
    int cuda = (int)json_get_integer(result, "cuda", 0);
    struct output *err = output_stderr();
    int status = EXIT_YES;

    print_warnings(result);
    if (explain && cuda)
        print_line(err, "CUDA %d, which is %s.", cuda, safe_field(result, "cuda_reason"));
    JSON_FOR_EACH (item, json_get(result, "items")) {
        const char *path = json_get_string(item, "path");
        fflush(out->file);
        if (explain)
            print_explanation(err, item);
        if (item_is_missed(item))
            print_miss(err, item, !explain && !json_get_bool(invocation->params, "loader"));
        if (path && status == EXIT_YES)
            status = print_path(out, path);
    }
    return status;
}

static const struct command_option where_options[] = {
    {"kind", OPTION_STRING, "KIND", "library, header, program, static, bitcode, root or stub"},
    {"cuda", OPTION_STRING, "VERSION",
     "Only this major, as 12; 12.4 prefers that minor; any mixes"},
    {"all", OPTION_FLAG, NULL, "Every copy, in search order"},
    {"deps", OPTION_FLAG, NULL, "First what must be loaded before it, in order"},
    {"loader", OPTION_FLAG, NULL, "What a plain dlopen would open, usable or not"},
    {"explain", OPTION_FLAG, NULL, "Show each place tried, and why files were passed over"},
    {"python", OPTION_STRING, "PATH", "Search the wheels of this interpreter or environment"},
    {"pins", OPTION_STRING, "FILE", "Honour the versions in CuPy's _wheel.json"},
    GUEST_OPTIONS,
    {NULL},
};

const struct command where_command = {
    .name = "where",
    .operands = "NAME...",
    .summary = "Print the path of a library, header directory, program or toolkit",
    .examples = "cudaq where cublas\n"
                "cudaq where --deps libcudnn.so.9\n"
                "cudaq where --kind header --cuda 12 cudart\n"
                "cudaq where --kind root cuda\n",
    .options = where_options,
    .operand_param = "names",
    .prepare = guest_prepare,
    .is_yes = where_is_yes,
    .print = where_print,
};
