/* cudaq doctor: a summary and the findings, fit to paste into a bug report. */
#include "client/cli/result.h"
#include "common/text.h"

#define MIB (1024 * 1024)

static void parts_add_field(struct strings *parts, const char *format, const cJSON *object,
                            const char *key)
{
    parts_add(parts, format, json_get_string(object, key));
}

static void print_system(struct output *out, const cJSON *system)
{
    struct strings parts = {0};

    parts_add_field(&parts, "%s", system, "name");
    parts_add_field(&parts, "%s", system, "arch");
    parts_add_field(&parts, "Linux %s", system, "kernel");
    parts_add_field(&parts, "glibc %s", system, "glibc");
    if (json_get_bool(system, "container") && !json_get_bool(system, "image"))
        ARRAY_PUSH(parts, "in a container");
    print_parts(out, "system", parts);
}

static void print_driver(struct output *out, const cJSON *driver)
{
    struct strings state = {0}, library = {0};

    parts_add_field(&state, "%s", driver, "state");
    if (!text_equal(json_get_string(driver, "platform"), "linux"))
        parts_add_field(&state, "%s", driver, "platform");
    parts_add_field(&state, "module %s", driver, "kernel_version");
    parts_add_field(&state, "%s", driver, "flavor");
    parts_add_field(&state, "up to CUDA %s", driver, "cuda_version");
    print_parts(out, "driver", state);

    parts_add_field(&library, "%s", driver, "library_version");
    if (json_get_bool(driver, "forward_compatible"))
        ARRAY_PUSH(library, "forward-compatible");
    parts_add_field(&library, "%s", driver, "library_path");
    print_parts(out, "libcuda", library);
}

/* UUIDs are left out: they identify a machine as a host name does. */
static void print_gpus(struct output *out, const cJSON *devices)
{
    const cJSON *device;

    cJSON_ArrayForEach (device, devices) {
        int64_t memory = json_get_integer(device, "memory_bytes", -1);
        struct strings parts = {0};

        parts_add_field(&parts, "%s", device, "name");
        if (memory >= 0)
            ARRAY_PUSH(parts, pool_printf("%lld MiB", (long long)(memory / MIB)));
        parts_add_field(&parts, "compute %s", device, "compute_capability");
        print_field(out, pool_printf("GPU %d", (int)json_get_integer(device, "index", 0)),
                    parts.count ? strings_join(parts, ", ") : "present");
    }
}

static void print_installation(struct output *out, const cJSON *installation)
{
    int major = (int)json_get_integer(installation, "cuda", 0);
    struct strings parts = {0};

    parts_add_field(&parts, "%s", installation, "version");
    if (!parts.count && major)
        ARRAY_PUSH(parts, pool_printf("%d", major));
    parts_add_field(&parts, "%s", installation, "type");
    parts_add_field(&parts, "%s", installation, "path");
    print_field(out, "CUDA", parts.count ? strings_join(parts, ", ") : "none found");
}

static void print_tool(struct output *out, const char *label, const cJSON *tool)
{
    struct strings parts = {0};

    parts_add_field(&parts, "%s", tool, "version");
    parts_add_field(&parts, "%s", tool, "path");
    print_parts(out, label, parts);
}

static void print_summary(struct output *out, const cJSON *result)
{
    const cJSON *frameworks = json_get(result, "frameworks");
    const cJSON *variables = json_get(result, "variables");
    const cJSON *item;

    print_system(out, json_get(result, "system"));
    print_driver(out, json_get(result, "driver"));
    print_gpus(out, json_get(json_get(result, "driver"), "devices"));
    print_installation(out, json_get(result, "installation"));
    print_tool(out, "nvcc", json_get(result, "nvcc"));
    print_tool(out, "python", json_get(result, "python"));
    cJSON_ArrayForEach (item, frameworks) {
        struct strings parts = {0};

        parts_add_field(&parts, "%s", item, "version");
        parts_add_field(&parts, "for CUDA %s", item, "cuda_version");
        print_parts(out, safe_field(item, "name"), parts);
    }
    cJSON_ArrayForEach (item, variables)
        print_field(out, item == variables->child ? "variables" : "",
                    pool_printf("%s=%s", item->string, shell_quote(item->valuestring)));
}

static void print_finding(struct output *out, const cJSON *finding, enum style style)
{
    const cJSON *paths = json_get(finding, "paths");
    const cJSON *path;

    fprintf(out->file, "\n%s: %s\n  %s\n", styled(out, style, json_get_string(finding, "severity")),
            styled(out, STYLE_BOLD, json_get_string(finding, "id")),
            safe_field(finding, "message"));
    cJSON_ArrayForEach (path, paths)
        fprintf(out->file, "  %-5s %s\n", path == paths->child ? "path:" : "",
                styled(out, STYLE_DIM, path->valuestring));
    print_fix(out, finding);
}

static int doctor_print(UNUSED const struct invocation *invocation, const cJSON *result,
                        struct output *out)
{
    static const struct {
        const char *name;
        enum style style;
    } severities[] = {{"error", STYLE_BAD}, {"warning", STYLE_WARNING}, {"note", STYLE_PLAIN}};
    const cJSON *findings = json_get(result, "findings");
    struct strings totals = {0};
    const cJSON *finding;

    print_summary(out, result);
    for (size_t i = 0; i < LENGTH(severities); i++) {
        int count = 0;

        cJSON_ArrayForEach (finding, findings) {
            if (text_equal(json_get_string(finding, "severity"), severities[i].name)) {
                print_finding(out, finding, severities[i].style);
                count++;
            }
        }
        if (count && severities[i].style != STYLE_PLAIN)
            ARRAY_PUSH(totals,
                       pool_printf("%d %s%s", count, severities[i].name, count == 1 ? "" : "s"));
    }
    if (totals.count && json_get_bool(json_get(result, "system"), "image"))
        fputs("\nThese paths and fixes are for inside the root, not for this machine.\n",
              out->file);
    fprintf(out->file, "\n%s\n",
            totals.count ? pool_printf("%s.", strings_join(totals, " and "))
                         : styled(out, STYLE_GOOD, "No problems found."));
    return EXIT_YES;
}

const struct command doctor_command = {
    .name = "doctor",
    .summary = "Find what is wrong with CUDA here, and tell the fix",
    .examples = "cudaq doctor\n"
                "cudaq doctor --python .venv\n"
                "cudaq doctor --root rootfs --env LD_LIBRARY_PATH=/usr/local/cuda/lib64\n",
    .options =
        (const struct command_option[]){
            {"python", OPTION_STRING, "PATH", "Examine this interpreter or environment"},
            {0},
        },
    .is_yes = result_is_ok,
    .print = doctor_print,
};
