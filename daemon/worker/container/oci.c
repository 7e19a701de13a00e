#include "container/oci.h"

#include <sys/sysmacros.h>

void mount_add_options(cJSON *entry, const struct mount *mount, bool is_private)
{
    const char *options[] = {mount && mount->kind == MOUNT_SOCKET ? "noexec" : "ro", "nosuid",
                             "nodev", "rbind", "rprivate"};

    json_add_strings(entry, "options", options, LENGTH(options) - !is_private);
}

cJSON *oci_add_mount(cJSON *mounts, const char *source, const char *destination)
{
    cJSON *entry = json_push_object(mounts);

    json_add_string(entry, "destination", destination);
    json_add_string(entry, "type", "bind");
    json_add_string(entry, "source", source);
    return entry;
}

void node_add_numbers(cJSON *entry, const struct node_grant *node)
{
    bool real = S_ISCHR(node->stat.st_mode);

    json_add_count(entry, "major", real ? (int64_t)major(node->stat.st_rdev) : -1);
    json_add_count(entry, "minor", real ? (int64_t)minor(node->stat.st_rdev) : -1);
}

struct oci_lists oci_add_lists(cJSON *config)
{
    cJSON *mounts = cJSON_AddArrayToObject(config, "mounts");
    cJSON *platform = cJSON_AddObjectToObject(config, "linux");
    cJSON *devices = cJSON_AddArrayToObject(platform, "devices");

    return (struct oci_lists){
        mounts, devices,
        cJSON_AddArrayToObject(cJSON_AddObjectToObject(platform, "resources"), "devices")};
}

void oci_add_node(struct oci_lists lists, const struct node_grant *node)
{
    /* A node without numbers, as in a copy of a machine's files, can only be bound. */
    if (!S_ISCHR(node->stat.st_mode)) {
        json_add_strings(oci_add_mount(lists.mounts, node->host_path, node->container_path),
                         "options", (const char *[]){"bind"}, 1);
        return;
    }

    cJSON *device = json_push_object(lists.devices);
    cJSON *rule = json_push_object(lists.rules);

    /* The node is open to every user: whoever is given a GPU is to use it, under any uid. */
    json_add_string(device, "path", node->container_path);
    json_add_string(device, "type", "c");
    node_add_numbers(device, node);
    json_add_count(device, "fileMode", 0666);
    cJSON_AddTrueToObject(rule, "allow");
    json_add_string(rule, "type", "c");
    node_add_numbers(rule, node);
    json_add_string(rule, "access", "rw");
}
