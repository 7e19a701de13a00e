/* Whether code from a given toolkit runs with this driver and on these GPUs. */
#include "check/checks.h"
#include "common/text.h"
#include "driver/releases.h"

/* Minor-version compatibility began with CUDA 11. */
#define COMPATIBLE_MAJOR_MIN 11

static const char *upgrade_remedy(const struct driver_report *driver, int level)
{
    const char *first = release_first_driver(level);

    if (driver->platform == PLATFORM_JETSON)
        return pool_printf("Upgrade JetPack, or install cuda-compat-%d-%d.", LEVEL_MAJOR(level),
                           LEVEL_MINOR(level));
    if (driver->platform == PLATFORM_WSL2)
        return pool_printf("Upgrade NVIDIA's driver in Windows to one for CUDA %s.",
                           level_text(level));
    return pool_printf(
        "Upgrade the driver to %s. On data-center GPUs, cuda-compat-%d-%d may do instead.",
        first ? pool_printf("%s or later", first)
              : pool_printf("one for CUDA %s", level_text(level)),
        LEVEL_MAJOR(level), LEVEL_MINOR(level));
}

static bool is_minor_compatible(const struct driver_report *driver, int level)
{
    const char *oldest = release_oldest_driver(level);
    const char *version = driver->library.version;

    return LEVEL_MAJOR(level) == LEVEL_MAJOR(driver->level) &&
           LEVEL_MAJOR(level) >= COMPATIBLE_MAJOR_MIN &&
           !(oldest && version && version_compare(version, oldest) < 0);
}

static void check_level(struct checks *checks, const struct driver_report *driver, int level)
{
    struct check check = {"cuda", pool_printf("CUDA %s", level_text(level)), CHECK_PASS};
    const char *served = level_text(driver->level);
    const char *ptx = capability_text(release_ptx(driver->level));

    if (driver->level >= level) {
        checks_add(checks, check, "The driver serves CUDA up to %s.", served);
        return;
    }
    check.status = CHECK_FAIL;
    if (!served) {
        const char *first = release_first_driver(level);

        check.fix = first ? pool_printf("It needs a working driver, %s or later.", first)
                          : "It needs a working driver.";
        checks_add(checks, check, "No driver here is known to serve it.");
        return;
    }
    check.fix = upgrade_remedy(driver, level);
    if (!is_minor_compatible(driver, level)) {
        checks_add(checks, check, "The driver serves CUDA only up to %s.", served);
        return;
    }
    check.status = CHECK_WARNING;
    checks_add(
        checks, check,
        "The driver is for CUDA %s, and serves this through minor-version compatibility. It cannot "
        "compile PTX%s, NVRTC's included (error 222), so kernels need native code for the GPU; and "
        "calls that are newer than the driver fail (error 36).",
        served, ptx ? pool_printf(" newer than %s", ptx) : " from this toolkit");
}

/* The last major that builds for @capability, which a toolkit of @level does not; or 0. */
static int last_major_for(int capability, int level)
{
    int major = LEVEL_MAJOR(level);

    while (release_lowest_capability(LEVEL(major, 0)) > capability)
        major--;
    return release_lowest_capability(LEVEL(major, 0)) ? major : 0;
}

static void check_architecture(struct checks *checks, const struct gpu *gpu, int level)
{
    struct check check = {"architecture", pool_printf("GPU %d", gpu->index), CHECK_FAIL};
    const char *facts = pool_printf("%s has compute capability %s", gpu->name ? gpu->name : "It",
                                    capability_text(gpu->capability));
    int lowest = release_lowest_capability(level);
    int first = release_first_level(gpu->capability);

    if (gpu->capability < lowest) {
        int major = last_major_for(gpu->capability, level);

        check.fix =
            pool_printf("Use a build for %s, or leave this GPU out of CUDA_VISIBLE_DEVICES.",
                        major ? pool_printf("CUDA %d", major) : "an older CUDA");
        checks_add(checks, check, "%s, but CUDA %d needs %s or later.", facts, LEVEL_MAJOR(level),
                   capability_text(lowest));
    } else if (first > level) {
        check.status = CHECK_WARNING;
        check.fix = pool_printf("Use a build for CUDA %s or later.", level_text(first));
        checks_add(
            checks, check,
            "%s, for which CUDA %s has no native code. Only kernels that come with PTX will run.",
            facts, level_text(level));
    }
}

void check_toolkit(struct checks *checks, const struct driver_report *driver, int level)
{
    check_level(checks, driver, level);
    ARRAY_FOR_EACH (gpu, driver->gpus)
        if (gpu->capability)
            check_architecture(checks, gpu, level);
}
