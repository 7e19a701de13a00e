/*
 * The Python packages that bring CUDA code of their own, and what each would load on import.
 *
 * Python is never run. What a package does before the loader takes over, such as opening a wheel's
 * library by its path, is modelled by a row in frameworks.c.
 */
#pragma once

#include "formats/metadata.h"
#include "inspect/inspect.h"

struct doctor;

enum framework_flags {
    OWN_KERNELS = 1 << 0,   /* Its file must have code for the GPU: it compiles none itself. */
    USER_PRELOADS = 1 << 1, /* Its users often preload its libraries, as by importing torch. */
    GPU_OPTIONAL = 1 << 2,  /* The same build serves people who want no GPU. */
};

/* A library that a framework opens on demand and would not get. */
struct lack {
    const struct component *library;
    const struct copy *unreachable; /* An installed copy that would serve, or NULL. */
};

struct framework {
    const char *title; /* "PyTorch" */
    unsigned flags;
    const struct distribution *distribution;
    const char *site;
    const char *file;                 /* The one that uses CUDA. */
    int major;                        /* The CUDA that it was built for, or 0. */
    int level;                        /* The same with its minor, if it states that; else 0. */
    struct requirements requirements; /* Of one that refuses older releases than these. */
    struct inspection *inspection;
    ARRAY(struct lack) lacks;
};

struct frameworks {
    struct framework *items;
    size_t count;
};

/* Finds and inspects the CUDA builds among the wheels of doctor->sites. */
struct frameworks frameworks_find(const struct doctor *doctor);

/* Whether any of @frameworks loads the file at @real_path. */
bool frameworks_load(struct frameworks frameworks, const char *real_path);

/* The interpreter that opens their libraries, or NULL. */
const char *frameworks_host(const struct doctor *doctor);
