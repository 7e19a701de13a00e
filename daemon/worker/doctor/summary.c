#include "doctor/summary.h"

#include "common/text.h"
#include "driver/releases.h"

/* Only these are shown: any other may hold a secret. */
static const char *const shown_variables[] = {
    "CUDA_HOME",
    "CUDA_PATH",
    "NVCC",
    "CUDNN_PATH",
    "NCCL_HOME",
    "CUPY_CUDA_LIB_PATH",
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "PYTHONPATH",
    "CUDA_VISIBLE_DEVICES",
    "CUDA_DEVICE_ORDER",
    "CUDA_DISABLE_PTX_JIT",
    "CUDA_FORCE_PTX_JIT",
    "NVIDIA_VISIBLE_DEVICES",
    "NVIDIA_DRIVER_CAPABILITIES",
};

static const char *system_name(struct view *view)
{
    struct strings lines = strings_split(view_read_text(view, "/etc/os-release"), "\n");

    ARRAY_FOR_EACH (line, lines) {
        struct strings parts = strings_split(text_after(*line, "PRETTY_NAME="), "\"'");
        if (parts.count)
            return parts.items[parts.count > 1];
    }
    return NULL;
}

static void add_system(cJSON *result, const struct doctor *doctor)
{
    cJSON *system = cJSON_AddObjectToObject(result, "system");

    json_add_string(system, "name", system_name(doctor->view));
    json_add_string(system, "arch", loader_arch(doctor->loader));
    json_add_string(system, "kernel", view_read_text(doctor->view, "/proc/sys/kernel/osrelease"));
    json_add_string(system, "glibc", loader_glibc_version(doctor->loader));
    cJSON_AddBoolToObject(system, "container", platform_is_container(doctor->call));
    cJSON_AddBoolToObject(system, "image", doctor->call->root != NULL);
}

/* Adds null, and returns NULL, unless @present. */
static cJSON *add_object_if(cJSON *result, const char *key, bool present)
{
    if (present)
        return cJSON_AddObjectToObject(result, key);
    cJSON_AddNullToObject(result, key);
    return NULL;
}

static void add_installation(cJSON *result, const struct doctor *doctor)
{
    const struct copy *copy = doctor->runtime ? doctor->runtime : doctor->nvcc;
    cJSON *object = add_object_if(result, "installation", copy);

    if (!copy)
        return;

    int major = majors_single(copy->majors);
    json_add_string(object, "type", installation_type_name(copy->installation->type));
    json_add_string(object, "path", copy->installation->path);
    json_add_string(object, "version", installation_version(doctor->resolver, copy->installation));
    json_add_count(object, "cuda", major ? major : -1);
    json_add_string(object, "found_via", copy->found_via);
}

static void add_tools(cJSON *result, const struct doctor *doctor)
{
    cJSON *nvcc = add_object_if(result, "nvcc", doctor->nvcc);
    cJSON *python = add_object_if(result, "python", doctor->python);

    if (nvcc) {
        json_add_string(nvcc, "path", doctor->nvcc->path);
        json_add_string(nvcc, "version", copy_version(doctor->resolver, doctor->nvcc));
    }
    if (python) {
        json_add_string(python, "path", doctor->python->prefix);
        json_add_string(python, "version", doctor->python->version);
    }
}

static void add_frameworks(cJSON *result, const struct doctor *doctor)
{
    cJSON *list = cJSON_AddArrayToObject(result, "frameworks");

    ARRAY_FOR_EACH (framework, doctor->frameworks) {
        cJSON *entry = json_push_object(list);
        const char *major = framework->major ? pool_printf("%d", framework->major) : NULL;

        json_add_string(entry, "name", framework->distribution->name);
        json_add_string(entry, "version", framework->distribution->version);
        json_add_string(entry, "cuda_version",
                        framework->level ? level_text(framework->level) : major);
        json_add_string(entry, "path", framework->file);
    }
}

void summary_to_json(cJSON *result, const struct doctor *doctor)
{
    add_system(result, doctor);
    cJSON_AddItemToObject(result, "driver", driver_report_to_json(doctor->driver));
    add_installation(result, doctor);
    add_tools(result, doctor);
    add_frameworks(result, doctor);

    cJSON *variables = cJSON_AddObjectToObject(result, "variables");
    for (size_t i = 0; i < LENGTH(shown_variables); i++)
        if (call_getenv(doctor->call, shown_variables[i]))
            json_add_string(variables, shown_variables[i],
                            call_getenv(doctor->call, shown_variables[i]));
}
