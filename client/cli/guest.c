#include "client/cli/guest.h"

#include <string.h>

/* Reading an image of many gigabytes takes minutes. */
#define IMAGE_TIMEOUT_MS (3600 * 1000)

/* The library sends only the variables that bear on a search, and engines heed many others. */
static void params_add_all_variables(struct invocation *invocation)
{
    cJSON *variables = cJSON_AddObjectToObject(invocation->params, "env");
    struct strings assignments = {0};

    for (char **each = environ; *each; each++)
        ARRAY_PUSH(assignments, *each);
    JSON_FOR_EACH (given, json_get(invocation->local, "env"))
        ARRAY_PUSH(assignments, given->valuestring);
    ARRAY_FOR_EACH (text, assignments) {
        const char *sign = strchr(*text, '=');
        const char *name = pool_strndup(*text, strcspn(*text, "="));

        cJSON_DeleteItemFromObjectCaseSensitive(variables, name);
        if (sign)
            json_add_string(variables, name, sign + 1);
    }
}

int guest_prepare(struct invocation *invocation)
{
    const cJSON *params = invocation->params, *local = invocation->local;

    if (!json_get(params, "image") && !json_get(params, "pid"))
        return EXIT_YES;
    if (invocation->tail.count || json_get_bool(local, "fix"))
        return cli_fail(EXIT_USAGE, "nothing is run in an --image or a --pid");
    cudaq_client_set_daemon(invocation->client, 0);
    if (json_get(params, "image") && !json_get(local, "timeout"))
        cudaq_client_set_timeout(invocation->client, IMAGE_TIMEOUT_MS);
    if (json_get(params, "image") && !json_get(local, "root"))
        params_add_all_variables(invocation);
    return EXIT_YES;
}
