/* What the files of resolve/ share, and nobody else needs. */
#pragma once

#include "common/map.h"
#include "common/text.h"
#include "common/version.h"
#include "resolve/places.h"
#include "resolve/resolve.h"

struct resolver {
    struct call *call;
    struct view *view;
    struct loader *loader;
    struct warnings variable_warnings;
    struct warnings place_warnings; /* About what searches could not read. */

    /* All the rest is filled in when it is first needed. */
    struct places *stages[STAGE_COUNT];
    struct strings *path_dirs;
    struct pythons *pythons;
    struct map scans;         /* By kind and name. */
    struct map installations; /* By type and path. */
    struct map distributions; /* By site directory. */
    struct map closed;        /* The unreadable paths that were warned of. */
    struct map records;       /* Parsed files, by path. */
};

/* resolver.c */

PRINTF(5)
void warnings_add(struct warnings *warnings, const char *id, const char *variable, const char *fix,
                  const char *format, ...);

/* " inside the root R" under --root, for a message about a path that was given; else "". */
const char *resolver_root_phrase(const struct resolver *resolver);

/* If an earlier lookup was refused and that of @path is too, the directory in the way; or NULL. */
const char *resolver_closed_directory(struct resolver *resolver, const char *path);

/* Warns, once, that the search could not read @path. */
void resolver_warn_of_closed(struct resolver *resolver, const char *path);

/* Whether @path exists and its real path is not yet in @seen, which it then joins. */
bool resolver_first_visit(struct resolver *resolver, struct map *seen, const char *path);

/* Whether both exist and are one file once links are followed. */
bool resolver_same_file(struct resolver *resolver, const char *a, const char *b);

/* The JSON file at @path, or NULL. Each is read once. */
const cJSON *resolver_read_json(struct resolver *resolver, const char *path);

/* If the last components of @path match the fnmatch(3) @pattern, returns what precedes them. */
const char *path_strip(const char *path, const char *pattern);

/* view_glob(), but the highest version first. */
struct strings resolver_glob_newest(struct resolver *resolver, const char *directory,
                                    const char *pattern);

/* variables.c: these note what is wrong with a variable, so call each once. */

/* The prefixes that the variable @name means, however it is spelt. */
struct strings variable_prefixes(struct resolver *resolver, const char *name);

/* The existing directory that the variable @name holds, or NULL. */
const char *variable_directory(struct resolver *resolver, const char *name);

/* The prefix of the venv or conda environment that the variable @name means, or NULL. */
const char *variable_environment(struct resolver *resolver, const char *name);

/* The compiler that NVCC names, or NULL. */
const char *variable_nvcc(struct resolver *resolver);

/* The absolute directories in a list like PATH, where an empty entry is the current one. */
struct strings variable_search_list(struct resolver *resolver, const char *name);

/* The directories of PATH. May be called freely. */
struct strings resolver_path_dirs(struct resolver *resolver);

/* The next program called @name on PATH, from the entry *@index on; or NULL. */
const char *resolver_which(struct resolver *resolver, const char *name, size_t *index);

/* python.c and sites.c */

/* Makes @path, an interpreter or an environment, the chosen Python. False if it is neither. */
bool resolver_choose_python(struct resolver *resolver, const char *path);

/* Whether the chosen Python is that of the "python" param. */
bool resolver_python_is_explicit(struct resolver *resolver);

struct python *python_of_interpreter(struct resolver *resolver, const char *executable);
struct python *python_of_prefix(struct resolver *resolver, const char *prefix);

/* installation.c */

/* The prefix in which @directory is a usual place, as /opt/cuda is for /opt/cuda/lib64; or NULL. */
const char *prefix_of_directory(const char *directory);

/* Whether @prefix is /usr or the like, whose directories are large and hold unrelated packages. */
bool prefix_is_system(const char *prefix);

/* Whether @prefix has a compiler, headers or libraries of @family. */
bool prefix_has_toolkit(struct resolver *resolver, const char *prefix, enum family family);

/* The installation at the existing @prefix, or of the wheels in that site directory. */
const struct installation *installation_at(struct resolver *resolver, const char *prefix);
const struct installation *installation_of_site(struct resolver *resolver, const char *site);

majors_t installation_majors(struct resolver *resolver, const struct installation *installation);

/* The majors that the toolkit libraries in @directory show by their names; else MAJORS_ANY. */
majors_t directory_majors(struct resolver *resolver, const char *directory);

/* copy.c */

struct copy_notes {
    const struct place *place; /* NULL if no search found it. */
    const char *file;          /* What stands for it: a header, or the program behind a wrapper. */
    const char *site;          /* For a wheel's file, the site directory and the path below it. */
    const char *in_site;
    const char *version;
    bool version_known;
    bool is_empty; /* Its file has no bytes. Never so for a usable library. */
};

/* Describes what is at @path. @object is NULL unless it is a library. */
const struct copy *copy_new(struct resolver *resolver, const struct component *component,
                            const struct place *place, const char *path,
                            const struct object *object);

/* Whether @copy is an empty file that serves only if no other does. A header is just a marker. */
bool copy_is_last_resort(const struct copy *copy);

/* Follows links and shell wrappers from the program at @path. Returns a real path, or NULL. */
const char *program_target(struct resolver *resolver, const char *path);

/* records.c */

/* The distributions of @package in @site. */
struct distributions package_distributions(struct resolver *resolver, const char *site,
                                           const struct package *package);

/* Those of copy_owners() whose record fits the file as it is now. */
struct distributions copy_true_owners(struct resolver *resolver, const struct copy *copy);

/* The versions of the conda packages that own @copy. */
struct strings copy_conda_versions(struct resolver *resolver, const struct copy *copy);

/* The version of the conda package called exactly @name in @prefix, or NULL. */
const char *conda_package_version(struct resolver *resolver, const char *prefix, const char *name);

/* version.c */

/* The version that the catalog's @macros give in the header @directory, or NULL. */
const char *header_version(struct resolver *resolver, const char *directory, const char *macros);
