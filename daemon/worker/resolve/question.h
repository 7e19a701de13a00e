/* A query on its way to an answer. */
#pragma once

#include "resolve/scan.h"

/* What CuPy's _wheel.json says of one library. */
struct pin {
    const char *version;
    const char *oldest; /* The oldest wheel that will do. */
    const char *file;   /* The name that the file has outside wheels, or NULL. */
    const char *tree;   /* Its prefix in the cuda_lib tree, or NULL if that is not to be used. */
};

/* One name, or one dependency. */
struct request {
    const struct component *component;
    const char *file_name; /* A soname or full name that the copy must have, or NULL. */
    const char *link_name; /* Set if the name given ends in a bare ".so". */
    const char *release;   /* The major and minor that a wheel's headers must be of, or NULL. */
    const char *minor;     /* The major and minor that it had better be of, or NULL. */
    const char *series;    /* How an add-on's version must start, or NULL. */
    const struct pin *pin;
    majors_t majors;   /* Those that were looked for. */
    struct scan *scan; /* Where it was looked for. */
    bool by_loader;
    const struct copy *unreachable; /* Under by_loader, the copy that the loader misses. */
};

struct question {
    struct resolver *resolver;
    const struct query *query;
    const cJSON *pins;
    const char *release; /* Such as "12.4", if the question names a minor. */
    const char *minor;   /* The same, if --cuda names it. */
    ARRAY(struct request *) requests;

    majors_t majors;   /* Those still possible. */
    bool major_named;  /* By --cuda, the pins or a soname. */
    bool major_is_own; /* Limited by the chosen Python or conda environment. */
    bool tools_decide; /* No name is bound to the major, so programs and roots choose it. */
    bool mixes;        /* --cuda any. */
    struct answer *answer;
};

/* question.c */

/* Checks the query and fills in the rest. Returns false after call_fail(). */
bool question_parse(struct question *question);

struct request *request_new(const struct question *question, const struct component *component);

/* Whether @component has to be of the question's major. Programs and roots only should be. */
bool component_is_bound(const struct component *component);

/* Why the sound @copy does not suit @request, whatever its major; or NULL. */
const char *request_objection(struct resolver *resolver, const struct request *request,
                              const struct copy *copy);

/* Why @request would rather have a later copy than @copy, which suits it; or NULL. */
const char *request_reservation(struct resolver *resolver, const struct request *request,
                                const struct copy *copy);

/*
 * The first copy in its scan that suits @request and is of one of @majors, or NULL. One about which
 * it has a reservation comes last.
 */
const struct copy *request_find(struct resolver *resolver, const struct request *request,
                                majors_t majors);

/* advice.c: one line on how to get what @request missed, for the CUDA @major or, if 0, for any. */
const char *request_advice(struct resolver *resolver, const struct request *request, int major);

/* pins.c */

/* Reads the pins that the query names. Returns false after call_fail(). */
bool question_read_pins(struct question *question);
const struct pin *pin_find(const struct question *question, const struct component *component);
const char *pin_objection(struct resolver *resolver, const struct pin *pin,
                          const struct copy *copy);

/* major.c: narrows question->majors by the rule that one major serves all names. */
void question_choose_major(struct question *question);

/* warn.c: adds the warnings about the items of the answer. */
void question_warn(struct question *question);

/* deps.c: puts the items of @asked into the answer, each after what it needs. */
void answer_add_with_dependencies(struct question *question, struct item **asked, size_t count);
