/*
 * An image's forward-compatibility libcuda, which lets a new toolkit run on an older kernel module.
 * A hook would put it on the loader's path. Without one, the container's LD_LIBRARY_PATH must.
 */
#include <string.h>

#include "check/image.h"
#include "common/text.h"
#include "driver/releases.h"

static struct driver_library compat_find(const struct image *image)
{
    struct strings paths =
        view_glob(image->tree.view, "/usr/local", "cuda*/compat*/libcuda.so.*.*");

    if (image->libcuda.compat)
        return image->libcuda;
    /* That of /usr/local/cuda, which is the first, or else the newest. */
    for (size_t i = 0; i < paths.count; i++) {
        bool linked = path_below(paths.items[0], "/usr/local/cuda");
        const char *path = paths.items[linked ? i : paths.count - 1 - i];
        struct driver_library library =
            library_describe(&image->tree, loader_examine(image->tree.loader, path));

        if (library.compat)
            return library;
    }
    return (struct driver_library){0};
}

/* Where the brand was not asked for, the name tells. */
static bool is_consumer_gpu(const struct gpu *gpu)
{
    const char *label = gpu->brand ?: gpu->name ?: "";

    return strcasestr(label, "geforce") || strcasestr(label, "titan");
}

const char *compat_refusal(const struct image *image, const struct driver_library *library)
{
    const struct driver_report *driver = image->plan->driver;
    const char *module = image->plan->version;

    if (driver->platform == PLATFORM_JETSON)
        return library->level > driver->level && driver->level
                   ? NULL
                   : "it is not known to be newer than the host's";
    if (!module || !library->version)
        return "it works only over a Linux kernel module of a known version";

    enum library_fit fit = library_fit(library, driver->platform, module);
    if (fit == FIT_EXACT)
        return NULL;
    if (fit == FIT_NONE)
        return version_compare(library->version, module) < 0
                   ? pool_printf("it is older than the host's module, %s", module)
                   : pool_printf("it accepts modules of the branches %s, and the host's is %s",
                                 strings_join(library->branches, ", "), module);
    ARRAY_FOR_EACH (gpu, driver->gpus)
        if (is_consumer_gpu(gpu))
            return pool_printf("it works only with data-center GPUs, which GPU %d is not",
                               gpu->index);
    return NULL;
}

static const char *remedy_use(const struct image *image, const struct driver_library *library)
{
    const char *rest = call_getenv(&image->call, "LD_LIBRARY_PATH") ?: "";
    const char *path = pool_printf("%s%s%s", path_parent(library->path), *rest ? ":" : "", rest);

    return pool_printf("# Have this in the container's environment:\nLD_LIBRARY_PATH=%s",
                       shell_quote(path));
}

int check_compat(struct checks *checks, const struct image *image, int level)
{
    struct driver_library library = compat_find(image);
    int host = image->plan->driver->level;

    if (!library.object || !image->plan->ok)
        return image->driver.level;

    const char *subject = pool_printf("compat %s", library.version ?: "library");
    struct check check = {"image-compat", subject, CHECK_PASS, .path = library.path};
    const char *refusal = compat_refusal(image, &library);
    if (image->libcuda.compat && refusal) {
        check.status = CHECK_FAIL;
        check.fix = "# Take its directory out of the image's LD_LIBRARY_PATH and ld.so.conf.";
        checks_add(checks, check, "The loader takes it in place of the host's libcuda, but %s.",
                   refusal);
    } else if (image->libcuda.compat) {
        checks_add(checks, check, "It is allowed here, and the loader takes it.");
    } else if ((level ? level : library.level) <= host) {
        checks_add(checks, check, "It is not needed: the host's driver serves CUDA %s.",
                   level_text(host));
    } else if (refusal) {
        check.status = CHECK_WARNING;
        checks_add(checks, check, "It is needed for all of the image's CUDA, but not allowed: %s.",
                   refusal);
    } else {
        check.status = CHECK_WARNING;
        check.fix = remedy_use(image, &library);
        checks_add(checks, check,
                   "It is needed and allowed, but not on the loader's path. The image's CUDA is "
                   "judged as if it were put there.");
        return MAXIMUM(library.level, host);
    }
    return image->driver.level;
}
