#include "formats/kernel.h"
#include "tests/fuzz/fuzz.h"

static void fuzz(const char *text, size_t size)
{
    const char *version = kernel_banner_version(text);

    REQUIRE(!version || kernel_is_version(version));
    REQUIRE(kernel_device_major(text, "nvidia-uvm") >= -1);
    kernel_banner_flavor(text);
    kernel_field(text, "GPU UUID");
    kernel_find_nvidia_module(text);
    kernel_find_chosen_module(text, text);
    kernel_option_lists(text, "module_blacklist", "nvidia");
    REQUIRE(kernel_boot_time(text) >= -1);
    version = kernel_find_driver_version(text, size, "580.65.06");
    REQUIRE(!version || kernel_is_version(version));
}
