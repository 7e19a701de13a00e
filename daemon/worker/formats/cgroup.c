#include "formats/cgroup.h"

#include <string.h>

#define CONTAINER_ID_SIZE 64

/* Engines name a cgroup after the id, alone or as in "cri-containerd-ID.scope". */
static const char *container_named(const char *name)
{
    ARRAY_FOR_EACH (part, strings_split(name, "-.:"))
        if (strlen(*part) == CONTAINER_ID_SIZE && !(*part)[strspn(*part, DIGITS "abcdef")])
            return *part;

    const char *machine = text_after(name, "systemd-nspawn@") ?: text_after(name, "machine-");

    if (machine && (text_ends_with(name, ".service") || text_ends_with(name, ".scope")))
        return pool_strndup(machine, (size_t)(strrchr(machine, '.') - machine));
    return text_after(name, "lxc.payload.");
}

static struct cgroup_owner owner_of_path(const char *path)
{
    struct cgroup_owner owner = {0};

    /* The units inside a container are not the host's to name. */
    ARRAY_FOR_EACH (name, strings_split(path, "/")) {
        if (owner.container)
            break;
        if (text_ends_with(*name, ".service") || text_ends_with(*name, ".scope")) {
            owner.is_system_unit = !owner.unit;
            owner.unit = *name;
        }
        owner.container = container_named(*name);
    }
    return owner;
}

/* A line is "number:controllers:path". With cgroup v1, not every controller's path tells. */
struct cgroup_owner cgroup_parse(const char *text)
{
    struct cgroup_owner owner = {0};

    ARRAY_FOR_EACH (line, strings_split(text, "\n")) {
        const char *controllers = strchr(*line, ':');
        const char *path = controllers ? strchr(controllers + 1, ':') : NULL;
        struct cgroup_owner told = owner_of_path(path ? path + 1 : "");
        bool is_systemds =
            path && (text_after(controllers, "::") || text_after(controllers, ":name=systemd:"));

        if (told.unit && (!owner.unit || is_systemds))
            owner = (struct cgroup_owner){told.unit, told.is_system_unit, owner.container};
        owner.container = owner.container ?: told.container;
    }
    return owner;
}
