/* Faults of libcuda: missing, unusable, or of another version than the module. */
#include <errno.h>

#include "common/text.h"
#include "driver/releases.h"
#include "driver/remedy.h"
#include "driver/rules.h"

#define KEEP_LIBRARY_PATH "\"${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}\""

/* A libcuda other than the report's that would serve, or NULL. */
static const char *better_library(struct call *call, const struct driver_report *report)
{
    const struct driver_tree *tree = &report->tree;
    struct strings paths = loader_cache_find(tree->loader, LIBCUDA);
    const struct strings lists[] = {
        loader_library_path(tree->loader),
        loader_default_dirs(tree->loader),
        driver_tree_extra_dirs(call, tree),
    };

    for (size_t i = 0; i < LENGTH(lists); i++)
        ARRAY_FOR_EACH (dir, lists[i])
            ARRAY_PUSH(paths, path_join(*dir, LIBCUDA));
    ARRAY_FOR_EACH (path, paths) {
        struct driver_library other = library_describe(tree, loader_examine(tree->loader, *path));

        if (library_is_usable(&other) && !text_equal(other.real_path, report->library.real_path) &&
            library_fit(&other, report->platform, report->module.version) != FIT_NONE)
            return other.path;
    }
    return NULL;
}

static const char *hides(const char *better)
{
    return better ? pool_printf(" It hides %s, which would serve.", better) : "";
}

/* A libcuda that would serve, in a directory of the loader's but not under its soname; or NULL. */
static const char *unlinked_library(const struct driver_report *report)
{
    const struct driver_tree *tree = &report->tree;
    const struct strings lists[] = {loader_library_path(tree->loader),
                                    loader_default_dirs(tree->loader)};
    const char *names[] = {"libcuda.so", report->module.version
                                             ? pool_printf("libcuda.so.%s", report->module.version)
                                             : NULL};

    for (size_t i = 0; i < LENGTH(lists); i++) {
        ARRAY_FOR_EACH (dir, lists[i]) {
            for (size_t j = 0; j < LENGTH(names) && names[j]; j++) {
                struct driver_library other =
                    library_describe(tree, loader_examine(tree->loader, path_join(*dir, names[j])));

                if (library_is_usable(&other) &&
                    library_fit(&other, report->platform, report->module.version) != FIT_NONE)
                    return other.path;
            }
        }
    }
    return NULL;
}

const struct driver_verdict *rule_library_unlinked(UNUSED struct call *call,
                                                   const struct driver_report *report)
{
    const char *path =
        !report->library.real_path && report->tree.view ? unlinked_library(report) : NULL;

    if (!path)
        return NULL;
    return verdict_new(DRIVER_NO_LIBRARY, "library-missing", path,
                       pool_printf("sudo ln -sf %s %s && sudo ldconfig",
                                   shell_quote(path_name(path)),
                                   shell_quote(path_join(path_parent(path), LIBCUDA))),
                       "The driver's library is at %s, but programs ask for " LIBCUDA
                       ", and that link is missing or dead.",
                       path);
}

const struct driver_verdict *rule_library_missing(struct call *call,
                                                  const struct driver_report *report)
{
    if (report->library.object)
        return NULL;
    if (!report->tree.view)
        return verdict_new(DRIVER_NO_LIBRARY, "driver-root-missing", report->tree.prefix,
                           remedy_install(call, report),
                           "The configured driver_root, %s, is not there.", report->tree.prefix);

    struct driver_tree machine = driver_tree_of_machine(call);
    struct driver_library other = library_find(call, &machine, LIBCUDA);
    if (library_is_usable(&other))
        return verdict_new(DRIVER_NO_LIBRARY, "library-off-path", other.path,
                           pool_printf("export LD_LIBRARY_PATH=%s" KEEP_LIBRARY_PATH,
                                       shell_quote(path_parent(other.path))),
                           "The driver's library is at %s, where the loader does not look.",
                           other.path);
    if (platform_is_container(call) && !*report->tree.prefix)
        return verdict_new(
            DRIVER_NO_LIBRARY, "library-not-injected", NULL, remedy_install(call, report),
            "The host has an NVIDIA GPU, but this container was not given " LIBCUDA ".");

    int branch = report->platform == PLATFORM_LINUX ? release_branch(report->module.version) : 0;
    return verdict_new(
        DRIVER_NO_LIBRARY, "library-missing", NULL, remedy_install(call, report),
        "The driver's library, " LIBCUDA ", is not installed%s.",
        branch ? pool_printf(", although its kernel module %s is loaded", report->module.version)
               : "");
}

/* The probe's word counts for more than the file's looks. */
static bool is_stub(const struct driver_report *report)
{
    if (report->probe.kind == OUTCOME_REFUSED)
        return report->probe.code == CUDA_STUB_LIBRARY ||
               (report->probe.code == CUDA_OLD_STUB && report->library.stub);
    return report->library.stub &&
           (report->probe.kind == OUTCOME_MISSING_SYMBOL || !probe_failed(report));
}

const struct driver_verdict *rule_library_unusable(struct call *call,
                                                   const struct driver_report *report)
{
    const struct driver_library *library = &report->library;
    enum outcome_kind kind = report->probe.kind;
    bool stub = is_stub(report);

    if (!library->object || (library->object->state == OBJECT_OK && !stub &&
                             kind != OUTCOME_LOAD_FAILED && kind != OUTCOME_MISSING_SYMBOL))
        return NULL;

    const char *better = better_library(call, report);
    const char *path = library->path;
    if (stub) {
        const char *fix = remedy_sideline(call, report);
        if (!better && gpu_is_likely(report))
            fix = pool_printf("%s\n%s", fix, remedy_install(call, report));
        return verdict_new(DRIVER_STUB_LIBRARY, "stub-library", path, fix,
                           "%s is a stub, made for linking only: it cannot run anything.%s", path,
                           hides(better));
    }

    if (library->object->error == -EACCES)
        return verdict_new(DRIVER_NO_ACCESS, "library-refused", path,
                           pool_printf("sudo chmod a+r %s", shell_quote(path)),
                           "%s may not read %s.",
                           call->in_daemon ? "The daemon's user" : "This user", path);

    const char *fix = better ? remedy_sideline(call, report) : remedy_reinstall(call, report);
    if (library->object->state == OBJECT_EMPTY)
        return verdict_new(DRIVER_BAD_LIBRARY, "library-empty", path, fix,
                           "%s is empty: a mount's placeholder, as in an image that was built with "
                           "the driver mounted.%s",
                           path, hides(better));
    if (library->object->state != OBJECT_OK)
        return verdict_new(DRIVER_BAD_LIBRARY, "library-damaged", path, fix, "%s %s.%s", path,
                           library->object->problem, hides(better));
    return verdict_new(DRIVER_BAD_LIBRARY, "library-unloadable", path, fix, "%s %s: %s.%s", path,
                       kind == OUTCOME_LOAD_FAILED ? "cannot be loaded"
                                                   : "is not NVIDIA's driver library",
                       report->probe.summary, hides(better));
}

static const struct driver_verdict *
compat_unfit(struct call *call, const struct driver_report *report, const char *facts)
{
    const struct driver_library *library = &report->library;
    const char *reason = "does not work with this module";

    if (report->probe.code == CUDA_COMPAT_NOT_SUPPORTED)
        reason = "works only with data-center GPUs";
    else if (library->version && report->module.version &&
             version_compare(library->version, report->module.version) < 0)
        reason = "must be newer than the module";
    else if (library->branches.count && report->fit == FIT_NONE)
        reason = pool_printf("accepts only modules of the branches %s",
                             strings_join(library->branches, ", "));
    return verdict_new(DRIVER_VERSION_MISMATCH, "compat-unfit", library->path,
                       remedy_sideline(call, report), "%s This forward-compatibility library %s.%s",
                       facts, reason, hides(better_library(call, report)));
}

/* Libraries and module are of one installation, which was changed under the running kernel. */
static const struct driver_verdict *
installation_unfit(struct call *call, const struct driver_report *report, const char *facts)
{
    const struct disk_module *next = &report->disk.newest;
    const char *version = report->library.version;
    const char *path = report->library.path;

    if (report->disk.upgraded && !next->path && report->disk.running.path)
        return verdict_new(
            DRIVER_VERSION_MISMATCH, "versions-differ", path,
            pool_printf("sudo dkms autoinstall -k %s && sudo reboot", shell_quote(next->kernel)),
            "%s The next kernel, %s, has no NVIDIA module yet.", facts, next->kernel);
    if (next->version && version)
        return verdict_new(DRIVER_VERSION_MISMATCH, "versions-differ", path,
                           pool_printf("# Install the module and the libraries at one version:\n%s",
                                       remedy_install(call, report)),
                           "%s The module on disk is %s, so restarting would not cure it.", facts,
                           next->version);
    if (!next->kernel && platform_is_container(call))
        return verdict_new(DRIVER_VERSION_MISMATCH, "versions-differ", path,
                           "# If the image holds driver libraries, build it without them.\n"
                           "# If the host's driver was upgraded, reboot the host.",
                           "%s", facts);
    return verdict_new(
        DRIVER_VERSION_MISMATCH, "versions-differ", path,
        pool_printf(
            "modinfo -F version nvidia\n# If that is %s, reboot. If not, install the driver again.",
            version ? version : "not the loaded version"),
        "%s Whether the module on disk would fit cannot be told.", facts);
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

const struct driver_verdict *rule_library_unfit(struct call *call,
                                                const struct driver_report *report)
{
    const struct driver_library *library = &report->library;
    int code = report->probe.code;

    if (report->fit != FIT_NONE && code != CUDA_DRIVER_MISMATCH &&
        code != CUDA_COMPAT_NOT_SUPPORTED)
        return NULL;
    if (report->fit == FIT_NONE && !report->module.version)
        return verdict_new(
            DRIVER_BAD_LIBRARY, "wsl-native-driver", library->path,
            "# Uninstall the Linux driver's packages, such as libnvidia-compute-*. Until then:\n"
            "export LD_LIBRARY_PATH=" WSL_LIBRARY_DIR KEEP_LIBRARY_PATH,
            "%s belongs to the Linux driver %s, but under WSL2 only Windows' library "
            "in " WSL_LIBRARY_DIR " reaches the GPU.",
            library->path, library->version);

    const char *facts = mismatch_facts(report);

    /* If it came with the module on disk, any copy that fits is the old driver's remnant. */
    if (library->version && text_equal(report->disk.newest.version, library->version) &&
        driver_reboot_pending(report) != 0)
        return verdict_new(DRIVER_VERSION_MISMATCH, "reboot-needed", library->path, "sudo reboot",
                           "%s The module on disk is %s too, so a reboot will cure it.", facts,
                           library->version);
    if (library->compat)
        return compat_unfit(call, report, facts);

    const char *better = better_library(call, report);
    if (better)
        return verdict_new(DRIVER_VERSION_MISMATCH, "library-shadowed", library->path,
                           remedy_sideline(call, report), "%s%s", facts, hides(better));
    return installation_unfit(call, report, facts);
}
