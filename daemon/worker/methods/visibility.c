#include "methods/visibility.h"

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
    if (call_names_file(call))
        return true;
    for (const struct context_variable *variable = context_variables; variable->name; variable++)
        if (json_get_string(json_get(call->params, "env"), variable->name))
            return true;
    JSON_FOR_EACH (entry, json_get(call->params, "view"))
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
    return call->subject->in_daemon && call->method->scope == SCOPE_CALLER;
}

bool visibility_check_question(struct call *call)
{
    if (call->subject->in_daemon && call->method->scope == SCOPE_MACHINE && call_names_file(call))
        return call_fail(call, ERROR_NOT_VISIBLE,
                         "not_visible: the daemon's %s reads no user's file", call->method->name);
    if (call_is_for_another(call) && !json_get_bool(call->daemon, "trusted") &&
        call_names_paths(call))
        return call_fail(call, ERROR_NOT_VISIBLE,
                         "not_visible: this daemon does not look at paths for other users");
    return true;
}

/* A path that the search never looked into cannot matter, and may be closed, remote or hung. */
static const char *call_find_difference(struct call *call)
{
    ARRAY(const cJSON *) near = {0};

    JSON_FOR_EACH (entry, json_get(call->params, "view"))
        if (is_landmark(entry->string) ||
            view_has_been_near(call->subject->view, path_join(entry->string, "entry")))
            ARRAY_PUSH(near, entry);
    ARRAY_FOR_EACH (claim, near) {
        struct view_file file;
        bool found = view_stat(call->subject->view, (*claim)->string, &file) == 0;

        if (!text_equal(found ? identity_of(&file.stat) : NULL, (*claim)->valuestring))
            return (*claim)->string;
    }
    return NULL;
}

bool visibility_check_answer(struct call *call)
{
    if (!call_is_for_another(call))
        return true;

    const char *different = call_find_difference(call);
    const char *denied = view_faults(call->subject->view)->denied_path;
    if (denied)
        return call_fail(call, ERROR_NOT_VISIBLE, "not_visible: the daemon may not read %s",
                         denied);
    return !different ||
           call_fail(call, ERROR_NOT_VISIBLE, "not_visible: the daemon sees another %s", different);
}

cJSON *visibility_identify(const cJSON *paths)
{
    cJSON *view = cJSON_CreateObject();

    JSON_FOR_EACH (path, paths) {
        struct stat info;

        if (cJSON_IsString(path))
            json_add_string(view, path->valuestring,
                            stat(path->valuestring, &info) == 0 ? identity_of(&info) : NULL);
    }
    return view;
}
