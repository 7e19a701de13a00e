/*
 * The state of all searches for one subject. A resolver remembers what it has seen and looks no
 * further than a question needs, so ask one resolver many questions. resolve.h makes it.
 */
#pragma once

#include "loader/loader.h"
#include "python/records.h"

/* The steps of a search. Each is one function that yields places. */
enum stage {
    STAGE_CHOSEN_WHEELS,
    STAGE_CONDA,
    STAGE_LIBRARY_PATH,
    STAGE_OWN_VARIABLES,
    STAGE_CUDA_VARIABLES,
    STAGE_OTHER_WHEELS,
    STAGE_LOADER,
    STAGE_NVCC_ON_PATH,
    STAGE_CANARY,
    STAGE_TOOLKITS,
    STAGE_DISTRIBUTION,
    STAGE_HPC_SDK,
    STAGE_NVCC_VARIABLE,
    STAGE_PATH,
    STAGE_DRIVER_DIRS,
    STAGE_ROCM_VARIABLES,
    STAGE_HIPCC_ON_PATH,
    STAGE_ROCM,
    STAGE_COUNT,
    STAGE_END = STAGE_COUNT,
};

struct resolver {
    struct subject *subject;
    struct view *view;
    struct loader *loader;
    struct pythons *pythons;
    struct strings closed; /* The paths that searches could not read. */

    /* The rest is filled in when it is first needed. */
    struct places *stages[STAGE_COUNT];
    struct map scans;         /* By kind and name. */
    struct map installations; /* By type and path. */
    struct map release_files; /* By path. */
    struct map definers;      /* For link/binding.c, by the names of symbols. */
};
