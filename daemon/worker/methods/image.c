#include "methods/image.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#include "container/demand.h"
#include "container/image.h"
#include "subject/containers.h"
#include "subject/image/reference.h"

bool call_names_image(const struct call *call)
{
    return json_get(call->params, "image") || json_get(call->params, "image_env");
}

struct subject *call_image(struct call *call, enum keeping keeping)
{
    const char *named = json_get_string(call->params, "image");
    struct strings given = call_get_strings(call, "image_env");
    struct image_files files;

    ARRAY_FOR_EACH (text, given)
        if (**text == '=' || !strchr(*text, '='))
            return (void *)call_fail(call, ERROR_PARAMS, "--image-env needs NAME=VALUE, not \"%s\"",
                                     *text);
    if (!named)
        return (void *)call_fail(call, ERROR_PARAMS, "--image-env and --cdi need an --image");

    const char *flaw = image_open(&files, call->subject, named,
                                  loader_arch(loader_of_subject(call->subject)), keeping);

    if (flaw)
        return (void *)call_fail(call, ERROR_PARAMS, "cannot read the image \"%s\": %s", named,
                                 flaw);

    struct subject *image =
        subject_of_image(files.view, named, variables_of(strings_concat(files.variables, given)),
                         call->subject->python);

    image->host = call->subject;
    image->cwd = path_tidy(path_join("/", files.cwd ?: ""));
    return subject_paths_fit(image) ? image : NULL;
}

static struct subject *call_process(struct call *call)
{
    int64_t pid = json_get_integer(call->params, "pid", 0);
    struct subject *process = NULL;

    if (call->subject->root || call_names_image(call))
        return (void *)call_fail(call, ERROR_PARAMS, "--pid goes with neither --image nor --root");

    int r =
        pid > 0 && pid <= INT_MAX ? subject_of_running(&process, call->subject, (int)pid) : -ESRCH;

    if (r == -ENOENT || r == -ESRCH)
        call_fail(call, ERROR_PARAMS, "there is no running process %jd", (intmax_t)pid);
    else if (r < 0)
        call_fail(call, ERROR_INTERNAL, "cannot look into the process %jd: %s%s", (intmax_t)pid,
                  strerror(-r), r == -EACCES ? "; ask as its user or as root" : "");
    return process && subject_paths_fit(process) ? process : NULL;
}

struct subject *call_subject(struct call *call, const struct start **start)
{
    bool of_process = json_get(call->params, "pid");

    if (!of_process && !call_names_image(call))
        return call->subject;
    if (call->subject->in_daemon)
        return (void *)call_fail(call, ERROR_NOT_VISIBLE,
                                 "not_visible: the daemon looks into no image and no process");
    if (of_process)
        return call_process(call);

    struct subject *image = call_image(call, KEEP_MOST);
    const struct start *made = image ? start_new(image, start ? 0 : DRIVER_NO_PROBE) : NULL;

    if (start)
        *start = made;
    return made ? made->subject : NULL;
}

void image_to_json(cJSON *result, const struct start *start)
{
    struct subject *image = start->image;
    struct driver_tree tree = {image->view, loader_of_subject(image), ""};
    struct strings requirements = demand_requirements(image->variables);
    struct compat judged = compat_judge(image, &tree, start->offer->plan);
    struct driver_library compat = judged.library;
    cJSON *object = cJSON_AddObjectToObject(result, "image");

    json_add_string(object, "architecture", loader_arch(tree.loader));
    cJSON_AddBoolToObject(object, "has_loader", image_has_loader(&tree));
    json_add_strings(object, "requirements", requirements.items, requirements.count);
    json_add_count(object, "cuda_level", image_own_level(image) ?: -1);
    if (!compat.object) {
        cJSON_AddNullToObject(object, "compat");
        return;
    }

    cJSON *entry = cJSON_AddObjectToObject(object, "compat");
    cJSON *branches = cJSON_AddArrayToObject(entry, "branches");

    json_add_string(entry, "path", compat.path);
    json_add_string(entry, "version", compat.version);
    json_add_count(entry, "cuda_level", compat.level ?: -1);
    json_add_count(entry, "needed_below", judged.needed_below ?: -1);
    ARRAY_FOR_EACH (branch, compat.branches)
        cJSON_AddItemToArray(branches, cJSON_CreateNumber(strtod(*branch, NULL)));
}
