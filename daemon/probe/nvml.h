/*
 * What NVML adds to libcuda's account. It may be missing or refuse; that fails no probe. Findings:
 *
 *   nvml_load_error  Why dlopen() refused it.
 *   nvml_code        What nvmlInit gave.
 *   nvml_version     The driver's version.
 *   nvml_devices     [{index, name, uuid, bus_id, capability, memory, minor, brand, mig}]. With MIG
 *                    on, mig is [{index, name, uuid, memory, gpu_instance, compute_instance}].
 */
#pragma once

#include <cJSON.h>

/* Returns what it reported as nvml_devices, or NULL. */
const cJSON *nvml_probe(const char *path);
