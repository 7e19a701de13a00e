/* cudaq doctor: a summary and the findings, fit to paste into a bug report. */
#include "client/cli/fix.h"
#include "client/cli/guest.h"
#include "client/cli/result.h"
#include "client/cli/run-print.h"
#include "client/cli/run.h"
#include "common/text.h"

static void print_system(struct output *out, const cJSON *system)
{
    struct strings parts = {0};

    parts_add(&parts, "", system, "name");
    parts_add(&parts, "", system, "arch");
    parts_add(&parts, "Linux ", system, "kernel");
    parts_add(&parts, "glibc ", system, "glibc");
    if (json_get_bool(system, "container") && !json_get_bool(system, "image"))
        ARRAY_PUSH(parts, "in a container");
    print_parts(out, "system", parts);
}

static void print_driver(struct output *out, const cJSON *driver)
{
    const cJSON *devices = json_get(driver, "devices");
    struct strings state = {0};

    parts_add(&state, "", driver, "state");
    if (!json_has_string(driver, "platform", "linux"))
        parts_add(&state, "", driver, "platform");
    parts_add(&state, "module ", driver, "kernel_version");
    parts_add(&state, "", driver, "flavor");
    parts_add(&state, "up to CUDA ", driver, "cuda_version");
    print_parts(out, "driver", state);
    print_driver_library(out, "libcuda", driver);

    /* UUIDs are left out, since they identify a machine just as a host name does. */
    JSON_FOR_EACH (device, devices)
        print_device(out, pool_printf("GPU %d", (int)json_get_integer(device, "index", 0)), device,
                     false);
}

static void print_installation(struct output *out, const cJSON *installation)
{
    int major = (int)json_get_integer(installation, "cuda", 0);
    struct strings parts = {0};

    parts_add(&parts, "", installation, "version");
    if (!parts.count && major)
        ARRAY_PUSH(parts, pool_printf("%d", major));
    parts_add(&parts, "", installation, "type");
    parts_add(&parts, "", installation, "path");
    print_field(out, "CUDA", parts.count ? strings_join(parts, ", ") : "none found");
}

static void print_tool(struct output *out, const char *label, const cJSON *tool)
{
    struct strings parts = {0};

    parts_add(&parts, "", tool, "version");
    parts_add(&parts, "", tool, "path");
    print_parts(out, label, parts);
}

static void print_nvcc(struct output *out, const cJSON *nvcc)
{
    struct strings parts = {0};

    parts_add(&parts, "", nvcc, "version");
    parts_add(&parts, "", nvcc, "path");
    if (parts.count && !strings_contain(STRINGS("PATH", "NVCC", "CUDA_HOME", "CUDA_PATH"),
                                        json_get_string(nvcc, "found_via") ?: "PATH"))
        ARRAY_PUSH(parts, "neither on PATH nor in CUDA_HOME");
    print_parts(out, "nvcc", parts);
}

/* Each package has its own way of finding a compiler. */
static void print_compilers(struct output *out, const cJSON *compilers)
{
    JSON_FOR_EACH (tool, compilers)
        print_field(out, tool == compilers->child ? "compiling" : "",
                    pool_printf("%s finds %s%s", safe_field(tool, "package"),
                                json_get_string(tool, "path") ? "" : "no ",
                                json_get_string(tool, "path") ?: safe_field(tool, "name")));
}

static void print_summary(struct output *out, const cJSON *result)
{
    const cJSON *frameworks = json_get(result, "frameworks");
    const cJSON *variables = json_get(result, "variables");

    print_system(out, json_get(result, "system"));
    print_driver(out, json_get(result, "driver"));
    print_installation(out, json_get(result, "installation"));
    print_nvcc(out, json_get(result, "nvcc"));
    print_tool(out, "python", json_get(result, "python"));
    JSON_FOR_EACH (item, frameworks) {
        struct strings parts = {0};

        parts_add(&parts, "", item, "version");
        parts_add(&parts, "for CUDA ", item, "cuda_version");
        print_parts(out, json_get_string(item, "name"), parts);
    }
    print_compilers(out, json_get(result, "compilers"));
    JSON_FOR_EACH (item, variables)
        fprintf(out->file, "%-*s%s=%s\n", LABEL_WIDTH, item == variables->child ? "variables" : "",
                safe(item->string), shell_quote(item->valuestring));
}

static void print_finding(struct output *out, const cJSON *finding)
{
    const cJSON *paths = json_get(finding, "paths");

    print_line(out, "\n%s: %s%s", severity_text(out, finding),
               styled(out, STYLE_BOLD, json_get_string(finding, "id")),
               json_get_bool(finding, "confirmed") ? ", seen in this run" : "");
    print_line(out, "  \t%s", safe_field(finding, "message"));
    JSON_FOR_EACH (path, paths)
        fprintf(out->file, "  %-5s %s\n", path == paths->child ? "path:" : "",
                styled(out, STYLE_DIM, path->valuestring));
    print_finding_fix(out, finding);
}

static const char *phrases_text(const cJSON *list)
{
    struct strings phrases = {0};

    JSON_FOR_EACH (phrase, list)
        ARRAY_PUSH(phrases, safe(phrase->valuestring));
    return strings_join(phrases, ", ");
}

static int doctor_print(UNUSED const struct invocation *invocation, const cJSON *result,
                        struct output *out)
{
    static const char *const severities[] = {"error", "warning"};
    const cJSON *findings = json_get(result, "findings");
    struct strings totals = {0};

    print_summary(out, result);
    print_run(out, json_get(result, "run"));
    JSON_FOR_EACH (finding, findings)
        print_finding(out, finding);
    for (size_t i = 0; i < LENGTH(severities); i++) {
        int count = 0;

        JSON_FOR_EACH (finding, findings)
            count += json_has_string(finding, "severity", severities[i]);
        if (count)
            ARRAY_PUSH(totals, pool_printf("%d %s%s", count, severities[i], count == 1 ? "" : "s"));
    }
    if (totals.count && json_get_bool(json_get(result, "system"), "image"))
        print_line(out, "\nThese paths and fixes are for inside the root, not for this machine.");
    print_line(out, "\n%s Judged: %s. Not judged: %s.",
               totals.count ? pool_printf("%s.", strings_join(totals, " and "))
                            : styled(out, STYLE_GOOD, "No problems found."),
               phrases_text(json_get(result, "judged")),
               phrases_text(json_get(result, "not_judged")));
    return EXIT_YES;
}

static int doctor_prepare(struct invocation *invocation)
{
    return guest_prepare(invocation)
               ?: invocation->tail.count ? run_prepare(invocation)
                                         : fix_prepare(invocation);
}

static int doctor_run(struct invocation *invocation)
{
    return invocation->tail.count ? run_watched(invocation) : fix_run(invocation);
}

const struct command doctor_command = {
    .name = "doctor",
    .operands = "[PACKAGE...] [-- COMMAND...]",
    .summary = "Find what is wrong with CUDA here, and tell the fix",
    .examples = "cudaq doctor\n"
                "cudaq doctor --python .venv vllm\n"
                "cudaq doctor --fix\n"
                "cudaq doctor -- python train.py\n"
                "cudaq doctor --image vllm.tar\n"
                "sudo cudaq doctor --pid 4711\n"
                "cudaq doctor --root rootfs --env LD_LIBRARY_PATH=/usr/local/cuda/lib64\n",
    .options =
        (const struct command_option[]){
            {"python", OPTION_STRING, "PATH", "Examine this interpreter or environment"},
            {"fix", OPTION_FLAG, NULL, "Run the fixes that change only that environment",
             .local = true},
            {"yes", OPTION_FLAG, NULL, "With --fix, do not ask first", .local = true},
            GUEST_OPTIONS,
            {0},
        },
    .operand_param = "packages",
    .takes_tail = true,
    .prepare = doctor_prepare,
    .is_yes = result_is_ok,
    .print = doctor_print,
    .run = doctor_run,
};
