/* cudaq-worker: reads one job, prints its answer and exits. proto/job.h has the format. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "common/process.h"
#include "methods/call.h"
#include "methods/visibility.h"
#include "proto/job.h"
#include "subject/prober.h"
#include "view/footprint.h"
#include "view/input.h"

/* Room for a request, for the configuration and for a probe's record, however they are escaped. */
#define JOB_SIZE_MAX (8 * REQUEST_SIZE_MAX)

/* Any user can make the daemon start workers, so its workers get less than a caller's own. */
#define DAEMON_MEMORY_MAX ((size_t)128 << 20)
#define CALLER_MEMORY_MAX ((size_t)2048 << 20)

#define DAEMON_METHOD(name)
#define METHOD(name, scope, flags) extern const struct handler name##_handler;
#include "proto/methods.def"
#undef METHOD

static const struct handler *handler_find(UNUSED const struct method *method)
{
#define METHOD(id, scope, flags)                                                                   \
    if (text_equal(method->name, #id))                                                             \
        return &id##_handler;
#include "proto/methods.def"
    return NULL;
}

static struct span job_read(void)
{
    struct buffer input = {0};

    while (buffer_read(&input, STDIN_FILENO) > 0 && input.data[input.size - 1] != '\n' &&
           input.size < JOB_SIZE_MAX)
        continue;

    struct span job = span_of(pool_take(&input));
    return scan_check(&job, JSON_DEPTH_MAX) == 0 ? job : (struct span){0};
}

static const cJSON *job_get(struct span job, const char *key)
{
    return json_parse(scan_member(job, key), NULL);
}

/* A caller's own worker reads the file; the daemon's gets the text that the daemon accepted. */
static bool call_load_config(struct call *call, const char *named_file)
{
    static struct config config;
    const char *file = named_file ? named_file : CONFIG_FILE;
    char *text = (char *)json_get_string(call->daemon, "config");
    size_t size = text ? strlen(text) : 0;
    struct config_error error;

    if (!text) {
        int r = view_read(call->subject->view, file, CONFIG_SIZE_MAX, &text, &size);
        if (r < 0 && (named_file || r != -ENOENT))
            return call_fail(call, ERROR_INTERNAL, "cannot read %s: %s", file,
                             config_read_fault(-r));
    }
    if (config_init(&config, text ? text : "", size, &error) < 0)
        return call_fail(call, ERROR_INTERNAL, "%s:%d: %s", file, error.line, error.cause);
    call->subject->config = &config;
    return true;
}

/* Without a daemon, the machine's driver may be one that only LD_LIBRARY_PATH leads to. */
static void subject_add_context(struct subject *subject, const struct call *call)
{
    const cJSON *variables = json_get(call->params, "env");

    if (call->method->scope == SCOPE_MACHINE && subject->in_daemon)
        return;

    subject->cwd = json_get_string(call->params, "cwd");
    subject->python = json_get_string(call->params, "python");
    subject->python_path = json_get(call->params, "python_path");
    if (call->method->scope == SCOPE_MACHINE)
        subject_setenv(subject, "LD_LIBRARY_PATH", json_get_string(variables, "LD_LIBRARY_PATH"));
    else
        subject->variables = variables;
}

static bool call_make_subject(struct call *call, struct span job, struct footprint *footprint)
{
    struct subject model = {.root = cJSON_GetStringValue(job_get(job, "root")),
                            .in_daemon = call->daemon,
                            .prober = POOL_NEW(struct prober)};

    *model.prober = (struct prober){
        .last = job_get(job, "probe"),
        .due = json_get_bool(call->daemon, "probe_due"),
        .impatient = call->method->flags & METHOD_IMPATIENT,
        .by_timer = cJSON_IsTrue(job_get(job, "by_timer")),
        .reply = call->reply,
    };

    /* The way to the root belongs in the footprint too. The kernel resolves it, for /proc/PID/root.
     */
    if (footprint && model.root && view_new(&model.view, "/", footprint) == 0)
        view_exists(model.view, model.root);

    int r = view_new(&model.view, model.root ?: "/", footprint);

    if (r < 0)
        return call_fail(call, model.in_daemon || !model.root ? ERROR_INTERNAL : ERROR_PARAMS,
                         "cannot open the root %s: %s", model.root ?: "/", strerror(-r));
    subject_add_context(&model, call);
    call->subject = subject_new(model);
    return true;
}

static cJSON *call_answer(struct call *call, struct span job, struct footprint *footprint)
{
    const struct handler *handler = call->method ? handler_find(call->method) : NULL;
    cJSON *result = NULL;

    if (!handler)
        return call_fail(call, ERROR_METHOD, "the worker has no such method");
    if (!params_load(call, scan_member(job, "params"), handler->params) ||
        !call_make_subject(call, job, footprint))
        return NULL;

    if (call_load_config(call, cJSON_GetStringValue(job_get(job, "config_file"))) &&
        visibility_check_question(call) && subject_paths_fit(call->subject)) {
        result = handler->run(call);
        if (!visibility_check_answer(call))
            result = NULL;
    }

    const struct view_faults *faults = view_faults(call->subject->view);

    if (faults->exhausted_path)
        return call_fail(call, ERROR_INTERNAL, "cannot read %s: %s", faults->exhausted_path,
                         strerror(-faults->exhausted_error));
    return input_refusal() ? call_fail(call, ERROR_LIMIT, "%s", input_refusal()) : result;
}

/* Answers with ERROR_LIMIT and exits. It takes nothing from the pool. */
static _Noreturn void worker_refuse(const char *what, size_t limit)
{
    printf("{\"error\":{\"code\":%d,\"message\":\"%s is over the limit of %zu MiB\"}}\n",
           ERROR_LIMIT, what, limit >> 20);
    _exit(fflush(stdout) == 0 ? 0 : 3);
}

static _Noreturn void worker_on_memory_limit(size_t limit)
{
    worker_refuse("the memory that the answer needs", limit);
}

static cJSON *job_run(struct span job)
{
    const cJSON *identify = job_get(job, "identify");
    struct call call = {
        .method = method_find_json(scan_member(job, "method")),
        .daemon = job_get(job, "daemon"),
        .reply = cJSON_CreateObject(),
    };
    struct footprint *footprint = call.daemon ? footprint_new(JOB_INOTIFY_FD) : NULL;
    cJSON *result = identify ? visibility_identify(identify) : call_answer(&call, job, footprint);

    if (result) {
        cJSON_DeleteItemFromObjectCaseSensitive(call.reply, "error");
        cJSON_AddItemToObject(call.reply, "result", result);
    }
    if (footprint)
        cJSON_AddItemToObject(call.reply, "footprint", footprint_to_json(footprint));
    return call.reply;
}

int main(int argc, UNUSED char **argv)
{
    CLEANUP(buffer_deinit) struct buffer output = {0};

    process_become_helper();
    pool_serve_json();

    struct span job = argc > 1 || isatty(STDIN_FILENO) ? (struct span){0} : job_read();
    if (!job.data) {
        fputs(WORKER_NAME " is run by cudaq and cudaqd, not by hand.\n", stderr);
        return 2;
    }
    pool_set_limit(scan_member(job, "daemon").data ? DAEMON_MEMORY_MAX : CALLER_MEMORY_MAX,
                   worker_on_memory_limit);
    json_print(&output, job_run(job));
    if (output.size >= ANSWER_SIZE_MAX)
        worker_refuse("the answer", ANSWER_SIZE_MAX);
    buffer_puts(&output, "\n");
    return output.failed || fd_write_all(STDOUT_FILENO, output.data, output.size) < 0 ? 3 : 0;
}
