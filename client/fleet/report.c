#include "client/fleet/report.h"

#include <string.h>

#include "client/fleet/summary.h"

#define BAR_WIDTH 40
#define TERMINAL_ROWS_MAX 20

static const char *version_in(const cJSON *entry, const char *key)
{
    return json_get_string(entry, key) ?: "none";
}

static void print_versions(struct output *out, const cJSON *summary)
{
    const cJSON *versions = json_get(summary, "versions");
    int64_t total = json_get_integer(summary, "hosts", 0);
    int width = MAXIMUM(column_width(versions, "version", -1), (int)strlen("Driver"));

    if (!versions->child)
        return;
    fprintf(out->file, "%s\n",
            styled(out, STYLE_BOLD, pool_printf("%-*s  Hosts", width, "Driver")));
    JSON_FOR_EACH (entry, versions) {
        int64_t count = json_get_integer(entry, "hosts", 0);
        char bar[BAR_WIDTH + 1] = "";

        memset(bar, '#', (size_t)MAXIMUM(count * BAR_WIDTH / total, 1));
        fprintf(out->file, "%-*s  %5lld  %5.1f%%  %s\n", width, safe(version_in(entry, "version")),
                (long long)count, 100.0 * (double)count / (double)total, bar);
    }
    fputs("\n", out->file);
}

static const char *describe_broken(const cJSON *entry)
{
    const char *state = json_get_string(entry, "state");
    const char *cause = json_get_string(entry, "cause");
    int gpus = (int)json_get_integer(entry, "unusable_gpus", 0);
    struct strings parts = {0}, lost = {0};

    JSON_FOR_EACH (gpu, json_get(entry, "lost_gpus"))
        ARRAY_PUSH(lost, pool_printf("%s (%s)", json_get_string(gpu, "pci_bus_id"),
                                     json_get_string(gpu, "reason") ?: "unknown"));
    if (!text_equal(state, "gpus_unusable"))
        ARRAY_PUSH(parts, pool_printf("%s%s: module %s, library %s", state,
                                      cause ? pool_printf(" (%s)", cause) : "",
                                      version_in(entry, "kernel_version"),
                                      version_in(entry, "library_version")));
    else if (gpus > (int)lost.count)
        ARRAY_PUSH(parts,
                   pool_printf("%d GPU%s on the bus cannot be used", gpus, gpus == 1 ? "" : "s"));
    if (lost.count)
        ARRAY_PUSH(parts, pool_printf("lost %s", strings_join(lost, ", ")));
    return parts.count ? strings_join(parts, "; ") : "lost a GPU";
}

static const char *describe_xids(const cJSON *entry)
{
    struct strings parts = {0};

    JSON_FOR_EACH (xid, json_get(entry, "xids"))
        ARRAY_PUSH(parts,
                   pool_printf("Xid %d on %s (%s)", (int)json_get_integer(xid, "xid", 0),
                               json_get_string(xid, "pci_bus_id"), json_get_string(xid, "need")));
    return strings_join(parts, ", ");
}

static const char *describe_next_boot(const cJSON *entry)
{
    const char *kernel = json_get_string(entry, "next_kernel");

    return pool_printf("%s (%s)%s%s", json_get_string(entry, "verdict"),
                       json_get_string(entry, "cause") ?: "unknown", kernel ? ": kernel " : "",
                       kernel ?: "");
}

static const char *describe_silent(const cJSON *entry)
{
    for (enum silence silence = SILENCE_GONE; silence < SILENCE_COUNT; silence++)
        if (text_equal(silence_words[silence].id, json_get_string(entry, "reason")))
            return silence_words[silence].text;
    return NULL;
}

static const char *describe_version(const cJSON *entry)
{
    return json_get_string(entry, "kernel_version") ?: "unknown";
}

static const char *describe_reboot(const cJSON *entry)
{
    return pool_printf("%s -> %s", describe_version(entry),
                       json_get_string(entry, "next_version") ?: "unknown");
}

static const char *describe_reason(const cJSON *entry)
{
    return json_get_string(entry, "reason");
}

static const char *describe_reasons(const cJSON *entry)
{
    struct strings reasons = {0};

    JSON_FOR_EACH (reason, json_get(entry, "reasons"))
        ARRAY_PUSH(reasons, reason->valuestring);
    return strings_join(reasons, "; ");
}

struct section {
    const char *key;
    const char *title;
    enum style style;
    const char *(*describe)(const cJSON *entry);
    bool of_files; /* Its rows name files, and not hosts. */
};

static void print_section(struct output *out, const struct section *section, const cJSON *rows,
                          bool all)
{
    int count = cJSON_GetArraySize(rows);
    int shown = all ? count : MINIMUM(count, TERMINAL_ROWS_MAX);
    const char *key = section->of_files ? "file" : "host";
    int width = column_width(rows, key, shown);
    const cJSON *row = cJSON_GetArrayItem(rows, 0);

    if (!count)
        return;
    fprintf(out->file, "%s (%d)\n", styled(out, section->style, section->title), count);
    for (int i = 0; i < shown; i++, row = row->next)
        print_line(out, "  %-*s  \t%s", width, safe_field(row, key), safe(section->describe(row)));
    if (shown < count)
        fprintf(out->file, "  and %d more, which --all shows\n", count - shown);
    fputs("\n", out->file);
}

static int count_of(const cJSON *summary, const char *list)
{
    return cJSON_GetArraySize(json_get(summary, list));
}

static void print_totals(struct output *out, const cJSON *summary)
{
    const cJSON *image = json_get(summary, "image");
    int assumed = (int)json_get_integer(image, "hosts_of_unknown_architecture", 0);
    int total = (int)json_get_integer(summary, "hosts", 0);

    if (count_of(summary, "set_aside"))
        fprintf(out->file, "Hosts with GPUs set aside: %d\n", count_of(summary, "set_aside"));
    if (count_of(summary, "reboot_not_judged"))
        fprintf(out->file, "Hosts whose next boot could not be judged: %d\n",
                count_of(summary, "reboot_not_judged"));
    if (assumed)
        fprintf(out->file, "Hosts that do not tell whether they are %s, as the image is: %d\n",
                safe_field(image, "architecture"), assumed);
    if (json_get(summary, "cannot_run"))
        fprintf(out->file, "Hosts that can run it: %d of %d\n",
                total - count_of(summary, "cannot_run") - count_of(summary, "cannot_tell"), total);
    fprintf(out->file, "Hosts that need attention: %zu of %d\n", summary_count_ailing(summary),
            total);
    if (json_get_bool(summary, "partial"))
        print_line(out, "%s Hosts and faults may be missing from this list.",
                   styled(out, STYLE_BAD, "The server's answer is partial."));
}

int report_print(const struct invocation *invocation, const cJSON *summary, struct output *out)
{
    const struct section sections[] = {
        {"broken", "Broken", STYLE_BAD, describe_broken},
        {"silent", "Silent", STYLE_BAD, describe_silent},
        {"skipped", "Skipped files", STYLE_BAD, describe_reason, true},
        {"logged_xids", "Xids that call for action", STYLE_WARNING, describe_xids},
        {"unsafe_to_reboot", "Unsafe to reboot", STYLE_BAD, describe_next_boot},
        {"reboot_pending", "Awaiting a reboot", STYLE_WARNING, describe_reboot},
        {"below_minimum", pool_printf("Below %s", version_in(summary, "min_driver")), STYLE_WARNING,
         describe_version},
        {"cannot_run", "Cannot run it", STYLE_BAD, describe_reasons},
        {"cannot_tell", "Too little is known to tell", STYLE_WARNING, describe_reasons},
    };
    bool all = !out->terminal || json_get_bool(invocation->local, "all");

    print_versions(out, summary);
    for (size_t i = 0; i < LENGTH(sections); i++)
        print_section(out, &sections[i], json_get(summary, sections[i].key), all);
    print_totals(out, summary);
    return EXIT_YES;
}
