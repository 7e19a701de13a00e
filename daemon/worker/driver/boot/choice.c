#include "driver/boot/choice.h"

#include <string.h>

#include "driver/boot/loaders.h"
#include "driver/module.h"

/* The letters at the end of a release, such as "generic": a host keeps to one such line. */
static const char *kernel_line(const char *release)
{
    const char *end = release + strlen(release);

    while (end > release && end[-1] >= 'a' && end[-1] <= 'z')
        end--;
    return end;
}

static const char *newest_kernel(struct view *view, const char *running)
{
    const char *newest = running;

    ARRAY_FOR_EACH (kernel, module_kernels(view)) {
        if (newest && boot_version_compare(*kernel, newest) <= 0)
            continue;
        if (!running || (text_equal(kernel_line(*kernel), kernel_line(running)) &&
                         view_exists(view, module_path(view, *kernel, "modules.dep"))))
            newest = *kernel;
    }
    return newest;
}

/* Whether @path has @release as a whole, and not as the start or end of another release. */
static bool path_names_release(const char *path, const char *release)
{
    for (const char *at = path; (at = strstr(at, release)); at++) {
        const char *rest = at + strlen(release);

        if ((at == path || strchr("/-_", at[-1])) &&
            (strchr("/", *rest) || (strchr("+.", *rest) && text_ends_with(rest, ".efi"))))
            return true;
    }
    return false;
}

/* Arch names an image after its package, and the directory of the modules names that too. */
static const char *release_of_image(struct view *view, const char *image)
{
    const char *suffix = text_after(path_name(image), "vmlinuz-");

    if (suffix && strspn(suffix, DIGITS) && strchr(suffix, '.'))
        return suffix;
    ARRAY_FOR_EACH (kernel, module_kernels(view))
        if (path_names_release(image, *kernel) ||
            (suffix &&
             text_equal(suffix, view_read_text(view, module_path(view, *kernel, "pkgbase")))))
            return *kernel;
    return NULL;
}

static const char *entry_release(const struct boot_files *files, const struct boot_entry *entry)
{
    if (!entry->image)
        return NULL;
    if (entry->version && strings_contain(module_kernels(files->watched), entry->version))
        return entry->version;

    const char *release = release_of_image(files->watched, entry->image);
    const char *path = release ? NULL : boot_menu_locate(files, entry->image);
    const char *real = path ? view_real_path(boot_files_view(files, path), path) : NULL;

    return real ? release_of_image(files->watched, real) : release;
}

/* A kernel that is installed and in no entry was started from the network, or by a hypervisor. */
static bool menu_has_started(const struct boot_menu *menu, const struct boot_files *files,
                             const char *running)
{
    const char *options = view_read_text(files->watched, "/proc/cmdline");

    ARRAY_FOR_EACH (entry, menu->entries)
        if (text_equal(entry_release(files, entry), running))
            return true;
    return !running || (options && strstr(options, "BOOT_IMAGE=(")) ||
           !view_exists(files->watched, module_path(files->watched, running, "modules.dep"));
}

static const char *why_menu_is_passed_over(const struct subject *subject,
                                           const struct boot_files *files)
{
    if (subject_is_container(subject) || subject->config->driver_root)
        return "a container does not see the boot loader";
    if (text_equal(view_read_text(subject->view, "/sys/kernel/kexec_loaded"), "1"))
        return "a kernel is loaded for kexec";
    if (boot_files_variable(files, "BootNext-" EFI_GLOBAL))
        return "the firmware's BootNext is set";
    return NULL;
}

/* Returns why the menu does not tell the kernel, or NULL after filling in @choice. */
static const char *choice_read_menu(struct boot_choice *choice, const char *running)
{
    struct boot_menu menu = boot_menu_read(&choice->files);

    if (!menu.chosen)
        return menu.problem;

    const char *kernel = entry_release(&choice->files, menu.chosen);

    if (!kernel)
        return pool_printf("the default entry, %s, starts no kernel that is known here",
                           shell_quote(menu.chosen->title ?: menu.chosen->id ?: ""));
    if (!menu_has_started(&menu, &choice->files, running))
        return "the running kernel is in no entry of the boot loader";
    *choice = (struct boot_choice){choice->files, menu.loader, kernel, .entry = *menu.chosen};
    return NULL;
}

struct boot_choice boot_choose(const struct subject *subject, struct view *modules)
{
    const char *running = module_running_kernel(subject->view);
    struct boot_choice choice = {boot_files_of(subject)};
    const char *doubt =
        why_menu_is_passed_over(subject, &choice.files) ?: choice_read_menu(&choice, running);

    if (doubt)
        return (struct boot_choice){choice.files, NULL, newest_kernel(modules, running), doubt};
    return choice;
}
