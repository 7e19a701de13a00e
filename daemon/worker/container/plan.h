/*
 * What a container needs of this machine: files to bind, device nodes and variables.
 *
 * Nothing runs in the container to finish the job, so no link or cache can be made there. Instead a
 * library is bound onto each name that it goes by, in each directory that some C library searches
 * by default. No request can choose a host path: it only selects among what the machine has.
 */
#pragma once

#include "common/map.h"
#include "container/roles.h"
#include "driver/report.h"
#include "resolve/resolve.h"

enum mount_kind {
    MOUNT_LIBRARY,
    MOUNT_PROGRAM,
    MOUNT_FIRMWARE,
    MOUNT_SOCKET, /* Or a directory of them. The only kind that is writable. */
    MOUNT_CONFIG,
    MOUNT_DIRECTORY,
};

struct mount {
    enum mount_kind kind;
    const char *host_path; /* In call->view, and with no link in it. */
    unsigned capabilities;
    const struct object *object; /* For a library. */
    struct strings container_paths;
};

struct mounts {
    struct mount **items;
    size_t count;
};

struct node_grant {
    const char *host_path;
    const char *container_path;
    struct stat stat;
};

struct node_grants {
    struct node_grant *items;
    size_t count;
};

/* What can be given to a container: a GPU, or an instance of one that is in MIG mode. */
struct device {
    const char *name; /* "0", or "0:1". */
    const char *uuid;
    const struct gpu *gpu;
    const struct mig_instance *instance;
    struct node_grants nodes;
    const char *trouble; /* Why it cannot be given, as a clause; else NULL. */
};

struct devices {
    const struct device **items;
    size_t count;
};

struct plan {
    struct call *call;
    const struct driver_report *driver;
    unsigned capabilities;

    /* The driver's state for containers. Unless it is ok, all that follows is empty. */
    bool ok;
    struct driver_verdict verdict;
    const char *version; /* Of the files. NULL where their names do not tell. */

    struct mounts mounts;
    struct node_grants shared_nodes;
    struct devices devices;
    struct strings env;
    struct warnings warnings;

    struct map taken; /* Container paths. */
};

/* Asks the machine's driver, with @flags as in report.h. The caller's variables play no part. */
struct plan *plan_make(struct call *call, unsigned capabilities, unsigned flags);

/* Text that changes whenever a plan would. It neither probes nor wakes a GPU. */
const char *plan_fingerprint(struct call *call, unsigned capabilities);

/* The directories in which a container finds the libraries, the preferred one first. */
struct strings plan_library_dirs(const struct plan *plan);

/* The mount that provides @soname, or NULL. */
struct mount *plan_find_library(const struct plan *plan, const char *soname);

/*
 * Reads @text as NVIDIA_VISIBLE_DEVICES; NULL is "all". Returns NULL and fills in @chosen, or
 * returns what is wrong with the text. A named device that cannot be given fails the plan instead,
 * and "void" empties it.
 */
const char *plan_select(struct plan *plan, const char *text, struct devices *chosen);

/* The nodes of @devices, each once, after those in @first. */
struct node_grants devices_nodes(struct node_grants first, struct devices devices);

/* For the files that fill in a plan. */

/* The host path of the file that @path leads to in @tree, which must exist. */
const char *plan_host_path(const struct plan *plan, const struct driver_tree *tree,
                           const char *path);

/* Adds the file that @path leads to in @tree, which must exist. It has no container path yet. */
struct mount *plan_add_mount(struct plan *plan, enum mount_kind kind,
                             const struct driver_tree *tree, const char *path,
                             unsigned capabilities);

/* Empties @plan, and has @fault say why. */
void plan_fail(struct plan *plan, const struct driver_verdict *fault);

/* Has @mount appear at @container_path, unless something else does. */
void plan_bind(struct plan *plan, struct mount *mount, const char *container_path);

/* Binds @mount at @name in each of the library directories. */
void plan_bind_library(struct plan *plan, struct mount *mount, const char *name);

PRINTF(4)
void plan_warn(struct plan *plan, const char *id, const char *fix, const char *format, ...);
