/*
 * Which Python a subject would run. Nothing is read until it is needed, and a Python's sites are
 * listed only when one of these functions returns it.
 */
#pragma once

#include "python/sites.h"

struct pythons {
    struct subject *subject;
    struct python *chosen, *on_path;
    bool chosen_known, on_path_known;
    struct map distributions, records; /* For records.c. */
    struct inventory *inventory;       /* For inventory.c. */
};

/* Returns NULL if the subject names a Python and there is none at that path. */
struct pythons *pythons_new(struct subject *subject);

/* That of --python, VIRTUAL_ENV, or PATH if it is in a venv or conda environment; or NULL. */
const struct python *python_chosen(struct pythons *pythons);

/* The first python3 on PATH, unless that is the chosen one or sys.path is known; or NULL. */
const struct python *python_other(struct pythons *pythons);

/* The chosen Python or else the other, which is the one that imports would run in; or NULL. */
const struct python *python_in_use(struct pythons *pythons);

/* The subject's sys.path if it is known; else PYTHONPATH, then the sites of @python, if any. */
struct strings python_search_path(struct pythons *pythons, const struct python *python);

/* The existing directories in the search path of python_in_use(), each once. */
struct strings python_sites(struct pythons *pythons);
