/*
 * The task "driver": what libcuda says.
 *
 * Arguments:
 *   library       The path of libcuda.
 *   companions    Paths to load first, in order: what it needs and the loader would not find.
 *   version_only  Stop before cuInit, and so touch no GPU.
 *   nvml          The path of NVML, to ask it as well; see nvml.h.
 *   nvml_when     "after" libcuda, only after its "failure", or "first", which spares cuInit if
 *                 NVML lists the GPUs as CUDA would.
 *   launch_from   Run a kernel on each GPU from this ordinal on; see launch.h.
 *
 * Findings:
 *   level         What cuDriverGetVersion gave.
 *   failure       {call, code, name}. There is no code if the library lacks the function.
 *   refused       After a failure: something that the driver needs and this process may not do.
 *   devices       [{name, uuid, bus_id, capability, memory}] by ordinal, null where not told.
 */
#pragma once

#include "daemon/probe/findings.h"
#include "daemon/probe/nvidia-types.h"

struct cuda {
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define FUNCTION(name, ...) CUresult (*name)(__VA_ARGS__);
#include "daemon/probe/cuda.def"
#undef FUNCTION
};

bool cuda_probe(const cJSON *arguments);

/* Returns {call, code, name}. */
cJSON *cuda_describe_failure(const struct cuda *cuda, const char *call, CUresult code);

CUdevice cuda_device(const struct cuda *cuda, int ordinal);

/* 86 for compute capability 8.6, or -1. */
int cuda_capability(const struct cuda *cuda, CUdevice device);
