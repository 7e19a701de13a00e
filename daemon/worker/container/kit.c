#include "container/kit.h"

#include <string.h>

const struct kit_name *kit_find_name(const struct kit *kit, const char *name)
{
    ARRAY_FOR_EACH (known, kit->names)
        if (text_equal(known->name, name))
            return known;
    return NULL;
}

/* Of two entries with one path the first stands, and no link stands where a directory must. */
static bool kit_add(struct kit *kit, struct kit_entry entry)
{
    ARRAY_FOR_EACH (known, kit->entries)
        if (path_below(known->path, entry.path) || path_below(entry.path, known->path))
            return false;
    ARRAY_PUSH(kit->entries, entry);
    return true;
}

static void kit_add_name(struct kit *kit, const char *name, const char *target,
                         const struct mount *mount)
{
    if (strchr(name, '/') && *target != '/')
        target = path_join("..", target);
    if (kit_add(kit, (struct kit_entry){path_join(KIT_LIBRARIES, name), .target = target}))
        ARRAY_PUSH(kit->names, {name, mount});
}

/* The file has its longest name, which is the one that tells the driver's version. */
static const char *file_name_among(struct strings names)
{
    const char *longest = "";

    ARRAY_FOR_EACH (name, names)
        if (!strchr(*name, '/') && strlen(*name) > strlen(longest))
            longest = *name;
    return longest;
}

static void kit_add_library(struct kit *kit, const struct mount *mount, struct strings names)
{
    const char *soname = mount->object->elf.soname;
    const struct kit_name *replaced = soname ? kit_find_name(kit, soname) : NULL;
    const char *file = strings_contain(names, path_name(mount->host_path))
                           ? path_name(mount->host_path)
                           : file_name_among(names);

    if (replaced && !replaced->mount) {
        ARRAY_FOR_EACH (name, names)
            if (!text_equal(*name, file))
                kit_add_name(kit, *name, soname, NULL);
        return;
    }
    if (!kit_add(kit, (struct kit_entry){path_join(KIT_LIBRARIES, file), mount}))
        return;
    ARRAY_PUSH(kit->names, {file, mount});
    ARRAY_FOR_EACH (name, names)
        kit_add_name(kit, *name, file, mount);
}

static void kit_add_place(struct kit *kit, const struct mount *mount, const char *container_path)
{
    const char *path = mount->kind == MOUNT_PROGRAM
                           ? path_join(KIT_PROGRAMS, path_name(container_path))
                           : path_join("files", container_path);
    bool linked = mount->kind == MOUNT_PROGRAM || mount->kind == MOUNT_CONFIG ||
                  mount->kind == MOUNT_FIRMWARE;

    linked = linked && kit_add(kit, (struct kit_entry){path, mount});
    ARRAY_PUSH(kit->places, {container_path, mount, linked ? path : NULL});
}

/* A plan has each name in several directories, for want of knowing the image's. */
static void kit_add_mount(struct kit *kit, const struct plan *plan, const struct mount *mount)
{
    struct strings dirs = plan_library_dirs(plan);
    struct strings names = {0}, repeats = {0};

    ARRAY_FOR_EACH (path, mount->container_paths) {
        const char *name = mount->object ? path_below(*path, dirs.items[0]) : NULL;

        if (!name || plan_find_library(plan, name) != mount)
            continue;
        ARRAY_PUSH(names, name);
        ARRAY_FOR_EACH (dir, dirs)
            ARRAY_PUSH(repeats, path_join(*dir, name));
    }
    if (*file_name_among(names))
        kit_add_library(kit, mount, names);
    ARRAY_FOR_EACH (path, mount->container_paths)
        if (!strings_contain(repeats, *path))
            kit_add_place(kit, mount, *path);
}

/* The image chose @name, so it must be unable to lead out of the kit, or to be a directory's. */
static bool is_library_name(const char *name)
{
    return name && text_after(name, "lib") && strstr(name, ".so") &&
           !name[strspn(name, ALPHANUMERIC "+-._")];
}

struct kit *kit_new(const struct plan *plan, const cJSON *compat)
{
    struct kit *kit = POOL_NEW(struct kit);

    JSON_FOR_EACH (library, compat)
        if (is_library_name(library->string) && cJSON_IsString(library))
            kit_add_name(kit, library->string, library->valuestring, NULL);
    ARRAY_FOR_EACH (mount, plan->mounts)
        kit_add_mount(kit, plan, *mount);
    return kit;
}

const char *kit_path_first(const char *dir, const char *list)
{
    if (!list || !*list)
        return dir;
    return text_equal(strings_split(list, ":").items[0], dir) ? list
                                                              : pool_printf("%s:%s", dir, list);
}
