/*
 * What a question is about: a view of files, variables, a working directory, a Python, and whether
 * its code may be run. Every subject is made here or in containers.h, and all code below methods/
 * sees only this.
 */
#pragma once

#include "daemon/config/config.h"
#include "proto/json.h"
#include "view/paths.h"

/* Where programs are looked for when PATH cannot be relied on, as under sudo. */
#define SYSTEM_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

/* Where a root that is given no PATH has its Python. Images keep theirs in one of two places. */
#define IMAGE_PATH "/opt/venv/bin:/opt/conda/bin:" SYSTEM_PATH

enum variable_fault {
    VARIABLE_RELATIVE, /* An entry is relative, and there is no working directory. */
    VARIABLE_ABSENT,
    VARIABLE_UNREADABLE,
    VARIABLE_MISSPELT, /* It leads to the path only after repair. */
    VARIABLE_NO_ENVIRONMENT,
    VARIABLE_NO_PROGRAM,
    VARIABLE_CONTRADICTED, /* CUDA_PATH names another toolkit. */
};

struct bad_variable {
    enum variable_fault fault;
    const char *name;
    const char *path;
    const char *detail; /* Why it is unreadable, or the toolkit of CUDA_PATH. */
};

struct subject {
    struct view *view;
    const cJSON *variables;
    const char *cwd;
    const char *python; /* The interpreter or environment that the question names, or NULL. */
    const struct config *config;
    const char *root; /* Set for a tree that is not this machine, where nothing may be run. */
    bool is_image;    /* Commands for it cannot be run where the question was asked. */
    bool in_daemon;   /* Else the caller runs this worker, with the caller's rights. */
    struct prober *prober;
    const cJSON *python_path; /* The sys.path of a running Python, or NULL. */
    const struct subject
        *host; /* Of an image or a running process: where the question was asked. */
    int pid;   /* Of a running process. */

    ARRAY(struct bad_variable) bad_variables; /* Among those that variables.h has read. */
    struct map json_files;
};

struct subject *subject_new(struct subject model);

/* Gives IMAGE_PATH to a root that has no PATH, for questions about what its shell would run. */
void subject_assume_path(struct subject *subject);

/* The files of @subject, without a caller's variables, directory or Python. */
struct subject *subject_of_machine(const struct subject *subject);

/* The files that the process @pid of @host sees. Returns 0 or a negative errno. */
int subject_of_process(struct subject **process, const struct subject *host, int pid);

/*
 * The variable @name, or NULL. Clients send only those in proto/context.c, except for
 * SCOPE_PROCESS, which gets all.
 */
const char *subject_getenv(const struct subject *subject, const char *name);

/* Sets the variable @name in this subject alone. NULL unsets it. */
void subject_setenv(struct subject *subject, const char *name, const char *value);

/* Whether its lists of paths are within their limit. If not, the question is refused. */
bool subject_paths_fit(const struct subject *subject);

/* Returns @path tidy and absolute; NULL if it is relative and there is no working directory. */
const char *subject_path(const struct subject *subject, const char *path);

/* " inside the root R" for a root, to end a message about a path that was given; else "". */
const char *subject_root_phrase(const struct subject *subject);

/* The JSON object in the file at @path, or NULL. Each file is read once. */
const cJSON *subject_read_json(struct subject *subject, const char *path);

/* The value of @key in os-release(5), without its quotes; or NULL. */
const char *subject_os_release(const struct subject *subject, const char *key);

/* Whether this is a container, where the driver is the runtime's to provide. */
bool subject_is_container(const struct subject *subject);
