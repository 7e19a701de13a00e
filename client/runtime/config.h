/*
 * A bundle's config.json. It stays text throughout, so that fields unknown to us and integers of 64
 * bits come out as they went in.
 *
 * Each entry that the runtime adds has a mark, which runc and crun ignore and no engine can be made
 * to write. So a bundle that is started again loses the old entries and gets the present driver's.
 */
#pragma once

#include "common/str.h"
#include "proto/json.h"

#define CONFIG_JSON_SIZE_MAX (64 * 1024 * 1024)

struct config_mount {
    const char *source;
    const char *destination;
    bool is_volume; /* It is no tmpfs, so what is made in it outlives the container. */
};

/* What the engine wrote; the runtime's own entries are left out. */
struct container {
    const char *root; /* As it is written: absolute, or relative to the bundle. */
    const char *cwd;
    const cJSON *variables;
    const cJSON *annotations;
    ARRAY(struct config_mount) mounts;
    struct strings device_paths;
    bool privileged;
    bool shares_mounts; /* What it mounts can appear on the host. */
    bool has_leftovers; /* It has entries that config_patch() takes out. */
};

/* Reads the checked JSON object @text. */
struct container container_read(struct span text);

/*
 * Appends @text with the lists in the object @patch appended to their likes, and without marked
 * entries and NVIDIA's hook. A variable in @patch replaces those of its name.
 */
void config_patch(struct buffer *out, struct span text, const cJSON *patch);
