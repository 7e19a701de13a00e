/*
 * Where to look. A stage is one function that yields places, and a route is the order of the stages
 * for some kind of component. A stage runs when a search first reaches it.
 */
#pragma once

#include "common/map.h"
#include "resolve/resolve.h"

enum place_type {
    PLACE_SITE,      /* A site directory of Python. */
    PLACE_PREFIX,    /* Has bin, lib and include, or some of them. */
    PLACE_LIBRARIES, /* One directory of libraries. */
    PLACE_PROGRAMS,  /* One directory of programs. */
    PLACE_COMPILER,  /* The file that is nvcc. */
    PLACE_CACHE,     /* ld.so.cache. */
    PLACE_CUPY,      /* CuPy's cuda_lib tree. */
};

struct place {
    enum place_type type;
    const char *path;
    const char *via;
    const char *prefix;         /* Of a directory of libraries, if it has one. */
    const struct package *only; /* If set, it serves no other. */
    const char *closed;         /* A directory on the way into it that cannot be read. */
    size_t rank;                /* Orders places by stage, then within it. */
    bool leads; /* The caller named it, so its programs count whatever their major. */
    bool flat;  /* The files may also lie in the prefix itself. */
    struct map usual_dirs[KIND_COUNT]; /* For layout.c, by prefix. */
};

struct places {
    struct place **items;
    size_t count;
};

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

/* The stages that a search for @component goes through, up to STAGE_END. */
const enum stage *route_of(const struct component *component);

struct places stage_places(struct resolver *resolver, enum stage stage);

/* The stage that yielded @place, which must be from stage_places(). */
enum stage place_stage(const struct place *place);

struct place *places_add(struct places *places, enum place_type type, const char *path,
                         const char *via);

/* toolkits.c */

/* Adds the toolkit at @prefix and, if it is part of an HPC SDK, the prefixes that complete it. */
void places_add_toolkit(struct resolver *resolver, struct places *places, const char *prefix,
                        const char *via);

/* Adds the toolkit that the compiler at @path belongs to, if that can be told. */
void places_add_toolkit_of(struct resolver *resolver, struct places *places, const char *path,
                           const char *via);

void stage_nvcc_on_path(struct resolver *resolver, struct places *places);
void stage_canary(struct resolver *resolver, struct places *places);
void stage_toolkits(struct resolver *resolver, struct places *places);
void stage_distribution(struct resolver *resolver, struct places *places);
void stage_hpc_sdk(struct resolver *resolver, struct places *places);
void stage_hipcc_on_path(struct resolver *resolver, struct places *places);
void stage_rocm(struct resolver *resolver, struct places *places);

/* layout.c */

/* Whether @component could be in @place at all. */
bool place_serves(const struct place *place, const struct component *component);

/* The existing directories of @place where @component may lie, or that may be that root. */
struct strings place_directories(struct resolver *resolver, struct place *place,
                                 const struct component *component);

/* The same for a bare @prefix. */
struct strings prefix_directories(struct resolver *resolver, const char *prefix,
                                  const struct component *component);

/* The paths in @directory that are named like @library, the highest version first. */
struct strings library_paths_in(struct resolver *resolver, const char *directory,
                                const struct component *library);
