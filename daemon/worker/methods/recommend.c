/* The method "recommend": the install command whose builds fit a machine and an environment. */
#include <string.h>

#include "advice/alternatives.h"
#include "advice/builds.h"
#include "catalog/generations.h"
#include "catalog/releases.h"
#include "common/version.h"
#include "diagnose/verdict.h"
#include "driver/support.h"
#include "formats/metadata.h"
#include "methods/doctor.h"
#include "methods/search.h"
#include "methods/targets.h"

struct recommendation {
    struct offerings wanted;
    struct demands demands;
    const char *driver; /* Its version, or NULL. */
    struct strings reasons;
};

static bool wanted_parse(struct offerings *wanted, struct call *call)
{
    struct strings known = {0}, seen = {0};

    for (const struct offering *row = catalog_offerings; row->name; row++)
        ARRAY_PUSH(known, row->name);
    ARRAY_FOR_EACH (name, call_get_strings(call, "packages")) {
        const struct offering *offering = offering_find(distribution_name(*name, strlen(*name)));

        if (!offering)
            return call_fail(call, ERROR_PARAMS,
                             "there are no builds of \"%s\" to choose from; name any of %s", *name,
                             strings_join(known, ", "));
        if (strings_add(&seen, offering->name))
            ARRAY_PUSH(*wanted, offering);
    }
    return wanted->count ||
           call_fail(call, ERROR_PARAMS, "name any of %s", strings_join(known, ", "));
}

/* A branch between two known ones serves what the earlier does. */
static int level_of_driver(const char *version)
{
    int level = 0;

    for (int branch = release_branch(version); !level && branch >= BRANCH_MIN; branch--)
        level = release_level(pool_printf("%d", branch));
    return level;
}

/* Where CUDA does not start, the bus still tells a GPU's generation. */
static void add_gpus_of_bus(struct demands *demands, const struct driver_report *report)
{
    ARRAY_FOR_EACH (gpu, report->bus.gpus) {
        const struct generation *generation = generation_of_device(gpu->device_id);

        if (generation)
            ARRAY_PUSH(demands->gpus, generation->first_capability);
    }
}

static bool demands_read(struct recommendation *asked, struct call *call,
                         const struct linker *linker)
{
    const char *driver = json_get_string(call->params, "driver");
    struct strings arch = call_get_strings(call, "arch");
    const struct driver_report *report =
        verdict_of_caller(call->subject, driver && arch.count ? DRIVER_NO_PROBE : DRIVER_LIST_ONLY)
            .driver;
    struct demands *demands = &asked->demands;
    struct targets targets = {0};

    if (driver && !(version_is_numbers(driver) && release_branch(driver) >= BRANCH_MIN))
        return call_fail(call, ERROR_PARAMS,
                         "\"%s\" is not the version of a driver, such as 550.54.14 or 580", driver);
    if (driver && !level_of_driver(driver))
        return call_fail(call, ERROR_PARAMS, "no build is known for a driver as old as %s", driver);
    if (arch.count && !call_parse_targets(call, strings_join(arch, ","), &targets))
        return false;

    *demands = demands_of(linker, report);
    asked->driver = driver ?: support_installed_version(report);
    demands->level = driver ? level_of_driver(driver) : report->level ?: level_of_driver(asked->driver);
    demands->installed = driver || arch.count ? NULL : linker;
    if (arch.count)
        demands->gpus = (struct capabilities){0};
    else if (!demands->gpus.count)
        add_gpus_of_bus(demands, report);
    ARRAY_FOR_EACH (target, targets)
        ARRAY_PUSH(demands->gpus, target->capability);
    return true;
}

/* Why no build could work, whatever it is; or NULL. */
static const char *machine_obstacle(const struct recommendation *asked)
{
    int branch = release_branch(asked->driver);

    if (!asked->demands.level && !asked->demands.gpus.count)
        return "There is neither a GPU nor a driver here. Describe the machine with --driver and "
               "--arch.";
    ARRAY_FOR_EACH (capability, asked->demands.gpus) {
        const struct generation *generation = generation_of_capability(*capability);

        if (generation && branch >= BRANCH_MIN && branch < generation->first_branch)
            return pool_printf("A %s GPU needs a driver of version %d or later.", generation->name,
                               generation->first_branch);
        if (generation && generation->last_branch && branch > generation->last_branch)
            return pool_printf("A %s GPU needs a driver of branch %d or earlier.", generation->name,
                               generation->last_branch);
    }
    return NULL;
}

static struct strings capability_texts(const struct demands *demands)
{
    struct strings texts = {0};

    ARRAY_FOR_EACH (capability, demands->gpus)
        strings_add(&texts, capability_text(*capability));
    return texts;
}

static void explain_demands(struct recommendation *asked)
{
    const struct demands *demands = &asked->demands;
    const struct framework *anchor = demands_anchor(demands, asked->wanted);
    struct strings *reasons = &asked->reasons;

    ARRAY_PUSH(*reasons, demands->level
                             ? pool_printf("The driver serves CUDA %d, and earlier majors.",
                                           LEVEL_MAJOR(demands->level))
                             : "No driver is known, so one that suits the builds is assumed.");
    ARRAY_PUSH(*reasons,
               demands->gpus.count
                   ? pool_printf("Each build must have code for compute capability %s.",
                                 strings_join(capability_texts(demands), " and "))
                   : "No GPU is known, so no build was held against one. Name it with --arch.");
    if (anchor)
        ARRAY_PUSH(*reasons, pool_printf("%s %s is installed, and is for CUDA %d.",
                                         anchor->distribution->name, anchor->distribution->version,
                                         anchor->major));
    else if (demands_usual_major(demands))
        ARRAY_PUSH(
            *reasons,
            pool_printf("The environment has the libraries of CUDA %d, so that is preferred.",
                        demands_usual_major(demands)));
    ARRAY_FOR_EACH (offering, asked->wanted)
        ARRAY_FOR_EACH (need, demands_on(demands, *offering))
            if (text_after(need->requirement->spec, "==") || strchr(need->requirement->spec, '<'))
                ARRAY_PUSH(*reasons,
                           pool_printf("%s needs %s%s.", need->dependent->distribution->name,
                                       need->requirement->name, need->requirement->spec));
}

static void add_pick(cJSON *list, const struct pick *pick, const struct demands *demands)
{
    struct strings code = strings_split(build_code(pick->build, demands->machine), " ");
    cJSON *entry = json_push_object(list);

    ARRAY_FOR_EACH (word, code)
        *word = **word == '+' ? pool_printf("compute_%s", *word + 1) : pool_printf("sm_%s", *word);
    json_add_string(entry, "name", pick->offering->name);
    json_add_string(entry, "version", pick->version);
    json_add_string(entry, "cuda_version", pick->build->cuda);
    json_add_string(entry, "requirement", pick_spec(pick));
    json_add_strings(entry, "architectures", code.items, code.count);
    cJSON_AddBoolToObject(entry, "installed", pick->is_installed);
    cJSON_AddBoolToObject(entry, "inspected",
                          pick->build->source != ON_INDEX &&
                              text_equal(demands->machine, "x86_64"));
}

static cJSON *recommend_run(struct call *call)
{
    struct resolver *resolver = doctor_resolver(call);
    struct linker linker = resolver ? linker_new(resolver) : (struct linker){0};
    struct recommendation asked = {0};

    if (!resolver || !wanted_parse(&asked.wanted, call) || !demands_read(&asked, call, &linker))
        return NULL;

    const char *obstacle = machine_obstacle(&asked);
    struct picks picks = obstacle ? (struct picks){0} : builds_select(&asked.demands, asked.wanted);
    struct strings ways = obstacle      ? STRINGS(obstacle)
                          : picks.count ? (struct strings){0}
                                        : builds_alternatives(&asked.demands, asked.wanted);
    cJSON *result = cJSON_CreateObject();

    if (!obstacle)
        explain_demands(&asked);
    cJSON_AddBoolToObject(result, "ok", picks.count > 0);
    json_add_count(result, "cuda",
                   picks.count ? LEVEL_MAJOR(level_parse(picks.items->build->cuda)) : -1);
    json_add_string(result, "date", catalog_builds_date);
    cJSON *list = cJSON_AddArrayToObject(result, "builds");
    ARRAY_FOR_EACH (pick, picks)
        add_pick(list, pick, &asked.demands);
    json_add_strings(result, "reasons", asked.reasons.items, asked.reasons.count);
    json_add_strings(result, "alternatives", ways.items, ways.count);
    fix_to_json(result, advise_picks(&linker, picks));
    return result;
}

const struct handler recommend_handler = {
    .params = (const struct param[]){{"packages", PARAM_STRINGS},
                                     {"driver", PARAM_VERSION},
                                     {"arch", PARAM_STRINGS},
                                     {"python", PARAM_STRING},
                                     {0}},
    .run = recommend_run,
};
