#include "client/cli/result.h"

#include "common/text.h"

bool result_is_ok(const cJSON *result)
{
    return json_get_bool(result, "ok");
}

bool item_is_missed(const cJSON *item)
{
    return !json_get_string(item, "path") && !json_get_bool(item, "optional");
}

void print_fix(struct output *out, const cJSON *finding)
{
    struct strings lines = strings_split(json_get_string(finding, "fix"), "\n");

    ARRAY_FOR_EACH (line, lines) {
        const char *advice = text_after(*line, "# ");
        fprintf(out->file, "  %-5s %s\n", line == lines.items ? "fix:" : "",
                safe(advice ? advice : *line));
    }
}

void print_warnings(const cJSON *result)
{
    const cJSON *warnings = json_get(result, "warnings");
    const cJSON *warning;

    cJSON_ArrayForEach (warning, warnings) {
        const char *message = json_get_string(warning, "message");
        cli_warn("warning: %s", message ? message : "unknown");
        print_lines(output_stderr(), "  ", json_get_string(warning, "fix"));
    }
}
