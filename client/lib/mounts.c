/* What a container needs, for a runtime that links the library. */
#include "client/lib/client.h"

int cudaq_client_mounts(struct cudaq_client *client, const char *devices, const char *capabilities,
                        const char *format, char **result)
{
    CLEANUP(json_freep) cJSON *params = cJSON_CreateObject();
    CLEANUP(buffer_deinit) struct buffer text = {0};

    if (!params || (devices && !json_add_string(params, "devices", devices)) ||
        (capabilities && !json_add_string(params, "capabilities", capabilities)) ||
        (format && !json_add_string(params, "format", format)))
        return client_fail_memory(client);
    json_print(&text, params);
    return text.failed ? client_fail_memory(client)
                       : cudaq_client_call(client, "mounts", text.data, result);
}
