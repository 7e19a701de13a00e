#include "subject/subject.h"

#include <errno.h>
#include <string.h>

#include "proto/context.h"
#include "view/input.h"

#define SEARCH_PATH_MAX 5000

struct subject *subject_new(struct subject model)
{
    struct subject *subject = POOL_NEW(struct subject);

    *subject = model;
    return subject;
}

void subject_assume_path(struct subject *subject)
{
    if (subject->root && !subject_getenv(subject, "PATH"))
        subject_setenv(subject, "PATH", IMAGE_PATH);
}

struct subject *subject_of_machine(const struct subject *subject)
{
    return subject_new((struct subject){subject->view, .config = subject->config,
                                        .root = subject->root, .in_daemon = subject->in_daemon,
                                        .prober = subject->prober});
}

/*
 * The kernel spells the paths of a process in a container from that container's root, and those of
 * one that is only under chroot from ours.
 */
int subject_of_process(struct subject **process, const struct subject *host, int pid)
{
    const char *link = pool_printf("/proc/%d/root", pid);
    const char *target;

    *process = subject_of_machine(host);
    if (view_read_link(host->view, link, &target) < 0 || !text_equal(target, "/"))
        return 0;
    return view_new(&(*process)->view, link, NULL);
}

const char *subject_getenv(const struct subject *subject, const char *name)
{
    return json_get_string(subject->variables, name);
}

void subject_setenv(struct subject *subject, const char *name, const char *value)
{
    cJSON *variables = cJSON_Duplicate(subject->variables, true) ?: cJSON_CreateObject();

    cJSON_DeleteItemFromObjectCaseSensitive(variables, name);
    json_add_string(variables, name, value);
    subject->variables = variables;
}

static size_t entries_count(const char *list, const char *separators)
{
    size_t count = list != NULL;

    while (list && (list = strpbrk(list, separators))) {
        list++;
        count++;
    }
    return count;
}

bool subject_paths_fit(const struct subject *subject)
{
    bool fit = input_count_fits("python_path", (size_t)cJSON_GetArraySize(subject->python_path),
                                SEARCH_PATH_MAX, "entries");

    for (const struct context_variable *variable = context_variables; variable->name; variable++) {
        const char *separators =
            variable->separators && *variable->separators ? variable->separators : ":";
        size_t count = entries_count(subject_getenv(subject, variable->name), separators);

        fit &= input_count_fits(variable->name, count, SEARCH_PATH_MAX, "entries");
    }
    return fit;
}

const char *subject_path(const struct subject *subject, const char *path)
{
    if (*path == '/')
        return path_tidy(path);
    return subject->cwd ? path_tidy(path_join(subject->cwd, path)) : NULL;
}

const char *subject_root_phrase(const struct subject *subject)
{
    return subject->root ? pool_printf(" inside the root %s", subject->root) : "";
}

const cJSON *subject_read_json(struct subject *subject, const char *path)
{
    const cJSON *value = map_get(&subject->json_files, path);
    char *text;
    size_t size;

    if (!value && view_read(subject->view, path, INPUT_TEXT_MAX, &text, &size) == 0) {
        value = json_parse((struct span){text, size}, NULL) ?: cJSON_CreateNull();
        map_put(&subject->json_files, path, value);
    }
    return cJSON_IsObject(value) ? value : NULL;
}

const char *subject_os_release(const struct subject *subject, const char *key)
{
    const char *text = view_read_text(subject->view, "/etc/os-release")
                           ?: view_read_text(subject->view, "/usr/lib/os-release");

    ARRAY_FOR_EACH (line, strings_split(text, "\r\n")) {
        const char *value = text_after(*line, pool_printf("%s=", key));

        if (value && (*value == '"' || *value == '\''))
            return strings_split(value, pool_strndup(value, 1)).items[1];
        if (value)
            return value;
    }
    return NULL;
}

bool subject_is_container(const struct subject *subject)
{
    static const char *const marks[] = {
        "/.dockerenv",
        "/run/.containerenv",
        "/.singularity.d",
        "/run/secrets/kubernetes.io",
    };

    for (size_t i = 0; i < LENGTH(marks); i++)
        if (view_exists(subject->view, marks[i]))
            return true;
    return false;
}
