/* Where a Python imports from, by the rules of its site module but without running it. */
#pragma once

#include "subject/subject.h"

struct python {
    const char *executable; /* NULL where only the environment is known. */
    const char *prefix;
    const char *base;         /* The prefix that the interpreter was installed to, or NULL. */
    const char *version;      /* As its directories spell it: "3.12" or "3.13t". */
    const char *conda_prefix; /* Its own or, for a venv, its base's. */
    bool is_venv;
    bool made_by_uv;
    bool uses_base_sites; /* It imports from the user's site and from those of its base. */
    bool sites_known;
    struct strings sites; /* The existing directories that it imports from, less PYTHONPATH. */
};

/* These leave the sites out, since listing them reads the home directory. */
struct python *python_of_interpreter(struct subject *subject, const char *executable);
struct python *python_of_prefix(struct subject *subject, const char *prefix);

/* Lists the sites of @python unless that is done, and returns it. Accepts NULL. */
const struct python *python_with_sites(struct subject *subject, struct python *python);

/* The path by which @python is run, whether or not a file is there. */
const char *python_program(const struct python *python);
