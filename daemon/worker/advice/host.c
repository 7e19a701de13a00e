#include "advice/host.h"

#include "advice/command.h"
#include "advice/driver.h"
#include "advice/files.h"
#include "driver/fabric.h"
#include "subject/variables.h"

#define FABRIC_UNIT "systemd/system/nvidia-fabricmanager.service"

/* A service does not have the caller's PATH, so only the system's directories count. */
static bool is_installed(const struct subject *subject, const char *program)
{
    return program_find(subject->view, strings_split(SYSTEM_PATH, ":"), program, &(size_t){0});
}

bool fabric_manager_is_absent(const struct subject *subject)
{
    return !subject_is_container(subject) && !subject->config->driver_root &&
           !command_find(subject, AS_ROOT, "nv-fabricmanager") &&
           !view_exists(subject->view, "/etc/" FABRIC_UNIT) &&
           !view_exists(subject->view, "/lib/" FABRIC_UNIT) &&
           !view_exists(subject->view, "/usr/lib/" FABRIC_UNIT);
}

/* The name of its package differs between branches and between repositories. */
struct fix advise_fabric_manager_version(const char *version)
{
    return fix_manual("Install nvidia-fabricmanager from the repository of the driver, at exactly "
                      "its version%s%s.",
                      version ? ", " : "", version ?: "");
}

struct fix advise_fabric_manager(const struct subject *subject, const char *version)
{
    const char *installed = version ? fabric_manager_version(subject->view, version) : NULL;
    bool unfit =
        installed ? version_compare(installed, version) != 0 : fabric_manager_is_absent(subject);

    return fix_then(unfit ? advise_fabric_manager_version(version) : NO_FIX,
                    advise_host(subject, NEED_FABRIC_MANAGER));
}

bool docker_lacks_gpu_runtime(const struct subject *subject)
{
    const cJSON *settings = subject_read_json(subject_new(*subject), "/etc/docker/daemon.json");

    JSON_FOR_EACH (runtime, json_get(settings, "runtimes"))
        if (runtime->string &&
            (text_after(runtime->string, "nvidia") || text_after(runtime->string, "cudaq")))
            return false;
    return is_installed(subject, "dockerd") &&
           !is_installed(subject, "nvidia-container-runtime-hook") &&
           !is_installed(subject, "nvidia-ctk");
}

struct fix advise_docker_gpus(const struct subject *subject)
{
    return fix_then(
        fix_manual("For --gpus, install cudaq-docker and add what cudaq runtime docker --default "
                   "prints, or install nvidia-container-toolkit. Then restart Docker. "
                   "Or write a CDI spec, and run containers with --device " CDI_OWN_KIND
                   "=all in a Docker that has CDI enabled:"),
        advise_spec_written(subject));
}
