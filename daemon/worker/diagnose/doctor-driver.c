/* The driver's state. Its verdict covers most, and these detectors add what only a caller shows. */
#include "advice/containers.h"
#include "advice/driver.h"
#include "container/wsl.h"
#include "diagnose/busy.h"
#include "diagnose/doctor.h"
#include "diagnose/kernel-log.h"
#include "diagnose/next-boot.h"
#include "diagnose/visible.h"
#include "driver/lost.h"

#define WSL_COMPANION "libnvdxgdmal.so.1"
#define CUDA_NOT_FOUND 500

/* Images set the variable whether or not they get a GPU, so it is no fault in an unpacked one. */
void detect_not_injected(struct doctor *doctor)
{
    const struct driver_report *driver = doctor->driver;
    const char *wanted = subject_getenv(doctor->subject, "NVIDIA_VISIBLE_DEVICES");

    if (!wanted || !*wanted || words_match("void none", wanted) || doctor->driver_explained ||
        driver->nodes.found.count || (driver->library.object && !driver->library.compat) ||
        driver->state == DRIVER_OK || verdict_is(doctor->verdict, ID_DRIVER_OFF_PATH) ||
        (doctor->subject->root && !driver->bus.visible))
        return;

    doctor->driver_explained = true;
    DOCTOR_REPORT(doctor,
                  (struct finding){ID_DRIVER_NOT_INJECTED, advise_gpus_given(doctor->subject)},
                  "NVIDIA_VISIBLE_DEVICES=%s requests a GPU, but nothing was injected: there is no "
                  "device node and no " LIBCUDA " of the host's.",
                  shell_quote(wanted));
}

void detect_wsl_companion(struct doctor *doctor)
{
    if (doctor->driver->platform != PLATFORM_WSL2 || doctor->driver->probe.code != CUDA_NOT_FOUND)
        return;

    const char *path = NULL;

    ARRAY_FOR_EACH (store, wsl_stores_in_use(doctor->view))
        if (view_exists(doctor->view, path = path_join(*store, WSL_COMPANION)))
            return;
    if (!path)
        return;

    struct fix fix = fix_manual(
        "Upgrade the container toolkit or Docker Desktop, or add that file to the CDI spec.");

    doctor->driver_explained = true;
    DOCTOR_REPORT(doctor,
                  (struct finding){ID_DRIVER_COMPANION_MISSING, fix, {path}, SEVERITY_ERROR},
                  "CUDA does not start: %s. Newer drivers need %s, which was not passed in.",
                  doctor->driver->probe.summary, path);
}

static struct finding *driver_of_image(const struct driver_library *library)
{
    if (!library_is_usable(library) || library->compat)
        return finding_new(
            (struct finding){ID_DRIVER_NOT_IN_IMAGE,
                             fix_manual("Nothing, if a runtime is to bring in that of the host.")},
            "This tree has no driver, which is normal for an image.");
    return finding_new(
        (struct finding){ID_DRIVER_IN_IMAGE,
                         fix_manual("If this is the image of an application, build it without the "
                                    "driver."),
                         {library->path}},
        "This tree has a driver library of its own, %s. It works only with a kernel module of the "
        "same version.",
        library->path);
}

void detect_driver_fault(struct doctor *doctor)
{
    const struct driver_report *driver = doctor->driver;
    const struct driver_library *library = &driver->library;
    bool no_gpu = verdict_is(doctor->verdict, ID_NO_GPU);

    if (!doctor->verdict.finding || doctor->driver_explained ||
        verdict_is(doctor->verdict, ID_NOT_PROBED))
        return;
    if (no_gpu && doctor->subject->root && !driver->bus.visible) {
        findings_push(&doctor->findings, driver_of_image(library));
        return;
    }

    struct finding model = *doctor->verdict.finding;

    if (library->path && text_equal(model.paths[0], library->path)) {
        finding_add_paths(&model,
                          STRINGS(library->real_path, doctor_configured_by(doctor, library)));
        model.causes[0] = view_real_path(doctor->view, path_parent(library->path));
    }

    /* The verdict has a fix for there being no GPU only where the variable may be hiding one. */
    if (no_gpu && model.fix.count &&
        (!driver->bus.visible || text_equal(subject_getenv(doctor->subject, VISIBLE_DEVICES), "")))
        model = (struct finding){ID_GPUS_HIDDEN, model.fix};
    if (model.id == ID_GPU_LOST && loss_spares_caller(driver))
        model.severity = SEVERITY_WARNING;
    if (model.id == ID_STUB_DRIVER && driver->bus.visible && !gpu_is_likely(driver))
        model.severity = SEVERITY_WARNING; /* A machine that only builds uses a stub on purpose. */
    if (!model.fix.count)
        model.fix = no_gpu ? fix_manual("Nothing, if this machine only builds. In a container, ask "
                                        "its runtime for a GPU.")
                           : fix_manual("Nothing, if CUDA is to run in the virtual machines.");
    DOCTOR_REPORT(doctor, model, "%s", doctor->verdict.finding->message);
}

void detect_hidden_gpus(struct doctor *doctor)
{
    if (driver_is_usable(doctor->driver))
        findings_push(&doctor->findings, visible_devices_fault(doctor->subject, doctor->driver));
}

void detect_busy_gpus(struct doctor *doctor)
{
    find_busy_gpus(&doctor->findings, doctor->subject, doctor->driver);
}

/* A GPU that another driver holds was not meant for CUDA. */
void detect_dropped_gpus(struct doctor *doctor)
{
    const struct driver_report *driver = doctor->driver;

    ARRAY_FOR_EACH (gpu, driver->bus.gpus) {
        struct finding *finding = driver_is_usable(driver) && !gpu->driver
                                      ? gpu_dropped_fault(doctor->subject, driver, gpu)
                                      : NULL;

        if (finding)
            finding->severity = SEVERITY_WARNING;
        findings_push(&doctor->findings, finding);
    }
}

void detect_xids(struct doctor *doctor)
{
    const char *open = log_not_judged(doctor->driver);

    if (driver_is_usable(doctor->driver))
        log_find_xids(&doctor->findings, doctor->driver);
    if (open)
        ARRAY_PUSH(doctor->not_judged, open);
}

/* A driver that is broken now has its own finding, whose fix bears on the next boot too. */
void detect_next_boot_fault(struct doctor *doctor)
{
    if (doctor->subject->host)
        return;

    struct next_boot next = next_boot_judge(doctor->driver);

    if (!driver_is_usable(doctor->driver) && !verdict_is(doctor->verdict, ID_REBOOT_NEEDED))
        return;
    ARRAY_FOR_EACH (fault, next.faults) {
        (*fault)->severity = SEVERITY_WARNING;
        if (finding_rows[(*fault)->id].severity != SEVERITY_ERROR)
            findings_push(&doctor->findings, *fault);
    }
    if (!subject_is_container(doctor->subject) && doctor->driver->disk.next.kernel)
        doctor->not_judged = strings_concat(doctor->not_judged, next.not_judged);
}
