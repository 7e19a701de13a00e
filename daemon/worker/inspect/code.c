/* Whether a file's GPU code can run on a given GPU, container by container, as the driver picks. */
#include <errno.h>

#include "common/text.h"
#include "driver/releases.h"
#include "driver/report.h"
#include "inspect/checks.h"

/* From this driver on, Jetsons run cubins that were built for discrete GPUs. */
#define UNIFIED_ARM_LEVEL LEVEL(13, 2)

struct code {
    struct fatbin fatbin;
    int error;
};

static bool is_enabled(const struct call *call, const char *variable)
{
    return text_equal(call_getenv(call, variable), "1");
}

struct target target_new(const struct call *call, int capability, int level)
{
    return (struct target){
        .index = -1,
        .capability = capability,
        .level = level,
        .no_ptx = is_enabled(call, "CUDA_DISABLE_PTX_JIT"),
        .only_ptx = is_enabled(call, "CUDA_FORCE_PTX_JIT"),
    };
}

struct targets targets_of_driver(const struct call *call, const struct driver_report *report)
{
    struct targets targets = {0};

    ARRAY_FOR_EACH (gpu, report->gpus) {
        struct target target = target_new(call, gpu->capability, report->level);
        target.name = gpu->name;
        target.index = gpu->index;
        if (target.capability)
            ARRAY_PUSH(targets, target);
    }
    return targets;
}

static const struct code *library_code(struct inspection *inspection, const struct library *library)
{
    static const struct code none;
    const struct object *object = library->hit.object;

    if (!object || !object->elf.is_elf || object->elf.damage)
        return &none;

    struct code *code = map_get(&inspection->fatbins, object->real_path);
    if (!code) {
        CLEANUP(fd_closep) int fd = view_open(inspection->view, object->real_path);
        code = POOL_NEW(struct code);
        code->error = fd < 0 ? fd : fatbin_read(&code->fatbin, fd);
        map_put(&inspection->fatbins, object->real_path, code);
    }
    return code;
}

const struct fatbin *library_fatbin(struct inspection *inspection, const struct library *library)
{
    return &library_code(inspection, library)->fatbin;
}

bool inspection_has_kernels(struct inspection *inspection)
{
    ARRAY_FOR_EACH (library, inspection->libraries) {
        const struct fatbin *fatbin = library_fatbin(inspection, *library);
        ARRAY_FOR_EACH (container, fatbin->containers)
            if (container->has_kernels)
                return true;
    }
    return false;
}

/* CUDA 13 renamed 10.1 to 11.0. */
static int modern_name(int capability)
{
    return capability == 101 ? 110 : capability;
}

static bool is_integrated(int capability)
{
    return capability == 32 || capability == 53 || capability == 62 || capability == 72 ||
           capability == 87;
}

/* Whatever the driver's age. */
static bool entry_suits(const struct fatbin_entry *entry, const struct target *target)
{
    int built = modern_name(entry->arch), gpu = modern_name(target->capability);

    if (built == gpu)
        return true;
    if (built > gpu || entry->suffix == 'a')
        return false;
    if (entry->kind == FATBIN_PTX)
        return !entry->suffix || built / 10 == gpu / 10;
    return built / 10 == gpu / 10 && !is_integrated(built) &&
           (!is_integrated(gpu) || target->level >= UNIFIED_ARM_LEVEL);
}

static void cover_container(struct coverage *coverage, const struct fatbin_entry *entries,
                            size_t count, const struct target *target)
{
    int newest = release_ptx(target->level), too_new = 0;
    bool native = false, ptx = false;

    for (const struct fatbin_entry *entry = entries; entry < entries + count; entry++) {
        if (!entry_suits(entry, target))
            continue;
        native |= entry->kind == FATBIN_CUBIN && !target->only_ptx;
        if (entry->kind != FATBIN_PTX || target->no_ptx)
            continue;
        if (newest && entry->ptx_version > newest)
            too_new = entry->ptx_version;
        else
            ptx = true;
    }
    ++*(native ? &coverage->native : ptx ? &coverage->ptx : &coverage->missing);
    if (!native && !ptx)
        coverage->ptx_version = MAXIMUM(coverage->ptx_version, too_new);
}

struct coverage fatbin_coverage(const struct fatbin *fatbin, const struct target *target)
{
    struct coverage coverage = {0};

    ARRAY_FOR_EACH (container, fatbin->containers)
        if (container->has_kernels)
            cover_container(&coverage, fatbin->entries.items + container->first, container->count,
                            target);
    if (coverage.missing)
        coverage.verdict = coverage.native || coverage.ptx ? VERDICT_PARTIAL : VERDICT_NONE;
    else if (coverage.native || coverage.ptx)
        coverage.verdict = coverage.ptx ? VERDICT_PTX : VERDICT_NATIVE;
    return coverage;
}

static int entry_compare(const void *a, const void *b)
{
    const struct fatbin_entry *x = a, *y = b;

    if (x->kind != y->kind)
        return x->kind == FATBIN_CUBIN ? -1 : y->kind == FATBIN_CUBIN ? 1 : x->kind - y->kind;
    return x->arch != y->arch ? x->arch - y->arch : x->suffix - y->suffix;
}

struct architectures fatbin_architectures(const struct fatbin *fatbin, bool all)
{
    struct fatbin_entry *sorted = pool_alloc(fatbin->entries.count * sizeof(*sorted));
    struct architectures list = {0};
    size_t count = 0;

    ARRAY_FOR_EACH (container, fatbin->containers)
        for (size_t i = 0; (all || container->has_kernels) && i < container->count; i++)
            sorted[count++] = fatbin->entries.items[container->first + i];
    qsort(sorted, count, sizeof(*sorted), entry_compare);

    for (size_t i = 0; i < count; i++) {
        if (!list.count || entry_compare(&sorted[i - 1], &sorted[i]) != 0)
            ARRAY_PUSH(list, {sorted[i]});

        struct architecture *last = &list.items[list.count - 1];
        last->count++;
        last->entry.ptx_version = MAXIMUM(last->entry.ptx_version, sorted[i].ptx_version);
    }
    return list;
}

static const char *architectures_text(const struct fatbin *fatbin)
{
    struct architectures list = fatbin_architectures(fatbin, false);
    struct strings names = {0};

    ARRAY_FOR_EACH (architecture, list)
        ARRAY_PUSH(names, fatbin_entry_name(&architecture->entry));
    return strings_join(names, ", ");
}

static const char *target_text(const struct target *target)
{
    const char *text = pool_printf("compute capability %s", capability_text(target->capability));

    return target->name ? pool_printf("%s (%s)", target->name, text) : text;
}

static struct problem describe_lack(const struct library *library, const struct fatbin *fatbin,
                                    const struct target *target, struct coverage coverage)
{
    struct target unhindered = {.capability = target->capability, .level = target->level};
    struct problem problem = {
        .id = "no-kernel-image",
        .message = pool_printf("%s has no code for %s", library->path, target_text(target)),
        .fix = pool_printf("Use a build of it that has sm_%d.", target->capability),
        .culprit = library,
    };
    const char *cause = pool_printf("it has %s", architectures_text(fatbin));

    if (coverage.ptx_version) {
        problem.id = "ptx-too-new";
        cause = pool_printf("its PTX is version %s, and this driver (CUDA %s) compiles up to %s",
                            capability_text(coverage.ptx_version), level_text(target->level),
                            capability_text(release_ptx(target->level)));
        problem.fix = pool_printf("Upgrade the driver, or use a build of it that has sm_%d.",
                                  target->capability);
    } else if (fatbin_coverage(fatbin, &unhindered).verdict != VERDICT_NONE) {
        const char *variable = target->only_ptx ? "CUDA_FORCE_PTX_JIT" : "CUDA_DISABLE_PTX_JIT";
        cause = pool_printf("%s rules out what it has", variable);
        problem.fix = pool_printf("unset %s", variable);
    }
    problem.message = pool_printf("%s: %s", problem.message, cause);
    ARRAY_PUSH(problem.paths, library->path);
    return problem;
}

/* NVIDIA's own libraries hold kernels for particular GPUs, and know which to call. */
static void check_target(struct inspection *inspection, const struct library *library,
                         const struct target *target)
{
    const struct fatbin *fatbin = library_fatbin(inspection, library);
    struct coverage coverage = fatbin_coverage(fatbin, target);

    if (coverage.verdict == VERDICT_NONE) {
        struct problem problem = describe_lack(library, fatbin, target, coverage);
        problem.severity = library == inspection->file ? SEVERITY_ERROR : SEVERITY_WARNING;
        inspection_add(inspection, problem);
    } else if (coverage.verdict == VERDICT_PARTIAL && library == inspection->file) {
        inspection_add(
            inspection,
            (struct problem){
                .id = "some-kernels-missing",
                .severity = SEVERITY_NOTE,
                .message =
                    pool_printf("%zu of the %zu groups of kernels in %s have no code for %s",
                                coverage.missing, coverage.missing + coverage.native + coverage.ptx,
                                library->path, target_text(target)),
                .fix = pool_printf("Nothing, if they are meant for other GPUs. If a call finds no "
                                   "kernel image, use a build that has sm_%d throughout.",
                                   target->capability),
                .paths = PATHS(library->path),
                .culprit = library,
            });
    }
}

static void check_readable(struct inspection *inspection, const struct library *library, bool asked)
{
    int error = library_code(inspection, library)->error;

    if (error == -EBADMSG || (error == -ENODATA && asked))
        inspection_add(inspection,
                       (struct problem){
                           .id = "unreadable-code",
                           .severity = error == -EBADMSG ? SEVERITY_WARNING : SEVERITY_NOTE,
                           .message = pool_printf(
                               "%s %s, so its GPU code cannot be judged", library->path,
                               error == -EBADMSG ? "has a .nv_fatbin section that is damaged "
                                                   "or of an unknown form"
                                                 : "has no section headers"),
                           .fix = "If its kernels fail to launch, reinstall it.",
                           .paths = PATHS(library->path),
                           .culprit = library,
                       });
}

static bool is_first_of_its_kind(struct targets targets, const struct target *target)
{
    for (const struct target *earlier = targets.items; earlier < target; earlier++)
        if (earlier->capability == target->capability)
            return false;
    return true;
}

void inspection_check_code(struct inspection *inspection, struct targets targets)
{
    ARRAY_FOR_EACH (library, inspection->libraries) {
        if (!targets.count && *library != inspection->file)
            continue;
        check_readable(inspection, *library, targets.count && *library == inspection->file);
        ARRAY_FOR_EACH (target, targets)
            if (is_first_of_its_kind(targets, target))
                check_target(inspection, *library, target);
    }
}
