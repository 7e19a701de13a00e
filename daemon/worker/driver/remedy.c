#include "driver/remedy.h"

#include <errno.h>
#include <fnmatch.h>

#include "common/text.h"
#include "loader/ldconf.h"

#define RUNTIME_REMEDY                                                                             \
    "# The host provides a container's driver, so install none in the image.\n"                    \
    "# Start it with docker run --gpus all, podman run --device nvidia.com/gpu=all,\n"             \
    "# or, in Kubernetes, a GPU limit and runtimeClassName: nvidia."

static const struct distribution {
    const char *id;
    const char *install;
    const char *reinstall; /* With %s for the library, whose package is then looked up. */
} distributions[] = {
    {"ubuntu", "sudo ubuntu-drivers install",
     "sudo apt install --reinstall \"$(dpkg -S %s | cut -d: -f1)\""},
    {"debian", "sudo apt install nvidia-driver libcuda1",
     "sudo apt install --reinstall \"$(dpkg -S %s | cut -d: -f1)\""},
    {"rhel", "sudo dnf install nvidia-open  # from NVIDIA's repository",
     "sudo dnf reinstall \"$(rpm -qf %s)\""},
    {"fedora", "sudo dnf install akmod-nvidia xorg-x11-drv-nvidia-cuda  # from RPM Fusion",
     "sudo dnf reinstall \"$(rpm -qf %s)\""},
    {"arch", "sudo pacman -S nvidia-open nvidia-utils", "sudo pacman -S \"$(pacman -Qqo %s)\""},
};

/* Goes by ID, and then by each of ID_LIKE. */
static const struct distribution *distribution_find(struct view *view)
{
    struct strings lines = strings_split(view_read_text(view, "/etc/os-release"), "\n");
    const char *id = "";
    const char *like = "";

    ARRAY_FOR_EACH (line, lines) {
        id = text_after(*line, "ID=") ? text_after(*line, "ID=") : id;
        like = text_after(*line, "ID_LIKE=") ? text_after(*line, "ID_LIKE=") : like;
    }

    struct strings names = strings_split(pool_printf("%s %s", id, like), " \"'");
    ARRAY_FOR_EACH (name, names)
        for (size_t i = 0; i < LENGTH(distributions); i++)
            if (text_equal(*name, distributions[i].id))
                return &distributions[i];
    return NULL;
}

const char *remedy_install(struct call *call, const struct driver_report *report)
{
    if (*report->tree.prefix)
        return "# Start the driver container, or correct driver_root in cudaqd.conf.";
    if (platform_is_container(call))
        return RUNTIME_REMEDY;
    if (report->platform == PLATFORM_WSL2)
        return "# Install NVIDIA's driver in Windows, not in Linux. Then:\nwsl.exe --shutdown";
    if (report->platform == PLATFORM_JETSON)
        return "sudo apt install --reinstall nvidia-l4t-cuda";

    const struct distribution *distribution = distribution_find(call->view);
    return distribution ? distribution->install
                        : "# Install NVIDIA's driver from this distribution, or from "
                          "https://www.nvidia.com/drivers";
}

const char *remedy_reinstall(struct call *call, const struct driver_report *report)
{
    const struct distribution *distribution = distribution_find(call->view);

    if (!distribution || !report->library.real_path || *report->tree.prefix ||
        report->platform != PLATFORM_LINUX || platform_is_container(call))
        return remedy_install(call, report);
    return pool_printf(distribution->reinstall, shell_quote(report->library.real_path));
}

static const char *drop_from_library_path(struct call *call, const char *dir)
{
    struct strings entries = strings_split(call_getenv(call, "LD_LIBRARY_PATH"), ":;");
    const char *real_dir = view_real_path(call->view, dir);
    struct strings kept = {0};

    ARRAY_FOR_EACH (entry, entries) {
        const char *path = call_absolute_path(call, **entry ? *entry : ".");
        if (**entry && !(path && text_equal(view_real_path(call->view, path), real_dir)))
            ARRAY_PUSH(kept, *entry);
    }
    return kept.count
               ? pool_printf("export LD_LIBRARY_PATH=%s", shell_quote(strings_join(kept, ":")))
               : "unset LD_LIBRARY_PATH";
}

/* Returns NULL if no file of the loader's configuration names @dir. */
static const char *drop_from_configuration(struct view *view, const char *dir)
{
    struct strings files = ldconf_files(view);

    ARRAY_FOR_EACH (file, files) {
        struct strings entries = ldconf_entries(view, *file);
        size_t ours = 0;

        ARRAY_FOR_EACH (entry, entries)
            ours += text_equal(path_tidy(*entry), dir);
        if (ours && ours == entries.count)
            return pool_printf("sudo rm %s && sudo ldconfig", shell_quote(*file));
        if (ours)
            return pool_printf("# Delete the line that names this library's directory:\n"
                               "sudoedit %s && sudo ldconfig",
                               shell_quote(*file));
    }
    return NULL;
}

/* Whether programs load more than driver libraries from @dir, as from a toolkit's lib64. */
static bool serves_other_libraries(const struct driver_tree *tree, const char *dir)
{
    static const char *const drivers[] = {"libcuda.*", "libcudadebugger.*", "*nvidia*",
                                          "libnvcuvid.*", "libnvoptix.*"};
    struct strings names;

    if (text_equal(path_name(dir), "stubs"))
        return false;
    view_list(tree->view, dir, "lib*.so.[0-9]*", &names);
    ARRAY_FOR_EACH (name, names) {
        size_t i = 0;

        while (i < LENGTH(drivers) && fnmatch(drivers[i], *name, 0) != 0)
            i++;
        if (i == LENGTH(drivers))
            return true;
    }
    return false;
}

const char *remedy_sideline(struct call *call, const struct driver_report *report)
{
    const struct driver_library *library = &report->library;
    const char *dir = path_parent(library->object->path);
    bool dispensable = !serves_other_libraries(&report->tree, dir);
    const char *remedy = NULL;

    /* A default directory is searched anyway, only later. */
    if (library->origin == ORIGIN_LIBRARY_PATH &&
        (dispensable || loader_is_default_dir(report->tree.loader, dir)))
        return drop_from_library_path(call, dir);
    if (library->origin == ORIGIN_CACHE && dispensable && !*report->tree.prefix &&
        !loader_is_default_dir(report->tree.loader, dir))
        remedy = drop_from_configuration(call->view, dir);
    if (remedy)
        return remedy;

    /* ldconfig would make a removed link anew, so the file behind it goes too if it lies there. */
    const char *files = shell_quote(library->path);
    if (library->real_path &&
        !text_equal(path_name(library->real_path), path_name(library->path)) &&
        text_equal(path_parent(library->object->real_path), view_real_path(report->tree.view, dir)))
        files = pool_printf("%s %s", files, shell_quote(library->real_path));
    return pool_printf("sudo mv -t \"$(mktemp -d)\" %s && sudo ldconfig", files);
}

static const char *group_name(struct view *view, gid_t group)
{
    struct strings lines = strings_split(view_read_text(view, "/etc/group"), "\n");
    const char *number = pool_printf("%u", (unsigned)group);

    ARRAY_FOR_EACH (line, lines) {
        struct strings fields = strings_split(*line, ":");
        if (fields.count > 2 && text_equal(fields.items[2], number))
            return fields.items[0];
    }
    return number;
}

const char *remedy_access(struct call *call, const struct device_node *node)
{
    const mode_t group_rights = S_IRGRP | S_IWGRP;

    if (node->refusal == EPERM)
        return "# A device cgroup forbids it. Ask the scheduler for a GPU, start the container "
               "anew,\n"
               "# or add DeviceAllow= to the service.";
    if (node->stat.st_gid == 0 || (node->stat.st_mode & group_rights) != group_rights)
        return pool_printf("sudo chmod a+rw %s", shell_quote(node->path));

    const char *group = shell_quote(group_name(call->view, node->stat.st_gid));
    if (call->in_daemon)
        return pool_printf("sudo usermod -aG %s " PROTOCOL_USER " && sudo systemctl restart cudaqd",
                           group);
    return pool_printf("sudo usermod -aG %s \"$USER\"  # then log in again", group);
}
