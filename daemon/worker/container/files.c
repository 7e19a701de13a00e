/* The driver's files other than its libraries. */
#include <string.h>

#include "container/sources.h"

#define DESCRIPTOR_SIZE_MAX (64 * 1024)

struct wanted_file {
    const char *name; /* Below the directories of its kind. It may be a pattern. */
    unsigned capabilities;
    const char *container_dir;
};

static const struct wanted_file programs[] = {
    {"nvidia-smi", CAPABILITY_UTILITY},
    {"nvidia-debugdump", CAPABILITY_UTILITY},
    {"nvidia-persistenced", CAPABILITY_UTILITY},
    {"nvidia-cuda-mps-control", CAPABILITY_COMPUTE},
    {"nvidia-cuda-mps-server", CAPABILITY_COMPUTE},
    {"nvidia-imex", CAPABILITY_COMPUTE},
    {"nvidia-imex-ctl", CAPABILITY_COMPUTE},
    {"nvidia-xconfig", CAPABILITY_DISPLAY},
};

static const struct wanted_file configs[] = {
    {"OpenCL/vendors/nvidia.icd", CAPABILITY_COMPUTE, "/etc"},
    {"vulkan/icd.d/nvidia_icd*.json", CAPABILITY_DRAWING, "/etc"},
    {"vulkan/icd.d/nvidia_layers.json", CAPABILITY_DRAWING, "/etc"},
    {"vulkan/implicit_layer.d/nvidia_layers.json", CAPABILITY_DRAWING, "/etc"},
    {"vulkansc/icd.d/nvidia_icd_vksc*.json", CAPABILITY_DRAWING, "/etc"},
    {"glvnd/egl_vendor.d/10_nvidia.json", CAPABILITY_DRAWING, "/usr/share"},
    {"egl/egl_external_platform.d/*_nvidia_*.json", CAPABILITY_DRAWING, "/usr/share"},
    {"nvidia/nvoptix.bin", CAPABILITY_DRAWING, "/usr/share"},
    {"X11/xorg.conf.d/10-nvidia.conf", CAPABILITY_DISPLAY, "/usr/share"},
    {"X11/xorg.conf.d/nvidia-drm-outputclass.conf", CAPABILITY_DISPLAY, "/usr/share"},
};

static const struct wanted_file sockets[] = {
    {"nvidia-persistenced/socket", CAPABILITY_DEFAULT},
    {"nvidia-fabricmanager/socket", CAPABILITY_DEFAULT},
};

/* What holds the "lib" that @library_dir is or lies in: /usr, or a prefix of the driver's own. */
static const char *prefix_of(const char *library_dir)
{
    for (const char *dir = library_dir; !text_equal(dir, "/"); dir = path_parent(dir))
        if (text_equal(path_name(dir), "lib") || text_equal(path_name(dir), "lib64"))
            return path_parent(dir);
    return path_parent(library_dir);
}

/* Splits @list at its colons. "@" stands for @prefix, and "^" for the same less a final /usr. */
static struct strings dirs_around(const char *prefix, const char *list)
{
    const char *top = text_equal(path_name(prefix), "usr") ? path_parent(prefix) : prefix;
    struct strings dirs = {0};

    ARRAY_FOR_EACH (part, strings_split(list, ":")) {
        const char *base = **part == '@' ? prefix : **part == '^' ? top : NULL;

        strings_add(&dirs, base ? path_tidy(path_join(base, *part + 1)) : *part);
    }
    return dirs;
}

/* Returns NULL if @path is no file with contents, or @container_path has one already. */
static struct mount *add_file(struct plan *plan, enum mount_kind kind,
                              const struct driver_tree *tree, const char *path,
                              unsigned capabilities, const char *container_path)
{
    struct view_file file;

    if (!(capabilities & plan->capabilities) || map_get(&plan->taken, container_path) ||
        view_stat(tree->view, path, &file) < 0 || !S_ISREG(file.stat.st_mode) ||
        !file.stat.st_size || (kind == MOUNT_PROGRAM && !(file.stat.st_mode & 0111)))
        return NULL;

    struct mount *mount = plan_add_mount(plan, kind, tree, path, capabilities);
    plan_bind(plan, mount, container_path);
    return mount;
}

static void add_programs(struct plan *plan, const char *prefix)
{
    struct strings dirs =
        dirs_around(prefix, "@/bin:/usr/bin:/usr/sbin:/bin:/usr/local/bin:/opt/bin:"
                            "/run/current-system/sw/bin:" WSL_LIBRARY_DIR);

    for (const struct wanted_file *program = programs; program < programs + LENGTH(programs);
         program++)
        ARRAY_FOR_EACH (dir, dirs)
            add_file(plan, MOUNT_PROGRAM, &plan->driver->tree, path_join(*dir, program->name),
                     program->capabilities, path_join("/usr/bin", program->name));
}

/* In most images /lib is a link, and LXC mounts nothing behind a link. */
static void add_firmware_in(struct plan *plan, const struct driver_tree *tree, const char *dir)
{
    const char *below = pool_printf("nvidia/%s", plan->version);

    ARRAY_FOR_EACH (path, view_glob(tree->view, path_join(dir, below), "*"))
        add_file(plan, MOUNT_FIRMWARE, tree, *path, CAPABILITY_ALL,
                 pool_printf("/usr/lib/firmware/%s/%s", below, path_name(*path)));
}

/* In the kernel's order, and then beside the libraries. */
static void add_firmware(struct plan *plan, const struct driver_tree *machine, const char *prefix)
{
    const char *custom =
        view_read_text(machine->view, "/sys/module/firmware_class/parameters/path");
    const char *kernel = view_read_text(machine->view, "/proc/sys/kernel/osrelease") ?: "";
    struct strings dirs = dirs_around(
        prefix, pool_printf("/lib/firmware/updates/%s:/lib/firmware/updates:/lib/firmware/%s:"
                            "/lib/firmware:/usr/lib/firmware:@/firmware:@/lib/firmware:"
                            "^/lib/firmware",
                            kernel, kernel));

    if (custom && *custom == '/')
        add_firmware_in(plan, machine, custom);
    ARRAY_FOR_EACH (dir, dirs)
        add_firmware_in(plan, &plan->driver->tree, *dir);
}

/*
 * These are bound writable, and lie where users other than root can make files. So a link is never
 * followed, and the directory in /tmp is taken only from root.
 */
static void add_sockets(struct plan *plan, const struct driver_tree *tree)
{
    static const char mps[] = "/tmp/nvidia-mps";
    const char *run = view_real_path(tree->view, "/run") ?: view_real_path(tree->view, "/var/run");
    struct view_file file;

    for (const struct wanted_file *socket = sockets; run && socket < sockets + LENGTH(sockets);
         socket++) {
        const char *path = path_join(run, socket->name);
        const char *target = path_join("/var/run", socket->name);

        if (plan->capabilities & socket->capabilities && !map_get(&plan->taken, target) &&
            view_stat(tree->view, path, &file) == 0 && S_ISSOCK(file.stat.st_mode) &&
            text_equal(file.real_path, path))
            plan_bind(plan, plan_add_mount(plan, MOUNT_SOCKET, tree, path, CAPABILITY_UTILITY),
                      target);
    }
    if (plan->capabilities & CAPABILITY_COMPUTE && !map_get(&plan->taken, mps) &&
        view_stat(tree->view, mps, &file) == 0 && S_ISDIR(file.stat.st_mode) &&
        file.stat.st_uid == 0 && text_equal(file.real_path, mps))
        plan_bind(plan, plan_add_mount(plan, MOUNT_SOCKET, tree, mps, CAPABILITY_COMPUTE), mps);
}

/* Some distributions have these files name a library by its path, so it must be there as well. */
static void bind_libraries_named_in(struct plan *plan, const char *path)
{
    char *text;

    if (view_read(plan->driver->tree.view, path, DESCRIPTOR_SIZE_MAX, &text, NULL) < 0)
        return;

    ARRAY_FOR_EACH (word, strings_split(text, "\" \t\r\n")) {
        const char *name = path_tidy(*word);
        struct mount *library = *name == '/' ? plan_find_library(plan, path_name(name)) : NULL;

        if (library && !strstr(name, "/../"))
            plan_bind(plan, library, name);
    }
}

static void add_configs_in(struct plan *plan, const struct wanted_file *config, const char *dir)
{
    const struct driver_tree *tree = &plan->driver->tree;
    const char *target = path_join(config->container_dir, path_parent(config->name));

    ARRAY_FOR_EACH (path, view_glob(tree->view, dir, config->name)) {
        bool foreign = text_ends_with(*path, ".i686.json") || text_ends_with(*path, "32.json");

        if (!foreign && add_file(plan, MOUNT_CONFIG, tree, *path, config->capabilities,
                                 path_join(target, path_name(*path))))
            bind_libraries_named_in(plan, *path);
    }
}

static void add_configs(struct plan *plan, const char *prefix)
{
    struct strings dirs = dirs_around(
        prefix, "/etc:^/etc:@/share:@:/usr/local/share:/usr/share:/run/opengl-driver/share");

    for (const struct wanted_file *config = configs; config < configs + LENGTH(configs); config++)
        ARRAY_FOR_EACH (dir, dirs)
            if (config->capabilities & plan->capabilities)
                add_configs_in(plan, config, *dir);
}

/* These keep their places, which the X server's configuration names. */
static void add_x_modules(struct plan *plan, const char *library_dir)
{
    const struct driver_tree *tree = &plan->driver->tree;
    const char *glx = pool_printf("libglxserver_nvidia.so.%s", plan->version);
    struct strings dirs = dirs_around(
        library_dir, "@:@/nvidia/xorg:/usr/lib/nvidia/xorg:/usr/lib/nvidia/current:"
                     "/usr/lib/xorg/modules/drivers:/usr/lib/xorg/modules/extensions:"
                     "/usr/lib64/xorg/modules/drivers:/usr/lib64/xorg/modules/extensions");

    ARRAY_FOR_EACH (dir, dirs) {
        const char *driver = path_join(*dir, "nvidia_drv.so");
        const char *path = path_join(*dir, glx);
        struct mount *mount = add_file(plan, MOUNT_LIBRARY, tree, path, CAPABILITY_DISPLAY, path);

        if (mount)
            plan_bind(plan, mount, path_join(*dir, "libglxserver_nvidia.so"));
        add_file(plan, MOUNT_LIBRARY, tree, driver, CAPABILITY_DISPLAY, driver);
    }
}

void files_add(struct plan *plan)
{
    const struct driver_tree *tree = &plan->driver->tree;
    const struct driver_tree machine = {.view = plan->subject->view, .prefix = ""};
    const char *library_dir = path_parent(plan->libcuda->real_path);
    const char *prefix = prefix_of(library_dir);

    add_programs(plan, prefix);
    if (plan->version)
        add_firmware(plan, &machine, prefix);
    add_sockets(plan, tree);
    add_sockets(plan, &machine);
    add_configs(plan, prefix);
    add_file(plan, MOUNT_CONFIG, tree, path_join(library_dir, "nvoptix.bin"), CAPABILITY_DRAWING,
             "/usr/share/nvidia/nvoptix.bin");
    if (plan->version)
        add_x_modules(plan, library_dir);
}
