#include "methods/doctor-run.h"

#include <string.h>
#include <sys/wait.h>

#define LOADED_MAX 4096

bool run_load(struct run **run, struct call *call)
{
    const char *path = json_get_string(call->params, "trace");
    struct subject *subject = call->subject;

    if (!path)
        return true;
    if (subject->root)
        return call_fail(call, ERROR_PARAMS, "a trace does not go with a root");

    int r = run_read(run, path, json_get_string(call->params, "error_text"),
                     call_get_strings(call, "driver_log"));
    if (r < 0)
        return call_fail(call, ERROR_PARAMS, "cannot read the trace %s: %s", path, strerror(-r));

    const char *python = run_python(*run);

    if (python && *python != '/')
        python = subject->cwd ? path_tidy(path_join(subject->cwd, python)) : NULL;
    subject->variables = run_variables(*run) ?: subject->variables;
    if (!subject->python && python &&
        (view_is_file(subject->view, path_join(python, "pyvenv.cfg")) ||
         view_is_directory(subject->view, path_join(python, "conda-meta"))))
        subject->python = python;
    return true;
}

static void add_library(cJSON *entry, const char *name, const char *by)
{
    const struct component *library = catalog_find_library_file(path_name(name));

    json_add_string(entry, "component", library ? library->name : NULL);
    json_add_string(entry, "by", by);
}

/* Run paths lead through "..", which makes a path hard to read. */
static const char *plain_path(struct view *view, const char *path)
{
    const char *directory =
        *path == '/' && strstr(path, "/../") ? view_real_path(view, path_parent(path)) : NULL;

    return directory ? path_join(directory, path_name(path)) : path;
}

static void add_loaded(cJSON *object, struct doctor *doctor, const struct run *run)
{
    cJSON *list = cJSON_AddArrayToObject(object, "loaded");

    for (size_t i = 0; i < MINIMUM(run->loaded.count, LOADED_MAX); i++) {
        const struct load_step *file = &run->loaded.items[i];
        bool is_cudas = *file->name == '/' && catalog_find_library_file(path_name(file->name));
        const struct copy *copy = is_cudas ? resolver_identify(doctor->resolver, file->name) : NULL;
        cJSON *entry = json_push_object(list);

        json_add_string(entry, "path", plain_path(doctor->view, file->name));
        json_add_string(entry, "version", copy ? copy_version(doctor->resolver, copy) : NULL);
        add_library(entry, file->name, file->by);
    }
}

static void add_failures(cJSON *object, const struct run *run)
{
    cJSON *missed = cJSON_AddArrayToObject(object, "missed");
    cJSON *errors = cJSON_AddArrayToObject(object, "driver_errors");

    ARRAY_FOR_EACH (miss, run->failures.misses) {
        cJSON *entry = json_push_object(missed);

        json_add_string(entry, "name", miss->name);
        add_library(entry, miss->name, miss->by);
    }
    ARRAY_FOR_EACH (error, run->driver_errors) {
        cJSON *entry = json_push_object(errors);

        json_add_string(entry, "call", error->call);
        json_add_count(entry, "code", error->code);
        json_add_string(entry, "name", error->name);
        json_add_string(entry, "message", error->text);
    }
}

static void add_truth(cJSON *object, const char *key, bool is_true, bool is_false)
{
    if (is_true || is_false)
        cJSON_AddBoolToObject(object, key, is_true);
    else
        cJSON_AddNullToObject(object, key);
}

void run_to_json(cJSON *result, struct doctor *doctor, const struct run *run,
                 const struct judgement *judgement)
{
    cJSON *object = cJSON_AddObjectToObject(result, "run");
    int status = run->trace->status;
    size_t index = 0;

    json_add_count(object, "status", WIFSIGNALED(status) ? -1 : WEXITSTATUS(status));
    json_add_count(object, "signal", WIFSIGNALED(status) ? WTERMSIG(status) : -1);
    json_add_count(object, "programs", (int64_t)run->programs.count);
    add_truth(object, "reached_driver", run->reached_driver, run_stayed_off_gpu(run));
    add_loaded(object, doctor, run);
    add_failures(object, run);
    if (judgement->explanation)
        explanation_to_json(cJSON_AddObjectToObject(object, "error"), judgement->explanation);
    else
        cJSON_AddNullToObject(object, "error");

    JSON_FOR_EACH (finding, json_get(result, "findings"))
        add_truth((cJSON *)finding, "confirmed", index++ < judgement->confirmed.count, false);
}
