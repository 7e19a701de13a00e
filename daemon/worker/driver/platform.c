#include "driver/platform.h"

#include "common/text.h"

enum platform platform_detect(struct call *call)
{
    if (view_exists(call->view, path_join(platform_device_dir(call), "dxg")))
        return PLATFORM_WSL2;
    if (view_exists(call->view, "/etc/nv_tegra_release") ||
        text_equal(view_read_text(call->view, "/sys/devices/soc0/family"), "Tegra"))
        return PLATFORM_JETSON;
    return PLATFORM_LINUX;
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

const char *platform_device_dir(const struct call *call)
{
    return call->config->device_root ? path_join(call->config->device_root, "dev") : "/dev";
}

bool platform_is_container(struct call *call)
{
    static const char *const marks[] = {
        "/.dockerenv",
        "/run/.containerenv",
        "/.singularity.d",
        "/run/secrets/kubernetes.io",
    };

    for (size_t i = 0; i < LENGTH(marks); i++)
        if (view_exists(call->view, marks[i]))
            return true;
    return false;
}
