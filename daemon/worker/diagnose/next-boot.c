#include "diagnose/next-boot.h"

#include "advice/driver.h"
#include "diagnose/next-boot-rules.h"
#include "driver/boot/needs.h"

static void (*const rules[])(struct forecast *) = {
    forecast_library,        forecast_index,     forecast_version, forecast_generations,
    forecast_signature,      forecast_firmware,  forecast_options, forecast_modprobe,
    forecast_fabric_manager, forecast_initramfs,
};

/*
 * The libraries that count are the machine's, whatever a caller's variables lead to. A
 * forward-compatibility libcuda is meant to differ from the module, and NVML never is.
 */
static void forecast_read_libraries(struct forecast *forecast)
{
    const struct driver_report *report = forecast->report;
    struct driver_library library = report->library;
    struct driver_tree tree = report->tree;

    if (report->of_caller && (!library.object || library.origin == ORIGIN_LIBRARY_PATH)) {
        tree = driver_tree_of_machine(subject_of_machine(forecast->subject));
        library = library_find(forecast->subject, &tree, LIBCUDA);
    }
    forecast->tree = tree;
    forecast->library = library;
    if (library.compat)
        library = library_find(forecast->subject, &tree, LIBNVML);
    forecast->version = library.version;
}

static bool needs_module(const struct driver_report *report)
{
    size_t count = report->bus.gpus.count;

    return report->platform == PLATFORM_LINUX && gpu_is_likely(report) &&
           (!count || pci_count_aside(&report->bus) < count);
}

/* Why files tell nothing of the module that the next boot will load, as a clause; or NULL. */
static const char *why_files_do_not_tell(const struct forecast *forecast)
{
    const struct driver_report *report = forecast->report;
    struct subject *subject = forecast->subject;

    if (subject->config->driver_root)
        return "a container brings the driver";
    if (subject_is_container(subject) || subject->is_image)
        return "a container does not see what its host will boot";
    if (view_exists(subject->view, "/run/ostree-booted"))
        return "ostree will boot another tree than this one";
    if (!report->boot.kernel || (report->boot.doubt && !report->disk.next.kernel))
        return "no kernel is installed in /lib/modules";
    if (report->module.loaded && report->fit != FIT_NONE && !report->disk.running.listed &&
        !report->disk.next.listed && report->disk.running.kernel &&
        !boot_module_builder(subject->view, report->boot.kernel).name)
        return "the loaded module is not from /lib/modules, or has been uninstalled";
    return NULL;
}

static void forecast_apply_rules(struct forecast *forecast)
{
    const struct driver_report *report = forecast->report;

    forecast_read_libraries(forecast);
    if (!forecast->library.real_path) {
        FINDINGS_ADD(&forecast->faults,
                     (struct finding){forecast->module->path ? ID_DRIVER_LIBRARY_MISSING
                                                             : ID_DRIVER_NOT_INSTALLED,
                                      advise_driver(forecast->subject, report)},
                     "The driver's library, " LIBCUDA ", is not installed.");
    } else if (!forecast->module->path) {
        forecast_no_module(forecast);
    } else {
        for (size_t i = 0; i < LENGTH(rules); i++)
            rules[i](forecast);
    }
}

/* With one kernel installed, a guess is as good as the boot loader's word. */
static const char *kernel_doubt(const struct forecast *forecast)
{
    return module_kernels(forecast->subject->view).count > 1 ? forecast->report->boot.doubt : NULL;
}

static void next_boot_conclude(struct next_boot *next, const struct forecast *forecast)
{
    const struct disk_module *module = forecast->module;
    const char *doubt = kernel_doubt(forecast);
    const char *guess = doubt ? pool_printf(" That kernel is a guess, since %s.", doubt) : "";

    next->faults = findings_sorted(forecast->faults);
    next->not_judged = forecast->not_judged;
    if (doubt)
        ARRAY_PUSH(next->not_judged, pool_printf("which kernel boots next (%s)", doubt));
    if (next->faults.count) {
        struct finding *first = next->faults.items[0];

        next->outlook = findings_have_error(next->faults) ? OUTLOOK_FAILS : OUTLOOK_AT_RISK;
        next->message = first->message = pool_printf("%s%s", first->message, guess);
    } else if (!module->info.version || !forecast->version) {
        next->outlook = OUTLOOK_UNKNOWN;
        next->message = pool_printf(
            "The next kernel, %s, has a module, but the version of %s cannot be read.%s",
            module->kernel, forecast->version ? module->path : forecast->library.real_path, guess);
    } else {
        next->outlook = doubt || forecast->in_doubt ? OUTLOOK_UNKNOWN : OUTLOOK_OK;
        next->message = pool_printf(
            "The next kernel, %s, has the module %s, which fits the libraries.%s%s", module->kernel,
            module->info.version, guess,
            forecast->not_judged.count
                ? pool_printf(" Not judged: %s.", strings_join(forecast->not_judged, ", and "))
                : "");
    }
}

struct next_boot next_boot_judge(const struct driver_report *report)
{
    struct forecast forecast = {report->subject, report, &report->disk.next};
    struct next_boot next = {OUTLOOK_NONE};

    if (!needs_module(report)) {
        next.message = report->platform == PLATFORM_LINUX
                           ? "No GPU here needs NVIDIA's kernel module."
                           : "The driver comes with the platform, and is not judged.";
        return next;
    }

    const char *obstacle = why_files_do_not_tell(&forecast);

    if (obstacle) {
        next.outlook = OUTLOOK_UNKNOWN;
        next.message = pool_printf("The next boot cannot be judged, since %s.", obstacle);
        ARRAY_PUSH(next.not_judged, pool_printf("the next boot (%s)", obstacle));
        return next;
    }
    forecast_apply_rules(&forecast);
    next_boot_conclude(&next, &forecast);
    return next;
}

const char *outlook_name(enum outlook outlook)
{
    static const char *const names[] = {
        [OUTLOOK_OK] = "ok",
        [OUTLOOK_UNKNOWN] = "unknown",
        [OUTLOOK_AT_RISK] = "at_risk",
        [OUTLOOK_FAILS] = "fails",
    };

    return names[outlook];
}

const char *next_boot_cause(const struct next_boot *next_boot)
{
    return next_boot->faults.count ? finding_rows[next_boot->faults.items[0]->id].id : NULL;
}

void check_reboot(struct findings *findings, const struct driver_report *report)
{
    struct next_boot next = next_boot_judge(report);
    struct finding model = {ID_MET, .paths = {report->disk.next.path}, .check = "reboot",
                            .about = "reboot"};

    ARRAY_FOR_EACH (fault, next.faults) {
        (*fault)->check = (*fault)->about = "reboot";
        findings_push(findings, *fault);
    }
    if (next.faults.count)
        return;
    if (next.outlook == OUTLOOK_UNKNOWN || report->platform != PLATFORM_LINUX)
        model.id = ID_NEXT_BOOT_UNKNOWN;
    FINDINGS_ADD(findings, model, "%s", next.message);
}
