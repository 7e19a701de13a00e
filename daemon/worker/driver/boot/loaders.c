#include "driver/boot/loaders.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "formats/grub.h"

/* Where the EFI system partition and the extended boot partition are mounted. */
#define PARTITIONS "/efi:/boot:/boot/efi"

/* RHEL 8 keeps grub.cfg on the EFI system partition, and this is what it comes to. */
#define STANDARD_BLS_SCRIPT                                                                        \
    "load_env; default=$saved_entry; if [ \"$next_entry\" ]; then default=$next_entry; fi; blscfg"

static const char *unreadable(const char *path, int error)
{
    return error == -EACCES ? pool_printf("this user may not read %s", path)
                            : pool_printf("%s cannot be read (%s)", path, strerror(-error));
}

static int grub_read(void *files, const char *path, const char **text)
{
    return boot_files_read(files, path, GRUB_FILE_SIZE_MAX, text);
}

static int grub_list_entries(void *files, struct boot_entries *entries)
{
    return boot_files_add_entries(files, "/boot/loader/entries", "*.conf", entries);
}

static struct boot_menu menu_of_grub(const struct boot_files *files, const char *dir)
{
    struct grub_files grub = {dir, grub_read, grub_list_entries, (void *)files};
    const char *path = path_join(dir, "grub.cfg"), *script = NULL;
    int r = grub_read(grub.data, path, &script);

    if (r == -ENOENT && text_equal(dir, "/boot/grub2")) {
        r = grub_read(grub.data, path = path_join(dir, "grubenv"), &script);
        script = STANDARD_BLS_SCRIPT;
    }
    if (r < 0)
        return (struct boot_menu){r == -ENOENT ? NULL : "grub", .problem = unreadable(path, r)};

    struct grub_outcome outcome = grub_follow(script, &grub);

    return (struct boot_menu){"grub", outcome.entries, outcome.chosen, outcome.problem};
}

/*
 * The sort key of a unified image lies inside it, so where entries of both kinds match @pattern,
 * their order is not known.
 */
static void menu_select(struct boot_menu *menu, const struct boot_files *files, const char *pattern)
{
    if (text_equal(pattern, "@saved"))
        pattern = boot_files_variable(files, "LoaderEntryLastBooted-" EFI_LOADER);
    if (!pattern || menu->chosen || menu->problem)
        return;
    if (text_after(pattern, "auto-"))
        menu->problem = pool_printf("systemd-boot's default, %s, is not Linux", pattern);

    ARRAY_FOR_EACH (entry, menu->entries) {
        if (!entry->image || fnmatch(pattern, entry->id, FNM_CASEFOLD) != 0)
            continue;
        menu->chosen = menu->chosen ?: entry;
        if (text_ends_with(entry->id, ".efi") != text_ends_with(menu->chosen->id, ".efi"))
            menu->problem = "systemd-boot chooses between unified images and other entries";
    }
}

/* Returns the default in loader.conf, if the partition at @dir has one. */
static const char *menu_add_partition(struct boot_menu *menu, const struct boot_files *files,
                                      const char *dir)
{
    const char *settings = NULL;
    int results[] = {
        boot_files_read(files, path_join(dir, "loader/loader.conf"), BOOT_ENTRY_SIZE_MAX,
                        &settings),
        boot_files_add_entries(files, path_join(dir, "loader/entries"), "*.conf", &menu->entries),
        boot_files_add_entries(files, path_join(dir, "EFI/Linux"), "*.efi", &menu->entries),
    };

    for (size_t i = 0; i < LENGTH(results); i++)
        if (results[i] < 0 && results[i] != -ENOENT)
            menu->problem = unreadable(dir, results[i]);
    return boot_setting(settings, "default");
}

static struct boot_menu menu_of_systemd(const struct boot_files *files)
{
    struct boot_menu menu = {"systemd-boot"};
    const char *configured = NULL;

    ARRAY_FOR_EACH (dir, strings_split(PARTITIONS, ":"))
        configured = menu_add_partition(&menu, files, *dir) ?: configured;
    boot_entries_sort_as_systemd(menu.entries);

    menu_select(&menu, files, boot_files_variable(files, "LoaderEntryOneShot-" EFI_LOADER));
    menu_select(&menu, files, boot_files_variable(files, "LoaderEntryDefault-" EFI_LOADER));
    menu_select(&menu, files, configured);
    menu_select(&menu, files, "*");
    if (!menu.chosen)
        menu.problem = menu.problem ?: "no entry of systemd-boot is in sight";
    if (menu.problem)
        menu.chosen = NULL;
    return menu;
}

struct boot_menu boot_menu_read(const struct boot_files *files)
{
    const char *started_by = boot_files_variable(files, "LoaderInfo-" EFI_LOADER);

    if (started_by && text_after(started_by, "systemd-boot"))
        return menu_of_systemd(files);
    if (started_by && !text_after(started_by, "GRUB"))
        return (struct boot_menu){.problem = pool_printf("the boot loader is %s", started_by)};

    ARRAY_FOR_EACH (dir, STRINGS("/boot/grub2", "/boot/grub")) {
        struct boot_menu menu = menu_of_grub(files, *dir);

        if (menu.loader)
            return menu;
    }
    return (struct boot_menu){.problem = "neither GRUB nor systemd-boot is found"};
}

const char *boot_menu_locate(const struct boot_files *files, const char *path)
{
    struct strings candidates = {0};

    /* GRUB's paths may start with a disk or a subvolume, and those files lie directly in /boot. */
    ARRAY_PUSH(candidates, path_join("/boot", path_name(path)));
    ARRAY_FOR_EACH (dir, strings_split(PARTITIONS, ":"))
        ARRAY_PUSH(candidates, path_join(*dir, path));
    ARRAY_FOR_EACH (candidate, candidates)
        if (view_is_file(boot_files_view(files, *candidate), *candidate))
            return *candidate;
    return NULL;
}
