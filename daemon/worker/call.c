#include "call.h"

cJSON *call_fail(struct call *call, enum error_code code, const char *format, ...)
{
    va_list arguments;

    cJSON_DeleteItemFromObjectCaseSensitive(call->reply, "error");
    cJSON *error = cJSON_AddObjectToObject(call->reply, "error");
    cJSON_AddNumberToObject(error, "code", code);
    va_start(arguments, format);
    json_add_string(error, "message", pool_vprintf(format, arguments));
    va_end(arguments);
    return NULL;
}

struct strings call_get_strings(const struct call *call, const char *name)
{
    const cJSON *array = json_get(call->params, name);
    struct strings list = {0};
    const cJSON *item;

    cJSON_ArrayForEach (item, array)
        ARRAY_PUSH(list, item->valuestring);
    return list;
}

const char *call_getenv(const struct call *call, const char *name)
{
    return json_get_string(call->env, name);
}

const char *call_absolute_path(const struct call *call, const char *path)
{
    if (*path == '/')
        return path_tidy(path);
    return call->cwd ? path_tidy(path_join(call->cwd, path)) : NULL;
}

void call_note_driver_state(struct call *call, const char *line)
{
    cJSON_DeleteItemFromObjectCaseSensitive(call->reply, "driver_state");
    json_add_string(call->reply, "driver_state", line);
}
