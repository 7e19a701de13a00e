/* What the runtime needs to know of a command line that is meant for runc or crun. */
#pragma once

#include <stdbool.h>

struct arguments {
    bool starts_container; /* The command is create, run or restore. */
    bool wants_version;
    const char *bundle;
    const char *config; /* In the bundle, unless it is absolute. */
    const char *log;    /* NULL if the engine reads standard error. */
    bool logs_json;
};

struct arguments arguments_read(char *const argv[]);
