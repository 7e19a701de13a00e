/* cudaq list: a block for each installation, and in it a line for each component. */
#include "client/cli/guest.h"
#include "client/cli/result.h"

static bool list_is_yes(const cJSON *result)
{
    return cJSON_GetArraySize(json_get(result, "installations")) > 0;
}

static const char *cell(const cJSON *component, const char *key)
{
    const char *text = json_get_string(component, key);

    return text ? safe(text) : "-";
}

/* Returns the component's path, relative to @prefix if it lies below that. */
static const char *short_path(const cJSON *component, const char *prefix)
{
    const char *path = json_get_string(component, "path");
    const char *real_path = json_get_string(component, "real_path");
    const char *rest = path && prefix ? path_below(path, prefix) : NULL;

    if (!rest && real_path && prefix)
        rest = path_below(real_path, prefix);
    return !rest ? path : *rest ? rest : ".";
}

static void print_installation(struct output *out, const cJSON *installation)
{
    const cJSON *components = json_get(installation, "components");
    const char *prefix = json_get_string(installation, "path");
    const char *version = json_get_string(installation, "version");
    const char *type = json_get_string(installation, "type");
    int cuda = (int)json_get_integer(installation, "cuda", 0);
    int name_width = column_width(components, "name", -1);
    int version_width = column_width(components, "version", -1);

    version = version || !cuda ? version : pool_printf("%d", cuda);
    fprintf(out->file, "%s  %s", styled(out, STYLE_BOLD, prefix), safe(type));
    if (version)
        fprintf(out->file, ", %s %s", text_equal(type, "rocm") ? "ROCm" : "CUDA", safe(version));
    fputc('\n', out->file);
    JSON_FOR_EACH (component, components)
        fprintf(out->file, "  %-*s  %-7s  %-*s  %s\n", name_width, cell(component, "name"),
                cell(component, "kind"), version_width, cell(component, "version"),
                styled(out, STYLE_DIM, short_path(component, prefix)));
}

static int list_print(UNUSED const struct invocation *invocation, const cJSON *result,
                      struct output *out)
{
    print_warnings(result);
    if (!list_is_yes(result))
        cli_warn("nothing was found; `cudaq where cudart` shows where we looked");
    JSON_FOR_EACH (installation, json_get(result, "installations")) {
        print_installation(out, installation);
        if (installation->next)
            fputc('\n', out->file);
    }
    return EXIT_YES;
}

static const struct command_option list_options[] = {
    {"kind", OPTION_STRING, "KIND", "Only library, header, program, static, bitcode, root or stub"},
    {"cuda", OPTION_STRING, "MAJOR", "Only what may be for this CUDA, such as 12"},
    {"python", OPTION_STRING, "PATH", "Search the wheels of this interpreter or environment"},
    GUEST_OPTIONS,
    {NULL},
};

const struct command list_command = {
    .name = "list",
    .summary = "List every installation and component found, with versions",
    .examples = "cudaq list\n"
                "cudaq list --kind library --python .venv\n",
    .options = list_options,
    .prepare = guest_prepare,
    .is_yes = list_is_yes,
    .print = list_print,
};
