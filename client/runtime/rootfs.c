#include "client/runtime/rootfs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>

#include "client/runtime/jail.h"
#include "common/process.h"
#include "diagnose/admission.h"
#include "subject/containers.h"

/* NVIDIA's own requirements run to kilobytes, and start with what matters. */
#define QUOTED_SIZE_MAX 60

struct task {
    const struct container *container;
    const struct offer *offer;
    struct strings requirements;
};

/* These run in the jail, where "/" is the image. */

static bool make_directory(const char *path)
{
    if (mkdirat(AT_FDCWD, path, 0755) == 0 || errno == EEXIST)
        return true;
    return errno == ENOENT && make_directory(path_parent(path)) &&
           mkdirat(AT_FDCWD, path, 0755) == 0;
}

/* A link or a file by the name of the kit's directory would lead its mount elsewhere. */
static bool make_mount_point(void)
{
    struct stat found;

    unlinkat(AT_FDCWD, KIT_DIR, 0);
    return make_directory(KIT_DIR) &&
           fstatat(AT_FDCWD, KIT_DIR, &found, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(found.st_mode);
}

static bool make_entry(const char *path, const struct edit *edit)
{
    if (edit->target)
        return symlinkat(edit->target, AT_FDCWD, path) == 0;

    CLEANUP(fd_closep) int fd = openat(AT_FDCWD, path, O_WRONLY | O_CREAT | O_EXCL, 0644);
    return fd >= 0 && fd_write_all(fd, edit->bytes.data, edit->bytes.size) == 0;
}

/* What is there is never opened, so it may be a FIFO, or a second name of a file of the host's. */
static bool edit_apply(const struct edit *edit)
{
    const char *directory = path_parent(edit->path);
    unsigned number = 0;

    if (edit->target && make_entry(edit->path, edit))
        return true;
    if (getrandom(&number, sizeof(number), GRND_NONBLOCK) < 0 && errno != EAGAIN)
        return false;

    const char *neighbour = path_join(directory, pool_printf(".cudaq-%08x", number));
    if (make_directory(directory) && make_entry(neighbour, edit) &&
        renameat(AT_FDCWD, neighbour, AT_FDCWD, edit->path) == 0)
        return true;
    unlinkat(AT_FDCWD, neighbour, 0);
    return false;
}

static const char *find_unmet(const struct task *task, const struct fitting *fitting)
{
    struct findings findings = {0};

    check_admission(&findings, task->requirements, task->offer->verdict.driver, task->offer->chosen,
                    fitting->level);
    ARRAY_FOR_EACH (each, findings) {
        const char *text = (*each)->about, *message = (*each)->message;

        if ((*each)->severity == SEVERITY_ERROR)
            return pool_printf(
                "The image requires \"%.*s%s\", and i%.*s%s%s.", QUOTED_SIZE_MAX, text,
                strlen(text) > QUOTED_SIZE_MAX ? "..." : "", (int)strlen(message) - 2, message + 1,
                fitting->compat.refusal ? "; its compat library cannot help, as " : "",
                fitting->compat.refusal ?: "");
    }
    return NULL;
}

static void reply_add_changes(cJSON *reply, const struct fitting *fitting)
{
    bool has_room = !fitting->kit_is_hidden && make_mount_point(), whole = has_room;
    cJSON *covers = cJSON_AddArrayToObject(reply, "covers");

    ARRAY_FOR_EACH (edit, fitting->edits)
        whole &= has_room && edit_apply(edit);
    ARRAY_FOR_EACH (cover, fitting->covers) {
        cJSON *entry = has_room || !cover->is_new ? json_push_object(covers) : NULL;

        json_add_string(entry, "path", cover->path);
        json_add_string(entry, "name", cover->name);
    }
    cJSON_AddItemToObject(reply, "compat", cJSON_Duplicate(fitting->compat_libraries, true));
    cJSON_AddBoolToObject(reply, "has_room", has_room);
    cJSON_AddBoolToObject(reply, "needs_variables", !whole || fitting->needs_variables);
}

static cJSON *work_in_jail(const void *data)
{
    const struct task *task = data;
    cJSON *reply = cJSON_CreateObject();
    struct own_mounts mounts = {0};
    struct view *view;

    if (view_new(&view, "/", NULL) < 0)
        return cJSON_CreateString("its root cannot be opened");
    ARRAY_FOR_EACH (mount, task->container->mounts)
        ARRAY_PUSH(mounts, {mount->destination, mount->is_volume});

    struct subject *image = subject_of_image(view, "/", task->container->variables, NULL);
    image->cwd = task->container->cwd ?: "/";

    const struct fitting *fitting = fitting_new(image, task->offer->plan, mounts);
    const char *unmet = find_unmet(task, fitting);

    if (unmet)
        json_add_string(reply, "refusal", unmet);
    else
        reply_add_changes(reply, fitting);
    return reply;
}

/* The rest runs outside. A reply can only choose among the host's files, and places inside. */

static bool may_be_covered(const char *path)
{
    return path && *path == '/' && path[1] && text_equal(path_tidy(path), path) &&
           !strings_contain(strings_split(path, "/"), "..") && !path_below(path, "/proc") &&
           !path_below(path, "/sys") && !path_below(path, "/dev");
}

const char *rootfs_prepare(struct rootfs *rootfs, const char *root,
                           const struct container *container, const struct offer *offer,
                           struct strings requirements)
{
    const cJSON *reply = NULL;
    const char *failure =
        jail_run(root, work_in_jail, &(struct task){container, offer, requirements}, &reply);

    if (failure || cJSON_IsString(reply))
        return pool_printf("The image at %s cannot be read: %s.", root,
                           failure ?: reply->valuestring);
    if (json_get_string(reply, "refusal"))
        return json_get_string(reply, "refusal");

    *rootfs = (struct rootfs){
        .kit = kit_new(offer->plan, json_get(reply, "compat")),
        .kit_dir = json_get_bool(reply, "has_room") ? KIT_DIR : KIT_SPARE_DIR,
        .needs_variables = json_get_bool(reply, "needs_variables"),
    };
    JSON_FOR_EACH (entry, json_get(reply, "covers")) {
        struct cover cover = {json_get_string(entry, "path"), json_get_string(entry, "name")};

        if (cover.name && may_be_covered(cover.path))
            ARRAY_PUSH(rootfs->covers, cover);
    }
    return NULL;
}
