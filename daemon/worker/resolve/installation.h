/* Installations: which one a directory belongs to, and which release of CUDA that is. */
#pragma once

#include "resolve/layout.h"

enum installation_type {
    INSTALLATION_WHEELS, /* Its path is a site directory. */
    INSTALLATION_CONDA,
    INSTALLATION_TOOLKIT,
    INSTALLATION_ROCM,
    INSTALLATION_SYSTEM,    /* /usr, which unrelated packages share. */
    INSTALLATION_DIRECTORY, /* Any other prefix or directory. */
};

/* There is one of these for each, so pointers can be compared. */
struct installation {
    enum installation_type type;
    const char *path; /* Without links. */
    majors_t majors;  /* None until installation_majors() has found them. */
};

const char *installation_type_name(enum installation_type type);

/* The release of CUDA or ROCm that @installation is, such as "12.4.1" or "13.0". */
const char *installation_version(struct resolver *resolver,
                                 const struct installation *installation);

/* The object in the version.json of the toolkit at @prefix, or NULL. Each file is read once. */
const cJSON *prefix_release_file(struct resolver *resolver, const char *prefix);

/* Whether @prefix has a compiler, headers or libraries of @family. */
bool prefix_has_toolkit(struct resolver *resolver, const char *prefix, enum family family);

/* The installation at the existing @prefix, or of the wheels in that site directory. */
const struct installation *installation_at(struct resolver *resolver, const char *prefix);
const struct installation *installation_of_site(struct resolver *resolver, const char *site);

majors_t installation_majors(struct resolver *resolver, const struct installation *installation);

/* The majors that the toolkit libraries in @directory show by their names; else MAJORS_ANY. */
majors_t directory_majors(struct resolver *resolver, const char *directory);

/* Follows links and shell wrappers from the program at @path. Returns a real path, or NULL. */
const char *program_target(struct view *view, const char *path);

/* The version that the catalog's @macros give in the header @directory, or NULL. */
const char *header_version(struct view *view, const char *directory, const char *macros);
