/*
 * Finding CUDA's components for one caller. docs/search-order.md gives the rules.
 *
 * A resolver remembers all that it has seen and looks no further than a question needs, so ask one
 * resolver many questions. Everything is in the pool, and an unknown value is NULL.
 */
#pragma once

#include "call.h"
#include "catalog/catalog.h"
#include "formats/python.h"
#include "loader/loader.h"

struct resolver;

/*
 * Takes the variables of @call and its "python" param, if it has one. Returns NULL after
 * call_fail() only if that names no Python.
 */
struct resolver *resolver_new(struct call *call);

/* The model of the caller's loader. */
struct loader *resolver_loader(struct resolver *resolver);

/* The caller's Pythons. */

struct python {
    const char *executable; /* NULL where only the environment is known. */
    const char *prefix;
    const char *version;      /* As its directories spell it: "3.12" or "3.13t". */
    const char *conda_prefix; /* Its own or, for a venv, its base's. */
    bool is_venv;
    struct strings sites; /* The existing directories that it imports from, less PYTHONPATH. */
};

/* That of --python, VIRTUAL_ENV, or PATH if it is in a venv or conda environment; or NULL. */
const struct python *resolver_chosen_python(struct resolver *resolver);

/* The first python3 on PATH, unless that is the chosen one; or NULL. */
const struct python *resolver_other_python(struct resolver *resolver);

/* PYTHONPATH, the chosen Python's sites, then the other's. */
struct strings resolver_sites(struct resolver *resolver);

/* An installed wheel. */
struct distribution {
    const char *name; /* In lower case and with hyphens, such as "nvidia-nccl-cu12". */
    const char *version;
    const char *path; /* Its .dist-info directory. */
};

struct distributions {
    const struct distribution **items;
    size_t count;
};

/* Those in @site whose name matches the fnmatch(3) @pattern. Reads no file. */
struct distributions resolver_distributions(struct resolver *resolver, const char *site,
                                            const char *pattern);

/* The files that its RECORD lists. */
struct recorded_files resolver_recorded_files(struct resolver *resolver,
                                              const struct distribution *distribution);

/* Files, and what they belong to. */

enum installation_type {
    INSTALLATION_WHEELS, /* Its path is a site directory. */
    INSTALLATION_CONDA,
    INSTALLATION_TOOLKIT,
    INSTALLATION_ROCM,
    INSTALLATION_SYSTEM,    /* /usr, which unrelated packages share. */
    INSTALLATION_DIRECTORY, /* Any other prefix or directory. */
};

/* There is one of these for each, so pointers can be compared. */
struct installation {
    enum installation_type type;
    const char *path;                 /* Without links. */
    struct installation_notes *notes; /* The resolver's own. */
};

const char *installation_type_name(enum installation_type type);

/* The release of CUDA or ROCm that @installation is, such as "12.4.1" or "13.0". */
const char *installation_version(struct resolver *resolver,
                                 const struct installation *installation);

/* One copy of a component. */
struct copy {
    const struct component *component;
    const char *path; /* For headers and roots, a directory. */
    const char *real_path;
    const char *soname;
    const struct object *object; /* For a library. */
    const char *found_via; /* Such as "wheel" or "CUDA_HOME". NULL from resolver_identify(). */
    const struct installation *installation;
    majors_t majors;
    struct copy_notes *notes; /* The resolver's own. */
};

struct copies {
    const struct copy **items;
    size_t count;
};

/* Its version by all the records that speak of it; NULL if none does, or if they disagree. */
const char *copy_version(struct resolver *resolver, const struct copy *copy);

/* The major and minor of the CUDA that @copy is from; NULL if unknown or if it is no toolkit's. */
const char *copy_release(struct resolver *resolver, const struct copy *copy);

/* The wheels whose RECORD lists it. More than one means that they overwrote each other. */
struct distributions copy_owners(struct resolver *resolver, const struct copy *copy);

/*
 * Says what the shared library at @path is, or returns NULL if it is none of the catalog's. It
 * knows copies that auditwheel renamed, such as libcudart-1a2b3c4d.so.11.0, and stubs, but no
 * look-alikes.
 */
const struct copy *resolver_identify(struct resolver *resolver, const char *path);

/* Every usable copy of @component, of any major, in search order and each file once. */
struct copies resolver_copies(struct resolver *resolver, const struct component *component);

/* Questions. */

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

/* The query in the params of @call, as far as its method has them. */
struct query query_from_call(const struct call *call);

/* Read its "kind" and its "cuda". They return false after call_fail(). */
bool query_parse_kind(struct call *call, const struct query *query, enum kind *kind);
bool query_parse_cuda(struct call *call, const struct query *query, majors_t *majors);

/* One thing that a search met. */
struct step {
    const char *found_via;
    const char *path;        /* A file, or a place that has none. */
    const struct copy *copy; /* Set if the file is sound, even if it does not suit the question. */
    const char *reason;      /* Why the file was passed over, such as "is empty"; else NULL. */
};

struct steps {
    struct step *items;
    size_t count;
};

/* All that a full search for @component meets, whatever the major. */
struct steps resolver_steps(struct resolver *resolver, const struct component *component);

struct item {
    const struct component *component;
    const struct copy *copy;      /* NULL for a miss. */
    const char *soname;           /* What a program would pass to dlopen(). */
    const struct item *needed_by; /* NULL if it was asked for. */
    bool optional;                /* Only opened on demand: its absence is no failure. */
    bool spare;                   /* Under "all", a copy that would not have been the answer. */
    struct request *request;      /* The resolver's own. */
};

/* Something that did not stop the answer, but may stop other tools. */
struct warning {
    const char *id;       /* Such as "malformed-variable". */
    const char *variable; /* The one at fault, if any. */
    const char *message;
    const char *fix;
};

struct warnings {
    struct warning *items;
    size_t count;
};

struct answer {
    int cuda;                   /* 0 if no one major serves it, or none can be told. */
    const char *cuda_reason;    /* Such as "set by --cuda". */
    ARRAY(struct item *) items; /* Under "deps", each after all that it needs. */
    struct warnings warnings;   /* About the items. */
};

/* Returns NULL after call_fail() if @query is wrong, as with an unknown name. */
const struct answer *resolve(struct resolver *resolver, const struct query *query);

/* Whether @item was not found, and is more than optional. */
bool item_is_missed(const struct item *item);

/* The file at which a plain dlopen() of @item's soname would stop, usable or not; or NULL. */
const struct object *item_loader_object(struct resolver *resolver, const struct item *item);

/* What the search for @item met up to its copy; for a miss, all of it. */
struct steps item_steps(struct resolver *resolver, const struct item *item);

/* For a miss: lines that say why, name the copies that did not suit, and say how to install it. */
const char *item_hint(struct resolver *resolver, const struct answer *answer,
                      const struct item *item);

/* How to install @component for the CUDA @major, or 0, in the caller's kind of environment. */
const char *resolver_install_advice(struct resolver *resolver, const struct component *component,
                                    int major);

/* The same for a library that must have @soname, which the newest release may lack. */
const char *resolver_soname_advice(struct resolver *resolver, const struct component *library,
                                   const char *soname, int major);

/* The same for a version within @bounds, such as ">=9.1,<10" or "==9.*". */
const char *resolver_bounded_advice(struct resolver *resolver, const struct component *component,
                                    const char *bounds, int major);

/* What is wrong with the variables that were consulted so far or, with @all, with any of them. */
struct warnings resolver_variable_warnings(struct resolver *resolver, bool all);

/* What the searches so far could not read. These name no variable. */
struct warnings resolver_place_warnings(struct resolver *resolver);
