#include "client/fleet/image.h"

#include <string.h>

#include "daemon/worker/catalog/releases.h"

/* Drivers for later releases still drive the oldest GPUs that this one supports. */
#define LEVEL_OF_OLDEST_GPUS LEVEL(12, 0)

struct image_needs image_needs_read(const char *reference, const cJSON *image)
{
    const cJSON *compat = json_get(image, "compat");
    struct image_needs needs = {
        .reference = reference,
        .processor = json_get_string(image, "architecture"),
        .has_loader = json_get_bool(image, "has_loader"),
        .level = (int)json_get_integer(image, "cuda_level", 0),
        .compat_version = json_get_string(compat, "version"),
        .compat_level = (int)json_get_integer(compat, "cuda_level", 0),
        .compat_needed_below = (int)json_get_integer(compat, "needed_below", 0),
    };

    JSON_FOR_EACH (branch, json_get(compat, "branches"))
        ARRAY_PUSH(needs.compat_branches, json_text(branch));
    return needs;
}

static bool compat_accepts(const struct image_needs *image, const char *module)
{
    return version_compare(image->compat_version, module) >= 0 &&
           (!image->compat_branches.count ||
            strings_contain(image->compat_branches, pool_printf("%d", release_branch(module))));
}

/* Forward compatibility works only with data-center GPUs. Without a brand, the name tells. */
static enum compat_use gpus_allow_compat(const struct host *host)
{
    enum compat_use use = host->gpu_kinds.count ? COMPAT_USED : COMPAT_OPEN;

    ARRAY_FOR_EACH (gpu, host->gpu_kinds) {
        const char *label = gpu->brand ?: gpu->name;

        if (!label)
            use = COMPAT_OPEN;
        else if (strcasestr(label, "geforce") || strcasestr(label, "titan"))
            return COMPAT_UNUSED;
    }
    return use;
}

enum compat_use image_compat_use(const struct image_needs *image, const struct host *host)
{
    int own = level_parse(host->cuda_version ?: "");

    if (!image->compat_version || !image->compat_level || !own || image->compat_needed_below <= own)
        return COMPAT_UNUSED;
    if (host->is_jetson)
        return image->compat_level > own ? COMPAT_USED : COMPAT_UNUSED;
    if (!host->kernel_version || !compat_accepts(image, host->kernel_version))
        return COMPAT_UNUSED;
    return gpus_allow_compat(host);
}

/* A driver also serves the later minors of its major, from the oldest driver of that major on. */
static bool driver_serves(const struct host *host, int served, int level)
{
    const char *oldest = release_oldest_driver(level);

    return served >= level ||
           (LEVEL_MAJOR(served) == LEVEL_MAJOR(level) && oldest &&
            (!host->library_version || version_compare(host->library_version, oldest) >= 0));
}

static void assess_capability(struct assessment *assessment, int level, const struct host *host,
                              const struct gpu_kind *gpu)
{
    int own = level_parse(host->cuda_version ?: "");
    int assured = release_lowest_capability(MINIMUM(own, LEVEL_OF_OLDEST_GPUS));
    int lowest = release_lowest_capability(level);

    if (!lowest || (gpu->capability ? version_compare(gpu->capability, capability_text(lowest)) >= 0
                                    : assured >= lowest))
        return;
    assessment_add(assessment, gpu->capability ? ABILITY_CANNOT_RUN : ABILITY_UNKNOWN,
                   pool_printf("the image's CUDA %s needs arch>=%s: arch is %s", level_text(level),
                               capability_text(lowest), gpu->capability ?: "unknown"));
}

void image_assess(struct assessment *assessment, const struct image_needs *image,
                  const struct host *host, const struct gpu_kind *gpu, int served)
{
    if (host->processor && image->processor && !text_equal(host->processor, image->processor))
        assessment_add(assessment, ABILITY_CANNOT_RUN,
                       pool_printf("the image is for %s, and the host is %s", image->processor,
                                   host->processor));
    if (!image->has_loader)
        assessment_add(assessment, ABILITY_CANNOT_RUN,
                       "the image has no dynamic loader, so nothing in it can load the driver");
    if (!image->level)
        return;
    if (!driver_serves(host, served, image->level))
        assessment_add(assessment, served ? ABILITY_CANNOT_RUN : ABILITY_UNKNOWN,
                       pool_printf("the image's CUDA %s needs a driver for it: cuda is %s",
                                   level_text(image->level), level_text(served) ?: "unknown"));
    assess_capability(assessment, image->level, host, gpu);
}
