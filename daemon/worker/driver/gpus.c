#include "driver/gpus.h"

#include <limits.h>
#include <string.h>

#include "driver/pci.h"
#include "formats/kernel.h"

#define GPUS_DIR "/proc/driver/nvidia/gpus"
#define CAPABILITIES_DIR "/proc/driver/nvidia/capabilities"

/* By nvmlBrandType_t. NVIDIA's container runtime calls any later one unknown too. */
static const char *const brands[] = {
    "unknown",   "quadro",    "tesla",  "nvs",        "grid",     "geforce",
    "titan",     "vapps",     "vpc",    "vcs",        "vws",      "cloudgaming",
    "quadrortx", "nvidiartx", "nvidia", "geforcertx", "titanrtx",
};

static int get_number(const cJSON *entry, const char *key)
{
    int64_t number = json_get_integer(entry, key, -1);

    return number >= 0 && number <= INT_MAX ? (int)number : -1;
}

static struct gpu gpu_from_json(const cJSON *entry)
{
    const cJSON *instances = json_get(entry, "mig");
    int brand = get_number(entry, "brand");
    struct gpu gpu = {
        .index = get_number(entry, "index"),
        .minor = get_number(entry, "minor"),
        .uuid = json_get_string(entry, "uuid"),
        .name = json_get_string(entry, "name"),
        .bus_id = pci_tidy_id(json_get_string(entry, "bus_id")),
        .brand = brand < 0 ? NULL : brands[brand < (int)LENGTH(brands) ? brand : 0],
        .capability = MAXIMUM(0, get_number(entry, "capability")),
        .memory_bytes = json_get_integer(entry, "memory", -1),
        .mig_enabled = cJSON_IsArray(instances),
    };

    JSON_FOR_EACH (instance, instances)
        ARRAY_PUSH(gpu.mig, {
                                .index = get_number(instance, "index"),
                                .uuid = json_get_string(instance, "uuid"),
                                .name = json_get_string(instance, "name"),
                                .gpu_instance = get_number(instance, "gpu_instance"),
                                .compute_instance = get_number(instance, "compute_instance"),
                                .memory_bytes = json_get_integer(instance, "memory", -1),
                            });
    return gpu;
}

static struct gpus gpus_from_json(const cJSON *list)
{
    struct gpus gpus = {0};

    JSON_FOR_EACH (entry, list)
        ARRAY_PUSH(gpus, gpu_from_json(entry));
    return gpus;
}

struct gpus gpus_of_nvml(const cJSON *report)
{
    return gpus_from_json(json_get(report, "nvml_devices"));
}

/* NVML gives Orin's UUID without the prefix that all others have. */
static bool uuids_agree(const char *a, const char *b)
{
    return a && b && text_equal(text_after(a, "GPU-") ?: a, text_after(b, "GPU-") ?: b);
}

static struct gpu *gpus_find(struct gpus gpus, const struct gpu *wanted)
{
    ARRAY_FOR_EACH (gpu, gpus)
        if (uuids_agree(gpu->uuid, wanted->uuid) ||
            (gpu->bus_id && text_equal(gpu->bus_id, wanted->bus_id)))
            return gpu;
    return NULL;
}

const struct gpu *gpus_at(struct gpus gpus, const char *bus_id)
{
    return gpus_find(gpus, &(struct gpu){.bus_id = bus_id});
}

/* libcuda's memory size stands, since it leaves out what the firmware keeps for itself. */
static void gpu_merge(struct gpu *gpu, const struct gpu *nvml)
{
    struct gpu merged = *nvml;

    merged.uuid = nvml->uuid ? nvml->uuid : gpu->uuid;
    merged.bus_id = gpu->bus_id ? gpu->bus_id : nvml->bus_id;
    merged.name = gpu->name ? gpu->name : nvml->name;
    merged.capability = gpu->capability ? gpu->capability : nvml->capability;
    merged.memory_bytes = gpu->memory_bytes >= 0 ? gpu->memory_bytes : nvml->memory_bytes;
    *gpu = merged;
}

static struct gpus gpus_merged(const cJSON *report, struct gpus nvml)
{
    struct gpus gpus = gpus_from_json(json_get(report, "devices"));

    ARRAY_FOR_EACH (gpu, gpus) {
        const struct gpu *twin = gpus_find(nvml, gpu);
        if (twin)
            gpu_merge(gpu, twin);
    }
    return gpus;
}

struct gpus gpus_of_process(const cJSON *report)
{
    struct gpus nvml = gpus_of_nvml(report);
    bool asked_cuda = json_get(report, "devices") || json_get(report, "failure");
    struct gpus gpus = asked_cuda ? gpus_merged(report, nvml) : nvml;

    for (size_t i = 0; i < gpus.count; i++)
        gpus.items[i].index = (int)i;
    return gpus;
}

static bool gpu_goes_before(const struct gpu *a, const struct gpu *b)
{
    if (!a->bus_id || !b->bus_id)
        return false;
    if (strlen(a->bus_id) != strlen(b->bus_id))
        return strlen(a->bus_id) < strlen(b->bus_id);
    return strcmp(a->bus_id, b->bus_id) < 0;
}

/* A stable sort, so that GPUs without bus ids keep the driver's order. NVML's indexes stand. */
static void gpus_put_in_bus_order(struct gpus gpus)
{
    bool numbered = true;

    for (size_t i = 1; i < gpus.count; i++) {
        struct gpu moved = gpus.items[i];
        size_t at = i;

        for (; at > 0 && gpu_goes_before(&moved, &gpus.items[at - 1]); at--)
            gpus.items[at] = gpus.items[at - 1];
        gpus.items[at] = moved;
    }
    ARRAY_FOR_EACH (gpu, gpus)
        numbered &= gpu->index >= 0;
    for (size_t i = 0; !numbered && i < gpus.count; i++)
        gpus.items[i].index = (int)i;
}

struct gpus gpus_of_machine(const cJSON *report, bool is_tegra)
{
    struct gpus nvml = gpus_of_nvml(report);
    struct gpus gpus = gpus_merged(report, nvml);

    ARRAY_FOR_EACH (gpu, nvml)
        if (gpu->mig_enabled || (is_tegra && gpus.count && nvml.count > gpus.count))
            gpus = nvml;
    gpus_put_in_bus_order(gpus);
    return gpus;
}

struct gpus gpus_of_module(struct view *view)
{
    struct gpus gpus = {0};
    struct strings names;

    view_list(view, GPUS_DIR, "*", &names);
    ARRAY_FOR_EACH (name, names)
        if (text_equal(pci_tidy_id(*name), *name))
            ARRAY_PUSH(gpus, {.index = -1, .minor = -1, .bus_id = *name, .memory_bytes = -1});
    gpus_put_in_bus_order(gpus);
    return gpus;
}

static int number_after(const char *text, const char *prefix)
{
    const char *digits = text ? text_after(text, prefix) : NULL;
    uint64_t number;

    return digits && text_to_number(digits, INT_MAX, &number) == 0 ? (int)number : -1;
}

/* A module that is loaded anew gets a new inode, and may number its GPUs anew. */
static const char *module_mark(struct view *view, const char *path)
{
    struct view_file file = {0};

    view_stat(view, path, &file);
    return pool_printf(" %s=%ju;", path, (uintmax_t)file.stat.st_ino);
}

const char *gpus_module_mark(struct view *view)
{
    return module_mark(view, "/sys/module/nvidia");
}

void gpus_add_fingerprint(struct buffer *text, struct view *view)
{
    struct strings instances = view_glob(view, CAPABILITIES_DIR, "gpu*/mig/gi*/ci*");
    struct gpus gpus = gpus_of_module(view);

    buffer_puts(text, gpus_module_mark(view));
    buffer_puts(text, module_mark(view, "/sys/module/nvidia_uvm"));
    ARRAY_FOR_EACH (gpu, gpus)
        buffer_printf(text, " %s", gpu->bus_id);
    buffer_printf(text, " %s", strings_join(instances, " "));
}

/* /proc has the instances' ids, but neither their indexes nor their UUIDs. */
static void gpu_read_instances(struct gpu *gpu, struct view *view)
{
    struct strings dirs =
        view_glob(view, pool_printf(CAPABILITIES_DIR "/gpu%d/mig", gpu->minor), "gi*/ci*");

    gpu->mig_enabled = dirs.count > 0;
    ARRAY_FOR_EACH (dir, dirs)
        ARRAY_PUSH(gpu->mig, {
                                 .index = -1,
                                 .gpu_instance = number_after(path_name(path_parent(*dir)), "gi"),
                                 .compute_instance = number_after(path_name(*dir), "ci"),
                                 .memory_bytes = -1,
                             });
}

bool gpus_have_instances(struct view *view)
{
    return view_glob(view, CAPABILITIES_DIR, "gpu*/mig/gi*").count > 0;
}

struct gpu_information gpu_read_information(struct view *view, const char *bus_id)
{
    const char *text = view_read_text(view, pool_printf(GPUS_DIR "/%s/information", bus_id));

    return (struct gpu_information){
        .minor = number_after(kernel_field(text, "Device Minor"), ""),
        .uuid = kernel_field(text, "GPU UUID"),
        .name = kernel_field(text, "Model"),
        .excluded = text_equal(kernel_field(text, "GPU Excluded"), "Yes"),
    };
}

/* Returns false if the module excludes @gpu. */
static bool gpu_complete(struct gpu *gpu, struct view *view)
{
    struct gpu_information information = gpu_read_information(view, gpu->bus_id);

    gpu->minor = information.minor;
    gpu->uuid = gpu->uuid ?: information.uuid;
    gpu->name = gpu->name ?: information.name;
    if (gpu->minor >= 0 && !gpu->mig_enabled)
        gpu_read_instances(gpu, view);
    return !information.excluded;
}

void gpus_complete(struct gpus *gpus, struct view *view)
{
    struct gpus kept = {0};
    int dropped = 0;

    ARRAY_FOR_EACH (gpu, *gpus) {
        gpu->index -= dropped;
        if (gpu->minor >= 0 || !gpu->bus_id || gpu_complete(gpu, view))
            ARRAY_PUSH(kept, *gpu);
        else
            dropped++;
    }
    *gpus = kept;
}
