/*
 * What a file would load, or a process has loaded, and what is wrong with that. Nothing is run.
 *
 * This is the analysis alone, for the methods inspect and doctor. Everything is in the pool, and an
 * unknown value is NULL. docs/inspect.md lists the ids of the problems.
 */
#pragma once

#include "common/map.h"
#include "formats/fatbin.h"
#include "resolve/resolve.h"

enum library_state {
    LIBRARY_OK,
    LIBRARY_MISSING,
    LIBRARY_UNUSABLE, /* hit.object->problem says how. */
    LIBRARY_STUB,
    LIBRARY_DELETED, /* These two only in a process, which still has the old file. */
    LIBRARY_REPLACED,
};

/* One file of an inspection: the inspected one, or a library. */
struct library {
    const char *name;                  /* What it was first asked for by. */
    const char *path;                  /* NULL if it was not found. */
    const struct component *component; /* Set for CUDA's libraries, found or not. */
    const struct copy *copy;           /* Set for those of them that are there and sound. */
    const char *version;
    enum library_state state;

    /* The rest is not set for a process. */
    struct loader_hit hit;
    bool preloaded;
    const char *preload_list;     /* The variable or file that names it, if one does. */
    const struct library *parent; /* The first file that needs it; NULL for the inspected one. */
    ARRAY(struct library *) needs;
    const struct loader_scope *scope; /* Set if it would load. For loader_search() on its behalf. */
};

enum severity {
    SEVERITY_ERROR,
    SEVERITY_WARNING,
    SEVERITY_NOTE,
};

const char *severity_name(enum severity severity);

struct problem {
    const char *id; /* Such as "missing-symbol". */
    enum severity severity;
    const char *message;
    const char *fix;
    struct strings paths;          /* Those at fault, the most guilty first. */
    const struct library *culprit; /* The library that lacks something or is lacking, if known. */
    const struct library *victim;  /* The file that needs it, if any. */
    struct strings symbols;        /* The symbols or symbol versions that are missing. */
    bool needs_release;            /* No installed copy of the culprit has those symbols. */
    bool splits_package; /* The user's settings bring in a part of another version of a package. */
};

struct inspection {
    struct view *view;
    struct resolver *resolver;
    struct library *file;              /* NULL for a process. */
    ARRAY(struct library *) libraries; /* In the order of loading, from the file itself on. */
    ARRAY(struct problem) problems;    /* The worst first. */
    bool loads;                        /* Whether the loader would accept the file. */
    struct map fatbins;                /* For code.c. */
};

/* For a library that is not opened by a plain program. All zeroes is the plain case. */
struct inspect_options {
    const char *host; /* The program that opens it, such as a Python, whose DT_RPATH counts. */
    struct strings preloads; /* Names or paths of what is open by then, as after LD_PRELOAD. */
};

/*
 * Follows the needs of the file at the absolute @path, as the caller's loader would. A file that is
 * absent or is not ELF gives an inspection with that problem. @options may be NULL.
 *
 * Takes some 50 ms for PyTorch, nearly all for symbols. Nothing of that is shared between calls,
 * so inspect the one file that needs the others, or name them as preloads.
 */
struct inspection *inspect_file(struct call *call, struct resolver *resolver, const char *path,
                                const struct inspect_options *options);

/*
 * Lists the CUDA libraries that the process @pid has mapped, with paths as it sees them. Returns 0,
 * -ENOENT if there is no such process, or another negative errno.
 */
int inspect_process(struct call *call, int pid, struct inspection **result);

/*
 * Adds a warning for each of CUDA's libraries that the inspected file names for dlopen() and would
 * not get, where what is installed shows that this is a mistake. It reads the file's strings.
 */
void inspection_check_opened(struct inspection *inspection);

/* For a driver library that is an empty file. */
#define FIX_PLACEHOLDER                                                                            \
    "Start the container with the host's GPUs, whose driver is then mounted over it.\n"            \
    "Rebuild the image under runc, not under NVIDIA's runtime, to be rid of it."

/* The command that puts @directory first in LD_LIBRARY_PATH. */
const char *fix_library_path(const char *directory);

/* The newest version of glibc that @object needs, such as "2.34"; NULL if it needs none. */
const char *glibc_needed_by(struct view *view, const struct object *object);

/* The tree's version of glibc or, if its loader does not say, the newest that its libc defines. */
const char *glibc_provided(struct view *view, struct loader *loader);

/* GPU code. */

/* A GPU to judge code for, with the driver and the variables that it would run under. */
struct target {
    const char *name; /* NULL for one that is only supposed. */
    int index;        /* Negative likewise. */
    int capability;   /* 86 is 8.6. */
    int level;        /* The driver's, such as 12040. If 0, it is taken to compile any PTX. */
    bool no_ptx;      /* CUDA_DISABLE_PTX_JIT */
    bool only_ptx;    /* CUDA_FORCE_PTX_JIT */
};

struct targets {
    struct target *items;
    size_t count;
};

/* A target without a name, under the caller's variables. */
struct target target_new(const struct call *call, int capability, int level);

/* The GPUs of @report whose compute capability is known. */
struct driver_report;
struct targets targets_of_driver(const struct call *call, const struct driver_report *report);

enum verdict {
    VERDICT_NO_KERNELS, /* The file has none to judge, or does not show them. */
    VERDICT_NATIVE,
    VERDICT_PTX,     /* All its kernels run, some or all once the driver has compiled them. */
    VERDICT_PARTIAL, /* Usual in NVIDIA's libraries, which pick their kernels by GPU. */
    VERDICT_NONE,
};

/* The counts are of containers with kernels. */
struct coverage {
    enum verdict verdict;
    size_t native, ptx, missing;
    /* If PTX would serve one of the missing but for the driver's age, its version. */
    int ptx_version;
};

/* Whether any file of @inspection has kernels. If not, there is no need to find the GPUs. */
bool inspection_has_kernels(struct inspection *inspection);

/* The code in @library, read once. Empty if it has none or does not show it. Never NULL. */
const struct fatbin *library_fatbin(struct inspection *inspection, const struct library *library);

struct coverage fatbin_coverage(const struct fatbin *fatbin, const struct target *target);

/* One kind of entry, with the number of them. For PTX, entry.ptx_version is the newest. */
struct architecture {
    struct fatbin_entry entry;
    size_t count;
};

struct architectures {
    struct architecture *items;
    size_t count;
};

/* Cubins, then PTX, lowest first. Unless @all is set, containers without kernels are left out. */
struct architectures fatbin_architectures(const struct fatbin *fatbin, bool all);

/*
 * Adds a problem for each file that lacks code for one of @targets: an error for the inspected
 * file, and a warning for a library of it, since that may never be called.
 */
void inspection_check_code(struct inspection *inspection, struct targets targets);

/* Words for messages. */

/* Its path, then its version if that is known: "/opt/x/libcublas.so.12 (12.4.5.8)". */
const char *library_text(const struct library *library);

/* How the loader came to @library, such as "from LD_LIBRARY_PATH". */
const char *library_origin_text(const struct library *library);

/* What of the user's settings chose @library, as "/opt/lib from LD_LIBRARY_PATH"; or NULL. */
const char *library_setting(const struct library *library);
