#include "subject/containers.h"

#include <errno.h>
#include <string.h>

#include "subject/prober.h"

#define PROCESS_TEXTS_MAX (16 * 1024 * 1024)

/* These subjects belong to no job, so nobody reads what their prober replies. */
static struct prober *prober_new(void)
{
    struct prober *prober = POOL_NEW(struct prober);

    prober->reply = cJSON_CreateObject();
    return prober;
}

const char *subject_of_host(struct subject **host)
{
    static struct config config;
    struct config_error error;
    char *text = "";
    size_t size = 0;

    *host = subject_new((struct subject){.config = &config, .prober = prober_new()});

    int r = view_new(&(*host)->view, "/", NULL)
                ?: view_read((*host)->view, CONFIG_FILE, CONFIG_SIZE_MAX, &text, &size);
    if (r < 0 && r != -ENOENT)
        return pool_printf(CONFIG_FILE " cannot be read: %s", strerror(-r));
    config_deinit(&config);
    if (config_init(&config, text, size, &error) < 0)
        return pool_printf(CONFIG_FILE ":%d: %s", error.line, error.cause);
    return NULL;
}

struct subject *subject_of_image(struct view *view, const char *name, const cJSON *variables,
                                 const char *python)
{
    struct subject *image = subject_new(
        (struct subject){view, variables, "/", python, POOL_NEW(struct config), name, true});

    image->prober = prober_new();
    subject_assume_path(image);
    return image;
}

cJSON *variables_of(struct strings assignments)
{
    cJSON *variables = cJSON_CreateObject();
    struct map known = {0};

    ARRAY_FOR_EACH (text, assignments) {
        size_t size = strcspn(*text, "=");
        const char *name = pool_strndup(*text, size);
        cJSON *earlier = map_get(&known, name);

        if (!(*text)[size])
            continue;
        if (earlier)
            cJSON_DetachItemViaPointer(variables, earlier);
        map_put(&known, name, cJSON_AddStringToObject(variables, name, *text + size + 1));
    }
    return variables;
}

/* Reads a file of /proc that has texts with a NUL after each. */
static int read_texts(struct view *view, int pid, const char *name, struct strings *texts)
{
    char *data;
    size_t size;
    int r = view_read(view, pool_printf("/proc/%d/%s", pid, name), PROCESS_TEXTS_MAX, &data, &size);

    for (size_t at = 0; r == 0 && at < size; at += strlen(data + at) + 1)
        ARRAY_PUSH(*texts, data + at);
    return r;
}

int subject_of_running(struct subject **process, const struct subject *host, int pid)
{
    const char *root = pool_printf("/proc/%d/root", pid);
    struct strings environment = {0}, argv = {0};
    struct view *view;
    int r = view_new(&view, root, NULL) ?: read_texts(host->view, pid, "environ", &environment)
                                               ?: read_texts(host->view, pid, "cmdline", &argv);

    if (r < 0)
        return r;

    struct subject *subject = *process =
        subject_of_image(view, root, variables_of(environment), host->python);
    const char *program = argv.count ? argv.items[0] : "";

    subject->host = host;
    subject->pid = pid;
    subject->is_image = subject_is_container(subject);
    view_read_link(host->view, pool_printf("/proc/%d/cwd", pid), &subject->cwd);
    if (!subject->python && *program == '/' && text_after(path_name(program), "python") &&
        view_is_file(view, program))
        subject->python = program;
    return 0;
}
