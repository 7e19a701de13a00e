#include "driver/platform.h"

#include "catalog/generations.h"
#include "driver/pci.h"

/* An IGX can run without its own GPU, and then has the usual driver for a card in its slot. */
static bool has_only_discrete_gpus(const struct subject *subject)
{
    struct pci_bus bus = pci_read(subject->view);

    ARRAY_FOR_EACH (name, STRINGS("nvgpu", "nvhost-gpu", "nvhost-ctrl-gpu"))
        if (view_exists(subject->view, path_join(platform_device_dir(subject), *name)))
            return false;
    ARRAY_FOR_EACH (gpu, bus.gpus)
        if (device_is_of_tegra(gpu->device_id))
            return false;
    return bus.gpus.count && !view_exists(subject->view, "/sys/module/nvgpu");
}

enum platform platform_detect(struct subject *subject)
{
    if (view_exists(subject->view, path_join(platform_device_dir(subject), "dxg")))
        return PLATFORM_WSL2;
    if (view_exists(subject->view, "/etc/nv_tegra_release") ||
        text_equal(view_read_text(subject->view, "/sys/devices/soc0/family"), "Tegra"))
        return has_only_discrete_gpus(subject) ? PLATFORM_LINUX : PLATFORM_JETSON;
    return PLATFORM_LINUX;
}

bool platform_wsl_lacks_nvidia(const struct subject *subject)
{
    return view_exists(subject->view, WSL_LIBRARY_DIR "/libdxcore.so") &&
           !view_glob(subject->view, WSL_LIBRARY_DIR, "libcuda.so*").count &&
           !view_glob(subject->view, "/usr/lib/wsl/drivers", "nv*/libcuda*").count &&
           !subject_is_container(subject);
}

const char *platform_name(enum platform platform)
{
    static const char *const names[] = {
        [PLATFORM_LINUX] = "linux",
        [PLATFORM_WSL2] = "wsl2",
        [PLATFORM_JETSON] = "jetson",
    };

    return names[platform];
}

const char *platform_device_dir(const struct subject *subject)
{
    return subject->config->device_root ? path_join(subject->config->device_root, "dev") : "/dev";
}
