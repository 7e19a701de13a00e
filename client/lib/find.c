/* The commonest question, without JSON. */
#include <errno.h>
#include <string.h>

#include "client/lib/client.h"

int cudaq_client_find_library(struct cudaq_client *client, const char *name, char **path)
{
    CLEANUP(json_freep) cJSON *params = cJSON_CreateObject();
    CLEANUP(json_freep) cJSON *result = NULL;

    if (!json_add_strings(params, "names", &name, 1) || !json_add_string(params, "kind", "library"))
        return client_fail_memory(client);

    int r = client_call_json(client, "where", params, &result);
    if (r < 0)
        return r;

    const cJSON *item = cJSON_GetArrayItem(json_get(result, "items"), 0);
    const char *found = json_get_string(item, "path");
    const char *hint = json_get_string(item, "hint");
    char *copy = found ? strdup(found) : NULL;
    if (found && !copy)
        return client_fail_memory(client);
    *path = copy;
    return found ? 0 : client_fail(client, 0, "%s was not found. %s", name, hint ? hint : "");
}
