#include "diagnose/cdi.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "advice/files.h"
#include "container/wsl.h"
#include "formats/kernel.h"

#define DETAILS_IN_MESSAGE 3
#define GPU_UUID_SIZE 40

struct verifier {
    struct findings *findings;
    struct subject *subject;
    const struct spec_file *file;
    struct gpus gpus; /* Found when first needed. */
};

/* Adds @model unless it has no details. @effect goes between the spec's path and the details. */
static void verifier_report(struct verifier *verifier, struct finding model, const char *effect)
{
    const struct spec_file *file = verifier->file;
    struct strings clauses = {0};
    struct map said = {0};

    if (!model.details.count)
        return;

    model.paths[0] = file->path;
    ARRAY_FOR_EACH (detail, model.details) {
        finding_add_paths(&model, STRINGS(detail->path));
        if (!map_get(&said, detail->message) && clauses.count < DETAILS_IN_MESSAGE)
            ARRAY_PUSH(clauses, detail->message);
        map_put(&said, detail->message, detail->message);
    }
    if (said.count > clauses.count)
        ARRAY_PUSH(clauses, pool_printf("and %zu more", said.count - clauses.count));

    if (!model.fix.count)
        model.fix = advise_spec_current(verifier->subject, file);
    if (file->overridden)
        model.severity = SEVERITY_NOTE;
    FINDINGS_ADD(verifier->findings, model, "%s %s: %s.%s", file->path, effect,
                 strings_join(clauses, "; "),
                 file->overridden ? " For now, a spec in /var/run/cdi overrides it." : "");
}

static void check_readable(struct verifier *verifier)
{
    struct finding model = {ID_CDI_UNREADABLE, fix_manual("Make it readable, or ask as root.")};

    if (verifier->file->error)
        ARRAY_PUSH(model.details, {strerror(-verifier->file->error)});
    verifier_report(verifier, model, "cannot be read");
}

static void check_valid(struct verifier *verifier)
{
    struct finding model = {ID_CDI_INVALID};

    ARRAY_FOR_EACH (flaw, verifier->file->spec.flaws) {
        if (*flaw->entry)
            ARRAY_PUSH(model.details,
                       {pool_printf("in %s, %s", flaw->entry, flaw->text), NULL, flaw->entry});
        else
            ARRAY_PUSH(model.details, {flaw->text});
    }
    verifier_report(verifier, model, "is no valid CDI spec, so runtimes ignore it");
}

static void check_age(struct verifier *verifier)
{
    const struct cdi_spec *spec = &verifier->file->spec;
    struct podman podman =
        spec->version ? podman_find(verifier->subject->view) : (struct podman){0};
    struct finding model = {ID_CDI_TOO_NEW, fix_manual("Upgrade podman.")};
    const char *newest = podman.cdi_version;

    if (!newest)
        return;

    /* The tool that wrote the spec would only write the same again, but cudaq writes an old one. */
    if (text_equal(spec->kind, CDI_NVIDIA_KIND) && version_compare(newest, CDI_OWN_VERSION) >= 0)
        model.fix = fix_then(fix_manual("Upgrade podman, or else:"),
                             advise_spec_current(verifier->subject, verifier->file));

    ARRAY_FOR_EACH (feature, spec->features)
        if (version_compare(feature->version, newest) > 0)
            ARRAY_PUSH(model.details,
                       {pool_printf("%s came with CDI %s", feature->name, feature->version), NULL,
                        feature->entry});
    if (version_compare(spec->version, newest) > 0)
        ARRAY_PUSH(model.details,
                   {pool_printf("cdiVersion is %s", spec->version), NULL, "cdiVersion"});
    verifier_report(verifier, model,
                    pool_printf("is too new for %s, which reads CDI up to %s and calls its devices "
                                "unresolvable",
                                podman.label, newest));
}

/* The driver's version of one of NVIDIA's libraries, or NULL. */
static const char *driver_version_of(struct subject *subject, const char *path)
{
    const char *name = path_name(path);

    if (!strstr(name, ".so.") ||
        !(strstr(name, "nvidia") || text_after(name, "libnv") || text_after(name, "libcuda")))
        return NULL;

    struct driver_tree tree = {subject->view, loader_new(subject->view, NULL, NULL, subject->root),
                               ""};

    return library_describe(&tree, loader_examine(tree.loader, path)).version;
}

/* Returns NULL if @reference is sound, or lies where this user may not look. */
static const char *why_stale(struct subject *subject, const struct cdi_reference *reference)
{
    struct view_file file;
    int r = view_stat(subject->view, reference->path, &file);

    if (r < 0)
        return r == -ENOENT || r == -ELOOP ? "does not exist" : NULL;

    mode_t mode = file.stat.st_mode;

    if (reference->use == CDI_HOOK)
        return S_ISREG(mode) && mode & 0111 ? NULL : "is no program";

    /* A copy of a machine's files has no real nodes. */
    if (reference->use == CDI_NODE)
        return S_ISCHR(mode) || S_ISBLK(mode) || S_ISFIFO(mode) || subject->root
                   ? NULL
                   : "is no device node";
    if (S_ISREG(mode) && !file.stat.st_size && strstr(path_name(reference->path), ".so"))
        return "is empty";

    const char *version = driver_version_of(subject, file.real_path);
    const char *loaded = version ? module_loaded_version(subject->view) : NULL;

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

static void add_detail(struct finding *finding, const struct cdi_reference *reference,
                       const char *clause)
{
    if (clause)
        ARRAY_PUSH(finding->details, {pool_printf("%s %s", reference->path, clause),
                                      reference->path, reference->entry});
}

static void check_paths(struct verifier *verifier)
{
    struct view *view = verifier->subject->view;
    struct strings outdated = outdated_stores(view, verifier->file);
    struct finding model = {ID_CDI_STALE, .causes = {verifier->file->path}};

    ARRAY_FOR_EACH (reference, verifier->file->spec.references) {
        const char *why = *reference->path == '/' ? why_stale(verifier->subject, reference) : NULL;

        if (!why && strings_contain(outdated, wsl_store_of(view, reference->path)))
            why = "is of a Windows driver that is no longer in use";
        add_detail(&model, reference, why);
    }
    verifier_report(verifier, model, "is stale, so containers that use it fail");
}

/* The host's own nvidia-uvm may be absent or as old as the spec, so the kernel is asked for it. */
static const char *why_misnumbered(struct view *view, const struct cdi_reference *node)
{
    int uvm = text_equal(path_name(node->path), "nvidia-uvm")
                  ? kernel_device_major(view_read_text(view, "/proc/devices"), "nvidia-uvm")
                  : -1;
    int64_t true_major = node->major, true_minor = node->minor;
    struct view_file found;

    if (node->minor >= 0 && view_stat(view, node->path, &found) == 0 &&
        (S_ISCHR(found.stat.st_mode) || S_ISBLK(found.stat.st_mode))) {
        true_major = major(found.stat.st_rdev);
        true_minor = minor(found.stat.st_rdev);
    }
    if (uvm > 0)
        true_major = uvm;
    if (true_major == node->major && true_minor == node->minor)
        return NULL;
    return pool_printf("is %" PRId64 ":%" PRId64 ", not %" PRId64 ":%" PRId64, true_major,
                       MAXIMUM(true_minor, 0), node->major, MAXIMUM(node->minor, 0));
}

static void check_numbers(struct verifier *verifier)
{
    struct finding model = {ID_CDI_WRONG_MAJOR};

    ARRAY_FOR_EACH (node, verifier->file->spec.references)
        if (node->major > 0)
            add_detail(&model, node, why_misnumbered(verifier->subject->view, node));
    if (model.details.count)
        model.fix = fix_then(advise_spec_current(verifier->subject, verifier->file),
                             fix_manual("Then make its containers anew."));
    verifier_report(verifier, model,
                    "records device numbers that have changed, so containers get the wrong device");
}

/* The GPU whose node is at @path, or NULL. Asking wakes the GPUs. */
static const struct gpu *gpu_at(struct verifier *verifier, const char *path)
{
    if (!verifier->gpus.count) {
        verifier->gpus = gpus_of_module(verifier->subject->view);
        gpus_complete(&verifier->gpus, verifier->subject->view);
    }
    ARRAY_FOR_EACH (gpu, verifier->gpus)
        if (text_equal(path_name(path), pool_printf("nvidia%d", gpu->minor)))
            return gpu;
    return NULL;
}

/* Minors are dealt anew at each boot, and cards get swapped. */
static void check_identities(struct verifier *verifier)
{
    struct finding model = {ID_CDI_WRONG_GPU};

    ARRAY_FOR_EACH (node, verifier->file->spec.references) {
        bool by_uuid = node->use == CDI_NODE && node->device && text_after(node->device, "GPU-") &&
                       strlen(node->device) == GPU_UUID_SIZE;
        const struct gpu *gpu = by_uuid ? gpu_at(verifier, node->path) : NULL;

        if (gpu && gpu->uuid && strcasecmp(gpu->uuid, node->device) != 0)
            add_detail(&model, node, pool_printf("is %s, not %s", gpu->uuid, node->device));
    }
    verifier_report(verifier, model,
                    "names GPUs whose nodes have changed, so containers get the wrong one");
}

static void check_rivals(struct verifier *verifier, const struct map *owners)
{
    const struct spec_file *file = verifier->file;
    const char *directory = path_parent(file->path);
    struct finding model = {ID_CDI_DUPLICATE};
    struct strings rivals = {0};
    struct map shared = {0};

    ARRAY_FOR_EACH (name, file->spec.devices) {
        const struct spec_file *rival = specs_owner(owners, directory, file, *name);
        struct strings *names = rival ? map_get(&shared, rival->path) : NULL;

        if (rival && !names) {
            map_put(&shared, rival->path, names = POOL_NEW(struct strings));
            ARRAY_PUSH(rivals, rival->path);
        }
        if (names)
            ARRAY_PUSH(*names, *name);
    }
    ARRAY_FOR_EACH (path, rivals)
        ARRAY_PUSH(model.details,
                   {pool_printf("%s defines %s=%s too", *path, file->spec.kind,
                                strings_join(*(struct strings *)map_get(&shared, *path), ", ")),
                    *path, "devices"});
    if (model.details.count)
        model.fix = fix_then(fix_manual("Keep one of them:"),
                             advise_file_gone(verifier->subject, file->path));
    verifier_report(verifier, model, "has devices that no container can get");
}

void find_spec_faults(struct findings *findings, struct subject *subject,
                      const struct spec_file *file, const struct map *owners)
{
    struct verifier verifier = {findings, subject, file};

    check_readable(&verifier);
    check_valid(&verifier);
    check_age(&verifier);
    check_paths(&verifier);
    check_numbers(&verifier);
    check_identities(&verifier);
    check_rivals(&verifier, owners);
}
