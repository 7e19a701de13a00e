#include "client/lib/context.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>

#include "client/lib/worker.h"
#include "common/clock.h"
#include "common/text.h"
#include "proto/context.h"

#define IDENTIFY_MS 1000

/* Collects the paths that a question names. */
struct survey {
    cJSON *paths;     /* Absolute, in an array. */
    const char *home; /* HOME, if it is absolute. It is not among the paths. */
    const char *cwd;
    bool needs_cwd;
    bool failed;
};

static bool env_add_all(cJSON *env)
{
    for (char **entry = getauxval(AT_SECURE) ? NULL : environ; entry && *entry; entry++) {
        const char *sign = strchr(*entry, '=');
        if (!sign || sign == *entry)
            continue;

        CLEANUP(freep) char *name = strndup(*entry, (size_t)(sign - *entry));
        if (!name || (!json_get(env, name) && !json_add_string(env, name, sign + 1)))
            return false;
    }
    return true;
}

static bool env_add_relevant(cJSON *env)
{
    for (const struct context_variable *variable = context_variables; variable->name; variable++) {
        const char *value = secure_getenv(variable->name);

        if (value && !json_get(env, variable->name) && !json_add_string(env, variable->name, value))
            return false;
    }
    return true;
}

static bool params_add_env(cJSON *params, const struct question *question)
{
    cJSON *env = cJSON_Duplicate(question->client->overrides, true);

    if (!cJSON_AddItemToObject(params, "env", env)) {
        cJSON_Delete(env);
        return false;
    }
    if (question->client->root)
        return true;
    return question->method->scope == SCOPE_PROCESS ? env_add_all(env) : env_add_relevant(env);
}

/* A question that names a Python, an image or a process of its own is not about the handle's. */
static bool params_add_python(cJSON *params, const struct question *question)
{
    const struct cudaq_client *client = question->client;
    enum method_scope scope = question->method->scope;

    if ((scope != SCOPE_CALLER && scope != SCOPE_PROCESS) || json_get(params, "python_path") ||
        json_get_string(params, "python") || json_get_string(params, "image") ||
        cJSON_IsNumber(json_get(params, "pid")))
        return true;
    if (client->python) {
        cJSON_DeleteItemFromObjectCaseSensitive(params, "python");
        if (!json_add_string(params, "python", client->python))
            return false;
    }
    return !client->python_path ||
           cJSON_AddItemReferenceToObject(params, "python_path", client->python_path);
}

static void survey_add(struct survey *survey, const char *path, size_t size)
{
    CLEANUP(buffer_deinit) struct buffer absolute = {0};

    if (size == 0 || *path != '/') {
        survey->needs_cwd = true;
        if (!survey->cwd)
            return;
        buffer_printf(&absolute, "%s/", survey->cwd);
    }
    buffer_append(&absolute, path, size);
    survey->failed |= absolute.failed || !json_push_string(survey->paths, absolute.data);
}

static void survey_add_list(struct survey *survey, const char *list, const char *separators)
{
    for (const char *entry = list && *list && separators ? list : NULL; entry;) {
        size_t size = strcspn(entry, separators);

        survey_add(survey, entry, size);
        entry = entry[size] ? entry + size + 1 : NULL;
    }
}

static void survey_params(struct survey *survey, const cJSON *params)
{
    const cJSON *env = json_get(params, "env");

    for (const char *const *landmark = context_landmarks; *landmark; landmark++)
        survey_add_list(survey, *landmark, "");
    for (const char *const *param = context_path_params; *param; param++)
        survey_add_list(survey, json_get_string(params, *param), "");
    JSON_FOR_EACH (directory, json_get(params, "python_path"))
        survey_add_list(survey, cJSON_GetStringValue(directory), "");
    for (const struct context_variable *variable = context_variables; variable->name; variable++) {
        const char *value = json_get_string(env, variable->name);

        if (value && *value == '/' && text_equal(variable->name, "HOME"))
            survey->home = value;
        else
            survey_add_list(survey, value, variable->separators);
    }

    /* Which Python one of pyenv's shims stands for depends on the directory. */
    const char *path = json_get_string(env, "PATH");
    survey->needs_cwd |= path && strstr(path, "/shims");
}

/*
 * What this process finds at some paths must be learnt without ever hanging on a dead mount.
 * A plain stat() can block for ever, and nothing can interrupt it. So the paths are looked up in
 * the kernel's cache alone, and if one is not there, a worker, which can be abandoned, looks
 * instead.
 */

/* Fills @identity. Returns 0, -EAGAIN if that might block, or -ENOENT. */
static int path_identify(const char *path, char identity[IDENTITY_SIZE])
{
    int r = identity_from_cache(path, identity);

    if (r != -ENOSYS)
        return r;

    CLEANUP(fd_closep) int fd = open(path, O_PATH | O_CLOEXEC);
    return fd < 0 ? -ENOENT : identity_from_fd(fd, identity);
}

static int identity_ask_worker(const struct question *question, const char **paths, size_t count,
                               cJSON **view)
{
    CLEANUP(json_freep) cJSON *job = cJSON_CreateObject();
    CLEANUP(buffer_deinit) struct buffer text = {0};
    CLEANUP(freep) char *result = NULL;

    if (!json_add_strings(job, "identify", paths, count))
        return client_fail_memory(question->client);
    json_print(&text, job);
    buffer_puts(&text, "\n");

    struct question brief = *question;
    brief.deadline = MINIMUM(question->deadline, clock_now() + IDENTIFY_MS);

    /* A timeout means that a path hangs. The search may not need it, so our own worker tries. */
    int r = worker_run(&brief, &text, &result);
    if (r == -ETIMEDOUT && brief.deadline < question->deadline)
        return client_fail(question->client, -EREMOTE, "a path in the variables does not respond");
    if (r == 0 && !(*view = json_parse(span_of(result), NULL)))
        return client_fail_memory(question->client);
    return r;
}

/* Fills @list with the strings of @array, each once. Returns how many there are. */
static size_t paths_list_unique(const cJSON *array, const char **list)
{
    size_t count = 0;
    size_t kept = 0;

    JSON_FOR_EACH (path, array)
        list[count++] = path->valuestring;
    qsort(list, count, sizeof(*list), text_compare_indirect);
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || strcmp(list[kept - 1], list[i]) != 0)
            list[kept++] = list[i];
    return kept;
}

/* Sets *@view, which the caller deletes, to the "view" param for the array @paths. */
static int identity_describe(const struct question *question, const cJSON *paths, cJSON **view)
{
    CLEANUP(freep) const char **list = calloc((size_t)cJSON_GetArraySize(paths) + 1, sizeof(*list));
    CLEANUP(json_freep) cJSON *found = cJSON_CreateObject();

    if (!list)
        return client_fail_memory(question->client);

    size_t count = paths_list_unique(paths, list);
    for (size_t i = 0; i < count; i++) {
        char identity[IDENTITY_SIZE];
        int r = path_identify(list[i], identity);

        if (r == -EAGAIN)
            return identity_ask_worker(question, list, count, view);
        if (!json_add_string(found, list[i], r == 0 ? identity : NULL))
            return client_fail_memory(question->client);
    }
    *view = found;
    found = NULL;
    return 0;
}

/*
 * Every caller has a home, often a remote one, and few answers depend on it. So no worker is
 * started to identify it. If the search does look into it, the daemon declines.
 */
static bool view_add_home(cJSON *view, const char *home)
{
    char identity[IDENTITY_SIZE] = IDENTITY_UNKNOWN;

    if (!home || json_get(view, home))
        return true;
    return json_add_string(view, home, path_identify(home, identity) == -ENOENT ? NULL : identity);
}

/* "cwd" is left out if no path is relative, so that all directories share one cached answer. */
static int params_add_view(cJSON *params, const struct question *question, const char *cwd)
{
    CLEANUP(json_freep) cJSON *paths = cJSON_CreateArray();
    const char *named_cwd = json_get_string(params, "cwd");
    struct survey survey = {.paths = paths, .cwd = named_cwd ? named_cwd : cwd};
    cJSON *view = NULL;

    survey_params(&survey, params);
    if (survey.failed || (survey.needs_cwd && cwd && !json_add_string(params, "cwd", cwd)))
        return client_fail_memory(question->client);

    int r = identity_describe(question, paths, &view);
    if (r == 0 &&
        !(view_add_home(view, survey.home) && cJSON_AddItemToObject(params, "view", view))) {
        cJSON_Delete(view);
        return client_fail_memory(question->client);
    }
    return r;
}

static int params_add_context(cJSON *params, const struct question *question,
                              enum audience audience)
{
    CLEANUP(freep) char *cwd = NULL;

    if (audience == AUDIENCE_DAEMON && question->method->scope != SCOPE_CALLER)
        return 0;
    if (!json_get(params, "env") &&
        !(params_add_env(params, question) && params_add_python(params, question)))
        return client_fail_memory(question->client);
    if (!json_get(params, "cwd"))
        cwd = question->client->root ? strdup("/") : getcwd(NULL, 0);

    if (audience == AUDIENCE_DAEMON && !json_get(params, "view"))
        return params_add_view(params, question, cwd);
    return !cwd || json_add_string(params, "cwd", cwd) ? 0 : client_fail_memory(question->client);
}

int context_print_params(const struct question *question, enum audience audience,
                         struct buffer *out)
{
    CLEANUP(json_freep) cJSON *params = cJSON_Duplicate(question->params, true);
    int r = params ? params_add_context(params, question, audience)
                   : client_fail_memory(question->client);

    if (r == 0)
        json_print(out, params);
    return r;
}
