/* The driver's state. Its own verdict covers most; these rules add what only a caller shows. */
#include <string.h>

#include "common/text.h"
#include "container/wsl.h"
#include "doctor/rules.h"
#include "driver/remedy.h"

#define WSL_COMPANION "libnvdxgdmal.so.1"
#define CUDA_NOT_FOUND 500

/* Any other cause is an error under its own name. Among findings, "library" would be too vague. */
static const struct finding_of_cause {
    const char *cause;
    struct finding finding;
} findings_of_causes[] = {
    {"stub-library", {.id = "stub-driver"}},
    {"library-empty", {.id = "empty-driver"}},
    {"library-refused", {.id = "unreadable-driver"}},
    {"library-damaged", {.id = "damaged-driver"}},
    {"library-unloadable", {.id = "unloadable-driver"}},
    {"library-shadowed", {.id = "shadowed-driver"}},
    {"library-off-path", {.id = "driver-off-path"}},
    {"library-missing", {.id = "driver-library-missing"}},
    {"library-not-injected", {.id = "driver-not-injected"}},
    {"not-installed", {.id = "driver-not-installed"}},
    {"versions-differ", {.id = "driver-versions-differ"}},
    {"probe-not-started", {.id = "probe-not-started", .severity = SEVERITY_WARNING}},
    {"gpus-reserved",
     {.id = "gpus-reserved",
      .severity = SEVERITY_NOTE,
      .fix = "Nothing, if CUDA is to run in the virtual machines."}},
    {"no-gpu",
     {.id = "no-gpu",
      .severity = SEVERITY_NOTE,
      .fix = "Nothing, if this machine only builds. In a container, ask its runtime for a GPU."}},
};

static bool has_cause(const struct doctor *doctor, const char *cause)
{
    return text_equal(doctor->driver->verdict.cause, cause);
}

/* Images set the variable whether or not they get a GPU, so it is no fault in an unpacked one. */
void find_not_injected(struct doctor *doctor)
{
    const struct driver_report *driver = doctor->driver;
    const char *wanted = call_getenv(doctor->call, "NVIDIA_VISIBLE_DEVICES");

    if (!wanted || !*wanted || text_equal(wanted, "void") || text_equal(wanted, "none") ||
        doctor->driver_explained || driver->nodes.found.count ||
        (driver->library.object && !driver->library.compat) ||
        has_cause(doctor, "library-off-path") || (doctor->call->root && !driver->bus.visible))
        return;
    doctor->driver_explained = true;
    doctor_report(
        doctor,
        (struct finding){
            .id = "driver-not-injected",
            .fix =
                "Have NVIDIA's runtime start the container, with docker run --gpus all,\n"
                "with runtimeClassName: nvidia in Kubernetes,\n"
                "or with \"default-runtime\": \"nvidia\" in the host's /etc/docker/daemon.json.\n"
                "The host provides the driver, so add none to the image.",
        },
        "NVIDIA_VISIBLE_DEVICES=%s requests a GPU, but nothing was injected: there is no "
        "device node and no " LIBCUDA " of the host's.",
        shell_quote(wanted));
}

void find_wsl_companion(struct doctor *doctor)
{
    if (doctor->driver->platform != PLATFORM_WSL2 || doctor->driver->probe.code != CUDA_NOT_FOUND)
        return;

    struct strings stores = wsl_stores_in_use(doctor->view);
    const char *path = NULL;
    ARRAY_FOR_EACH (store, stores)
        if (view_exists(doctor->view, path = path_join(*store, WSL_COMPANION)))
            return;
    if (!path)
        return;
    doctor->driver_explained = true;
    doctor_report(doctor,
                  (struct finding){
                      .id = "driver-companion-missing",
                      .fix = "Upgrade the container toolkit or Docker Desktop, or add that file to "
                             "the CDI spec.",
                      .paths = {path},
                  },
                  "CUDA does not start: %s. Newer drivers need %s, which was not passed in.",
                  doctor->driver->probe.summary, path);
}

static void report_image(struct doctor *doctor)
{
    const struct driver_library *library = &doctor->driver->library;

    if (!library_is_usable(library) || library->compat)
        doctor_report(
            doctor,
            (struct finding){
                .id = "driver-not-in-image",
                .severity = SEVERITY_NOTE,
                .fix = "Nothing, if NVIDIA's runtime or a CDI device is to bring in the host's.",
            },
            "This tree has no driver, which is normal for an image.");
    else
        doctor_report(doctor,
                      (struct finding){
                          .id = "driver-in-image",
                          .severity = SEVERITY_NOTE,
                          .fix = "If this is an application's image, build it without the driver.",
                          .paths = {library->path},
                      },
                      "This tree has a driver library of its own, %s. It works only with a kernel "
                      "module of the same version.",
                      library->path);
}

static struct finding finding_of_verdict(const struct driver_verdict *verdict)
{
    struct finding finding = {.id = verdict->cause};

    for (size_t i = 0; i < LENGTH(findings_of_causes); i++)
        if (text_equal(findings_of_causes[i].cause, verdict->cause))
            finding = findings_of_causes[i].finding;
    finding.fix = verdict->fix ? verdict->fix : finding.fix;
    finding.paths[0] = verdict->path;
    return finding;
}

/* The verdict has a fix for "no-gpu" only where CUDA was asked with the variable set. */
static bool variable_may_hide_gpus(const struct doctor *doctor)
{
    return doctor->driver->verdict.fix &&
           (!doctor->driver->bus.visible ||
            text_equal(call_getenv(doctor->call, "CUDA_VISIBLE_DEVICES"), ""));
}

/* With no better copy to fall back on, the verdict would have a driver installed. */
static bool is_placeholder_in_image(const struct doctor *doctor)
{
    return has_cause(doctor, "library-empty") &&
           (doctor->call->root || platform_is_container(doctor->call)) &&
           text_equal(doctor->driver->verdict.fix, remedy_reinstall(doctor->call, doctor->driver));
}

void find_driver_fault(struct doctor *doctor)
{
    const struct driver_report *driver = doctor->driver;
    const struct driver_verdict *verdict = &driver->verdict;

    if (!verdict->cause || doctor->driver_explained || has_cause(doctor, "not-probed"))
        return;
    if (doctor->call->root && has_cause(doctor, "no-gpu") && !driver->bus.visible) {
        report_image(doctor);
        return;
    }

    struct finding finding = finding_of_verdict(verdict);
    if (verdict->path && text_equal(verdict->path, driver->library.path)) {
        finding.paths[1] = driver->library.real_path;
        finding.paths[2] = doctor_configured_by(doctor, &driver->library);
        finding.causes[0] = cause_directory(doctor, path_parent(verdict->path));
    }
    if (is_placeholder_in_image(doctor))
        finding.fix = FIX_PLACEHOLDER;
    if (has_cause(doctor, "no-gpu") && variable_may_hide_gpus(doctor))
        finding = (struct finding){.id = "gpus-hidden", .fix = verdict->fix};
    doctor_report(doctor, finding, "%s", verdict->message);
}

/* Without a probe, the report has all the machine's GPUs. */
static bool names_no_gpu(const struct driver_report *driver, const char *entry)
{
    uint64_t index;

    if (text_to_number(entry, UINT64_MAX, &index) == 0)
        return index >= driver->gpus.count;
    ARRAY_FOR_EACH (gpu, driver->gpus)
        if (text_after(entry, "GPU-") && (!gpu->uuid || text_after(gpu->uuid, entry)))
            return false;
    return true;
}

/* CUDA reads the list up to its first invalid entry. Returns how many come before that. */
static size_t count_selected(const struct driver_report *driver, struct strings entries)
{
    size_t count = 0;

    if (driver->verdict.state == DRIVER_OK)
        return driver->gpus.count;
    while (count < entries.count && !names_no_gpu(driver, string_trim(entries.items[count])))
        count++;
    return count;
}

void find_hidden_gpus(struct doctor *doctor)
{
    const struct driver_report *driver = doctor->driver;
    const char *value = call_getenv(doctor->call, "CUDA_VISIBLE_DEVICES");

    /* How many MIG instances one process gets is for the driver to say. */
    if (!value || !driver_is_usable(driver) || !driver->gpus.count || strstr(value, "MIG-"))
        return;

    struct strings entries = strings_split(value, ",");
    size_t count = count_selected(driver, entries);
    if (count >= entries.count || (count && count == entries.count - 1 && !*entries.items[count]))
        return;

    const char *kept = strings_join((struct strings){entries.items, count}, ",");
    struct finding finding = {.id = "gpus-hidden", .fix = "unset CUDA_VISIBLE_DEVICES"};
    if (count)
        finding = (struct finding){
            .id = "some-gpus-hidden",
            .severity = SEVERITY_WARNING,
            .fix = pool_printf("export CUDA_VISIBLE_DEVICES=%s", shell_quote(kept)),
        };
    doctor_report(doctor, finding,
                  "CUDA_VISIBLE_DEVICES is %s, but %s names no usable GPU. CUDA reads no further, "
                  "and sees %zu.",
                  shell_quote(value), shell_quote(entries.items[count]), count);
}

void find_next_boot_fault(struct doctor *doctor)
{
    const struct driver_report *driver = doctor->driver;
    const struct disk_modules *disk = &driver->disk;

    if (!driver_is_usable(driver) || !disk->running.path)
        return;
    if (disk->upgraded && !disk->newest.path)
        doctor_report(
            doctor,
            (struct finding){
                .id = "next-kernel-lacks-module",
                .severity = SEVERITY_WARNING,
                .fix = pool_printf("sudo dkms autoinstall -k %s", shell_quote(disk->newest.kernel)),
                .paths = {path_join("/lib/modules", disk->newest.kernel)},
            },
            "The newest installed kernel, %s, has no NVIDIA module, so a reboot into it "
            "would lose the GPUs.",
            disk->newest.kernel);
    else if (driver->fit == FIT_EXACT && driver_reboot_pending(driver) > 0)
        doctor_report(doctor,
                      (struct finding){
                          .id = "next-module-differs",
                          .severity = SEVERITY_WARNING,
                          .fix = pool_printf("# Install the module and the libraries at one "
                                             "version:\n%s",
                                             remedy_install(doctor->call, driver)),
                          .paths = {disk->newest.path, driver->library.real_path},
                      },
                      "The loaded module and the libraries are %s, but the module on disk is %s. "
                      "After a reboot they will not fit.",
                      driver->module.version, disk->newest.version);
}
