#include "driver/module.h"

#include "formats/kernel.h"

#define BANNER_FILE "/proc/driver/nvidia/version"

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
