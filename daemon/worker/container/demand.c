#include "container/demand.h"

#include <string.h>

#include "common/version.h"
#include "container/sources.h"

/* A variable whose value is "enabled" asks for the nodes that match these patterns. */
static const struct {
    const char *variable;
    const char *patterns;
} switches[] = {
    {"NVIDIA_GDS", "nvidia-fs*"},
    {"NVIDIA_MOFED", "infiniband/uverbs* infiniband/rdma_cm"},
    {"NVIDIA_GDRCOPY", "gdrdrv"},
    {"NVIDIA_NVSWITCH", "nvidia-nvswitch*"},
};

static const struct {
    const char *variable;
    const char *key; /* In the module's list of capabilities. */
} mig_rights[] = {
    {"NVIDIA_MIG_CONFIG_DEVICES", "config"},
    {"NVIDIA_MIG_MONITOR_DEVICES", "monitor"},
};

struct strings demand_words(const char *list)
{
    struct strings words = {0};

    ARRAY_FOR_EACH (part, strings_split(list, ","))
        if (*string_trim(*part))
            ARRAY_PUSH(words, string_trim(*part));
    return words;
}

static bool is_set(const cJSON *variables, const char *name)
{
    return *(json_get_string(variables, name) ?: "");
}

/* NVIDIA's first images had only CUDA_VERSION, which stands for all that later ones spell out. */
static bool is_legacy(const cJSON *variables)
{
    return is_set(variables, "CUDA_VERSION") && !is_set(variables, "NVIDIA_REQUIRE_CUDA");
}

struct strings demand_settle(struct strings words)
{
    if (strings_contain(words, "void"))
        return (struct strings){0};
    ARRAY_FOR_EACH (word, words)
        if (text_equal(*word, "all") || text_equal(*word, "none"))
            return (struct strings){word, 1};
    return words;
}

struct strings demand_devices(const cJSON *variables)
{
    const char *list = json_get_string(variables, DEVICES_VARIABLE);

    return demand_settle(demand_words(!list && is_legacy(variables) ? "all" : list));
}

const char *demand_capabilities(const cJSON *variables, unsigned *set)
{
    const char *list = json_get_string(variables, CAPABILITIES_VARIABLE);
    bool all = list ? strings_contain(demand_words(list), "all") : is_legacy(variables);

    return capabilities_parse(all ? "all" : list, set);
}

/* NVIDIA_REQUIRE_JETPACK is no expression, but asks for more mounts. */
struct strings demand_requirements(const cJSON *variables)
{
    struct strings texts = {0};

    if (strings_contain(STRINGS("1", "t", "T", "true", "True", "TRUE"),
                        json_get_string(variables, "NVIDIA_DISABLE_REQUIRE") ?: ""))
        return texts;
    JSON_FOR_EACH (variable, variables) {
        const char *kind = text_after(variable->string, "NVIDIA_REQUIRE_");

        if (kind && !text_after(kind, "JETPACK") && *string_trim(variable->valuestring))
            ARRAY_PUSH(texts, variable->valuestring);
    }
    if (is_legacy(variables)) {
        const char *version = json_get_string(variables, "CUDA_VERSION");
        const char *numbers = version_numbers(version);

        ARRAY_PUSH(texts, pool_printf("cuda>=%s", version_head(numbers, 2) ?: numbers ?: version));
    }
    return texts;
}

const char *demand_mig_right(const cJSON *variables)
{
    for (size_t i = 0; i < LENGTH(mig_rights); i++)
        if (is_set(variables, mig_rights[i].variable))
            return mig_rights[i].variable;
    return NULL;
}

const char *demand_nodes(const struct plan *plan, const cJSON *variables, struct strings channels,
                         struct node_grants *nodes)
{
    for (size_t i = 0; i < LENGTH(switches); i++)
        if (json_has_string(variables, switches[i].variable, "enabled"))
            ARRAY_FOR_EACH (pattern, strings_split(switches[i].patterns, " "))
                devices_grant_matching(plan, nodes, *pattern);
    for (size_t i = 0; i < LENGTH(mig_rights); i++)
        if (is_set(variables, mig_rights[i].variable))
            devices_grant_matching(plan, nodes, devices_capability_node(plan, mig_rights[i].key));
    ARRAY_FOR_EACH (channel, channels)
        if ((*channel)[strspn(*channel, DIGITS)] ||
            !devices_grant_matching(plan, nodes,
                                    pool_printf("nvidia-caps-imex-channels/channel%s", *channel)))
            return pool_printf("there is no IMEX channel \"%s\"", *channel);
    return NULL;
}
