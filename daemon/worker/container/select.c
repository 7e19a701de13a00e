/* Choosing among a plan's devices, in the words of NVIDIA_VISIBLE_DEVICES. */
#include <string.h>

#include "common/text.h"
#include "container/plan.h"

static bool same_text(const char *a, const char *b)
{
    return a && b && strcasecmp(a, b) == 0;
}

static bool names_gpu(const char *word, const struct gpu *gpu)
{
    return (gpu->index >= 0 && text_equal(word, pool_printf("%d", gpu->index))) ||
           same_text(word, gpu->uuid) || same_text(pci_tidy_id(word), gpu->bus_id);
}

/* A GPU's name stands for all its instances. Older drivers name one "MIG-GPU-UUID/GI/CI". */
static bool names_device(const char *word, const struct device *device)
{
    const struct mig_instance *instance = device->instance;

    if (text_equal(word, device->name) || same_text(word, device->uuid) ||
        names_gpu(word, device->gpu))
        return true;
    return instance &&
           (text_equal(word, pool_printf("%d:gi%d-ci%d", device->gpu->index, instance->gpu_instance,
                                         instance->compute_instance)) ||
            same_text(word, pool_printf("MIG-%s/%d/%d", device->gpu->uuid ?: "",
                                        instance->gpu_instance, instance->compute_instance)));
}

static const char *no_such_device(const struct plan *plan, const char *word)
{
    struct strings names = {0};

    ARRAY_FOR_EACH (device, plan->devices)
        ARRAY_PUSH(names, (*device)->name);
    strings_add(&names, "all");
    return pool_printf("there is no device \"%s\"; use %s, none or a UUID", word,
                       strings_join(names, ", "));
}

/* A full CDI name, such as nvidia.com/gpu=0, counts as its last part. */
static struct strings split_words(const char *text)
{
    struct strings parts = strings_split(text, ",");
    struct strings words = {0};

    ARRAY_FOR_EACH (part, parts) {
        const char *sign = strchr(*part, '=');
        const char *word = string_trim(sign ? sign + 1 : *part);

        if (*word && !text_equal(word, "none") && !text_equal(word, "void"))
            strings_add(&words, word);
    }
    return words;
}

static const char *check_word(const struct plan *plan, const char *word)
{
    bool known = text_equal(word, "all");

    ARRAY_FOR_EACH (device, plan->devices) {
        if (!names_device(word, *device))
            continue;
        if ((*device)->trouble)
            return pool_printf("device %s cannot be given to a container: %s", (*device)->name,
                               (*device)->trouble);
        known = true;
    }
    return known ? NULL : no_such_device(plan, word);
}

const char *plan_select(struct plan *plan, const char *text, struct devices *chosen)
{
    struct strings words = split_words(text ? text : "all");
    const char *wrong = NULL;

    *chosen = (struct devices){0};
    if (!plan->ok)
        return NULL;
    ARRAY_FOR_EACH (word, words)
        if ((wrong = check_word(plan, *word)))
            return wrong;

    ARRAY_FOR_EACH (device, plan->devices) {
        bool named = strings_contain(words, "all");

        ARRAY_FOR_EACH (word, words)
            named |= names_device(*word, *device);
        if (named && (*device)->trouble)
            plan_warn(plan, "device-left-out", NULL, "Device %s is left out: %s.", (*device)->name,
                      (*device)->trouble);
        else if (named)
            ARRAY_PUSH(*chosen, *device);
    }
    if (plan->driver->platform != PLATFORM_LINUX && chosen->count &&
        chosen->count < plan->devices.count)
        plan_warn(plan, "no-isolation", NULL,
                  "On this platform, a container that is given one GPU can use them all.");
    return NULL;
}

struct node_grants devices_nodes(struct node_grants first, struct devices devices)
{
    struct node_grants nodes = {0};
    struct strings paths = {0};

    ARRAY_FOR_EACH (node, first)
        ARRAY_PUSH(nodes, *node);
    ARRAY_FOR_EACH (device, devices)
        ARRAY_FOR_EACH (node, (*device)->nodes)
            if (strings_add(&paths, node->container_path))
                ARRAY_PUSH(nodes, *node);
    return nodes;
}
