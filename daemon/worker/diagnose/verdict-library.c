/* Faults of libcuda: missing, unusable, or of another version than the module. */
#include <errno.h>

#include "advice/boot.h"
#include "advice/driver.h"
#include "advice/files.h"
#include "advice/variables.h"
#include "catalog/releases.h"
#include "diagnose/verdict-rules.h"

/* The first of @paths in the tree that is another libcuda than the report's and would serve. */
static const char *first_serving(const struct driver_report *report, struct strings paths)
{
    const struct driver_tree *tree = &report->tree;

    ARRAY_FOR_EACH (path, paths) {
        struct driver_library other = library_describe(tree, loader_examine(tree->loader, *path));

        if (library_is_usable(&other) && !text_equal(other.real_path, report->library.real_path) &&
            library_fit(&other, report->platform, report->module.version) != FIT_NONE)
            return other.path;
    }
    return NULL;
}

static struct strings loader_dirs(struct loader *loader)
{
    return strings_concat(loader_library_path(loader), loader_default_dirs(loader));
}

static const char *better_library(struct subject *subject, const struct driver_report *report)
{
    const struct driver_tree *tree = &report->tree;
    struct strings paths = loader_cache_find(tree->loader, LIBCUDA);
    struct strings dirs =
        strings_concat(loader_dirs(tree->loader), driver_tree_extra_dirs(subject, tree));

    ARRAY_FOR_EACH (dir, dirs)
        ARRAY_PUSH(paths, path_join(*dir, LIBCUDA));
    return first_serving(report, paths);
}

static const char *hides(const char *better)
{
    return better ? pool_printf(" It hides %s, which would serve.", better) : "";
}

struct finding *rule_library_unlinked(struct subject *subject, const struct driver_report *report)
{
    if (report->library.real_path || !report->tree.view)
        return NULL;

    struct strings dirs = loader_dirs(report->tree.loader), paths = {0};

    ARRAY_FOR_EACH (dir, dirs) {
        ARRAY_PUSH(paths, path_join(*dir, "libcuda.so"));
        if (report->module.version)
            ARRAY_PUSH(paths, pool_printf("%s/libcuda.so.%s", *dir, report->module.version));
    }

    const char *path = first_serving(report, paths);

    if (!path)
        return NULL;

    struct fix fix = fix_then(advise_link(subject, path_join(path_parent(path), LIBCUDA), path),
                              advise_cache_current(subject));

    return finding_new(
        (struct finding){ID_DRIVER_LIBRARY_MISSING, fix, {path}},
        "The driver's library is at %s, but its link " LIBCUDA " is missing or dead.", path);
}

struct finding *rule_library_missing(struct subject *subject, const struct driver_report *report)
{
    const char *prefix = report->tree.prefix;

    if (report->library.object)
        return NULL;

    struct fix install = advise_driver(subject, report);

    if (!report->tree.view)
        return finding_new((struct finding){ID_DRIVER_ROOT_MISSING, install, {prefix}},
                           "The configured driver_root, %s, is not there.", prefix);

    struct driver_tree machine = driver_tree_of_machine(subject);
    struct driver_library other = library_find(subject, &machine, LIBCUDA);

    if (library_is_usable(&other))
        return finding_new((struct finding){ID_DRIVER_OFF_PATH,
                                            advise_library_dir(subject, path_parent(other.path)),
                                            {other.path}},
                           "The driver's library is at %s, where the loader does not look.",
                           other.path);
    if (subject_is_container(subject) && !*prefix)
        return finding_new((struct finding){ID_DRIVER_NOT_INJECTED, install},
                           "The host has an NVIDIA GPU, but this container was not given " LIBCUDA
                           ".");

    bool loaded = report->platform == PLATFORM_LINUX && release_branch(report->module.version);

    return finding_new(
        (struct finding){ID_DRIVER_LIBRARY_MISSING, install},
        "The driver's library, " LIBCUDA ", is not installed%s.",
        loaded ? pool_printf(", although its kernel module %s is loaded", report->module.version)
               : "");
}

/* What the probe met counts for more than what the file looks like. */
static bool is_stub(const struct driver_report *report)
{
    if (report->probe.kind == OUTCOME_REFUSED)
        return report->probe.code == CUDA_STUB_LIBRARY ||
               (report->probe.code == CUDA_OLD_STUB && report->library.stub);
    return report->library.stub &&
           (report->probe.kind == OUTCOME_MISSING_SYMBOL || !probe_failed(report));
}

static struct fix advise_aside(struct subject *subject, const struct driver_report *report)
{
    return advise_library_aside(subject, &report->tree, &report->library);
}

struct finding *rule_library_unusable(struct subject *subject, const struct driver_report *report)
{
    const struct object *object = report->library.object;
    const char *path = report->library.path;
    enum outcome_kind kind = report->probe.kind;

    if (!object || (object->state == OBJECT_OK && !is_stub(report) && kind != OUTCOME_LOAD_FAILED &&
                    kind != OUTCOME_MISSING_SYMBOL))
        return NULL;

    const char *better = better_library(subject, report);
    struct fix fix = advise_aside(subject, report);

    if (is_stub(report)) {
        if (!better && gpu_is_likely(report))
            fix = fix_then(fix, advise_driver(subject, report));
        return finding_new((struct finding){ID_STUB_DRIVER, fix, {path}},
                           "%s is a stub, made for linking only.%s", path, hides(better));
    }
    if (object->error == -EACCES)
        return finding_new(
            (struct finding){ID_UNREADABLE_DRIVER, advise_mode(subject, path, "a+r"), {path}},
            "%s may not read %s.", subject->in_daemon ? "The daemon's user" : "This user", path);

    if (!better)
        fix = advise_driver_restored(subject, report, &report->library);
    if (object->state == OBJECT_EMPTY) {
        if (!better && !*report->tree.prefix && (subject->root || subject_is_container(subject)))
            fix = advise_placeholder_gone();
        return finding_new((struct finding){ID_EMPTY_DRIVER, fix, {path}},
                           "%s is empty: it is the placeholder of a mount.%s", path, hides(better));
    }
    if (object->state != OBJECT_OK)
        return finding_new((struct finding){ID_DAMAGED_DRIVER, fix, {path}}, "%s %s.%s", path,
                           object->problem, hides(better));
    return finding_new((struct finding){ID_UNLOADABLE_DRIVER, fix, {path}}, "%s %s: %s.%s", path,
                       kind == OUTCOME_LOAD_FAILED ? "cannot be loaded"
                                                   : "is not NVIDIA's driver library",
                       report->probe.summary, hides(better));
}

static const char *compat_refusal(const struct driver_report *report)
{
    const struct driver_library *library = &report->library;

    if (report->probe.code == CUDA_COMPAT_NOT_SUPPORTED)
        return "works only with data-center GPUs";
    if (library->version && report->module.version &&
        version_compare(library->version, report->module.version) < 0)
        return "must be newer than the module";
    if (library->branches.count && report->fit == FIT_NONE)
        return pool_printf("accepts only modules of the branches %s",
                           strings_join(library->branches, ", "));
    return "does not work with this module";
}

/* The libraries and the module are of one installation, which changed under the running kernel. */
static struct finding *installation_unfit(struct subject *subject,
                                          const struct driver_report *report, const char *facts)
{
    const struct disk_module *next = &report->disk.next;
    const char *version = report->library.version;
    struct finding model = {ID_DRIVER_VERSIONS_DIFFER, .paths = {report->library.path}};

    if (report->boot.kernel && !next->path && !subject_is_container(subject) &&
        !*report->tree.prefix) {
        struct module_builder builder = boot_module_builder(subject->view, report->boot.kernel);

        model.fix = fix_then(advise_module_for_boot(report, &builder), fix_manual("Reboot."));
        if (builder.name || report->disk.running.listed)
            return finding_new(model, "%s The next kernel, %s, has no NVIDIA module yet.", facts,
                               report->boot.kernel);
    }
    if (next->info.version && version) {
        model.fix = advise_one_version(subject, report);
        return finding_new(model, "%s The module on disk is %s, so restarting would not cure it.",
                           facts, next->info.version);
    }
    if (!next->kernel && subject_is_container(subject)) {
        model.fix = fix_manual("If the image holds driver libraries, build it without them. If the "
                               "driver of the host was upgraded, reboot the host.");
        return finding_new(model, "%s", facts);
    }
    model.fix = fix_then(advise_host(subject, NEED_DISK_VERSION_SHOWN),
                         fix_manual("If that is %s, reboot. If not, install the driver again.",
                                    version ?: "not the loaded version"));
    return finding_new(model, "%s Whether the module on disk would fit cannot be told.", facts);
}

static const char *mismatch_facts(const struct driver_report *report)
{
    const struct driver_library *library = &report->library;
    const char *module = report->module.version;

    if (report->fit == FIT_NONE)
        return pool_printf("The loaded kernel module is %s, but %s is %s.", module, library->path,
                           library->version);
    return pool_printf("%s%s does not fit the loaded kernel module%s: %s.", library->path,
                       library->version ? pool_printf(" (%s)", library->version) : "",
                       module ? pool_printf(" (%s)", module) : "", report->probe.summary);
}

/* The module's own libcuda, if it lies beside the one that the loader's link leads to; or NULL. */
static const char *own_file_beside(const struct driver_report *report)
{
    const struct driver_tree *tree = &report->tree;
    const struct object *own = links_own_file(tree->view, tree->loader, report->library.object);

    return own && !*tree->prefix ? own->path : NULL;
}

static struct finding *link_astray(struct subject *subject, const struct driver_report *report,
                                   const char *facts, const char *own)
{
    struct soname_links links =
        links_to_mend(&report->tree, path_parent(own), "lib*", report->module.version);

    return finding_new(
        (struct finding){
            ID_SHADOWED_DRIVER, advise_links(subject, links), {report->library.path, own}},
        "%s The module's own library, %s, lies beside that one and would serve.", facts, own);
}

static struct finding *reboot_needed(struct subject *subject, const struct driver_report *report,
                                     const char *facts, const char *own)
{
    const char *image;
    enum initramfs_doubt doubt = boot_initramfs(report, &image);
    bool stale = doubt == INITRAMFS_OUTDATED || doubt == INITRAMFS_OVERRIDING;
    struct fix fix =
        fix_then(stale ? advise_initramfs_current(subject, report->boot.kernel) : NO_FIX,
                 fix_manual("Reboot."));

    return finding_new((struct finding){ID_REBOOT_NEEDED, fix, {report->library.path, own}},
                       "%s The module on disk is %s too, %s.%s%s", facts, report->library.version,
                       stale ? pool_printf("but %s probably holds the old one", image)
                             : "so a reboot will cure it",
                       driver_reload_would_cure(report)
                           ? " Reloading the module cures it too, once its holders (cudaq driver "
                             "--holders) have let go."
                           : "",
                       own ? pool_printf(" Until then, %s would serve.", own) : "");
}

struct finding *rule_library_unfit(struct subject *subject, const struct driver_report *report)
{
    const struct driver_library *library = &report->library;
    const char *path = library->path;
    int code = report->probe.code;

    if (report->fit != FIT_NONE && code != CUDA_DRIVER_MISMATCH &&
        code != CUDA_COMPAT_NOT_SUPPORTED)
        return NULL;
    if (report->fit == FIT_NONE && !report->module.version)
        return finding_new(
            (struct finding){ID_WSL_NATIVE_DRIVER, advise_windows_driver(subject), {path}},
            "%s belongs to the Linux driver %s, but under WSL2 only the library in " WSL_LIBRARY_DIR
            " reaches the GPU.",
            path, library->version);

    const char *facts = mismatch_facts(report), *own = own_file_beside(report);

    /* If the library came with the module on disk, any copy that fits is left over. */
    if (library->version && text_equal(report->disk.next.info.version, library->version) &&
        driver_reboot_pending(report) != 0)
        return reboot_needed(subject, report, facts, own);
    if (own)
        return link_astray(subject, report, facts, own);

    const char *better = better_library(subject, report);

    if (library->compat)
        return finding_new((struct finding){ID_COMPAT_UNFIT, advise_aside(subject, report), {path}},
                           "%s This forward-compatibility library %s.%s", facts,
                           compat_refusal(report), hides(better));
    if (better)
        return finding_new(
            (struct finding){ID_SHADOWED_DRIVER, advise_aside(subject, report), {path}}, "%s%s",
            facts, hides(better));
    return installation_unfit(subject, report, facts);
}
