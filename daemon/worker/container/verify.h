/*
 * Holds CDI specs, any vendor's, against this machine. Only files are read: nothing is probed.
 *
 * A spec has at most one problem of each id, which lists the entries at fault:
 *
 *     cdi-unreadable     The file cannot be read.
 *     cdi-invalid        Runtimes drop the whole file.
 *     cdi-too-new        The installed podman drops the whole file.
 *     cdi-stale          A path is gone, or a file is not of the driver in use.
 *     cdi-wrong-major    A recorded device number is no longer the node's.
 *     cdi-wrong-gpu      A device is named by a UUID, and its node is now another GPU's.
 *     cdi-duplicate      Another file in its directory defines the same devices.
 */
#pragma once

#include "call.h"
#include "formats/cdi.h"

#define CDI_OWN_KIND "cudaq.local/gpu"

/* The oldest that has "hostPath" and names such as "0", and the newest that podman 4.3 reads. */
#define CDI_OWN_VERSION "0.5.0"

struct spec_entry {
    const char *entry;   /* Its place in the spec; "" for the whole. */
    const char *path;    /* The file that it is about, or NULL. */
    const char *message; /* A clause, such as "/usr/lib/libx.so.1.1 does not exist". */
};

struct spec_problem {
    const char *id;
    const char *spec;
    bool harmless;        /* For now: a later directory overrides all its devices. */
    const char *message;  /* Whole sentences, which name the spec and the first few entries. */
    const char *fix;      /* Lines for a shell. */
    struct strings paths; /* The spec, then the files that its entries are about. */
    ARRAY(struct spec_entry) entries;
};

struct spec_file {
    const char *path;
    int error; /* A negative errno if it could not be read. */
    bool overridden;
    struct cdi_spec spec;
};

struct verification {
    ARRAY(struct spec_file) files;
    ARRAY(struct spec_problem) problems;
};

/* The specs that runtimes read: those in /etc/cdi and /var/run/cdi. */
struct verification verify_standard_directories(struct call *call);

/* The spec at the absolute @path, or all that runtimes would read in that directory. */
struct verification verify_path(struct call *call, const char *path);
