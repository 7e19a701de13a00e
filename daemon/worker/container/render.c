#include "container/render.h"

#include "resolve/render.h"

struct plan *plan_from_params(struct call *call, struct devices *chosen)
{
    unsigned flags = json_get_bool(call->params, "no_probe") ? DRIVER_NO_PROBE : 0;
    unsigned capabilities;
    const char *wrong =
        capabilities_parse(json_get_string(call->params, "capabilities"), &capabilities);
    struct plan *plan = wrong ? NULL : plan_make(call, capabilities, flags);

    if (plan && !(wrong = plan_select(plan, json_get_string(call->params, "devices"), chosen)))
        return plan;
    call_fail(call, ERROR_PARAMS, "%s", wrong);
    return NULL;
}

cJSON *plan_result(const struct plan *plan)
{
    cJSON *result = cJSON_CreateObject();

    cJSON_AddBoolToObject(result, "ok", plan->ok);
    json_add_string(result, "state", driver_state_name(plan->verdict.state));
    json_add_string(result, "driver_version",
                    plan->ok ? plan->version ?: plan->driver->kernel_version : NULL);
    json_add_string(result, "message", plan->ok ? NULL : plan->verdict.message);
    json_add_string(result, "fix", plan->ok ? NULL : plan->verdict.fix);
    render_each_warning(cJSON_AddArrayToObject(result, "warnings"), plan->warnings);
    return result;
}

void mount_add_options(cJSON *entry, const struct mount *mount)
{
    const char *options[] = {mount->kind == MOUNT_SOCKET ? "noexec" : "ro", "nosuid", "nodev",
                             "rbind", "rprivate"};

    json_add_strings(entry, "options", options, LENGTH(options));
}
