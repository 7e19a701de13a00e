#include "formats/kernel.h"
#include "tests/fuzz/fuzz.h"

static void fuzz(const char *text, UNUSED size_t size)
{
    const char *version = kernel_banner_version(text);

    REQUIRE(!version || kernel_is_version(version));
    REQUIRE(kernel_device_major(text, "nvidia-uvm") >= -1);
    kernel_banner_flavor(text);
    kernel_field(text, "GPU UUID");
    kernel_find_nvidia_module(text);
}
