#include "client/runtime/order.h"

#include <string.h>

#include "container/demand.h"

/* The device plugin mounts /dev/null here, once for each device. */
#define MOUNTS_DIR "/var/run/nvidia-container-devices"

#define ANNOTATION_PREFIX "cdi.k8s.io/"
#define CONTAINERD_TYPE "io.kubernetes.cri.container-type"

static bool is_qualified(const char *word)
{
    return strchr(word, '/') && strchr(word, '=');
}

/* Whether the CDI name @word is of a kind that stands for this machine's NVIDIA GPUs. */
static bool is_of_gpu_kind(const char *word)
{
    const char *kind = strings_split(word, "=").items[0];

    return text_equal(kind, "cudaq.local/gpu") || text_equal(kind, "nvidia.com/gpu") ||
           text_ends_with(kind, ".nvidia.com/gpu");
}

/* An engine that knows CDI has by now made all the edits that a name in the order stands for. */
static bool is_served_already(const struct container *container)
{
    bool cuda = false, nvml = false;

    ARRAY_FOR_EACH (mount, container->mounts) {
        cuda |= text_after(path_name(mount->destination), "libcuda.so.") != NULL;
        nvml |= text_after(path_name(mount->destination), "libnvidia-ml.so.") != NULL;
    }
    return cuda && nvml &&
           (strings_contain(container->device_paths, "/dev/nvidiactl") ||
            strings_contain(container->device_paths, "/dev/dxg"));
}

/* podman takes annotations from the image, and CRI-O from the pod, so none can be told from a
 * forgery. */
static struct strings annotated_devices(const struct container *container,
                                        const struct settings *settings)
{
    struct strings words = {0};

    if (!settings->accepts_annotations && !container->privileged)
        return words;
    JSON_FOR_EACH (annotation, container->annotations)
        if (text_after(annotation->string, ANNOTATION_PREFIX))
            ARRAY_FOR_EACH (word, demand_words(annotation->valuestring))
                if (is_qualified(*word) && is_of_gpu_kind(*word))
                    ARRAY_PUSH(words, *word);
    return words;
}

/* A mount is named ID, imex/CHANNEL, cdi/VENDOR/CLASS=NAME or cdi/VENDOR/CLASS/NAME. */
static void read_mounts(struct order *order, const struct container *container)
{
    ARRAY_FOR_EACH (mount, container->mounts) {
        const char *name = path_below(mount->destination, MOUNTS_DIR);

        if (!name || !*name || !text_equal(mount->source, "/dev/null"))
            continue;

        const char *cdi = text_after(name, "cdi/");
        if (text_after(name, "imex/"))
            ARRAY_PUSH(order->channels, path_name(name));
        else if (cdi && !strchr(cdi, '='))
            ARRAY_PUSH(order->devices, pool_printf("%s=%s", path_parent(cdi), path_name(cdi)));
        else
            ARRAY_PUSH(order->devices, cdi ?: name);
    }
}

static void read_variables(struct order *order, const struct container *container, bool accepted)
{
    struct strings devices = demand_devices(container->variables);
    struct strings channels =
        demand_settle(demand_words(json_get_string(container->variables, "NVIDIA_IMEX_CHANNELS")));

    order->was_ignored = !accepted && !order->devices.count && devices.count;
    if (accepted && !order->devices.count)
        order->devices = devices;
    if (accepted && !order->channels.count && !strings_contain(channels, "all") &&
        !strings_contain(channels, "none"))
        order->channels = channels;
}

static const char *find_refusal(const struct order *order, const struct container *container)
{
    const char *mig_right = demand_mig_right(container->variables);

    ARRAY_FOR_EACH (word, order->devices) {
        if (text_equal(*word, MOUNTS_DIR))
            return "The device plugin names its GPUs by mounts, and none of those is accepted.";
        if (strchr(*word, '=') && !is_of_gpu_kind(*word))
            return pool_printf("%s is no GPU of NVIDIA's, so ask the engine for it with --device.",
                               *word);
    }
    if (mig_right && !container->privileged)
        return pool_printf("%s needs a container that has CAP_SYS_ADMIN.", mig_right);
    return NULL;
}

struct order order_read(const struct container *container, const struct settings *settings)
{
    struct order order = {0};

    if (json_has_string(container->annotations, CONTAINERD_TYPE, "sandbox") ||
        json_has_string(container->annotations, "io.kubernetes.cri-o.ContainerType", "sandbox") ||
        is_served_already(container))
        return order;

    struct strings annotated = annotated_devices(container, settings);

    if (settings->accepts_mounts)
        read_mounts(&order, container);
    order.devices = demand_settle(annotated.count ? annotated : order.devices);
    read_variables(&order, container, settings->accepts_variable || container->privileged);
    if (order.devices.count)
        order.refusal = find_refusal(&order, container);
    return order;
}
