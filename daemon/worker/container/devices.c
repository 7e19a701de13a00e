/* The GPUs and MIG instances that can be given to a container, and their nodes. */
#include <string.h>

#include "container/sources.h"

#define MIG_MINORS_FILE "/proc/driver/nvidia-caps/mig-minors"

struct finder {
    struct plan *plan;
    struct view *view;
    const char *dir;
};

/* Adds the node @name, below /dev. Returns NULL, or its path if it is missing. */
static const char *grant(const struct finder *finder, struct node_grants *nodes, const char *name)
{
    const char *path = path_join(finder->dir, name);
    struct view_file file;

    if (view_stat(finder->view, path, &file) < 0 || S_ISDIR(file.stat.st_mode))
        return path;
    ARRAY_PUSH(*nodes, {file.real_path, path_join("/dev", name), file.stat});
    return NULL;
}

static void device_need(const struct finder *finder, struct device *device, const char *name)
{
    const char *missing = grant(finder, &device->nodes, name);

    if (missing && !device->trouble)
        device->trouble = pool_printf("%s is missing", missing);
}

/* That file has lines such as "gpu0/gi1/ci0/access 13", where the 0 is a GPU's minor. */
const char *devices_capability_node(const struct plan *plan, const char *key)
{
    const char *text = view_read_text(plan->subject->view, MIG_MINORS_FILE);
    const char *start = pool_printf("\n%s ", key);
    const char *line = strstr(pool_printf("\n%s", text ?: ""), start);
    const char *digits = line ? line + strlen(start) : "";
    int size = (int)strspn(digits, DIGITS);

    return size ? pool_printf("nvidia-caps/nvidia-cap%.*s", size, digits) : NULL;
}

static void device_need_capability(const struct finder *finder, struct device *device,
                                   const char *key)
{
    const char *node = devices_capability_node(finder->plan, pool_printf("%s/access", key));

    if (node)
        device_need(finder, device, node);
    else if (!device->trouble)
        device->trouble = pool_printf("%s does not list %s", MIG_MINORS_FILE, key);
}

bool devices_grant_matching(const struct plan *plan, struct node_grants *nodes, const char *pattern)
{
    struct finder finder = {NULL, plan->subject->view, platform_device_dir(plan->subject)};
    size_t count = nodes->count;

    if (pattern)
        ARRAY_FOR_EACH (path, view_glob(finder.view, finder.dir, pattern))
            grant(&finder, nodes, path_below(path_tidy(*path), path_tidy(finder.dir)));
    return nodes->count > count;
}

static void device_add_drm(const struct finder *finder, struct device *device)
{
    const char *dir = pool_printf("/sys/bus/pci/devices/%s/drm", device->gpu->bus_id ?: "-");
    struct strings names;

    view_list(finder->view, dir, "*", &names);
    ARRAY_FOR_EACH (name, names)
        if (text_after(*name, "card") || text_after(*name, "renderD"))
            grant(finder, &device->nodes, path_join("dri", *name));
}

static struct device *device_new(const struct finder *finder, const struct gpu *gpu)
{
    struct device *device = POOL_NEW(struct device);

    *device = (struct device){pool_printf("%d", gpu->index), gpu->uuid, gpu};
    ARRAY_PUSH(finder->plan->devices, device);
    return device;
}

static struct device *add_gpu(const struct finder *finder, const struct gpu *gpu)
{
    struct device *device = device_new(finder, gpu);

    if (gpu->minor < 0)
        device->trouble = "the driver does not tell which device node is its own";
    else
        device_need(finder, device, pool_printf("nvidia%d", gpu->minor));
    return device;
}

/* Without a probe an instance's index is not known, and its ids name it instead. */
static void add_instance(const struct finder *finder, const struct gpu *gpu,
                         const struct mig_instance *instance)
{
    struct device *device = add_gpu(finder, gpu);
    const char *key = pool_printf("gpu%d/gi%d", gpu->minor, instance->gpu_instance);

    device->instance = instance;
    device->uuid = instance->uuid;
    device->name = instance->index >= 0
                       ? pool_printf("%d:%d", gpu->index, instance->index)
                       : pool_printf("%d:gi%d-ci%d", gpu->index, instance->gpu_instance,
                                     instance->compute_instance);
    device_need_capability(finder, device, key);
    device_need_capability(finder, device, pool_printf("%s/ci%d", key, instance->compute_instance));
}

/* Where nothing tells which node is which GPU's, as in some sandboxes, they go only together. */
static bool add_all_as_one(const struct finder *finder, struct gpus gpus)
{
    static const struct gpu unknown = {.index = -1, .minor = -1, .memory_bytes = -1};
    const struct device_nodes *nodes = &finder->plan->driver->nodes;
    bool told = !gpus.count && view_exists(finder->view, "/proc/driver/nvidia/gpus");

    ARRAY_FOR_EACH (gpu, gpus)
        told |= gpu->minor >= 0;
    if (told || !nodes_find(nodes, NODE_GPU))
        return false;

    struct device *device = device_new(finder, &unknown);
    device->name = "all";
    ARRAY_FOR_EACH (node, nodes->found)
        if (node->role == NODE_GPU)
            device_need(finder, device, path_name(node->path));
    finder->plan->unnumbered = true;
    return true;
}

static void add_usual_devices(const struct finder *finder)
{
    struct plan *plan = finder->plan;
    struct gpus gpus = plan->driver->gpus;

    /* A report leaves a GPU alone while the host has a fault. */
    if (!driver_is_usable(plan->driver)) {
        gpus = gpus_of_module(finder->view);
        gpus_complete(&gpus, finder->view);
    }
    if (add_all_as_one(finder, gpus))
        return;
    ARRAY_FOR_EACH (gpu, gpus) {
        ARRAY_FOR_EACH (instance, gpu->mig)
            add_instance(finder, gpu, instance);
        if (gpu->mig.count)
            continue;

        struct device *device = add_gpu(finder, gpu);
        if (gpu->mig_enabled)
            device->trouble = "it is in MIG mode and has no instance";
        if (plan->capabilities & CAPABILITY_DRAWING)
            device_add_drm(finder, device);
    }
}

/* One set of nodes leads to every GPU here. */
static void add_platform_devices(const struct finder *finder)
{
    static struct gpu unasked = {.minor = -1, .memory_bytes = -1};
    struct strings names = platforms_nodes(finder->plan);
    struct gpus gpus = finder->plan->driver->gpus;

    if (!gpus.count)
        gpus = (struct gpus){&unasked, 1};
    ARRAY_FOR_EACH (gpu, gpus) {
        struct device *device = device_new(finder, gpu);

        ARRAY_FOR_EACH (name, names)
            grant(finder, &device->nodes, *name);
        if (!device->nodes.count)
            device->trouble = "none of its device nodes is there";
    }
}

/* Returns NULL, or the path of a node that is needed and missing. */
static const char *add_shared_nodes(const struct finder *finder)
{
    struct plan *plan = finder->plan;
    const char *control = grant(finder, &plan->shared_nodes, "nvidiactl");
    const char *uvm = NULL;

    if (plan->capabilities & CAPABILITY_ALL & ~(unsigned)CAPABILITY_UTILITY) {
        uvm = grant(finder, &plan->shared_nodes, "nvidia-uvm");
        grant(finder, &plan->shared_nodes, "nvidia-uvm-tools");
    }
    if (plan->capabilities & CAPABILITY_DRAWING)
        grant(finder, &plan->shared_nodes, "nvidia-modeset");
    return control ?: plan->capabilities & CAPABILITY_COMPUTE ? uvm : NULL;
}

void devices_add(struct plan *plan)
{
    struct subject *subject = plan->subject;
    struct finder finder = {plan, subject->view, platform_device_dir(subject)};

    /* The driver makes its nodes on first use, and that may have been this worker's own probe. */
    if (!subject->in_daemon && plan->driver->probe.kind != OUTCOME_NONE)
        view_new(&finder.view, "/", NULL);

    if (plan->driver->platform == PLATFORM_LINUX) {
        plan->missing_node = add_shared_nodes(&finder);
        add_usual_devices(&finder);
    } else {
        add_platform_devices(&finder);
    }
}
