/* Checks of the host's settings, which are faults only for a program that has failed on them. */
#include <string.h>

#include "advice/containers.h"
#include "advice/driver.h"
#include "advice/variables.h"
#include "catalog/releases.h"
#include "container/specs.h"
#include "diagnose/explain/checks.h"

#define MOUNTS_SIZE_MAX (16 * 1024 * 1024)

/* NCCL and PyTorch's data loaders overrun less than this. */
#define SHARED_MEMORY_KIB_MIN (1024 * 1024)

struct cause inquiry_check_release(const struct inquiry *inquiry)
{
    const struct driver_report *driver = inquiry->doctor->driver;
    int wanted = level_parse(inquiry->names[CLUE_RELEASE] ?: "");
    struct finding model = {ID_DRIVER_TOO_OLD};

    if (!wanted)
        return NO_CAUSE;
    if (!driver->level)
        return cause_in_general(ID_DRIVER_TOO_OLD, PRESENCE_UNKNOWN);
    if (driver->level >= wanted)
        return cause_new(PRESENCE_ABSENT, model, "it serves up to CUDA %s.",
                         level_text(driver->level));
    model.fix = advise_driver_level(driver, wanted);
    return cause_new(PRESENCE_CONFIRMED, model,
                     "The image asks for CUDA %s, and the driver serves up to %s.",
                     level_text(wanted), level_text(driver->level));
}

/* The message does not say which number was asked for. */
struct cause inquiry_check_gpu_count(const struct inquiry *inquiry)
{
    int count = driver_probed_gpus(inquiry->doctor->driver);

    if (count <= 0)
        return NO_CAUSE;
    return cause_new(PRESENCE_UNKNOWN, (struct finding){ID_NO_SUCH_GPU},
                     "CUDA sees %d GPU%s here, so the highest number is %d.", count,
                     count == 1 ? "" : "s", count - 1);
}

static const char *process_file(const struct inquiry *inquiry, const char *path)
{
    char *text;

    return inquiry->doctor->subject->root ||
                   view_read(inquiry->doctor->view, path, MOUNTS_SIZE_MAX, &text, NULL) < 0
               ? ""
               : text;
}

/* The last mount hides the others. A large one may be too small as well, so none is ruled out. */
struct cause inquiry_check_shared_memory(const struct inquiry *inquiry)
{
    const char *size = NULL;
    struct finding model = {ID_SHARED_MEMORY_SHORT, .paths = {"/dev/shm"}};

    ARRAY_FOR_EACH (line, strings_split(process_file(inquiry, "/proc/self/mounts"), "\n"))
        if (strstr(*line, " /dev/shm "))
            size = text_extract(*line, ",size=([0-9]+)k", 1);
    if (!size)
        return NO_CAUSE;

    unsigned long long kib = strtoull(size, NULL, 10);

    return cause_new(kib < SHARED_MEMORY_KIB_MIN ? PRESENCE_CONFIRMED : PRESENCE_UNKNOWN, model,
                     "/dev/shm holds %llu MiB here.", kib / 1024);
}

/* Low limits are the default and most programs never meet them, so one confirms nothing. */
struct cause inquiry_check_locked_memory(const struct inquiry *inquiry)
{
    const char *limit = text_extract(process_file(inquiry, "/proc/self/limits"),
                                     "Max locked memory +([0-9]+|unlimited)", 1);
    struct finding model = {ID_LOCKED_MEMORY_SHORT};

    if (!limit)
        return NO_CAUSE;
    if (text_equal(limit, "unlimited"))
        return cause_new(PRESENCE_ABSENT, model, "there is no limit.");
    return cause_new(PRESENCE_UNKNOWN, model, "Locked memory is limited to %llu KiB here.",
                     strtoull(limit, NULL, 10) / 1024);
}

struct cause inquiry_check_cdi_spec(const struct inquiry *inquiry)
{
    const struct doctor *doctor = inquiry->doctor;
    struct finding model = {ID_CDI_MISSING};

    ARRAY_FOR_EACH (file, specs_read_standard(doctor->view)) {
        if (file->error)
            return NO_CAUSE;
        if (text_equal(file->spec.kind, CDI_NVIDIA_KIND))
            return cause_new(PRESENCE_ABSENT, model, "%s is a spec for " CDI_NVIDIA_KIND ".",
                             file->path);
    }
    if (text_equal(installed_cdi_kind(doctor->subject), CDI_OWN_KIND))
        model.fix = fix_manual("Ask for --device " CDI_OWN_KIND
                               "=all, which is the kind that is installed.");
    return cause_new(PRESENCE_CONFIRMED, model,
                     "No spec in /etc/cdi or /var/run/cdi is for " CDI_NVIDIA_KIND ".");
}

struct cause inquiry_check_container_runtime(const struct inquiry *inquiry)
{
    const struct doctor *doctor = inquiry->doctor;
    struct finding model = {ID_CONTAINER_RUNTIME_MISSING};

    if (subject_is_container(doctor->subject))
        return NO_CAUSE;
    ARRAY_FOR_EACH (directory, strings_split(SYSTEM_PATH ":/usr/local/nvidia/toolkit", ":")) {
        const char *path = path_join(*directory, "nvidia-container-runtime");

        if (view_is_file(doctor->view, path))
            return cause_new(PRESENCE_UNKNOWN, model,
                             "%s is installed, and may not be registered with the engine.", path);
    }
    return cause_new(PRESENCE_CONFIRMED, model, "nvidia-container-runtime is not installed here.");
}

/* A container without GPUs looks the same whether or not its host has any. */
struct cause inquiry_check_injection(const struct inquiry *inquiry)
{
    const struct doctor *doctor = inquiry->doctor;

    return subject_is_container(doctor->subject) && doctor->driver->state == DRIVER_NO_GPU
               ? cause_in_general(ID_DRIVER_NOT_INJECTED, PRESENCE_UNKNOWN)
               : NO_CAUSE;
}

/* A machine that only builds needs no driver, and links with the toolkit's stub. */
struct cause inquiry_check_driver_link(const struct inquiry *inquiry)
{
    const struct doctor *doctor = inquiry->doctor;
    const char *name = inquiry->names[CLUE_LIBRARY];
    const struct component *stub = name ? catalog_find(name, KIND_STUB) : NULL;
    const struct copy *copy = stub ? copy_of_major(doctor->resolver, stub, 0) : NULL;
    struct finding model = {ID_DRIVER_LINK_MISSING};

    if (!name || doctor->driver->library.path)
        return NO_CAUSE;
    if (copy && inquiry->of_linker)
        model.fix = advise_entry_first(doctor->subject, "LIBRARY_PATH", path_parent(copy->path));
    return cause_new(inquiry->of_linker ? PRESENCE_CONFIRMED : PRESENCE_UNKNOWN, model,
                     "There is no driver here, and so no %s%s.", name,
                     copy ? " but the toolkit's stub for linking" : "");
}

struct cause inquiry_check_gpu_access(const struct inquiry *inquiry)
{
    return inquiry->doctor->driver->state == DRIVER_OK
               ? cause_new(PRESENCE_ABSENT, (struct finding){ID_GPU_ACCESS_REVOKED},
                           "this process can use the GPUs.")
               : NO_CAUSE;
}

struct cause inquiry_check_module_signature(const struct inquiry *inquiry)
{
    return inquiry->doctor->driver->module.loaded
               ? cause_new(PRESENCE_ABSENT, (struct finding){ID_MODULE_REJECTED},
                           "the module is loaded.")
               : NO_CAUSE;
}
