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
