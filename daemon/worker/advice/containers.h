/* Fixes for how a container is started. */
#pragma once

#include "advice/fix.h"

/* The CDI kind by which containers get GPUs on the machine of @subject, as far as that shows. */
const char *installed_cdi_kind(const struct subject *subject);

/* A container must be started with GPUs. */
struct fix advise_gpus_given(const struct subject *subject);

/*
 * The container @subject must be given the driver's library @soname. NO_FIX if @subject is no
 * container, or if its NVIDIA_DRIVER_CAPABILITIES asks for that library already.
 */
struct fix advise_capability(const struct subject *subject, const char *soname);

/* A container has lost its devices, and must get them back for good. */
struct fix advise_access_kept(const struct subject *subject);
