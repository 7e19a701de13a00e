#include "driver/boot/needs.h"

#include <fnmatch.h>
#include <string.h>

#include "catalog/generations.h"
#include "catalog/releases.h"
#include "driver/boot/loaders.h"
#include "formats/kernel.h"

#define DKMS_DIR "/var/lib/dkms"
#define WANTED_UNITS "/etc/systemd/system/multi-user.target.wants"

/* Before this branch the files of the firmware were divided among the GPUs in other ways. */
#define FIRMWARE_NAMES_BRANCH 530

static const char *last_of(struct strings paths)
{
    return paths.count ? paths.items[paths.count - 1] : NULL;
}

/* DKMS keeps a log there only of its last failure, and names the kernel in the first line. */
static const char *dkms_failure_log(struct view *view, const char *kernel)
{
    ARRAY_FOR_EACH (path, view_glob(view, DKMS_DIR, "nvidia*/[0-9]*/build/make.log")) {
        CLEANUP(fd_closep) int fd = view_open(view, *path);
        char head[256] = "";

        if (fd >= 0 && read(fd, head, sizeof(head) - 1) > 0 &&
            strstr(head, pool_printf(" for kernel %s ", kernel)))
            return *path;
    }
    return NULL;
}

static const char *akmods_failure_log(struct view *view, const char *kernel)
{
    ARRAY_FOR_EACH (path, view_glob(view, "/var/cache/akmods", "nvidia*/*.failed.log"))
        if (text_ends_with(*path, pool_printf("-for-%s.failed.log", kernel)))
            return *path;
    return NULL;
}

struct module_builder boot_module_builder(struct view *view, const char *kernel)
{
    struct module_builder builder = {.has_headers =
                                         view_exists(view, module_path(view, kernel, "build"))};

    if (view_glob(view, DKMS_DIR, "nvidia*/[0-9]*").count) {
        builder.name = "DKMS";
        builder.failure_log = dkms_failure_log(view, kernel);
        builder.runs_at_boot = view_exists(view, WANTED_UNITS "/dkms.service") &&
                               !view_exists(view, "/etc/dkms/no-autoinstall");
    } else if (view_glob(view, "/usr/src/akmods", "nvidia*").count) {
        builder.name = "akmods";
        builder.failure_log = akmods_failure_log(view, kernel);
        builder.runs_at_boot = view_exists(view, WANTED_UNITS "/akmods.service");
    }
    return builder;
}

/* The kernel tries these directories in turn, and each name also in compressed form. */
static bool firmware_exists(struct view *view, const char *kernel, const char *name)
{
    const char *custom = view_read_text(view, "/sys/module/firmware_class/parameters/path");
    struct strings dirs =
        STRINGS("/lib/firmware", path_join("/lib/firmware", kernel), "/lib/firmware/updates",
                path_join("/lib/firmware/updates", kernel), "/usr/lib/firmware", custom);

    ARRAY_FOR_EACH (dir, dirs)
        ARRAY_FOR_EACH (suffix, strings_split(":.zst:.xz", ":"))
            if (*dir && view_is_file(view, pool_printf("%s/%s%s", *dir, name, *suffix)))
                return true;
    return false;
}

static struct strings firmware_needed(const struct driver_report *report)
{
    const struct modinfo *info = &report->disk.next.info;
    struct strings needed = {0};

    if (release_branch(info->version) < FIRMWARE_NAMES_BRANCH)
        return info->firmware;
    ARRAY_FOR_EACH (gpu, report->bus.gpus) {
        const char *file = gpu->aside ? NULL : generation_firmware(gpu->device_id);
        const char *name = file ? pool_printf("nvidia/%s/%s", info->version, file) : NULL;

        if (name && (info->of_companion || strings_contain(info->firmware, name)))
            strings_add(&needed, name);
    }
    return needed;
}

/* The proprietary module has a way to drive most GPUs without the firmware. */
const char *boot_missing_firmware(struct view *view, const struct driver_report *report)
{
    const struct disk_module *next = &report->disk.next;

    if (!text_equal(next->info.flavor ?: report->module.flavor, "open"))
        return NULL;
    ARRAY_FOR_EACH (name, firmware_needed(report))
        if (!firmware_exists(view, next->kernel, *name))
            return path_join("/lib/firmware", *name);
    return NULL;
}

static bool options_enforce_signatures(const char *options)
{
    struct strings enforcing =
        STRINGS("module.sig_enforce", "module.sig_enforce=1", "module.sig_enforce=y",
                "module.sig_enforce=Y", "lockdown=integrity", "lockdown=confidentiality");

    ARRAY_FOR_EACH (option, strings_split(options, " \t"))
        if (strings_contain(enforcing, *option))
            return true;
    return false;
}

/* Not every kernel locks itself down under Secure Boot, so that counts only where it cannot tell.
 */
bool boot_enforces_signatures(const struct driver_report *report)
{
    const struct boot_files *files = &report->boot.files;
    const char *forced =
        view_read_text(files->watched, "/sys/module/module/parameters/sig_enforce");
    const char *taints = view_read_text(files->watched, "/sys/module/nvidia/taint");
    const char *lockdown = view_read_text(files->unwatched, "/sys/kernel/security/lockdown");

    if (text_equal(forced, "Y") || options_enforce_signatures(report->boot.entry.options))
        return true;
    if (lockdown)
        return !strstr(lockdown, "[none]");

    /* The taint E marks an unsigned module. Without that file, its file on disk has to tell. */
    bool took_unsigned = taints
                             ? strchr(taints, 'E') != NULL
                             : !report->disk.kernel_changes && driver_reboot_pending(report) == 0 &&
                                   !report->disk.running.info.is_signed;

    return !took_unsigned && boot_files_secure_boot(files);
}

/* The lines of the files that match the @patterns, without their comments. */
static struct strings settings_of(struct view *view, struct strings patterns)
{
    struct strings lines = {0};

    ARRAY_FOR_EACH (pattern, patterns)
        ARRAY_FOR_EACH (path, view_glob(view, "/", *pattern))
            ARRAY_FOR_EACH (line, strings_split(view_read_text(view, *path), "\n"))
                ARRAY_PUSH(lines, string_trim(pool_strndup(*line, strcspn(*line, "#"))));
    return lines;
}

static bool initramfs_takes_module(struct view *view)
{
    struct strings files = STRINGS(
        "etc/initramfs-tools/modules", "usr/share/initramfs-tools/modules.d/*", "etc/dracut.conf",
        "etc/dracut.conf.d/*.conf", "usr/lib/dracut/dracut.conf.d/*.conf", "etc/mkinitcpio.conf",
        "etc/mkinitcpio.conf.d/*.conf");
    struct strings forms =
        STRINGS("nvidia*", "add_drivers*nvidia*", "force_drivers*nvidia*", "MODULES*nvidia*");

    ARRAY_FOR_EACH (line, settings_of(view, files))
        ARRAY_FOR_EACH (form, forms)
            if (fnmatch(*form, *line, 0) == 0)
                return true;
    return false;
}

static bool is_earlier(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

/* A package manager keeps the time of the build as a file's mtime, so this goes by the ctime. */
static bool last_boot_had(struct view *view, const struct stat *module, const struct stat *image)
{
    int64_t booted = kernel_boot_time(view_read_text(view, "/proc/stat"));

    return module->st_ctime < booted && image->st_ctime < booted;
}

/* An entry lists any microcode before the image itself, and RHEL's lists tuned's after it. */
static const char *initramfs_name(const struct boot_entry *entry)
{
    struct strings names = {0};

    ARRAY_FOR_EACH (name, strings_split(entry->initrd, " "))
        if (text_after(path_name(*name), "init"))
            ARRAY_PUSH(names, *name);
    return last_of(names);
}

enum initramfs_doubt boot_initramfs(const struct driver_report *report, const char **path)
{
    const struct boot_files *files = &report->boot.files;
    const char *name = initramfs_name(&report->boot.entry), *module_file = report->disk.next.path;
    struct view_file image = {0}, module;

    *path = name ? boot_menu_locate(files, name) : NULL;
    if (*path)
        view_stat(boot_files_view(files, *path), *path, &image);
    if (driver_reboot_pending(report) <= 0 || *report->tree.prefix ||
        view_stat(files->watched, module_file, &module) < 0)
        return INITRAMFS_SOUND;
    if (*path && !report->disk.kernel_changes &&
        last_boot_had(files->watched, &module.stat, &image.stat))
        return INITRAMFS_OVERRIDING;
    if (!*path || !is_earlier(image.stat.st_mtim, module.stat.st_mtim))
        return INITRAMFS_SOUND;
    return initramfs_takes_module(files->watched) ? INITRAMFS_OUTDATED : INITRAMFS_OLDER;
}

bool boot_bars_module(struct view *view, const char *options, const char *name)
{
    struct strings files =
        STRINGS("etc/modprobe.d/*.conf", "usr/lib/modprobe.d/*.conf", "lib/modprobe.d/*.conf");

    ARRAY_FOR_EACH (key, STRINGS("modprobe.blacklist", "rd.driver.blacklist", "module_blacklist"))
        if (kernel_option_lists(options, *key, name))
            return true;
    if (kernel_option_lists(options, pool_printf("%s.modeset", name), "0"))
        return true;
    ARRAY_FOR_EACH (line, settings_of(view, files))
        if (strstr(*line, name) && (text_after(*line, "blacklist") ||
                                    text_after(*line, "install") || strstr(*line, "modeset=0")))
            return true;
    return false;
}

/* "blacklist" is not among these, since it only keeps a module from loading by itself. */
static bool line_disables_driver(const char *line)
{
    struct strings words = {0};

    ARRAY_FOR_EACH (word, strings_split(line, " \t"))
        if (**word)
            ARRAY_PUSH(words, *word);
    return words.count >= 3 && (words.count == 3 || *words.items[3] == '#') &&
           strings_contain(STRINGS("install", "alias"), words.items[0]) &&
           strings_contain(STRINGS("nvidia", "nvidia-uvm", "nvidia_uvm"), words.items[1]) &&
           strings_contain(STRINGS("off", "false", "true"), path_name(words.items[2]));
}

/* A file hides those of its name in the later directories, even if it is a link to /dev/null. */
const char *boot_disabling_file(struct view *view)
{
    struct strings seen = {0}, names;

    ARRAY_FOR_EACH (dir, STRINGS("/etc/modprobe.d", "/usr/lib/modprobe.d", "/lib/modprobe.d")) {
        view_list(view, *dir, "*.conf", &names);
        ARRAY_FOR_EACH (name, names) {
            const char *path = path_join(*dir, *name);
            const char *text = strings_add(&seen, *name) ? view_read_text(view, path) : NULL;

            ARRAY_FOR_EACH (line, strings_split(text && strstr(text, "nvidia") ? text : NULL, "\n"))
                if (line_disables_driver(*line))
                    return path;
        }
    }
    return NULL;
}
