/* Reading the CDI specs of any vendor. */
#pragma once

#include "common/map.h"
#include "formats/cdi.h"
#include "view/view.h"

#define CDI_OWN_KIND "cudaq.local/gpu"
#define CDI_NVIDIA_KIND "nvidia.com/gpu"

/* The oldest that has "hostPath" and names such as "0", and the newest that podman 4.3 reads. */
#define CDI_OWN_VERSION "0.5.0"

struct spec_file {
    const char *path;
    int error;       /* A negative errno if it could not be read. */
    bool overridden; /* A later directory defines all its devices. */
    struct cdi_spec spec;
};

ARRAY_STRUCT(spec_files, struct spec_file);

/* The specs that runtimes read: those in /etc/cdi and /var/run/cdi. */
struct spec_files specs_read_standard(struct view *view);

/* The spec at the absolute @path, or all that runtimes would read in that directory. */
struct spec_files specs_read(struct view *view, const char *path);

/* The specs beside the file @path, if runtimes look there. Elsewhere they may be its old copies. */
struct spec_files specs_read_neighbours(struct view *view, const char *path);

/* Notes @file in @owners for each device that has no file yet. Runtimes never see a flawed file's.
 */
void specs_claim(struct map *owners, const struct spec_file *file);

/* The file in @directory that has claimed the device @name of @file, or NULL. */
const struct spec_file *specs_owner(const struct map *owners, const char *directory,
                                    const struct spec_file *file, const char *name);

/* Which CDI specs the installed podman can read, learnt without running it. */
struct podman {
    const char *label;       /* "podman 4.3.1", or "podman". */
    const char *cdi_version; /* The newest that it reads. NULL if it is absent or does not show. */
};

struct podman podman_find(struct view *view);
