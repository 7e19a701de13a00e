/*
 * The facts that the doctor's detectors share. The detectors are in the files doctor-*.c.
 *
 * A healthy machine must get notes at most, so a detector that cannot tell says less.
 */
#pragma once

#include "diagnose/start.h"
#include "resolve/build/builders.h"
#include "resolve/resolve.h"

/* A line of ld.so.conf, or of a file in ld.so.conf.d, whose directory exists. */
struct configured {
    const char *file;
    const char *directory;
};

struct doctor {
    struct subject *subject;
    struct view *view;
    struct resolver *resolver;
    struct loader *loader;
    struct pythons *pythons;

    const struct start *start; /* Set for an image. */
    struct verdict verdict;
    const struct driver_report *driver;
    const struct copy *runtime; /* What `where cudart` gives, or NULL. */
    const struct copy *nvcc;    /* What `where nvcc` gives, or NULL. */
    struct linker linker;

    /* These hold only what bears on the packages that were named, if any were. */
    struct map focus; /* Those packages and all that they need, by their records' paths. */
    struct frameworks frameworks;
    struct cuda_packages packages;
    struct builders builders;
    ARRAY(struct configured) configured;

    struct findings findings;
    struct strings not_judged; /* What a detector could not tell, in words that follow "not". */
    bool driver_explained;     /* A finding stands in for the verdict. */
};

#define DETECTOR(name) void name(struct doctor *doctor);
#define WIDE_DETECTOR DETECTOR
#include "diagnose/detectors.def"
#undef WIDE_DETECTOR
#undef DETECTOR

/* Takes the doctor, and then the arguments of finding_new(). */
#define DOCTOR_REPORT(doctor, ...) FINDINGS_ADD(&(doctor)->findings, __VA_ARGS__)

/* Gathers the facts, which includes probing the driver. @focus is empty or from inventory_reach().
 */
struct doctor *doctor_new(struct resolver *resolver, struct map focus);

/*
 * For an image, which has a @start, or a running process: takes from their host what no file in
 * them can tell, which is the state of the GPUs.
 */
void doctor_ask_host(struct doctor *doctor, const struct start *start);

/* Whether @package bears on the packages that were named, as all do if none was. */
bool doctor_covers(const struct doctor *doctor, const struct distribution *package);

/* Such as "torchvision 0.20.1". */
const char *distribution_text(const struct distribution *package);

/* The file that put @library in ld.so.cache, if it would not be found without; or NULL. */
const char *doctor_configured_by(const struct doctor *doctor, const struct driver_library *library);

/* Gives @finding the causes that lie behind the loader's choice of @library, which may be NULL. */
void doctor_blame(const struct doctor *doctor, struct finding *finding,
                  const struct library *library);
