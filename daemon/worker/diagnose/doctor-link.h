/* What the doctor makes of the faults of an inspection. */
#pragma once

#include "diagnose/doctor.h"

/* The faults of @inspection that concern the doctor, worst first. @framework may be NULL. */
struct findings doctor_link_faults(struct doctor *doctor, struct inspection *inspection,
                                   const struct framework *framework);

/* All that one package misses is one finding, which has the fix for each. */
struct shortage {
    const char *title;

    /* What the fixes install goes by these. */
    const struct distribution *distribution;
    struct needs needs;
    int major, level;
    bool finds_wheels;

    struct finding *first;
    struct strings more; /* The names of all that it misses. */
};

/* An empty shortage for @package. */
struct shortage package_shortage(const struct cuda_package *package);

/* Whether there is no GPU, and @package is known to serve people who want none. */
bool package_can_do_without_gpu(const struct doctor *doctor, const struct cuda_package *package);

/* The fix that installs @library, under @soname unless that is NULL, for the package. */
struct fix shortage_advise(struct doctor *doctor, const struct shortage *shortage,
                           const struct component *library, const char *soname);

/* Adds the finding that the library called @name is @missing. */
void shortage_add(struct doctor *doctor, struct shortage *shortage, struct finding *missing,
                  const char *name);

void shortage_report(struct doctor *doctor, const struct shortage *shortage);

/* Whether @fault lies in one of the driver's libraries, and not in how a container was started. */
bool fault_is_of_driver(const struct finding *fault);
