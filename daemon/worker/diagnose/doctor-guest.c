/* A container as it is seen from its host: an image that is to be started, or a running process. */
#include <errno.h>
#include <string.h>

#include "advice/containers.h"
#include "container/access.h"
#include "diagnose/check-image.h"
#include "diagnose/doctor.h"

/* With no driver on the host, the image is judged as the tree that it is. */
static void adopt_start(struct doctor *doctor, const struct start *start)
{
    struct verdict verdict = start_verdict(start, start->level);
    struct driver_report *driver = POOL_NEW(struct driver_report);

    if (!start->fitting && verdict_is(verdict, ID_NO_GPU))
        return;
    *driver = *verdict.driver;
    driver->tree = doctor->driver->tree;
    driver->library = doctor->driver->library;
    driver->fit = library_fit(&driver->library, driver->platform, driver->module.version);
    doctor->verdict = (struct verdict){doctor->driver = driver, verdict.finding};
}

static bool has_node_of(const struct driver_report *driver, const struct gpu *gpu)
{
    ARRAY_FOR_EACH (node, driver->nodes.found)
        if (node->role == NODE_GPU && node->minor == gpu->minor)
            return true;
    return driver->platform != PLATFORM_LINUX;
}

/* The container's own files go first: they show what it was not given, and what it loads instead.
 */
static void adopt_machine(struct doctor *doctor)
{
    if (!driver_is_usable(doctor->driver))
        return;

    struct verdict machine = verdict_of_machine(subject_of_machine(doctor->subject->host), 0);
    struct driver_report *driver = POOL_NEW(struct driver_report);

    *driver = *doctor->driver;
    driver->state = machine.driver->state;
    driver->probe = machine.driver->probe;
    driver->gpus = (struct gpus){0};
    ARRAY_FOR_EACH (gpu, machine.driver->gpus)
        if (has_node_of(driver, gpu))
            ARRAY_PUSH(driver->gpus, *gpu);

    /* A container keeps the libraries that it was started with, so the host's do not matter to it.
     */
    if (driver_is_usable(machine.driver) || probe_failed(machine.driver))
        doctor->verdict = (struct verdict){doctor->driver = driver, machine.finding};
}

void doctor_ask_host(struct doctor *doctor, const struct start *start)
{
    if ((doctor->start = start))
        adopt_start(doctor, start);
    else if (doctor->subject->pid)
        adopt_machine(doctor);
}

void detect_start_faults(struct doctor *doctor)
{
    struct findings found = {0};

    if (doctor->start)
        check_image_start(&found, &(struct image_check){doctor->start});
    ARRAY_FOR_EACH (each, found) {
        struct finding *finding = *each;

        if (finding->id == ID_MET ||
            (finding->id == ID_REQUIREMENT_UNMET && !doctor->start->fitting))
            continue;
        finding->message = pool_printf("%s: %s", finding->about, finding->message);
        findings_push(&doctor->findings, finding);
    }
}

/* A cgroup may keep some GPUs from a process on purpose, but never all of them. */
void detect_revoked_access(struct doctor *doctor)
{
    struct strings paths = {0}, refused = {0};
    bool any_gpu = false, all_shared = true;

    ARRAY_FOR_EACH (node, doctor->driver->nodes.found)
        ARRAY_PUSH(paths, node->path);
    if (!doctor->subject->pid || !paths.count)
        return;

    int r = access_find_refused(doctor->subject, paths, &refused);
    if (r < 0) {
        ARRAY_PUSH(doctor->not_judged, pool_printf("the device cgroup (%s)",
                                                   geteuid() ? "that takes root" : strerror(-r)));
        return;
    }
    ARRAY_FOR_EACH (node, doctor->driver->nodes.found) {
        bool open = !strings_contain(refused, node->path);

        any_gpu |= open && node->role == NODE_GPU;
        all_shared &= open || node->role == NODE_GPU;
    }
    if (!refused.count || (any_gpu && all_shared))
        return;

    struct finding model = {ID_GPU_ACCESS_REVOKED, advise_access_kept(doctor->subject)};

    finding_add_paths(&model, refused);
    DOCTOR_REPORT(
        doctor, model,
        "The device cgroup of process %d forbids %s. What has the GPU open goes on, and "
        "nothing new can use it. A reload of systemd does this to devices that a hook added.",
        doctor->subject->pid, strings_join(refused, ", "));
}
