/*
 * The doctor: facts about the caller's machine, and rules that turn them into findings.
 *
 * An error is something that fails now, a warning something that fails for some programs or will
 * fail later, and a note is only worth knowing. A healthy machine must get notes at most, so a rule
 * that cannot tell says less. docs/doctor.md lists the ids, which are never renamed.
 */
#pragma once

#include "doctor/frameworks.h"
#include "driver/report.h"
#include "inspect/inspect.h"

#define FINDING_PATHS_MAX 16

struct finding {
    const char *id;
    enum severity severity;
    const char *message;
    const char *fix;
    const char *paths[FINDING_PATHS_MAX]; /* The one at fault first. NULLs are dropped. */

    /*
     * What lies behind it, as any text: a directory, a package. A later finding that shares a cause
     * only lends this one its severity and its first path, so one cause gives one finding.
     */
    const char *causes[2];
};

/* A line of ld.so.conf, or of a file in ld.so.conf.d, whose directory exists. */
struct configured {
    const char *file;
    const char *directory;
};

struct doctor {
    struct call *call;
    struct view *view;
    struct resolver *resolver;
    struct loader *loader;

    const struct driver_report *driver;
    const struct python *python; /* These three may be NULL. */
    const struct copy *runtime;  /* What `where cudart` gives. */
    const struct copy *nvcc;     /* What `where nvcc` gives. */
    struct strings sites;        /* Where that Python imports from. */
    struct frameworks frameworks;
    ARRAY(struct configured) configured;

    ARRAY(struct finding) findings; /* In the order of the rules. */
    bool driver_explained;          /* A finding stands in for the driver's verdict. */
};

/* facts.c */

/* Gathers the facts, which includes probing the driver. Returns NULL after call_fail(). */
struct doctor *doctor_new(struct call *call);

/* The first installed wheel whose name matches the fnmatch(3) @pattern, or NULL. */
const struct distribution *doctor_distribution(const struct doctor *doctor, const char *pattern);

/* The file that put @library in ld.so.cache, if it would not be found without; or NULL. */
const char *doctor_configured_by(const struct doctor *doctor, const struct driver_library *library);

/* The release of the toolkit that @copy is part of, as in releases.h; or 0. */
int doctor_level_of(const struct doctor *doctor, const struct copy *copy);

/* Whether the file at @path holds @text, as a library holds the names that it opens. Reads it. */
bool doctor_file_mentions(const struct doctor *doctor, const char *path, const char *text);

/* findings.c */

/* Adds @finding with the message that @format makes. */
PRINTF(3)
void doctor_report(struct doctor *doctor, struct finding finding, const char *format, ...);

/* Adds as many of @paths as there is room for. */
void finding_add_paths(struct finding *finding, struct strings paths);

/* Causes that several rules share. The last is NULL for a NULL @component. */
const char *cause_directory(const struct doctor *doctor, const char *directory);
const char *cause_library(const struct doctor *doctor, const struct library *library);
const char *cause_package(const struct component *component);

/* The findings, worst first. */
cJSON *findings_to_json(const struct doctor *doctor);
