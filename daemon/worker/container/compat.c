#include "container/compat.h"

#include <string.h>

#include "catalog/releases.h"
#include "common/version.h"
#include "container/demand.h"
#include "resolve/resolve.h"

#define COMPAT_LIBRARIES_MAX 64

int image_own_level(struct subject *image)
{
    static const char *const tellers[] = {"cudart", "nvrtc", "cublas"};
    struct resolver *resolver = resolver_new(image);

    for (size_t i = 0; resolver && i < LENGTH(tellers); i++) {
        struct copies copies = resolver_copies(resolver, catalog_find(tellers[i], KIND_LIBRARY));

        if (copies.count)
            return copy_level(resolver, copies.items[0]);
    }
    return level_parse(subject_getenv(image, "CUDA_VERSION") ?: "");
}

/* Where the brand was not asked for, the name tells. */
static bool is_consumer_gpu(const struct gpu *gpu)
{
    const char *label = gpu->brand ?: gpu->name ?: "";

    return strcasestr(label, "geforce") || strcasestr(label, "titan");
}

const char *compat_refusal(const struct plan *plan, const struct driver_library *library)
{
    const struct driver_report *driver = plan->driver;
    const char *module = plan->version;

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

static bool is_orin(const struct plan *plan)
{
    ARRAY_FOR_EACH (gpu, plan->driver->gpus)
        if (gpu->name && strstr(gpu->name, "Orin"))
            return true;
    return false;
}

/* The candidates, the best first: /usr/local/cuda's, then the newest toolkit's. */
static struct strings candidate_paths(const struct driver_tree *tree, const struct plan *plan)
{
    /* Orin has a build of its own, and NGC's images keep theirs one directory down. */
    const char *dirs = is_orin(plan) ? "compat_orin compat" : "compat compat/lib.real";
    struct strings paths = {0};

    ARRAY_FOR_EACH (dir, strings_split(dirs, " "))
        ARRAY_FOR_EACH (toolkit, STRINGS("cuda", "cuda-*"))
            paths = strings_concat(
                paths, view_glob_newest(tree->view, "/usr/local",
                                        pool_printf("%s/%s/libcuda.so.*.*", *toolkit, *dir)));
    ARRAY_FOR_EACH (path, loader_cache_find(tree->loader, LIBCUDA))
        ARRAY_PUSH(paths, *path);
    return paths;
}

/* The first candidate that is allowed, or else the first of all. */
static struct compat compat_find(const struct driver_tree *tree, const struct plan *plan)
{
    struct compat first = {COMPAT_ABSENT};

    ARRAY_FOR_EACH (path, candidate_paths(tree, plan)) {
        struct compat compat = {COMPAT_REFUSED,
                                library_describe(tree, loader_examine(tree->loader, *path))};

        if (!compat.library.compat)
            continue;
        if (!(compat.refusal = compat_refusal(plan, &compat.library)))
            return compat;
        first = first.verdict ? first : compat;
    }
    return first;
}

/* An image may have a toolkit and wheels of another CUDA, and the newest of them must run too. */
static int highest_level(struct subject *image)
{
    struct resolver *resolver = resolver_new(image);
    int level = image_own_level(image);

    level = MAXIMUM(level, level_parse(subject_getenv(image, "CUDA_VERSION") ?: ""));
    if (resolver)
        ARRAY_FOR_EACH (copy, resolver_copies(resolver, catalog_find("cudart", KIND_LIBRARY)))
            level = MAXIMUM(level, copy_level(resolver, *copy));
    ARRAY_FOR_EACH (text, demand_requirements(image->variables))
        level =
            MAXIMUM(level, level_parse(version_numbers(text_after(*text, "cuda>=") ?: "") ?: ""));
    return level;
}

struct compat compat_judge(struct subject *image, const struct driver_tree *tree,
                           const struct plan *plan)
{
    struct driver_library taken = library_open(tree, LIBCUDA);
    int host = plan->driver->level;

    if (taken.compat && taken.origin == ORIGIN_LIBRARY_PATH && !compat_refusal(plan, &taken))
        return (struct compat){COMPAT_CHOSEN, taken, .needed_below = taken.level};

    struct compat compat = compat_find(tree, plan);

    if (!compat.verdict)
        return compat;
    compat.needed_below = highest_level(image) ?: compat.library.level;
    if (compat.needed_below <= host)
        compat.verdict = COMPAT_NOT_NEEDED;
    else if (!compat.refusal)
        compat.verdict = COMPAT_CHOSEN;
    return compat;
}

cJSON *compat_libraries(const struct driver_tree *tree, const struct driver_library *library)
{
    cJSON *libraries = cJSON_CreateObject();

    json_add_string(libraries, LIBCUDA, library->real_path);
    ARRAY_FOR_EACH (path,
                    view_glob_newest(tree->view, path_parent(library->real_path), "lib*.so.*")) {
        const struct object *object = loader_examine(tree->loader, *path);
        const char *soname = object->state == OBJECT_OK ? object->elf.soname : NULL;

        /* Where ldconfig has been, the directory may be one that all the image's libraries share.
         */
        if (soname && (library_role_find(soname) || text_after(soname, "libnvidia-")) &&
            !json_get(libraries, soname) && !text_equal(soname, LIBNVML) &&
            cJSON_GetArraySize(libraries) < COMPAT_LIBRARIES_MAX)
            json_add_string(libraries, soname, object->real_path);
    }
    return libraries;
}
