/* Mounts and device nodes as entries of an OCI config.json. */
#pragma once

#include "container/plan.h"

/*
 * Adds the "options" with which @mount is bound, to an OCI or CDI entry. NULL is a plain file.
 * Unless it @is_private, the bind takes its propagation from the container's root.
 */
void mount_add_options(cJSON *entry, const struct mount *mount, bool is_private);

/* Appends a bind mount, so far without options, to the array @mounts. Returns the entry. */
cJSON *oci_add_mount(cJSON *mounts, const char *source, const char *destination);

/* Adds "major" and "minor", which are null unless @node is a real device. */
void node_add_numbers(cJSON *entry, const struct node_grant *node);

/* The lists of a config.json that a device node goes in. */
struct oci_lists {
    cJSON *mounts, *devices, *rules;
};

/* Adds those lists to the object @config, empty. */
struct oci_lists oci_add_lists(cJSON *config);

void oci_add_node(struct oci_lists lists, const struct node_grant *node);
