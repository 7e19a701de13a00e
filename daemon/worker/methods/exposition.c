#include "methods/exposition.h"

#include <inttypes.h>

/* One byte that is not UTF-8 would fail the whole scrape, so it is spelt out as controls are. */
static void line_print(struct buffer *out, const char *line)
{
    struct buffer harmless = {0};

    text_escape(&harmless, line);
    for (const char *at = pool_take(&harmless); *at; at++) {
        if (*at == '\\' || *at == '"')
            buffer_puts(out, "\\");
        buffer_append(out, at, 1);
    }
}

static void label_print(struct buffer *out, const struct metric_label *label)
{
    struct strings lines = strings_split(label->value, "\n");

    buffer_printf(out, "%s=\"", label->name);
    ARRAY_FOR_EACH (line, lines) {
        buffer_puts(out, line == lines.items ? "" : "\\n");
        line_print(out, *line);
    }
    buffer_puts(out, "\"");
}

void exposition_family(struct exposition *out, const char *name, const char *help)
{
    out->name = name;
    out->help = help;
}

void exposition_sample(struct exposition *out, const struct metric_label *labels, int64_t value)
{
    if (value < 0)
        return;
    if (out->help)
        buffer_printf(&out->text, "# HELP cudaq_%s %s\n# TYPE cudaq_%s gauge\n", out->name,
                      out->help, out->name);
    out->help = NULL;

    buffer_printf(&out->text, "cudaq_%s", out->name);
    for (const struct metric_label *label = labels; label && label->name; label++) {
        buffer_puts(&out->text, label == labels ? "{" : ",");
        label_print(&out->text, label);
    }
    buffer_printf(&out->text, "%s %" PRId64 "\n", labels ? "}" : "", value);
}

void exposition_gauge(struct exposition *out, const char *name, const char *help, int64_t value)
{
    exposition_family(out, name, help);
    exposition_sample(out, NULL, value);
}
