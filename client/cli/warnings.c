#include "client/cli/warnings.h"

#include "client/cli/print.h"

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
