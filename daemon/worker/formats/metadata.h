/* What a wheel or a conda package asks to have installed. Results are in the pool. */
#pragma once

#include "common/str.h"
#include "formats/bounds.h"

struct requirement {
    const char *name;      /* In lower case and with hyphens, as a distribution's. */
    const char *spec;      /* Its bounds as they are written, for an installer; "" if none. */
    struct bounds bounds;  /* The same in plain numbers; none if they cannot be read. */
    const char *minimum;   /* The lowest version that meets it, such as "9.8"; or NULL. */
    struct strings extras; /* Those that it asks of that distribution. */
    const char *marker;    /* The condition under which it holds, for markers.h; or NULL. */
};

ARRAY_STRUCT(requirements, struct requirement);

#define REQUIREMENTS_MAX 10000

/* The Requires-Dist fields of a wheel's METADATA, up to one past the limit. @text may be NULL. */
struct requirements metadata_requirements(const char *text);

/* Reads an entry of a conda record's "depends", such as "pytorch >=2.7.1,<2.8.0a0 cuda*". */
struct requirement conda_requirement(const char *text);
