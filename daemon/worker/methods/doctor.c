/* The method "doctor": the findings, what they rest on, and what could not be judged. */
#include "methods/doctor.h"
#include "catalog/releases.h"
#include "driver/code.h"
#include "methods/doctor-facts.h"
#include "methods/doctor-run.h"
#include "methods/driver.h"
#include "methods/image.h"
#include "methods/search.h"
#include "resolve/version.h"

static struct strings open_of_run(const struct run *run)
{
    if (!run)
        return strings_concat(STRINGS("what only a run shows"), (struct strings){0});

    struct strings open = run_unwatched(run);
    if (run->failed && run->trace->wants_text && !run->trace->text_size)
        ARRAY_PUSH(open,
                   "the command's own messages (add 2>&1 | cat, or paste them into cudaq explain)");
    if (!open.count)
        ARRAY_PUSH(open,
                   "children that are static, set-user-ID or started without their variables");
    return open;
}

static void add_scope(cJSON *result, struct doctor *doctor, const struct run *run)
{
    const struct driver_report *driver = doctor->driver;
    struct strings judged = {0}, open = {0};
    size_t count = doctor->packages.count;

    ARRAY_PUSH(judged, driver->probe.kind == OUTCOME_NONE ? "the driver's files" : "the driver");
    if (driver->probe.kind == OUTCOME_NONE && driver_is_usable(driver))
        ARRAY_PUSH(open, "whether CUDA starts");
    if (!doctor->focus.count)
        ARRAY_PUSH(judged, "CUDA's libraries");
    ARRAY_PUSH(judged, "the variables");
    if (python_in_use(doctor->pythons))
        ARRAY_PUSH(judged, pool_printf("%zu Python package%s CUDA", count,
                                       count == 1 ? " that touches" : "s that touch"));
    else
        ARRAY_PUSH(open, "Python packages (no Python was found)");
    if (doctor->builders.count || (doctor->nvcc && !doctor->focus.count))
        ARRAY_PUSH(judged, "the compilers");
    if (count && driver_is_usable(driver) && targets_of_driver(doctor->subject, driver).count)
        ARRAY_PUSH(judged, "device code");
    else if (count)
        ARRAY_PUSH(open, "device code (no GPU is known)");
    if (doctor->builders.count && doctor->subject->root)
        ARRAY_PUSH(open, "caches of compiled code");
    open = strings_concat(strings_concat(open, doctor->not_judged), open_of_run(run));
    if (run && run->programs.count)
        ARRAY_PUSH(judged, "the run");
    json_add_strings(result, "judged", judged.items, judged.count);
    json_add_strings(result, "not_judged", open.items, open.count);
}

/* The actions that --fix runs. */
static void add_plan(cJSON *result, const struct doctor *doctor, struct findings findings)
{
    const struct python *python = doctor->subject->root ? NULL : python_in_use(doctor->pythons);
    struct fix plan = {0};

    ARRAY_FOR_EACH (finding, findings)
        if ((*finding)->severity != SEVERITY_NOTE)
            plan = fix_plan(plan, (*finding)->fix, python ? python->prefix : NULL);
    fix_to_json(cJSON_AddObjectToObject(result, "plan"), plan);
}

/* A project's .venv is what its tools run in, although nobody activates it. */
struct resolver *doctor_resolver(struct call *call)
{
    struct subject *subject = call->subject;
    const char *local = subject_path(subject, ".venv");

    subject_assume_path(subject);
    if (!subject->python && local && view_is_file(subject->view, path_join(local, "pyvenv.cfg")) &&
        !python_chosen(pythons_new(subject_new(*subject))))
        subject->python = local;
    return call_resolver(call, subject);
}

static bool focus_read(struct map *focus, struct call *call, struct resolver *resolver)
{
    struct inventory *inventory = inventory_of(resolver->pythons, loader_arch(resolver->loader));
    const struct python *python = python_in_use(resolver->pythons);
    struct strings names = call_get_strings(call, "packages");

    ARRAY_FOR_EACH (name, names)
        if (!inventory_reach_named(inventory, *name, focus))
            return call_fail(call, ERROR_PARAMS, "no package '%s' is installed %s", *name,
                             python ? pool_printf("in %s", python->prefix)
                                    : "here, where no Python is found");
    return true;
}

/* A finding about wheels has their records among its paths. */
static bool bears_on_focus(const struct doctor *doctor, const struct finding *finding)
{
    bool names_others = false;

    for (size_t i = 0; doctor->focus.count && i < FINDING_PATHS_MAX && finding->paths[i]; i++) {
        if (map_get(&doctor->focus, finding->paths[i]))
            return true;
        names_others |= text_ends_with(finding->paths[i], ".dist-info");
    }
    return !names_others || finding->severity == SEVERITY_ERROR;
}

struct findings doctor_examine(struct doctor *doctor)
{
    struct findings kept = {0};

#define DETECTOR(name) name(doctor);
#define WIDE_DETECTOR(name)                                                                        \
    if (!doctor->focus.count)                                                                      \
        name(doctor);
#include "diagnose/detectors.def"
#undef WIDE_DETECTOR
#undef DETECTOR

    ARRAY_FOR_EACH (finding, doctor->findings)
        if (bears_on_focus(doctor, *finding))
            ARRAY_PUSH(kept, *finding);
    return findings_sorted(kept);
}

static cJSON *doctor_run(struct call *call)
{
    const struct start *start = NULL;
    struct subject *subject = call_subject(call, &start);
    struct run *run = NULL;

    if (!subject)
        return NULL;
    call->subject = subject;

    struct resolver *resolver = run_load(&run, call) ? doctor_resolver(call) : NULL;
    struct judgement judgement = {0};
    struct map focus = {0};

    if (!resolver || !focus_read(&focus, call, resolver))
        return NULL;

    struct doctor *doctor = doctor_new(resolver, focus);

    doctor_ask_host(doctor, start);

    struct findings findings = doctor_examine(doctor);
    cJSON *result = cJSON_CreateObject();

    if (run) {
        judgement = run_judge(doctor, run, findings);
        findings = judgement.all;
    }
    findings_chain_fixes(findings, call->subject);
    cJSON_AddBoolToObject(result, "ok", !findings_have_error(findings));
    facts_to_json(result, doctor);
    findings_to_json(result, "findings", findings);
    add_plan(result, doctor, findings);
    add_scope(result, doctor, run);
    if (run)
        run_to_json(result, doctor, run, &judgement);
    return result;
}

const struct handler doctor_handler = {
    .params = (const struct param[]){{"python", PARAM_STRING},
                                     {"packages", PARAM_STRINGS},
                                     {"trace", PARAM_STRING},
                                     {"error_text", PARAM_STRING},
                                     {"driver_log", PARAM_STRINGS},
                                     CONTAINER_PARAMS,
                                     {0}},
    .run = doctor_run,
};
