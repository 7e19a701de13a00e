#include "driver/module.h"

#include "formats/kernel.h"

#define BANNER_FILE "/proc/driver/nvidia/version"

#define MODULES_DEP_MAX (16 * 1024 * 1024)

const char *module_loaded_version(struct view *view)
{
    const char *version = view_read_text(view, "/sys/module/nvidia/version");

    return kernel_is_version(version) ? version
                                      : kernel_banner_version(view_read_text(view, BANNER_FILE));
}

struct loaded_module module_read_loaded(struct view *view)
{
    const char *version = module_loaded_version(view);

    return (struct loaded_module){
        .loaded =
            version || view_exists(view, "/sys/module/nvidia") || view_exists(view, BANNER_FILE),
        .uvm_loaded = view_exists(view, "/sys/module/nvidia_uvm"),
        .version = version,
        .flavor = kernel_banner_flavor(view_read_text(view, BANNER_FILE)),
    };
}

const char *module_running_kernel(struct view *view)
{
    return view_read_text(view, "/proc/sys/kernel/osrelease");
}

static const char *modules_dir(struct view *view)
{
    return view_exists(view, "/lib/modules") ? "/lib/modules" : "/usr/lib/modules";
}

const char *module_path(struct view *view, const char *kernel, const char *name)
{
    return path_join(path_join(modules_dir(view), kernel), name);
}

struct strings module_kernels(struct view *view)
{
    struct strings kernels;

    view_list(view, modules_dir(view), "[0-9]*", &kernels);
    return kernels;
}

/* Where depmod has not run, as in a driver container, the usual places are tried. */
static const char *module_find_unlisted(struct view *view, const char *dir)
{
    static const char *const places[] = {
        "updates/dkms",
        "updates",
        "extra*",
        "extra/nvidia*",
        "weak-updates",
        "weak-updates/nvidia*",
        "kernel/nvidia*",
        "kernel/drivers/video",
        "kernel/drivers/video/nvidia*",
    };

    for (size_t i = 0; i < LENGTH(places); i++) {
        struct strings found = view_glob(view, dir, path_join(places[i], "nvidia.ko*"));
        if (found.count)
            return found.items[0];
    }
    return NULL;
}

struct disk_module module_read_disk(struct view *view, const char *kernel)
{
    const char *dir = kernel ? path_join(modules_dir(view), kernel) : NULL;
    struct disk_module module = {kernel};
    char *index;

    if (!dir || !view_is_directory(view, dir))
        return (struct disk_module){0};
    if (view_read(view, path_join(dir, "modules.dep"), MODULES_DEP_MAX, &index, NULL) == 0) {
        const char *settings = view_read_text(view, "/etc/modprobe.d/nvidia.conf");
        const char *path =
            kernel_find_chosen_module(index, settings) ?: kernel_find_nvidia_module(index);

        module.index = index;
        module.listed = !path || *path == '/' ? path : path_join(dir, path);
    } else {
        module.listed = module_find_unlisted(view, dir);
    }
    if (module.listed && view_is_file(view, module.listed)) {
        module.path = module.listed;
        module.info = modinfo_read_quickly(view, module.path);
    }
    return module;
}
