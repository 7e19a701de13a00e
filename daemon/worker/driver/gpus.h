/* The GPUs and their MIG instances. What is unknown is NULL or -1, and 0 for a capability. */
#pragma once

#include "proto/json.h"
#include "view/view.h"

struct mig_instance {
    int index; /* The 1 of "0:1". */
    const char *uuid;
    const char *name;
    int gpu_instance;
    int compute_instance;
    int64_t memory_bytes;
};

struct gpu {
    int index; /* For the machine nvidia-smi's, in bus order; for a caller its CUDA ordinal. */
    int minor; /* The N of /dev/nvidiaN. */
    const char *uuid;
    const char *name;
    const char *bus_id;
    const char *brand; /* As NVIDIA_REQUIRE_CUDA spells it: "tesla", "geforce". */
    int capability;    /* 86 for 8.6. */
    int64_t memory_bytes;
    bool mig_enabled;
    ARRAY(struct mig_instance) mig;
};

ARRAY_STRUCT(gpus, struct gpu);

/* From a probe's report: those that NVML listed, which CUDA_VISIBLE_DEVICES does not hide. */
struct gpus gpus_of_nvml(const cJSON *report);

/* From a probe's report: the GPUs that its process saw, by ordinal. */
struct gpus gpus_of_process(const cJSON *report);

/*
 * From a probe's report: the machine's GPUs.
 * With MIG on these are more than one process sees, as they are on a Tegra with both kinds of GPU.
 */
struct gpus gpus_of_machine(const cJSON *report, bool is_tegra);

/* From the names in /proc/driver/nvidia/gpus: bus ids alone. This does not enter the driver. */
struct gpus gpus_of_module(struct view *view);

/* The one of @gpus that is at @bus_id, or NULL. */
const struct gpu *gpus_at(struct gpus gpus, const char *bus_id);

/* Whether /proc shows a MIG instance on any GPU. */
bool gpus_have_instances(struct view *view);

struct gpu_information {
    int minor;
    const char *uuid;
    const char *name;
    bool excluded;
};

/* What /proc says of the GPU at @bus_id. This wakes a sleeping GPU, and can hang on a wedged one.
 */
struct gpu_information gpu_read_information(struct view *view, const char *bus_id);

/*
 * Fills in from /proc what is unknown of each GPU whose minor is, and drops the GPUs that the
 * module excludes. This is as risky as gpu_read_information().
 */
void gpus_complete(struct gpus *gpus, struct view *view);

/* Text that is part of the fingerprint, and changes only when the module is loaded anew. */
const char *gpus_module_mark(struct view *view);

/* Appends text that changes with the loaded modules, their GPUs and their MIG instances. */
void gpus_add_fingerprint(struct buffer *text, struct view *view);
