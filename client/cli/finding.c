#include "client/cli/finding.h"

#include "common/text.h"

void print_fix(struct output *out, const cJSON *finding)
{
    struct strings lines = strings_split(json_get_string(finding, "fix"), "\n");

    ARRAY_FOR_EACH (line, lines) {
        const char *advice = text_after(*line, "# ");
        fprintf(out->file, "  %-5s %s\n", line == lines.items ? "fix:" : "",
                safe(advice ? advice : *line));
    }
}
