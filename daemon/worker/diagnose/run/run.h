/* What a watched run of the user's command did. These are facts; judge.h weighs them. */
#pragma once

#include "common/map.h"
#include "diagnose/run/misses.h"
#include "proto/json.h"

/* A call that the driver logged as failing. */
struct driver_error {
    const char *call, *name;
    int code;
    const char *text; /* All its lines. */
};

struct run {
    const struct trace *trace;
    struct traced_programs programs;
    const char *error_text;
    ARRAY(struct driver_error) driver_errors;

    bool failed; /* It ended badly, and not because it was asked to stop. */
    bool reached_driver;
    ARRAY(struct load_step) loaded; /* Each file once. */
    struct map loaded_names;
    struct failures failures;
};

/* Returns 0, or a negative errno if there is no trace at @path. */
int run_read(struct run **run, const char *path, const char *error_text, struct strings driver_log);

/* The variables of the program that matters most, without those for watching it; or NULL. */
cJSON *run_variables(const struct run *run);

/* The Python environment of the run's packages, or else of its interpreter. It may be relative, or
 * NULL. */
const char *run_python(const struct run *run);

/* Whether it is known that no watched program started CUDA. */
bool run_stayed_off_gpu(const struct run *run);

/* What could not be watched, in words that follow "not judged". */
struct strings run_unwatched(const struct run *run);
