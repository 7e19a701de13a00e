#include "advice/containers.h"

#include "container/demand.h"
#include "container/specs.h"

const char *installed_cdi_kind(const struct subject *subject)
{
    const char *kind = CDI_NVIDIA_KIND;

    ARRAY_FOR_EACH (file, specs_read_standard((subject->host ?: subject)->view)) {
        if (text_equal(file->spec.kind, CDI_NVIDIA_KIND))
            return CDI_NVIDIA_KIND;
        if (text_equal(file->spec.kind, CDI_OWN_KIND))
            kind = CDI_OWN_KIND;
    }
    return kind;
}

/* From inside a container, the host's specs cannot be seen. */
struct fix advise_gpus_given(const struct subject *subject)
{
    return fix_then(
        fix_manual("The host provides the driver, so add none to the image."),
        fix_manual(
            "Start the container with --gpus all in Docker, with --device %s=all%s in podman, "
            "or with a GPU limit and the runtimeClassName nvidia or cudaq in Kubernetes. Or "
            "make one of those the default-runtime in /etc/docker/daemon.json on the host.",
            installed_cdi_kind(subject), subject->host ? "" : " or " CDI_OWN_KIND "=all"));
}

struct fix advise_capability(const struct subject *subject, const char *soname)
{
    const struct library_role *role = library_role_find(soname);
    const char *list = subject_getenv(subject, CAPABILITIES_VARIABLE);
    const char *needed = role ? capability_name(role->capabilities) : NULL;
    unsigned given;

    if (!needed || !(subject->is_image || (list && subject_is_container(subject))) ||
        demand_capabilities(subject->variables, &given) || given & role->capabilities)
        return NO_FIX;
    return fix_manual("Start the container with " CAPABILITIES_VARIABLE "=%s,%s",
                      strings_join(demand_words(list && *list ? list : "compute,utility"), ","),
                      needed);
}

struct fix advise_access_kept(const struct subject *subject)
{
    return fix_then(
        fix_manual("Restart the container."),
        fix_manual("To keep its GPUs over a reload of systemd, start it through "
                   "cudaq-runtime or with --device %s=all, on crun or on runc 1.1.7 or later.",
                   installed_cdi_kind(subject)));
}
