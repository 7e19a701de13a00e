/* --launch: a kernel on each GPU. A failure spoils its process, so the next GPU gets a new one. */
#include "check/checks.h"
#include "driver/remedy.h"

static struct check launch_check(int ordinal, enum check_status status)
{
    return (struct check){"launch", pool_printf("GPU %d", ordinal), status};
}

static void add_failure(struct checks *checks, struct call *call,
                        const struct driver_report *driver, const struct probe_outcome *run,
                        int ordinal)
{
    struct check check = launch_check(ordinal, CHECK_FAIL);
    bool wrong = json_get_bool(json_get(run->report, "launch_failure"), "wrong_result");
    struct outcome outcome =
        outcome_read(run, json_get(run->report, "failure") ? "failure" : "launch_failure");
    const char *cause = "";

    check.fix = REMEDY_KERNEL_LOG;
    if (outcome.code == CUDA_JIT_COMPILER_NOT_FOUND) {
        cause = " The driver's compiler, libnvidia-ptxjitcompiler.so.1, is missing.";
        check.fix = platform_is_container(call)
                        ? "Have the container's runtime mount that library too."
                        : remedy_reinstall(call, driver);
    } else if (outcome.code == CUDA_OUT_OF_MEMORY || outcome.code == CUDA_DEVICE_UNAVAILABLE) {
        cause = outcome.code == CUDA_OUT_OF_MEMORY ? " Other processes hold its memory."
                                                   : " Its compute mode keeps this process out.";
        check.fix = "nvidia-smi --query-compute-apps=gpu_bus_id,pid,name,used_memory --format=csv";
    }
    if (wrong)
        checks_add(checks, check, "A kernel ran, but its result was wrong.");
    else
        checks_add(checks, check, "A kernel could not be run: %s.%s",
                   outcome.summary ? outcome.summary : "the GPU is no longer there", cause);
}

void check_launch(struct checks *checks, struct call *call, const struct driver_report *driver)
{
    const struct probe_outcome *run = driver->launch;
    int count = (int)driver->gpus.count;

    if (driver->verdict.state != DRIVER_OK || !run) {
        checks_add(
            checks,
            (struct check){"launch", "launch", CHECK_FAIL, .fix = "Meet the driver's check first."},
            "No kernel was run: %s.",
            driver->unprobed ? driver->unprobed : "there is no usable GPU");
        return;
    }
    for (int next = 0; next < count; next++) {
        if (next > 0)
            run = driver_launch_from(call, driver, next);

        int64_t reached = json_get_integer(run->report, "launching", next);
        for (; next < MINIMUM(reached, count); next++)
            checks_add(checks, launch_check(next, CHECK_PASS),
                       "A kernel was compiled and run, and its result was right.");
        if (next < count)
            add_failure(checks, call, driver, run, next);
    }
}
