#include "client/cli/diff-rules.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "common/str.h"

static const struct diff_rule rules[] = {
    {"variables", .is_open = true},
    {"variables.@(CC|CXX|JAX_PLATFORMS|NVCC_CCBIN)", .since_first_release = true},

    /* These name one host's own hardware, or give its order. */
    {"*.@(uuid|pci_bus_id|minor|index|gpu_instance|compute_instance)", .ignored = true},

    /* These are prose, or follow from fields that are compared. */
    {"*.@(message|meaning|output|fix|actions|not_judged)", .ignored = true},
    {"@(ok|plan|judged|not_judged|packages.path|run.programs|run.*.by)", .ignored = true},

    /* These tell how long a host has been up. */
    {"driver.kernel_log.@(complete|malformed_lines|xids.count)", .ignored = true},

    {"driver.devices", .names = {"name"}},
    {"driver.devices.mig", .names = {"name"}, .if_empty = "no instances"},
    {"driver.pci_gpus", .names = {"device_id"}},
    {"driver.kernel_log", .may_be_unread = true},
    {"driver.lost_gpus", .names = {"reason"}},
    {"driver.kernel_log.xids", .names = {"xid"}, .headline = "need"},
    {"@(frameworks|packages)", .names = {"name"}, .headline = "version"},
    {"compilers", .names = {"package", "name"}, .headline = "path"},
    {"?(*.)findings", .names = {"id"}, .headline = "severity"},
    {"?(*.)findings.severity", .since_first_release = true},
    {"?(*.)findings.paths", .since_first_release = true, .only_first = true},
    {"run.loaded", .names = {"path"}, .headline = "path"},
    {"run.missed", .names = {"name"}},
    {"run.driver_errors", .names = {"call", "name"}},
};

const struct diff_rule *diff_rule_find(const char *field)
{
    static const struct diff_rule plain;

    for (size_t i = 0; i < LENGTH(rules); i++)
        if (fnmatch(rules[i].field, field, FNM_EXTMATCH) == 0)
            return &rules[i];
    return &plain;
}

/* In a form, x stands for a hexadecimal digit. */
static const struct id_form {
    const char *form;
    const char *placeholder;
} id_forms[] = {
    {"xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx", "<uuid>"},
    {"xxxx:xx:xx.x", "<bus id>"},
};

static const struct id_form *id_form_at(const char *text)
{
    for (const struct id_form *id = id_forms; id < id_forms + LENGTH(id_forms); id++) {
        size_t i = 0;

        while (id->form[i] == 'x' ? isxdigit((unsigned char)text[i])
                                  : id->form[i] && id->form[i] == text[i])
            i++;
        if (!id->form[i])
            return id;
    }
    return NULL;
}

const char *diff_mask_ids(const char *text)
{
    struct buffer masked = {0};

    while (*text) {
        const struct id_form *id = id_form_at(text);

        buffer_append(&masked, id ? id->placeholder : text, id ? strlen(id->placeholder) : 1);
        text += id ? strlen(id->form) : 1;
    }
    return pool_take(&masked);
}
