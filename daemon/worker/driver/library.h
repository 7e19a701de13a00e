/* A driver library, libcuda above all: where it is, its version, and whether it fits the module. */
#pragma once

#include "driver/platform.h"
#include "loader/loader.h"

#define LIBCUDA "libcuda.so.1"
#define LIBNVML "libnvidia-ml.so.1"
#define LIBPTXJIT "libnvidia-ptxjitcompiler.so.1"

/* Where cudaq-runtime puts the driver in a container; see container/kit.h. */
#define KIT_DIR "/usr/lib/cudaq-driver"
#define KIT_SPARE_DIR "/dev/cudaq-driver" /* For a root in which no directory can be made. */

/* The files among which the driver is installed: the machine's, or those of a driver_root. */
struct driver_tree {
    struct view *view;
    struct loader *loader;
    const char *prefix; /* What makes its paths paths in subject->view: "" or the driver_root. */
};

enum library_origin {
    ORIGIN_CACHE,
    ORIGIN_DEFAULT_DIR,
    ORIGIN_EXTRA_DIR, /* Configured, or a platform's. The loader does not look there. */
    ORIGIN_LIBRARY_PATH,
};

struct driver_library {
    const struct object *object; /* In its tree. If NULL there is none, and all else is zero. */
    const char *path;            /* These two are paths in subject->view. */
    const char *real_path;
    enum library_origin origin;
    const char *version;
    bool stub;
    bool compat;             /* From a forward-compatibility package, not from a driver. */
    struct strings branches; /* The module branches that it says it accepts, if it says. */
    int level;               /* As far as files show it. */
};

enum library_fit {
    FIT_UNKNOWN,
    FIT_EXACT,
    FIT_FORWARD, /* A forward-compatibility library over an older module that it accepts. */
    FIT_NONE,
};

/* The machine's tree. Its view is NULL if the configured driver_root is not there. */
struct driver_tree driver_tree_of_machine(struct subject *subject);

/* The directories of @tree, existing or not, that the configuration and the platforms name. */
struct strings driver_tree_extra_dirs(struct subject *subject, const struct driver_tree *tree);

/* Describes @object, which may be NULL or unusable. */
struct driver_library library_describe(const struct driver_tree *tree, const struct object *object);

/* The machine's @soname: in the cache, the default and extra directories, then LD_LIBRARY_PATH. */
struct driver_library library_find(struct subject *subject, const struct driver_tree *tree,
                                   const char *soname);

/* The @soname that the loader of @tree would open or, failing that, was not allowed to. */
struct driver_library library_open(const struct driver_tree *tree, const char *soname);

/*
 * What the machine's sound @library needs from its own directory, as Jetson's does, where the
 * machine's loader does not look. Paths in subject->view, each after those that it needs.
 */
struct strings library_companions(struct subject *subject, const struct driver_tree *tree,
                                  const struct driver_library *library);

bool library_is_usable(const struct driver_library *library);

/* @module_version may be NULL. */
enum library_fit library_fit(const struct driver_library *library, enum platform platform,
                             const char *module_version);

/*
 * The existing directories where a driver may lie beyond the loader's reach, as paths in
 * subject->view: the configured ones, then those of the platforms.
 */
struct strings driver_extra_dirs(struct subject *subject, struct loader *loader);

/* False if the driver library @object is known not to work with the loaded module. */
bool driver_library_fits(struct subject *subject, struct loader *loader,
                         const struct object *object);

/* The highest CUDA major that the driver supports, or 0 if files do not show it. */
int driver_cuda_major(struct subject *subject, struct loader *loader);
