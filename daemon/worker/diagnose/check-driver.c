#include "diagnose/check-driver.h"

#include "advice/driver.h"
#include "catalog/releases.h"
#include "diagnose/busy.h"
#include "diagnose/visible.h"
#include "driver/lost.h"

void check_driver(struct findings *findings, struct verdict verdict)
{
    const struct driver_report *driver = verdict.driver;
    const char *version = driver->library.version ?: driver->kernel_version;
    struct finding model = verdict.finding ? *verdict.finding : (struct finding){ID_MET};

    model.check = model.about = "driver";
    if (model.id == ID_GPU_LOST) {
        model.severity = loss_spares_caller(driver) ? SEVERITY_WARNING : SEVERITY_ERROR;
        FINDINGS_ADD(findings, model, "%s", model.message);
        return;
    }
    if (driver->state != DRIVER_OK) {
        model.severity = driver_is_usable(driver) ? SEVERITY_WARNING : SEVERITY_ERROR;
        FINDINGS_ADD(findings, model, "%s", model.message);
        return;
    }
    model.severity = SEVERITY_NOTE;
    model.paths[0] = driver->library.path;
    FINDINGS_ADD(findings, model, "The driver%s%s works, with %zu GPU%s.", version ? " " : "",
                 version ?: "", driver->gpus.count, driver->gpus.count == 1 ? "" : "s");
}

/* Without a probe the GPUs are the module's, of which the variable may show CUDA only some. */
static size_t count_for_caller(const struct driver_report *driver)
{
    const char *visible = subject_getenv(driver->subject, VISIBLE_DEVICES);
    size_t usable = driver_usable_gpus(driver), named = 0;

    if (!visible || driver->state != DRIVER_NOT_PROBED)
        return usable;
    ARRAY_FOR_EACH (entry, strings_split(visible, ","))
        named += **entry && **entry != '-';
    return MINIMUM(usable, named);
}

static struct finding *too_few_gpus(struct finding model, const struct driver_report *driver,
                                    size_t wanted)
{
    const char *visible = subject_getenv(driver->subject, VISIBLE_DEVICES);
    size_t usable = count_for_caller(driver);
    struct strings lost = {0};

    ARRAY_FOR_EACH (gpu, driver->lost)
        ARRAY_PUSH(lost, gpu->bus_id);
    model.fix = lost.count || !driver_is_usable(driver)
                    ? fix_manual("Meet the check of the driver first.")
                    : fix_manual("Ask the scheduler or the container runtime for more GPUs. If "
                                 "this machine should have more, compare with cudaq driver.");
    return finding_new(model, "%zu GPU%s usable, and %zu %s needed.%s%s", usable,
                       usable == 1 ? " is" : "s are", wanted, wanted == 1 ? "is" : "are",
                       lost.count ? pool_printf(" Lost: %s.", strings_join(lost, ", ")) : "",
                       visible ? pool_printf(" " VISIBLE_DEVICES " is %s.", shell_quote(visible))
                               : "");
}

void check_gpus(struct findings *findings, const struct driver_report *driver, size_t wanted)
{
    struct finding model = {ID_TOO_FEW_GPUS, .check = "gpus",
                            .about = pool_printf("gpus>=%zu", wanted)};
    size_t usable = count_for_caller(driver);

    if (driver->state == DRIVER_NOT_PROBED && !driver->gpus.count) {
        model.severity = SEVERITY_WARNING;
        FINDINGS_ADD(findings, model, "The GPUs cannot be counted, since no file lists them.");
        return;
    }
    if (usable < wanted) {
        findings_push(findings, too_few_gpus(model, driver, wanted));
        return;
    }
    ARRAY_FOR_EACH (finding, *findings)
        if ((*finding)->id == ID_GPU_LOST)
            (*finding)->severity = SEVERITY_WARNING;
    model.id = ID_MET;
    FINDINGS_ADD(findings, model, "%zu GPU%s %s.", usable, usable == 1 ? " is" : "s are",
                 driver->state == DRIVER_OK ? "usable" : "listed by the module");
}

static const char *describe_values(const struct require_expression *expression,
                                   const char *const *values)
{
    struct strings parts = {0};

    for (enum require_key key = 0; key < REQUIRE_KEY_COUNT; key++)
        if (require_mentions(expression, key))
            ARRAY_PUSH(parts,
                       pool_printf("%s is %s", require_key_name(key), values[key] ?: "unknown"));
    return strings_join(parts, ", ");
}

/* By convention the first alternative is the plain requirement, and the rest are exceptions. */
static struct fix advise_expression(const struct driver_report *report,
                                    const struct require_expression *expression,
                                    const char *const *values)
{
    ARRAY_FOR_EACH (term, expression->alternatives.items[0]) {
        const char *value = values[term->key], *wanted = term->bound.version;
        const char *driver = term->key == REQUIRE_CUDA ? release_first_driver(level_parse(wanted))
                             : term->key == REQUIRE_DRIVER ? wanted
                                                           : NULL;

        if (driver && value && !(term->bound.orders & ORDER_BELOW) &&
            version_compare(value, wanted) < 0)
            return advise_driver_version(report, driver);
    }
    return fix_manual("Use a driver and GPUs that meet it, or a build that asks for less.");
}

/* Where a sandbox hides the module, a driver's libcuda that works can only be of its version. */
static const char *module_version(const struct driver_report *driver)
{
    if (!driver->kernel_version && driver->state == DRIVER_OK && !driver->library.compat)
        return driver->library.version;
    return driver->kernel_version;
}

void check_require(struct findings *findings, const struct driver_report *driver, const char *text,
                   const struct require_expression *expression)
{
    bool per_gpu =
        require_mentions(expression, REQUIRE_ARCH) || require_mentions(expression, REQUIRE_BRAND);
    size_t gpu_count = per_gpu && driver_is_usable(driver) ? driver->gpus.count : 0;
    struct finding model = {ID_MET, .check = "require", .about = text};
    const char *values[REQUIRE_KEY_COUNT] = {
        [REQUIRE_CUDA] = level_text(driver->level),
        [REQUIRE_DRIVER] = module_version(driver),
    };

    for (size_t i = 0; i < MAXIMUM(gpu_count, 1); i++) {
        const struct gpu *gpu = gpu_count ? &driver->gpus.items[i] : NULL;

        values[REQUIRE_ARCH] = gpu ? capability_text(gpu->capability) : NULL;
        values[REQUIRE_BRAND] = gpu ? gpu->brand : NULL;
        if (require_holds(expression, values))
            continue;
        model.id = ID_REQUIREMENT_UNMET;
        model.fix = advise_expression(driver, expression, values);
        FINDINGS_ADD(findings, model, "It does not hold%s: %s.",
                     gpu ? pool_printf(" for GPU %d", gpu->index) : "",
                     describe_values(expression, values));
    }
    if (model.id == ID_MET)
        FINDINGS_ADD(findings, model, "It holds%s.",
                     gpu_count > 1 ? " for every GPU"
                                   : pool_printf(": %s", describe_values(expression, values)));
}

static struct finding launch_model(enum finding_id id, int ordinal)
{
    return (struct finding){id, .check = "launch", .about = pool_printf("GPU %d", ordinal)};
}

static struct finding *launch_failure(struct subject *subject, const struct driver_report *driver,
                                      const struct probe_outcome *run, int ordinal)
{
    struct finding model = launch_model(ID_LAUNCH_FAILED, ordinal);
    struct outcome outcome =
        outcome_read(run, json_get(run->report, "failure") ? "failure" : "launch_failure");
    const char *cause = "";

    model.fix = advise_host(subject, NEED_KERNEL_LOG);
    if (json_get_bool(json_get(run->report, "launch_failure"), "wrong_result"))
        return finding_new(model, "A kernel ran, but its result was wrong.");

    if (outcome.code == CUDA_JIT_COMPILER_NOT_FOUND) {
        cause = " The driver's compiler, " LIBPTXJIT ", is missing.";
        model.fix = advise_companion(subject, driver, LIBPTXJIT);
    } else if (outcome.code == CUDA_OUT_OF_MEMORY || outcome.code == CUDA_DEVICE_UNAVAILABLE) {
        const struct gpu_usage *usage = &usage_read(subject, driver).items[ordinal];

        cause = pool_printf(" %s.%s",
                            outcome.code == CUDA_OUT_OF_MEMORY
                                ? "Other processes hold its memory"
                                : "Its compute mode keeps this process out",
                            busy_processes_text(usage));
        model.fix = advise_gpu_available(subject, usage);
    }
    return finding_new(model, "A kernel could not be run: %s.%s",
                       outcome.summary ?: "the GPU is no longer there", cause);
}

/* A failure spoils the process of the probe, so the next GPU gets a new one. */
void check_launch(struct findings *findings, struct subject *subject,
                  const struct driver_report *driver)
{
    const struct probe_outcome *run = driver->launch;
    int count = (int)driver->gpus.count;

    if (driver->state != DRIVER_OK || !run) {
        FINDINGS_ADD(findings,
                     (struct finding){ID_LAUNCH_FAILED,
                                      fix_manual("Meet the check of the driver first."),
                                      .check = "launch", .about = "launch"},
                     "No kernel was run: %s.", driver->unprobed ?: "there is no usable GPU");
        return;
    }
    for (int next = 0; next < count; next++) {
        if (next > 0)
            run = driver_launch_from(subject, driver, next);

        int64_t reached = json_get_integer(run->report, "launching", next);

        for (; next < MINIMUM(reached, count); next++)
            FINDINGS_ADD(findings, launch_model(ID_MET, next),
                         "A kernel was compiled and run, and its result was right.");
        if (next < count)
            findings_push(findings, launch_failure(subject, driver, run, next));
    }
}
