/*
 * The native files of each package that touches CUDA, as an import would link them.
 *
 * Packages ship modules that few users load, such as one for NCCL or for each major of FFmpeg. So a
 * library that is no part of the toolkit counts as missing only if the package has nothing that
 * works without it.
 */
#include <string.h>

#include "advice/dependencies.h"
#include "advice/installer.h"
#include "catalog/releases.h"
#include "common/version.h"
#include "diagnose/doctor-link.h"
#include "diagnose/doctor-needs.h"

/* The module of a family that comes closest to loading, and what keeps it from that. */
struct choice {
    const struct module *module;
    struct findings faults;
    bool has_variants;
};

typedef ARRAY(struct choice *) families;

/* The first symbol of @fault that only the host of @package could define, or NULL. */
static const char *host_symbol(const struct cuda_package *package, const struct finding *fault)
{
    if (!package->links_host || package->framework)
        return NULL;
    ARRAY_FOR_EACH (symbol, fault->symbols)
        if (words_match(package->host_row->symbols, *symbol))
            return *symbol;
    return NULL;
}

/* An unmet need on the package that installed one of the libraries of @user; or NULL. */
static const struct need *need_behind(struct doctor *doctor, const struct cuda_package *package,
                                      const struct library *user)
{
    ARRAY_FOR_EACH (library, user->needs) {
        const struct installed *owner =
            (*library)->path ? inventory_owner(doctor->linker.inventory, (*library)->path) : NULL;

        ARRAY_FOR_EACH (need, package->needs)
            if (owner && need->provider == owner && !need->extra && !need_is_met(need))
                return need;
    }
    return NULL;
}

/* A symbol that nobody can be blamed for may come from a library that was opened globally. */
static struct findings module_faults(struct doctor *doctor, const struct cuda_package *package,
                                     const struct module *module)
{
    struct findings all = doctor_link_faults(doctor, module->inspection, package->framework);
    struct findings kept = {0};

    int built_for = package->host_build ? package->host_build->level : 0;

    /* A driver that serves a release in full has all the functions of that. */
    bool driver_suffices = doctor->driver->level >= (built_for ?: LEVEL(MAJOR_NEWEST, 0));

    ARRAY_FOR_EACH (fault, all)
        if ((*fault)->severity == SEVERITY_ERROR &&
            !(driver_suffices && fault_is_of_driver(*fault)) &&
            ((*fault)->id != ID_UNDEFINED_SYMBOL || host_symbol(package, *fault) ||
             need_behind(doctor, package, (*fault)->victim)))
            ARRAY_PUSH(kept, *fault);
    return kept;
}

static families families_of(struct doctor *doctor, const struct cuda_package *package)
{
    struct map by_name = {0};
    families list = {0};

    ARRAY_FOR_EACH (module, package->modules) {
        struct choice *family = map_get(&by_name, module->family);

        if (family && (family->has_variants = true) && !family->faults.count)
            continue;

        struct findings faults = module_faults(doctor, package, module);
        if (!family) {
            family = POOL_NEW(struct choice);
            map_put(&by_name, module->family, family);
            ARRAY_PUSH(list, family);
        }
        if (!family->module || faults.count <= family->faults.count) {
            family->module = module;
            family->faults = faults;
        }
    }
    return list;
}

static const struct need *need_on_host(const struct cuda_package *package)
{
    ARRAY_FOR_EACH (need, package->needs)
        if (!need->extra && !need_is_met(need) &&
            (words_match(package->host_row->distributions, need->requirement->name) ||
             words_match(package->host_row->conda, need->requirement->name)))
            return need;
    return NULL;
}

static struct fix advise_rebuild(const struct cuda_package *package)
{
    const struct framework *build = package->host_build;

    return fix_manual("Install a build of %s for %s%s, or build it from source in this "
                      "environment.",
                      package->installed->distribution->name, distribution_text(package->host),
                      build && build->major ? pool_printf(" and CUDA %d", build->major) : "");
}

/* @what completes "was built for". A need that the package states says which release it wants. */
static void report_mismatch(struct doctor *doctor, const struct cuda_package *package,
                            struct finding model, const char *what, const char *evidence)
{
    const struct need *need = need_on_host(package);

    model.id = ID_FRAMEWORK_MISMATCH;
    model.causes[0] = need_cause(package->installed, package->host_row->cuda_build);
    model.causes[1] = need ? need_cause(package->installed, need->requirement->name) : NULL;
    finding_add_paths(&model, STRINGS(package->installed->distribution->path, package->host->path));
    if (need || !model.fix.count)
        model.fix = need ? advise_need(doctor->linker.inventory, need) : advise_rebuild(package);
    DOCTOR_REPORT(doctor, model, "%s was built for %s, and %s is installed. %s",
                  distribution_text(package->installed->distribution),
                  need ? pool_printf("%s%s", need->requirement->name, need->requirement->spec)
                       : what,
                  distribution_text(package->host), evidence);
}

static bool host_has_new_abi(struct doctor *doctor, const struct cuda_package *package)
{
    const char *site = path_parent(package->host->path);

    return view_mentions(doctor->view, path_join(site, "torch/lib/libc10.so"), "__cxx11");
}

/* The old ABI spells a string "Ss" at the end of a name, and the new one has it in __cxx11. */
static const char *abi_difference(struct doctor *doctor, const struct cuda_package *package,
                                  const struct finding *fault)
{
    ARRAY_FOR_EACH (symbol, fault->symbols) {
        bool is_new = strstr(*symbol, "__cxx11");

        if ((is_new || words_match("*[KE]Ss *[KE]Ss[!a-z]*", *symbol)) &&
            text_equal(package->host->name, "torch") && is_new != host_has_new_abi(doctor, package))
            return is_new ? "the new C++ ABI" : "the old C++ ABI";
    }
    return NULL;
}

static bool is_of_other_major(const struct cuda_package *package)
{
    return package->links_host && !package->framework && package->host_build &&
           package->host_build->major && package->majors &&
           !(package->majors & majors_of(package->host_build->major));
}

/* A second runtime lets such a module load, but it then hands the host's handles to that. */
static void judge_majors(struct doctor *doctor, const struct cuda_package *package, bool fails)
{
    const char *path = package->other_builds.count
                           ? package->other_builds.items[0]
                           : package->modules.items[0].inspection->file->path;
    struct fix fix = fix_then(advise_rebuild(package),
                              fix_manual("Or install %s for the CUDA of that. A second runtime "
                                         "beside the first is no cure.",
                                         package->host->name));

    report_mismatch(doctor, package,
                    (struct finding){.fix = fix, {path}, fails ? SEVERITY_ERROR : SEVERITY_WARNING},
                    package->majors ? pool_printf("CUDA %s", majors_text(package->majors))
                                    : "other majors of CUDA",
                    pool_printf("That is for CUDA %d.", package->host_build->major));
}

/* Reports @fault and returns true if it lies between the package and its host. */
static bool judge_against_host(struct doctor *doctor, const struct cuda_package *package,
                               const struct finding *fault)
{
    const char *symbol = host_symbol(package, fault);
    const struct library *missing = fault->id == ID_MISSING_LIBRARY ? fault->culprit : NULL;
    bool misses_host = missing && package->links_host && !package->framework &&
                       words_match(package->host_row->libraries, missing->name);
    struct finding model = {.paths = {fault->victim ? fault->victim->path : NULL}};

    if (misses_host && !package->host) {
        const struct need *need = need_on_host(package);

        findings_push(&doctor->findings, absent_need_fault(doctor, package->installed, need,
                                                           package->host_row->cuda_build));
    } else if (misses_host) {
        bool lacks_cuda = !package->host_build && strstr(missing->name, "cuda");
        const struct installed *host =
            inventory_find(doctor->linker.inventory, package->host->name);

        /* A host that has lost the file is reported as that. */
        if (inventory_natives(doctor->linker.inventory, missing->name))
            return true;
        struct demands demands = demands_of(&doctor->linker, doctor->driver);
        demands.majors = package->majors;
        if (lacks_cuda)
            model.fix = advise_cuda_build(&demands, package->host_row, host);
        report_mismatch(doctor, package, model,
                        lacks_cuda ? "a build with CUDA" : "another release",
                        pool_printf("That has no %s.", missing->name));
    } else if (symbol && package->host && fault->victim) {
        report_mismatch(
            doctor, package, model, abi_difference(doctor, package, fault) ?: "another release",
            pool_printf("That lacks %s, which %s needs.", symbol, path_name(fault->victim->path)));
    } else if (missing && missing->component && is_of_other_major(package)) {
        judge_majors(doctor, package, true);
    } else {
        return false;
    }
    return true;
}

static bool misses_only_toolkit(const struct choice *family)
{
    ARRAY_FOR_EACH (fault, family->faults) {
        const struct component *library = (*fault)->culprit ? (*fault)->culprit->component : NULL;

        if ((*fault)->id == ID_MISSING_LIBRARY &&
            !(library && library->package->family == FAMILY_TOOLKIT))
            return false;
    }
    return true;
}

static void judge_family(struct doctor *doctor, const struct cuda_package *package,
                         const struct choice *family, struct shortage *shortage, bool is_dead)
{
    bool counts = misses_only_toolkit(family) || (is_dead && !family->has_variants);
    bool host_is_at_fault = false;

    /* The right host brings its own libraries, so what else is missing says nothing yet. */
    ARRAY_FOR_EACH (fault, family->faults)
        host_is_at_fault |= judge_against_host(doctor, package, *fault);
    if (host_is_at_fault || !counts || !family->module->touches_cuda)
        return;

    ARRAY_FOR_EACH (each, family->faults) {
        struct finding *fault = *each;
        const struct need *need =
            fault->symbols.count ? need_behind(doctor, package, fault->victim) : NULL;

        fault->severity = is_dead ? SEVERITY_ERROR : SEVERITY_WARNING;
        if (need) {
            fault->fix = advise_need(doctor->linker.inventory, need);
            fault->causes[0] = need_cause(package->installed, need->requirement->name);
            fault->message = pool_printf("%s %s", fault->message, need_text(need));
        }

        /* A finding with two paths names an installed copy, which the user may load first. */
        if (fault->id == ID_MISSING_LIBRARY && fault->paths[1])
            fault->severity = SEVERITY_WARNING;
        if (fault->id == ID_MISSING_LIBRARY) {
            shortage_add(doctor, shortage, fault, fault->culprit->name);
            continue;
        }
        fault->causes[0] = fault->causes[0] ?: package->installed->distribution->path;
        DOCTOR_REPORT(doctor, *fault, "%s: %s", shortage->title, fault->message);
    }
}

static void judge_package(struct doctor *doctor, const struct cuda_package *package)
{
    const struct framework *framework = package->framework;
    families list = families_of(doctor, package);
    struct shortage shortage = package_shortage(package);
    bool is_dead = !framework;

    ARRAY_FOR_EACH (family, list)
        is_dead &= (*family)->faults.count || !(*family)->module->touches_cuda;
    ARRAY_FOR_EACH (family, list)
        judge_family(doctor, package, *family, &shortage, is_dead);
    shortage_report(doctor, &shortage);
    if (is_of_other_major(package) || (package->other_builds.count && !package->majors && is_dead))
        judge_majors(doctor, package, false);
}

void detect_package_faults(struct doctor *doctor)
{
    ARRAY_FOR_EACH (package, doctor->packages)
        if (!package_can_do_without_gpu(doctor, *package))
            judge_package(doctor, *package);
}
