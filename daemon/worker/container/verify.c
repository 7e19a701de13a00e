#include "container/verify.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "common/map.h"
#include "common/text.h"
#include "container/podman.h"
#include "container/wsl.h"
#include "driver/gpus.h"
#include "driver/library.h"
#include "driver/module.h"

#define ENTRIES_IN_MESSAGE 3
#define GPU_UUID_SIZE 40
#define NVIDIA_KIND "nvidia.com/gpu"

struct verifier {
    struct call *call;
    struct verification result;

    /* These are found when first needed. */
    const struct podman *podman;
    struct gpus gpus;
};

static const char *remedy_drop_in(const struct spec_file *file, const char *otherwise)
{
    return pool_printf("# %s, or replace it by one without hooks:\n"
                       "sudo cudaq cdi --cdi-kind " NVIDIA_KIND " --capabilities all --output %s",
                       otherwise, shell_quote(file->path));
}

/* The tool that wrote it would only write the same again. */
static const char *remedy_too_new(const struct spec_file *file, const char *newest)
{
    return text_equal(file->spec.kind, NVIDIA_KIND) && version_compare(newest, CDI_OWN_VERSION) >= 0
               ? remedy_drop_in(file, "Upgrade podman")
               : "# Upgrade podman.";
}

static const char *remedy_regenerate(const struct spec_file *file)
{
    if (text_equal(file->spec.kind, CDI_OWN_KIND))
        return pool_printf("# With any --devices and --capabilities that it was made with:\n"
                           "sudo cudaq cdi --output %s",
                           shell_quote(file->path));
    if (text_equal(file->spec.kind, NVIDIA_KIND))
        return remedy_drop_in(file, "Generate it again with nvidia-ctk");
    return "# Generate it again with its vendor's tool, or remove it.";
}

/* Adds @problem unless it has no entries. @effect goes between the spec's path and the entries. */
static void verifier_report(struct verifier *verifier, const struct spec_file *file,
                            struct spec_problem problem, const char *effect)
{
    struct strings clauses = {0};
    struct map said = {0};
    struct map named = {0};

    if (!problem.entries.count)
        return;
    ARRAY_PUSH(problem.paths, file->path);
    ARRAY_FOR_EACH (entry, problem.entries) {
        if (entry->path && !map_get(&named, entry->path)) {
            map_put(&named, entry->path, entry->path);
            ARRAY_PUSH(problem.paths, entry->path);
        }
        if (!map_get(&said, entry->message) && clauses.count < ENTRIES_IN_MESSAGE)
            ARRAY_PUSH(clauses, entry->message);
        map_put(&said, entry->message, entry->message);
    }
    if (said.count > clauses.count)
        ARRAY_PUSH(clauses, pool_printf("and %zu more", said.count - clauses.count));

    problem.spec = file->path;
    problem.harmless = file->overridden;
    problem.fix = problem.fix ? problem.fix : remedy_regenerate(file);
    problem.message =
        pool_printf("%s %s: %s.%s", file->path, effect, strings_join(clauses, "; "),
                    file->overridden ? " For now, a spec in /var/run/cdi overrides it." : "");
    ARRAY_PUSH(verifier->result.problems, problem);
}

static void check_readable(struct verifier *verifier, const struct spec_file *file)
{
    struct spec_problem problem = {"cdi-unreadable",
                                   .fix = pool_printf("ls -lL %s", shell_quote(file->path))};

    if (file->error)
        ARRAY_PUSH(problem.entries, {"", NULL, strerror(-file->error)});
    verifier_report(verifier, file, problem, "cannot be read");
}

static void check_valid(struct verifier *verifier, const struct spec_file *file)
{
    struct spec_problem problem = {"cdi-invalid"};

    ARRAY_FOR_EACH (flaw, file->spec.flaws)
        ARRAY_PUSH(problem.entries,
                   {flaw->entry, NULL,
                    *flaw->entry ? pool_printf("in %s, %s", flaw->entry, flaw->text) : flaw->text});
    verifier_report(verifier, file, problem, "is no valid CDI spec, so runtimes ignore it");
}

static void check_age(struct verifier *verifier, const struct spec_file *file)
{
    struct spec_problem problem = {"cdi-too-new"};
    const struct cdi_spec *spec = &file->spec;

    if (!spec->version)
        return;
    if (!verifier->podman) {
        struct podman *found = POOL_NEW(struct podman);

        *found = podman_find(verifier->call->view);
        verifier->podman = found;
    }

    const char *newest = verifier->podman->cdi_version;
    if (!newest)
        return;
    problem.fix = remedy_too_new(file, newest);
    ARRAY_FOR_EACH (feature, spec->features)
        if (version_compare(feature->version, newest) > 0)
            ARRAY_PUSH(problem.entries,
                       {feature->entry, NULL,
                        pool_printf("%s came with CDI %s", feature->name, feature->version)});
    if (version_compare(spec->version, newest) > 0)
        ARRAY_PUSH(problem.entries,
                   {"cdiVersion", NULL, pool_printf("cdiVersion is %s", spec->version)});
    verifier_report(verifier, file, problem,
                    pool_printf("is too new for %s, which reads CDI up to %s and calls its devices "
                                "unresolvable",
                                verifier->podman->label, newest));
}

/* The driver's version of one of NVIDIA's libraries, or NULL. */
static const char *driver_version_of(struct call *call, const char *path)
{
    const char *name = path_name(path);

    if (!strstr(name, ".so.") ||
        !(strstr(name, "nvidia") || text_after(name, "libnv") || text_after(name, "libcuda")))
        return NULL;

    struct driver_tree tree = {call->view, loader_new(call->view, NULL, NULL, call->root), ""};
    return library_describe(&tree, loader_examine(tree.loader, path)).version;
}

/* Returns NULL if @reference is sound, or lies where this user may not look. */
static const char *why_stale(struct call *call, const struct cdi_reference *reference)
{
    struct view_file file;
    int r = view_stat(call->view, reference->path, &file);

    if (r < 0)
        return r == -ENOENT || r == -ELOOP ? "does not exist" : NULL;

    mode_t mode = file.stat.st_mode;
    if (reference->use == CDI_HOOK)
        return S_ISREG(mode) && mode & 0111 ? NULL : "is no program";
    /* A copy of a machine's files has no real nodes. */
    if (reference->use == CDI_NODE)
        return S_ISCHR(mode) || S_ISBLK(mode) || S_ISFIFO(mode) || call->root ? NULL
                                                                              : "is no device node";
    if (S_ISREG(mode) && !file.stat.st_size && strstr(path_name(reference->path), ".so"))
        return "is empty";

    const char *version = driver_version_of(call, file.real_path);
    const char *loaded = version ? module_loaded_version(call->view) : NULL;
    if (loaded && version_compare(version, loaded) != 0)
        return pool_printf("is of the driver %s, but the loaded module is %s", version, loaded);
    return NULL;
}

/* The driver stores of WSL2 that @file names, unless the one in use is among them. */
static struct strings outdated_stores(struct view *view, const struct spec_file *file)
{
    struct strings named = {0};

    ARRAY_FOR_EACH (reference, file->spec.references) {
        const char *store = wsl_store_of(view, reference->path);

        if (store)
            strings_add(&named, store);
    }

    struct strings in_use = named.count ? wsl_stores_in_use(view) : named;
    ARRAY_FOR_EACH (store, in_use)
        if (strings_contain(named, *store))
            return (struct strings){0};
    return named;
}

static void check_paths(struct verifier *verifier, const struct spec_file *file)
{
    struct spec_problem problem = {"cdi-stale"};
    struct view *view = verifier->call->view;
    struct strings outdated = outdated_stores(view, file);

    ARRAY_FOR_EACH (reference, file->spec.references) {
        const char *why = *reference->path == '/' ? why_stale(verifier->call, reference) : NULL;

        if (!why && strings_contain(outdated, wsl_store_of(view, reference->path)))
            why = "is of a Windows driver that is no longer in use";
        if (why)
            ARRAY_PUSH(problem.entries, {reference->entry, reference->path,
                                         pool_printf("%s %s", reference->path, why)});
    }
    verifier_report(verifier, file, problem, "is stale, so containers that use it fail");
}

static void check_numbers(struct verifier *verifier, const struct spec_file *file)
{
    struct spec_problem problem = {"cdi-wrong-major"};

    ARRAY_FOR_EACH (node, file->spec.references) {
        struct view_file found;

        if (node->major <= 0 || node->minor < 0 || *node->path != '/' ||
            view_stat(verifier->call->view, node->path, &found) < 0 ||
            !(S_ISCHR(found.stat.st_mode) || S_ISBLK(found.stat.st_mode)))
            continue;

        dev_t device = found.stat.st_rdev;
        if (node->major != major(device) || node->minor != minor(device))
            ARRAY_PUSH(problem.entries,
                       {node->entry, node->path,
                        pool_printf("%s is %u:%u, not %" PRId64 ":%" PRId64, node->path,
                                    major(device), minor(device), node->major, node->minor)});
    }
    verifier_report(verifier, file, problem,
                    "records device numbers that have changed, so containers get the wrong device");
}

/* The GPU whose node is at @path, or NULL. Asking wakes the GPUs. */
static const struct gpu *gpu_at(struct verifier *verifier, const char *path)
{
    if (!verifier->gpus.count) {
        verifier->gpus = gpus_of_module(verifier->call->view);
        gpus_complete(&verifier->gpus, verifier->call->view);
    }
    ARRAY_FOR_EACH (gpu, verifier->gpus)
        if (text_equal(path_name(path), pool_printf("nvidia%d", gpu->minor)))
            return gpu;
    return NULL;
}

/* Minors are dealt anew at each boot, and cards get swapped. */
static void check_identities(struct verifier *verifier, const struct spec_file *file)
{
    struct spec_problem problem = {"cdi-wrong-gpu"};

    ARRAY_FOR_EACH (node, file->spec.references) {
        bool by_uuid = node->use == CDI_NODE && node->device && text_after(node->device, "GPU-") &&
                       strlen(node->device) == GPU_UUID_SIZE;
        const struct gpu *gpu = by_uuid ? gpu_at(verifier, node->path) : NULL;

        if (gpu && gpu->uuid && strcasecmp(gpu->uuid, node->device) != 0)
            ARRAY_PUSH(problem.entries,
                       {node->entry, node->path,
                        pool_printf("%s is %s, not %s", node->path, gpu->uuid, node->device)});
    }
    verifier_report(verifier, file, problem,
                    "names GPUs whose nodes have changed, so containers get the wrong one");
}

/* The devices that @file defines and @other does too. Runtimes never see those of a flawed file. */
static struct strings shared_devices(const struct spec_file *file, const struct spec_file *other)
{
    struct strings shared = {0};
    struct map names = {0};

    if (file->spec.flaws.count || other->spec.flaws.count ||
        !text_equal(file->spec.kind, other->spec.kind))
        return shared;
    ARRAY_FOR_EACH (name, other->spec.devices)
        map_put(&names, *name, *name);
    ARRAY_FOR_EACH (name, file->spec.devices)
        if (map_get(&names, *name))
            ARRAY_PUSH(shared, *name);
    return shared;
}

static void check_rivals(struct verifier *verifier, const struct spec_file *file,
                         const struct spec_file *rivals, size_t count)
{
    struct spec_problem problem = {
        "cdi-duplicate",
        .fix = pool_printf("# Keep one of them:\nsudo rm %s", shell_quote(file->path))};

    for (const struct spec_file *rival = rivals; rival < rivals + count; rival++) {
        struct strings shared = shared_devices(file, rival);

        if (shared.count && !text_equal(rival->path, file->path) &&
            text_equal(path_parent(rival->path), path_parent(file->path)))
            ARRAY_PUSH(problem.entries, {"devices", rival->path,
                                         pool_printf("%s defines %s=%s too", rival->path,
                                                     file->spec.kind, strings_join(shared, ", "))});
    }
    verifier_report(verifier, file, problem, "has devices that no container can get");
}

static void verifier_check(struct verifier *verifier, const struct spec_file *file)
{
    check_readable(verifier, file);
    check_valid(verifier, file);
    check_age(verifier, file);
    check_paths(verifier, file);
    check_numbers(verifier, file);
    check_identities(verifier, file);
}

static struct spec_file spec_file_read(struct view *view, const char *path)
{
    struct spec_file file = {path};
    char *text;
    size_t size;

    file.error = view_read(view, path, CDI_SIZE_MAX, &text, &size);
    if (!file.error)
        file.spec = cdi_parse((struct span){text, size});
    return file;
}

static bool has_spec_name(const char *path)
{
    return text_ends_with(path, ".json") || text_ends_with(path, ".yaml");
}

static void read_directory(struct verification *into, struct view *view, const char *directory)
{
    struct strings paths = view_glob(view, directory, "*");

    ARRAY_FOR_EACH (path, paths)
        if (has_spec_name(*path) && !view_is_directory(view, *path))
            ARRAY_PUSH(into->files, spec_file_read(view, *path));
}

/* A clash is told once, of the later file. */
static struct verification verifier_check_all(struct verifier *verifier)
{
    const struct spec_file *files = verifier->result.files.items;

    for (size_t i = 0; i < verifier->result.files.count; i++) {
        verifier_check(verifier, &files[i]);
        check_rivals(verifier, &files[i], files, i);
    }
    return verifier->result;
}

struct verification verify_standard_directories(struct call *call)
{
    struct verifier verifier = {call};
    struct verification *result = &verifier.result;

    read_directory(result, call->view, "/etc/cdi");

    size_t lasting = result->files.count;
    read_directory(result, call->view,
                   view_is_directory(call->view, "/run/cdi") ? "/run/cdi" : "/var/run/cdi");
    for (size_t i = 0; i < lasting; i++) {
        struct spec_file *file = &result->files.items[i];

        for (size_t j = lasting; j < result->files.count; j++)
            file->overridden |=
                file->spec.devices.count &&
                shared_devices(file, &result->files.items[j]).count == file->spec.devices.count;
    }
    return verifier_check_all(&verifier);
}

/* Only where runtimes look: elsewhere a spec's neighbours may well be its own old copies. */
static bool is_in_use(struct view *view, const char *path)
{
    const char *directory = view_real_path(view, path_parent(path));

    return has_spec_name(path) && directory && text_equal(path_name(directory), "cdi");
}

struct verification verify_path(struct call *call, const char *path)
{
    struct verifier verifier = {call};
    struct verification neighbours = {0};

    if (view_is_directory(call->view, path)) {
        read_directory(&verifier.result, call->view, path);
        return verifier_check_all(&verifier);
    }
    ARRAY_PUSH(verifier.result.files, spec_file_read(call->view, path));
    if (is_in_use(call->view, path))
        read_directory(&neighbours, call->view, path_parent(path));
    verifier_check(&verifier, verifier.result.files.items);
    check_rivals(&verifier, verifier.result.files.items, neighbours.files.items,
                 neighbours.files.count);
    return verifier.result;
}
