/* What pip and conda recorded of the files that they installed. Only likely packages are read. */
#pragma once

#include "catalog/catalog.h"
#include "formats/python.h"
#include "python/choice.h"

/* The limit of a RECORD, a METADATA and a conda package's record. */
#define RECORD_SIZE_MAX (64 * 1024 * 1024)

/* An installed wheel, or a conda package. */
struct distribution {
    const char *name; /* In lower case and with hyphens, such as "nvidia-nccl-cu12". */
    const char *version;
    const char *path;         /* Its .dist-info directory, or its record in conda-meta. */
    const char *conda_prefix; /* Set for a conda package. */
};

ARRAY_STRUCT(distributions, const struct distribution *);

/* Those in @site whose name matches one of the words in @patterns. Reads no file. */
struct distributions python_distributions(struct pythons *pythons, const char *site,
                                          const char *patterns);

/* Those in all of python_sites(). */
struct distributions python_all_distributions(struct pythons *pythons, const char *patterns);

/* The first of those, or NULL. */
const struct distribution *python_distribution(struct pythons *pythons, const char *patterns);

/* The files that the RECORD of @wheel lists. */
struct recorded_files python_recorded_files(struct pythons *pythons,
                                            const struct distribution *wheel);

/* The paths of those that are gone, among the ones whose name matches the fnmatch(3) @pattern. */
struct strings python_lost_files(struct pythons *pythons, const struct distribution *wheel,
                                 const char *pattern);

/* The conda packages in @prefix whose name starts with @start. Reads no file. */
struct distributions conda_distributions(struct view *view, const char *prefix, const char *start);

/* The version of the conda package called exactly @name in @prefix, or NULL. */
const char *conda_package_version(struct view *view, const char *prefix, const char *name);

/* The versions of those conda packages of @package in @prefix that list the relative @path. */
struct strings conda_owner_versions(struct subject *subject, const char *prefix,
                                    const struct package *package, const char *path);
