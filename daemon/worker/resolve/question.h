/* A query, its answer, and the question that leads from one to the other. */
#pragma once

#include "resolve/scan.h"

struct query {
    struct strings names; /* With none and no file, the answer is only a major. */
    const char *file; /* A library to take as it is. It is no item unless the catalog knows it. */
    const char *kind; /* These three as the params of "where" spell them. */
    const char *cuda;
    const char *pins;
    bool all;
    bool deps;
    bool loader;
};

/* These read a query's "kind" and its "cuda". They return NULL, or what is wrong with it. */
const char *query_parse_kind(const struct query *query, enum kind *kind);
const char *query_parse_cuda(const struct query *query, majors_t *majors);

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

struct item {
    const struct component *component;
    const struct copy *copy;      /* NULL for a miss. */
    const char *soname;           /* What a program would pass to dlopen(). */
    const struct item *needed_by; /* NULL if it was asked for. */
    bool optional;                /* Only opened on demand: its absence is no failure. */
    bool spare;                   /* Under "all", a copy that would not have been the answer. */
    struct request *request;      /* The resolver's own. */
};

/* A part that was sought for @parent, and found only in another installation. */
struct foreign_part {
    const struct copy *parent, *part;
};

struct answer {
    const char *error; /* What is wrong with the query. If set, the rest means nothing. */
    const struct question *question;
    int cuda;                   /* 0 if no one major serves it, or none can be told. */
    const char *cuda_reason;    /* Such as "set by --cuda". */
    ARRAY(struct item *) items; /* Under "deps", each after all that it needs. */
    ARRAY(struct foreign_part) foreign_parts;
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

/* Checks the query and fills in the rest. Returns false after setting the answer's error. */
bool question_parse(struct question *question);

/* A malformed pin for @component becomes the answer's error. */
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

/* deps.c: puts the items of @asked into the answer, each after what it needs. */
void answer_add_with_dependencies(struct question *question, struct item **asked, size_t count);

/* major.c: narrows question->majors. */
void question_choose_major(struct question *question);
