#include "diagnose/run/run.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "catalog/majors.h"
#include "common/text.h"

/* Processes of the command may live on, so this takes a copy that no longer changes. */
static int trace_copy(struct run *run, const char *path)
{
    CLEANUP(fd_closep) int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct trace *trace = pool_alloc(offsetof(struct trace, text));

    if (fd < 0)
        return -errno;
    if (pread(fd, trace, offsetof(struct trace, text), 0) != offsetof(struct trace, text) ||
        trace->magic != TRACE_MAGIC)
        return -EBADMSG;

    size_t size = MINIMUM(trace->events_size + 0, TRACE_EVENTS_SIZE);
    char *events = pool_alloc(size + 1);

    if (pread(fd, events, size, offsetof(struct trace, events)) < 0)
        return -errno;
    trace->last_name[sizeof(trace->last_name) - 1] = '\0';
    trace->watched_name[sizeof(trace->watched_name) - 1] = '\0';
    run->trace = trace;
    run->programs = trace_parse(events, size);
    return 0;
}

static bool status_is_failure(int status)
{
    int signal = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - 128;

    return status && signal != SIGINT && signal != SIGTERM && signal != SIGHUP && signal != SIGPIPE;
}

/* The last line is "Returning CODE (NAME) from CALL". */
static void run_add_driver_error(struct run *run, const char *text)
{
    const char *last = strrchr(text, '\n');
    struct strings words = strings_split(last ? last + 1 : text, " ");
    uint64_t code;

    if (words.count >= 5 && text_to_number(words.items[1], INT32_MAX, &code) == 0)
        ARRAY_PUSH(run->driver_errors,
                   {words.items[4], strings_join(strings_split(words.items[2], "()"), ""),
                    (int)code, text});
}

static void run_add_program(struct run *run, const struct traced_program *program,
                            struct map *paths)
{
    run->reached_driver |= program->reached_driver;
    ARRAY_FOR_EACH (step, program->steps) {
        if (step->kind != EVENT_OPENED || map_get(paths, step->name))
            continue;
        map_put(paths, step->name, step);
        map_put(&run->loaded_names, path_name(step->name), step->name);
        ARRAY_PUSH(run->loaded, *step);
    }

    /* The loader ends a program whose symbols do not bind, with this status. */
    failures_note(&run->failures, program,
                  run->trace->status == W_EXITCODE(127, 0) && !program->ended &&
                      program == run->programs.items[run->programs.count - 1]);
}

int run_read(struct run **result, const char *path, const char *error_text,
             struct strings driver_log)
{
    struct run *run = POOL_NEW(struct run);
    struct map paths = {0};
    int r = trace_copy(run, path);

    if (r < 0)
        return r;
    run->error_text = error_text ?: "";
    run->failed = status_is_failure(run->trace->status);
    ARRAY_FOR_EACH (text, driver_log)
        run_add_driver_error(run, *text);
    ARRAY_FOR_EACH (program, run->programs)
        run_add_program(run, *program, &paths);
    *result = run;
    return 0;
}

static bool program_loads(const struct traced_program *program, const char *patterns)
{
    ARRAY_FOR_EACH (step, program->steps)
        if (words_match(patterns, path_name(step->name)))
            return true;
    return false;
}

/* A launcher's workers may each be given a GPU or none, so one that started CUDA counts most. */
static int program_weight(const struct traced_program *program)
{
    if (!program->variables.count)
        return 0;
    return program->reached_driver                                  ? 3
           : program_loads(program, "libcud* libcublas* libnvrtc*") ? 2
                                                                    : 1;
}

/* The program that matters most, or NULL if none sought CUDA's libraries. */
static const struct traced_program *main_program(const struct run *run)
{
    const struct traced_program *main_one = NULL;
    int top = 0;

    ARRAY_FOR_EACH (program, run->programs) {
        int weight = program_weight(*program);

        main_one = weight > top ? *program : main_one;
        top = MAXIMUM(top, weight);
    }
    return main_one;
}

cJSON *run_variables(const struct run *run)
{
    const struct traced_program *main_one = main_program(run);

    if (!main_one)
        return NULL;

    cJSON *variables = cJSON_CreateObject();
    ARRAY_FOR_EACH (assignment, main_one->variables) {
        size_t size = strcspn(*assignment, "=");
        const char *name = pool_strndup(*assignment, size);

        if ((*assignment)[size] && !words_match("LD_AUDIT CUDA_LOG_FILE " TRACE_VARIABLE, name))
            json_add_string(variables, name, *assignment + size + 1);
    }
    return variables;
}

/* An environment's interpreter, and the scripts that it runs, are started by a path in its bin. */
static const char *starting_prefix(const struct traced_program *program)
{
    if (!program || !text_after(path_name(program->path), "python") ||
        !text_equal(path_name(path_parent(program->started_by)), "bin"))
        return NULL;
    return path_parent(path_parent(program->started_by));
}

const char *run_python(const struct run *run)
{
    const char *prefix = NULL;

    ARRAY_FOR_EACH (file, run->loaded) {
        const char *site = strstr(file->name, "/site-packages/");
        const char *found = site ? path_strip(pool_strndup(file->name, (size_t)(site - file->name)),
                                              "lib*/python3*")
                                 : NULL;

        /* Only its interpreter tells a user's own site from a system's, so that is left to PATH. */
        if (found && *found == '/' && !text_equal(path_name(found), ".local"))
            prefix = prefix ?: found;
    }
    return prefix ?: starting_prefix(main_program(run));
}

bool run_stayed_off_gpu(const struct run *run)
{
    ARRAY_FOR_EACH (program, run->programs)
        if (!(*program)->ended && program_loads(*program, "libcuda.so*"))
            return false;
    return !run->reached_driver && !run_unwatched(run).count;
}

struct strings run_unwatched(const struct run *run)
{
    const struct trace *trace = run->trace;
    struct strings list = {0};

    if (!text_equal(trace->last_name, trace->watched_name) && *trace->last_name &&
        !run->reached_driver)
        ARRAY_PUSH(list, pool_printf("what %s loaded (it is static, set-user-ID, not of glibc, or "
                                     "was started without its variables)",
                                     trace->last_name));
    if (trace->events_size > TRACE_EVENTS_SIZE)
        ARRAY_PUSH(list, "what was loaded late in the run (the trace was full)");
    return list;
}
