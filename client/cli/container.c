/*
 * cudaq cdi: prints a CDI spec, or verifies one. publish.c writes and follows one.
 * cudaq mounts: what a container needs, as JSON, as OCI entries or as run flags.
 */
#include "client/cli/result.h"

/* clang-format off */
#define CONTAINER_OPTIONS \
    {"devices", OPTION_STRING, "LIST", "Indexes, UUIDs, MIG instances, all or none (all)"}, \
    {"capabilities", OPTION_STRING, "LIST", "As in NVIDIA_DRIVER_CAPABILITIES (compute,utility)"}, \
    {"no-probe", OPTION_FLAG, NULL, "Answer from files, without asking the GPU", "no_probe"}
/* clang-format on */

/* Prints the warnings of @result and, if it is a no, its cause and fix. Returns the exit status. */
static int container_explain(const cJSON *result)
{
    print_warnings(result);
    if (result_is_ok(result))
        return EXIT_YES;
    cli_warn("%s: %s", json_get_string(result, "state") ?: "unknown",
             json_get_string(result, "message") ?: "");
    print_fix(output_stderr(), "  ", json_get_string(result, "fix"));
    return EXIT_NO;
}

/* An entry's message starts with its place, which is dropped so that it is printed only once. */
static void print_entry(struct output *out, const cJSON *entry)
{
    const char *place = json_get_string(entry, "entry");
    const char *message = json_get_string(entry, "message") ?: "";

    if (place)
        print_line(out, "  \t%s: %s", styled(out, STYLE_DIM, place),
                   safe(text_after(message, pool_printf("in %s, ", place)) ?: message));
}

static void print_problem(struct output *out, const cJSON *problem)
{
    print_line(out, "%s \t%s", styled(out, STYLE_BAD, json_get_string(problem, "id")),
               safe_field(problem, "message"));
    JSON_FOR_EACH (entry, json_get(problem, "entries"))
        print_entry(out, entry);
    print_fix(out, "    ", json_get_string(problem, "fix"));
}

static void print_verification(struct output *out, const cJSON *result)
{
    const cJSON *specs = json_get(result, "specs");

    if (!cJSON_GetArraySize(specs))
        cli_warn("there is no spec in that directory");
    JSON_FOR_EACH (spec, specs) {
        bool sound = true;

        JSON_FOR_EACH (problem, json_get(result, "problems")) {
            if (json_has_string(problem, "path", json_get_string(spec, "path"))) {
                print_problem(out, problem);
                sound = false;
            }
        }
        if (sound)
            print_line(out, "%s \t%s (%s) fits this machine.", styled(out, STYLE_GOOD, "ok"),
                       safe_field(spec, "path"), safe_field(spec, "kind"));
    }
}

static int cdi_print(const struct invocation *invocation, const cJSON *result, struct output *out)
{
    if (json_get(invocation->params, "verify")) {
        print_verification(out, result);
        return EXIT_YES;
    }

    int status = container_explain(result);
    if (status == EXIT_YES)
        print_json(out, json_get(result, "spec"), true);
    return status;
}

static int cdi_run(struct invocation *invocation)
{
    bool kept = json_get(invocation->local, "output") || json_get_bool(invocation->local, "watch");

    if (!json_get(invocation->params, "verify"))
        return kept ? publish_run(invocation) : command_run(invocation);
    if (cJSON_GetArraySize(invocation->params) > 1)
        return cli_fail(EXIT_USAGE,
                        "--verify makes no spec, and takes none of the options for one");
    cudaq_client_set_daemon(invocation->client, 0);
    return command_run(invocation);
}

const struct command cdi_command = {
    .name = "cdi",
    .summary = "Make a CDI spec without hooks, keep it fresh, or verify one",
    .examples = "sudo cudaq cdi --watch --output /run/cdi/cudaq.json\n"
                "sudo cudaq cdi --cdi-kind nvidia.com/gpu --capabilities all --output "
                "/run/cdi/nvidia.json\n"
                "cudaq cdi --verify /etc/cdi/nvidia.yaml\n",
    .options =
        (const struct command_option[]){
            CONTAINER_OPTIONS,
            {"cdi-kind", OPTION_STRING, "KIND", "The spec's vendor/class (cudaq.local/gpu)",
             "kind"},
            {"verify", OPTION_STRING, "FILE", "Check any spec, or a directory of them, instead"},
            {0},
        },
    .is_yes = result_is_ok,
    .print = cdi_print,
    .run = cdi_run,
};

/* Only flags with unusual characters are quoted, so a plain $(...) works for all others. */
static void print_flags(struct output *out, const cJSON *flags)
{
    struct strings words = {0};

    JSON_FOR_EACH (flag, flags)
        ARRAY_PUSH(words, shell_quote(cJSON_GetStringValue(flag) ?: ""));
    fprintf(out->file, "%s\n", strings_join(words, " "));
}

static int mounts_print(UNUSED const struct invocation *invocation, const cJSON *result,
                        struct output *out)
{
    const cJSON *flags = json_get(result, "flags");
    int status = container_explain(result);

    if (status == EXIT_YES && flags)
        print_flags(out, flags);
    else if (status == EXIT_YES && json_get(result, "lines"))
        JSON_FOR_EACH (line, json_get(result, "lines"))
            fprintf(out->file, "%s\n", out->terminal ? safe(line->valuestring) : line->valuestring);
    else if (status == EXIT_YES)
        print_json(out, json_get(result, "oci") ?: result, true);
    return status;
}

const struct command mounts_command = {
    .name = "mounts",
    .summary = "Tell which files and device nodes a container needs",
    .examples = "cudaq mounts --devices 0,1 --capabilities compute,video\n"
                "cudaq mounts --format oci\n"
                "docker run $(cudaq mounts --format docker) IMAGE nvidia-smi\n",
    .options =
        (const struct command_option[]){
            CONTAINER_OPTIONS,
            {"format", OPTION_STRING, "FORMAT", "json, oci, docker, apptainer or lxc (json)"},
            {0},
        },
    .is_yes = result_is_ok,
    .print = mounts_print,
};
