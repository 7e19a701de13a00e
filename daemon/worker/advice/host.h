/* Software that a host needs beside the driver. */
#pragma once

#include "advice/fix.h"

/* Whether Fabric Manager is known not to be installed. A container cannot see that of its host. */
bool fabric_manager_is_absent(const struct subject *subject);

/* Fabric Manager must run, at the @version of the driver, which may be NULL. */
struct fix advise_fabric_manager(const struct subject *subject, const char *version);

/* Fabric Manager must be installed at @version, which may be NULL. */
struct fix advise_fabric_manager_version(const char *version);

/* Whether Docker's daemon is installed with no hook or runtime that gives it GPUs. */
bool docker_lacks_gpu_runtime(const struct subject *subject);

/* Docker must be able to give GPUs to its containers. */
struct fix advise_docker_gpus(const struct subject *subject);
