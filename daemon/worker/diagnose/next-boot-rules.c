#include "diagnose/next-boot-rules.h"

#include <errno.h>
#include <string.h>

#include "advice/boot.h"
#include "advice/driver.h"
#include "advice/host.h"
#include "driver/fabric.h"
#include "formats/kernel.h"

/* These take the forecast, the id, the fix, the path and the message. */
#define PROVEN(forecast, id, fix, path, ...)                                                       \
    FINDINGS_ADD(&(forecast)->faults, (struct finding){id, fix, {path}, SEVERITY_ERROR},           \
                 __VA_ARGS__)
#define SUSPECTED(forecast, id, fix, path, ...)                                                    \
    FINDINGS_ADD(&(forecast)->faults, (struct finding){id, fix, {path}, SEVERITY_WARNING},         \
                 __VA_ARGS__)

static void forecast_doubt(struct forecast *forecast, const char *what)
{
    ARRAY_PUSH(forecast->not_judged, what);
    forecast->in_doubt = true;
}

static const char *why_no_module(const struct disk_module *module,
                                 const struct module_builder *builder)
{
    if (builder->name && !builder->has_headers)
        return pool_printf(" %s cannot build it without that kernel's headers.", builder->name);
    if (builder->failure_log)
        return pool_printf(" %s failed to build it.", builder->name);
    return module->listed ? pool_printf(" %s is missing.", module->listed) : "";
}

void forecast_no_module(struct forecast *forecast)
{
    struct view *view = forecast->subject->view;
    const char *kernel = forecast->report->boot.kernel;
    struct module_builder builder = boot_module_builder(view, kernel);
    struct fix fix = advise_module_for_boot(forecast->report, &builder);
    const char *path = builder.failure_log ?: forecast->module->listed;

    path = path ?: path_join("/lib/modules", kernel);
    if (builder.runs_at_boot && builder.has_headers && !builder.failure_log)
        SUSPECTED(forecast, ID_NEXT_KERNEL_LACKS_MODULE, fix, path,
                  "The next kernel, %s, has no NVIDIA module yet. %s will try to build it during "
                  "the boot.",
                  kernel, builder.name);
    else
        PROVEN(forecast, ID_NEXT_KERNEL_LACKS_MODULE, fix, path,
               "The next kernel, %s, has no NVIDIA module, so a reboot would lose the GPUs.%s",
               kernel, why_no_module(forecast->module, &builder));
}

/* A reboot mends no file, and a forward-compatibility libcuda fits only some modules. */
void forecast_library(struct forecast *forecast)
{
    const struct driver_library *library = &forecast->library;
    const char *version = forecast->module->info.version;
    struct subject *subject = forecast->subject;

    /* A thin library that forwards to the driver looks like a stub, so only a probe can tell. */
    if (library->stub && forecast->report->state != DRIVER_OK)
        SUSPECTED(forecast, ID_STUB_DRIVER, advise_library_aside(subject, &forecast->tree, library),
                  library->path, "%s looks like a stub, and a reboot will not change that.",
                  library->path);
    else if (library->object->state != OBJECT_OK && library->object->error != -EACCES)
        PROVEN(forecast, ID_DAMAGED_DRIVER,
               advise_driver_restored(subject, forecast->report, library), library->path,
               "%s is damaged, and a reboot will not mend it.", library->path);
    else if (library->compat && library_fit(library, PLATFORM_LINUX, version) == FIT_NONE)
        PROVEN(forecast, ID_NEXT_MODULE_DIFFERS,
               advise_library_aside(subject, &forecast->tree, library), library->path,
               "The loader takes the forward-compatibility library %s (%s), which does not work "
               "with the module of the next kernel, %s.",
               library->path, library->version, version);
}

static bool has_uvm(struct view *view, const struct disk_module *module)
{
    for (const char *at = module->index; (at = strstr(at, "uvm.ko")); at++) {
        const char *start = at;

        while (start > module->index && !strchr(" \n", start[-1]))
            start--;

        const char *path = pool_strndup(start, strcspn(start, ": \n"));

        if (text_after(path_name(path), "nvidia") &&
            view_is_file(view, *path == '/' ? path : module_path(view, module->kernel, path)))
            return true;
    }
    return false;
}

/* modprobe finds a module only through the index that depmod writes. */
void forecast_index(struct forecast *forecast)
{
    const struct disk_module *module = forecast->module;
    struct view *view = forecast->subject->view;
    const char *index = module_path(view, module->kernel, "modules.dep");

    if (!module->index && view_exists(view, index))
        forecast_doubt(forecast, pool_printf("%s, which cannot be read", index));
    else if (!module->index)
        PROVEN(
            forecast, ID_NEXT_KERNEL_LACKS_MODULE,
            advise_modules_indexed(forecast->subject, module->kernel), index,
            "The next kernel, %s, has no modules.dep, so modprobe will not find NVIDIA's module.",
            module->kernel);
    else if (!has_uvm(view, module))
        PROVEN(forecast, ID_NEXT_KERNEL_LACKS_MODULE,
               advise_module_built(forecast->subject, module->kernel), module->path,
               "The next kernel, %s, has NVIDIA's module but not nvidia-uvm, which CUDA needs.",
               module->kernel);
}

void forecast_version(struct forecast *forecast)
{
    const struct disk_module *module = forecast->module;
    struct finding model = {ID_NEXT_MODULE_DIFFERS,
                            .paths = {module->path, forecast->library.real_path}, SEVERITY_ERROR};

    if (module->info.is_empty)
        PROVEN(forecast, ID_NEXT_KERNEL_LACKS_MODULE,
               fix_manual("Install or build the NVIDIA module for %s again.", module->kernel),
               module->path, "The module of the next kernel, %s, is an empty file.", module->path);
    if (!module->info.version || !forecast->version ||
        version_compare(module->info.version, forecast->version) == 0)
        return;

    struct module_builder builder = boot_module_builder(forecast->subject->view, module->kernel);

    model.fix = builder.name ? advise_module_for_boot(forecast->report, &builder)
                             : advise_one_version(forecast->subject, forecast->report);
    FINDINGS_ADD(&forecast->faults, model,
                 "The libraries are %s, but the module of the next kernel, %s, is %s. After a "
                 "reboot they will not fit.",
                 forecast->version, module->kernel, module->info.version);
}

/* Only a GPU that works now can be lost by the reboot. */
void forecast_generations(struct forecast *forecast)
{
    const struct driver_report *report = forecast->report;
    const struct modinfo *info = &forecast->module->info;
    bool turns_open =
        text_equal(info->flavor, "open") && text_equal(report->module.flavor, "proprietary");

    ARRAY_FOR_EACH (gpu, report->bus.gpus) {
        const struct generation *generation = generation_of_device(gpu->device_id);

        if (text_equal(gpu->driver, "nvidia") && !gpu->aside && generation &&
            generation->last_branch && (turns_open || support_dropped(report, gpu)))
            PROVEN(forecast, ID_NEXT_MODULE_DROPS_GPU,
                   advise_last_branch(forecast->subject, generation), forecast->module->path,
                   "The GPU at %s is of the %s generation, which the %smodule %s on disk does not "
                   "support.",
                   gpu->bus_id, generation->name, turns_open ? "open " : "", info->version ?: "");
    }
}

/* The kernel has accepted the signer of the module that it has loaded. NULL if that is not known.
 */
static const char *accepted_signer(const struct driver_report *report)
{
    const struct modinfo *running = &report->disk.running.info;

    return text_equal(running->version, report->module.version) ? running->signer : NULL;
}

void forecast_signature(struct forecast *forecast)
{
    const struct disk_module *module = forecast->module;
    const char *accepted = accepted_signer(forecast->report);
    struct modinfo info = module->info;

    if (!info.version || !boot_enforces_signatures(forecast->report))
        return;

    /* Someone who signs by hand may leave out the modules that are not used. */
    if (!info.is_signed && info.of_companion)
        info = modinfo_read(forecast->subject->view, module->path);

    struct fix fix = advise_module_signed(forecast->report);

    if (!info.is_signed)
        PROVEN(forecast, ID_NEXT_MODULE_UNSIGNED, fix, module->path,
               "The module of the next kernel, %s, is not signed, and this machine loads only "
               "signed ones, as under Secure Boot.",
               module->kernel);
    else if (!accepted || !text_equal(info.signer, accepted))
        forecast_doubt(forecast, pool_printf("whether the key that signed the module is enrolled%s",
                                             info.signer ? pool_printf(" (%s)", info.signer) : ""));
}

void forecast_firmware(struct forecast *forecast)
{
    const char *path = boot_missing_firmware(forecast->subject->view, forecast->report);

    if (path)
        PROVEN(forecast, ID_NEXT_FIRMWARE_MISSING, advise_firmware(forecast->module->info.version),
               path, "The firmware %s is missing, and the open module starts no GPU without it.",
               path);
}

void forecast_options(struct forecast *forecast)
{
    struct view *view = forecast->subject->view;
    const char *options = forecast->report->boot.entry.options, *index = forecast->module->index;

    ARRAY_FOR_EACH (name, STRINGS("nvidia", "nvidia_uvm"))
        if (kernel_option_lists(options, "module_blacklist", *name))
            PROVEN(forecast, ID_NEXT_OPTIONS_UNFIT,
                   fix_manual("Take %s out of module_blacklist in the settings of the boot loader.",
                              *name),
                   NULL, "The kernel options of the next boot forbid the module %s.", *name);
    if (options && index && strstr(index, "/nouveau.ko") &&
        !boot_bars_module(view, options, "nouveau") &&
        boot_bars_module(view, view_read_text(view, "/proc/cmdline"), "nouveau"))
        SUSPECTED(forecast, ID_NEXT_OPTIONS_UNFIT,
                  advise_module_banned(forecast->subject, "nouveau"), NULL,
                  "The kernel options of this boot keep nouveau out, and those of the next do not. "
                  "It may then take the GPUs.");
}

/* A script can still load the module with insmod or modprobe -i, so this proves nothing. */
void forecast_modprobe(struct forecast *forecast)
{
    const char *path = boot_disabling_file(forecast->subject->view);

    if (path)
        SUSPECTED(forecast, ID_NEXT_OPTIONS_UNFIT,
                  fix_manual("Take the install and alias lines for nvidia out of %s.", path), path,
                  "%s keeps modprobe from loading NVIDIA's modules.", path);
}

/* A single GPU of such a board is that of a guest, whose host runs Fabric Manager. */
static bool has_hidden_switches(const struct pci_bus *bus)
{
    size_t count = 0;

    ARRAY_FOR_EACH (gpu, bus->gpus)
        count += !gpu->aside && device_has_hidden_switches(gpu->device_id);
    return count > 1;
}

void forecast_fabric_manager(struct forecast *forecast)
{
    const struct pci_bus *bus = &forecast->report->bus;
    const char *wanted = forecast->module->info.version;

    if (!wanted || !(bus->switches || has_hidden_switches(bus)))
        return;

    const char *version = fabric_manager_version(forecast->subject->view, wanted);
    struct fix fix = advise_fabric_manager_version(wanted);

    if (version && version_compare(version, wanted) != 0)
        PROVEN(forecast, ID_NEXT_FABRIC_MANAGER_DIFFERS, fix, FABRIC_MANAGER_PATH,
               "Fabric Manager is %s, but the module of the next kernel is %s. With NVSwitches, "
               "CUDA starts only if they are equal.",
               version, wanted);
    else if (!version && bus->switches && fabric_manager_is_absent(forecast->subject))
        SUSPECTED(forecast, ID_NEXT_FABRIC_MANAGER_DIFFERS, fix, NULL,
                  "This machine has NVSwitches, but Fabric Manager is not installed. Unless it "
                  "runs in a container, CUDA will not start.");
    else if (!version)
        forecast_doubt(forecast, "the version of Fabric Manager");
}

void forecast_initramfs(struct forecast *forecast)
{
    const char *path, *loaded = forecast->report->module.version;
    enum initramfs_doubt doubt = boot_initramfs(forecast->report, &path);

    if (doubt == INITRAMFS_OLDER)
        ARRAY_PUSH(forecast->not_judged, "whether the initramfs holds a copy of the old module");
    if (doubt == INITRAMFS_OUTDATED || doubt == INITRAMFS_OVERRIDING)
        SUSPECTED(forecast, ID_NEXT_INITRAMFS_STALE,
                  advise_initramfs_current(forecast->subject, forecast->module->kernel), path,
                  "The initramfs %s probably holds the module %s, which would load before the one "
                  "on disk. %s",
                  path, loaded,
                  doubt == INITRAMFS_OUTDATED
                      ? "It is set up to include the module, and is older than that."
                      : "Neither has changed since the last boot, which loaded that version.");
}
