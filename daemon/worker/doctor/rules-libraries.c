/*
 * Libraries that would not load: those of each framework, and each of CUDA's by itself.
 *
 * An inspection speaks of one file in a plain program. Here its problems are weighed by whether
 * anything on this machine would meet them.
 */
#include <string.h>

#include "common/text.h"
#include "doctor/rules.h"

#define PIP_INSTALL "pip install "

static bool is_cuda_library(const struct component *component)
{
    enum family family = component->package->family;

    return component->kind == KIND_LIBRARY && (family == FAMILY_TOOLKIT || family == FAMILY_ADDON);
}

static bool has_id(const struct problem *problem, const char *id)
{
    return text_equal(problem->id, id);
}

/* Python defines the symbols that no library does, and the driver has rules of its own. */
static bool is_beside_the_point(const struct doctor *doctor, const struct problem *problem)
{
    if (problem->severity == SEVERITY_NOTE || has_id(problem, "undefined-symbol"))
        return true;
    return problem->culprit && component_is_driver(problem->culprit->component) &&
           (doctor->driver->verdict.state != DRIVER_OK || problem->culprit->state != LIBRARY_OK);
}

/* Libraries of different releases are made to work together. The parts of one package are not. */
static bool is_harmless_mix(const struct problem *problem)
{
    return (has_id(problem, "mixed-installations") && !problem->splits_package) ||
           has_id(problem, "mixed-majors") || has_id(problem, "loaded-twice");
}

static struct finding finding_of(struct doctor *doctor, const struct problem *problem)
{
    const struct library *culprit = problem->culprit;
    struct finding finding = {
        .id = problem->id,
        .severity = is_harmless_mix(problem) ? SEVERITY_NOTE : problem->severity,
        .fix = problem->fix,
    };

    finding_add_paths(&finding, problem->paths);
    if (!culprit)
        return finding;
    finding.causes[0] = cause_library(doctor, culprit);
    finding.causes[1] = cause_package(culprit->component);
    return finding;
}

static bool is_unreachable(const struct problem *problem)
{
    return has_id(problem, "missing-library") && problem->paths.count > 1;
}

/* All that one framework misses is one finding, with each distinct fix. */
struct shortage {
    struct finding finding;
    struct strings names;
    struct strings fixes;
};

static bool is_explained(const struct doctor *doctor, const struct finding *finding)
{
    ARRAY_FOR_EACH (known, doctor->findings)
        if (finding->causes[1] && text_equal(known->causes[0], finding->causes[1]))
            return true;
    return false;
}

/* Wheels that are to be installed the same way share one command. */
static void shortage_add_fix(struct shortage *shortage, const char *fix)
{
    const char *command = strstr(fix, PIP_INSTALL);
    const char *wheel = command ? command + strlen(PIP_INSTALL) : NULL;

    ARRAY_FOR_EACH (known, shortage->fixes) {
        if (wheel && strncmp(*known, fix, (size_t)(wheel - fix)) == 0) {
            if (!strings_contain(strings_split(*known, " "), wheel))
                *known = pool_printf("%s %s", *known, wheel);
            return;
        }
    }
    strings_add(&shortage->fixes, fix);
}

static void shortage_add(struct doctor *doctor, struct shortage *shortage, struct finding finding,
                         const char *name)
{
    if (is_explained(doctor, &finding)) {
        finding.paths[0] = NULL;
        doctor_report(doctor, finding, "%s", finding.message);
        return;
    }
    if (!shortage->finding.id)
        shortage->finding = finding;
    else
        ARRAY_PUSH(shortage->names, name);
    shortage->finding.severity = MINIMUM(shortage->finding.severity, finding.severity);
    shortage_add_fix(shortage, finding.fix);
}

static struct finding finding_of_lack(struct doctor *doctor, const struct framework *framework,
                                      const struct lack *lack)
{
    const struct copy *copy = lack->unreachable;

    return (struct finding){
        .id = "missing-library",
        .message =
            pool_printf("%s opens %s for CUDA %d, which %s", path_name(framework->file),
                        lack->library->file, framework->major,
                        copy ? pool_printf("is installed as %s, where it does not look", copy->path)
                             : "is not installed"),
        .fix = copy ? fix_library_path(path_parent(copy->path))
                    : resolver_install_advice(doctor->resolver, lack->library, framework->major),
        .paths = {copy ? copy->path : NULL, framework->file},
        .causes = {NULL, cause_package(lack->library)},
    };
}

static void judge_framework(struct doctor *doctor, const struct framework *framework)
{
    struct shortage shortage = {0};

    ARRAY_FOR_EACH (lack, framework->lacks)
        shortage_add(doctor, &shortage, finding_of_lack(doctor, framework, lack),
                     lack->library->file);
    ARRAY_FOR_EACH (problem, framework->inspection->problems) {
        if (is_beside_the_point(doctor, problem))
            continue;

        struct finding finding = finding_of(doctor, problem);
        finding.message = problem->message;
        if (problem->needs_release)
            finding.fix = fix_by_requirement(doctor, framework, problem->culprit) ?: finding.fix;
        if (is_unreachable(problem) && framework->flags & USER_PRELOADS)
            finding.severity = SEVERITY_WARNING;
        if (has_id(problem, "missing-library"))
            shortage_add(doctor, &shortage, finding, problem->culprit->name);
        else
            doctor_report(doctor, finding, "%s: %s.", framework->title, problem->message);
    }
    if (!shortage.finding.id)
        return;

    shortage.finding.fix = strings_join(shortage.fixes, "\n");
    shortage.finding.causes[0] = framework->title;
    doctor_report(doctor, shortage.finding, "%s: %s.%s", framework->title, shortage.finding.message,
                  shortage.names.count
                      ? pool_printf(" Nor does it find %s.", strings_join(shortage.names, ", "))
                      : "");
}

void find_framework_faults(struct doctor *doctor)
{
    ARRAY_FOR_EACH (framework, doctor->frameworks) {
        if (framework->flags & GPU_OPTIONAL && doctor->driver->verdict.state == DRIVER_NO_GPU)
            continue;
        judge_framework(doctor, framework);
        ARRAY_FOR_EACH (library, framework->inspection->libraries)
            judge_parts(doctor, framework->inspection, *library);
    }
}

/* A bad file matters if the loader would stop at it, or if a wheel's users open it by its path. */
static void judge_passed_over(struct doctor *doctor, const struct component *library,
                              const struct step *step)
{
    const struct object *object = loader_examine(doctor->loader, step->path);
    const char *name = path_name(step->path);
    const char *numbers = library_file_numbers(library, name);
    enum loader_rule rule = LOADER_PATH;

    if (!numbers || !object->real_path || object->state == OBJECT_FOREIGN)
        return;

    const struct object *opened = loader_open(doctor->loader, name, &rule);
    bool in_the_way = opened && text_equal(opened->real_path, object->real_path);
    if (!in_the_way && !text_equal(step->found_via, "wheel"))
        return;

    const char *directory = path_parent(step->path);
    bool stub = object->state == OBJECT_OK && loader_is_stub(doctor->loader, object);
    bool by_variable = in_the_way && rule == LOADER_LIBRARY_PATH;
    if (!stub && !*numbers)
        return;
    doctor_report(
        doctor,
        (struct finding){
            .id = stub ? "stub-library" : "bad-library",
            .severity = SEVERITY_WARNING,
            .fix = stub && by_variable ? pool_printf("Remove %s from LD_LIBRARY_PATH.", directory)
                                       : pool_printf("Reinstall or remove %s.", step->path),
            .paths = {step->path},
            .causes = {stub ? cause_directory(doctor, directory) : NULL, cause_package(library)},
        },
        "%s %s%s.", step->path, step->reason,
        in_the_way ? ", and the loader looks no further" : "");
}

void find_unusable_libraries(struct doctor *doctor)
{
    const struct component *library;

    CATALOG_FOR_EACH (library) {
        struct steps steps = is_cuda_library(library) ? resolver_steps(doctor->resolver, library)
                                                      : (struct steps){0};

        ARRAY_FOR_EACH (step, steps)
            if (step->reason)
                judge_passed_over(doctor, library, step);
    }
}

/* By itself a library is only a suspect: its users may open the right companions first. */
static enum severity weigh_alone(struct doctor *doctor, const struct problem *problem)
{
    const struct library *culprit = problem->culprit, *victim = problem->victim;

    if (!victim)
        victim = culprit;
    if (victim && victim->hit.object &&
        frameworks_load(doctor->frameworks, victim->hit.object->real_path))
        return SEVERITY_NOTE;
    return culprit && culprit->hit.rule == LOADER_LIBRARY_PATH ? SEVERITY_ERROR : SEVERITY_WARNING;
}

/* The copy of @library in @home, if its user has no run path that would name one; or NULL. */
static const struct copy *companion_in(struct doctor *doctor, const struct installation *home,
                                       const struct library *library)
{
    if (!library->component || !library->parent ||
        (library->copy && library->copy->installation == home) ||
        loader_search_run_paths(doctor->loader, library->parent->scope, library->name).object)
        return NULL;

    struct copies copies = resolver_copies(doctor->resolver, library->component);
    ARRAY_FOR_EACH (copy, copies)
        if ((*copy)->installation == home && text_equal((*copy)->soname, library->name))
            return *copy;
    return NULL;
}

/* Many libraries in wheels have no path to those they need. Their users open those first. */
static struct inspection *inspect_alone(struct doctor *doctor, const char *path,
                                        const struct installation *home)
{
    bool for_python = home->type == INSTALLATION_WHEELS || home->type == INSTALLATION_CONDA;
    struct inspect_options options = {for_python ? frameworks_host(doctor) : NULL};
    struct inspection *inspection;
    size_t known;

    do {
        known = options.preloads.count;
        inspection = inspect_file(doctor->call, doctor->resolver, path, &options);
        ARRAY_FOR_EACH (library, inspection->libraries) {
            const struct copy *copy = for_python ? companion_in(doctor, home, *library) : NULL;
            if (copy)
                strings_add(&options.preloads, copy->path);
        }
    } while (options.preloads.count > known);
    return inspection;
}

static void judge_alone(struct doctor *doctor, const char *path, const struct installation *home)
{
    struct inspection *inspection = inspect_alone(doctor, path, home);
    bool in_use = frameworks_load(doctor->frameworks, view_real_path(doctor->view, path));

    ARRAY_FOR_EACH (problem, inspection->problems) {
        struct finding finding = finding_of(doctor, problem);

        /* A library may be installed without those it needs, or lie off the loader's path. */
        if (is_beside_the_point(doctor, problem) || has_id(problem, "missing-library"))
            continue;
        finding.severity = MAXIMUM(finding.severity, weigh_alone(doctor, problem));
        if (problem->severity == SEVERITY_ERROR || (!in_use && finding.severity != SEVERITY_NOTE))
            doctor_report(doctor, finding, "%s.", problem->message);
    }
    if (!in_use)
        judge_parts(doctor, inspection, inspection->file);
}

/* Of each library, the copy that a search meets first. */
void find_library_faults(struct doctor *doctor)
{
    const struct component *library;

    CATALOG_FOR_EACH (library) {
        struct copies copies = is_cuda_library(library) ? resolver_copies(doctor->resolver, library)
                                                        : (struct copies){0};
        if (!copies.count)
            continue;

        const struct copy *copy = copies.items[0];
        judge_alone(doctor, copy->path, copy->installation);
        if (!text_equal(library->name, "nvinfer"))
            continue;

        struct strings resources =
            view_glob(doctor->view, path_parent(copy->real_path), "libnvinfer_builder_resource*");
        ARRAY_FOR_EACH (path, resources)
            judge_alone(doctor, *path, copy->installation);
    }
}
