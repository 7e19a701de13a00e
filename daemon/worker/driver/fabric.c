#include "driver/fabric.h"

#include <string.h>

#include "common/version.h"
#include "formats/kernel.h"

#define FILE_SIZE_MAX (64 * 1024 * 1024)

/* A package that is removed but not purged keeps its record. */
static const char *version_by_dpkg(struct view *view)
{
    char *text;

    if (view_read(view, "/var/lib/dpkg/status", FILE_SIZE_MAX, &text, NULL) < 0)
        return NULL;
    for (const char *at = text; (at = strstr(at, "Package: nvidia-fabricmanager")); at++) {
        const char *end = strstr(at, "\n\n");
        const char *record = end ? pool_strndup(at, (size_t)(end - at)) : at;
        const char *version = version_numbers(kernel_field(record, "Version") ?: "");

        if (text_ends_with(kernel_field(record, "Status") ?: "", " installed") &&
            !strstr(kernel_field(record, "Package"), "-dev") && kernel_is_version(version))
            return version;
    }
    return NULL;
}

const char *fabric_manager_version(struct view *view, const char *expected)
{
    const char *version = version_by_dpkg(view);
    char *bytes;
    size_t size;

    if (version || view_read(view, FABRIC_MANAGER_PATH, FILE_SIZE_MAX, &bytes, &size) < 0)
        return version;
    return kernel_find_driver_version(bytes, size, expected);
}
