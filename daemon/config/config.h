/* cudaqd.conf: text in, settings out. The daemon and the worker both read it with this. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define CONFIG_FILE "/etc/cudaq/cudaqd.conf"
#define CONFIG_SIZE_MAX (64 * 1024)
#define CONFIG_SIZE_TEXT "64 KiB"

/* Absolute paths, in the file's order. */
struct config_paths {
    char **items;
    size_t count;
};

/* Times are in seconds. */
struct config {
    struct config_paths prefixes;     /* More toolkits. */
    struct config_paths library_dirs; /* More directories of driver libraries, in driver_root. */
    char *driver_root;                /* A driver container's tree; NULL for the machine's own. */
    char *device_root;                /* The directory that holds dev/; NULL for "/". */
    bool probe;
    unsigned probe_timeout;
    unsigned probe_interval; /* 0: a success is not repeated for its age. */
    unsigned connections_per_user;
    unsigned subscriptions_per_user;
    unsigned workers;
    unsigned worker_timeout;
    unsigned cache_mib;
};

struct config_error {
    int line;
    char cause[256];
};

/*
 * Fills @config from the @size bytes of @text, over the defaults. Returns 0, or a negative errno
 * with @error filled in and nothing to release.
 */
int config_init(struct config *config, const char *text, size_t size, struct config_error *error);
void config_deinit(struct config *config);

/* Like strerror(), for the positive @error that reading the file gave. It names the limit. */
const char *config_read_fault(int error);

/* Ends the sentence "KEY names @path, which ...", for a path that gave the positive @error. */
const char *config_path_fault(const char *path, int error);
