#include "visibility.h"

#include "common/text.h"
#include "proto/context.h"

static bool is_landmark(const char *path)
{
    for (const char *const *landmark = context_landmarks; *landmark; landmark++)
        if (text_equal(*landmark, path))
            return true;
    return false;
}

static bool call_names_file(const struct call *call)
{
    for (const char *const *param = context_path_params; *param; param++)
        if (json_get(call->params, *param))
            return true;
    return false;
}

static bool call_names_paths(const struct call *call)
{
    const cJSON *view = json_get(call->params, "view");
    const cJSON *entry;

    if (call_names_file(call))
        return true;
    for (const struct context_variable *variable = context_variables; variable->name; variable++)
        if (call_getenv(call, variable->name))
            return true;
    cJSON_ArrayForEach (entry, view)
        if (!is_landmark(entry->string))
            return true;
    return false;
}

static const char *identity_of(const struct stat *stat)
{
    char *text = pool_alloc(IDENTITY_SIZE);

    identity_format(text, stat->st_dev, stat->st_ino);
    return text;
}

static bool call_is_for_another(const struct call *call)
{
    return call->in_daemon && call->method->scope == SCOPE_CALLER;
}

bool visibility_check_context(struct call *call)
{
    const cJSON *view = json_get(call->params, "view");
    const cJSON *entry;

    if (call->in_daemon && call->method->scope == SCOPE_MACHINE && call_names_file(call))
        return call_fail(call, ERROR_NOT_VISIBLE,
                         "not_visible: the daemon's %s reads no user's file", call->method->name);
    if (!call_is_for_another(call))
        return true;
    if (!json_get_bool(call->daemon, "trusted") && call_names_paths(call))
        return call_fail(call, ERROR_NOT_VISIBLE,
                         "not_visible: this daemon does not look at paths for other users");

    cJSON_ArrayForEach (entry, view) {
        struct view_file file;
        bool found = view_stat(call->view, entry->string, &file) == 0;

        if (!visibility_check_access(call))
            return false;
        if (!text_equal(found ? identity_of(&file.stat) : NULL, entry->valuestring))
            return call_fail(call, ERROR_NOT_VISIBLE, "not_visible: the daemon sees another %s",
                             entry->string);
    }
    return true;
}

bool visibility_check_access(struct call *call)
{
    const char *path = view_faults(call->view)->denied_path;

    return !path || !call_is_for_another(call) ||
           call_fail(call, ERROR_NOT_VISIBLE, "not_visible: the daemon may not read %s", path);
}

cJSON *visibility_identify(const cJSON *paths)
{
    cJSON *view = cJSON_CreateObject();
    const cJSON *path;

    cJSON_ArrayForEach (path, paths) {
        struct stat info;

        if (cJSON_IsString(path))
            json_add_string(view, path->valuestring,
                            stat(path->valuestring, &info) == 0 ? identity_of(&info) : NULL);
    }
    return view;
}
