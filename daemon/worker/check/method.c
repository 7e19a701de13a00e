/* The method "check": reads every requirement first, so that a misspelt one costs no probe. */
#include "check/image.h"
#include "check/names.h"
#include "driver/locate.h"
#include "driver/releases.h"

struct requirement {
    const char *text;
    struct require_expression expression;
};

struct preflight {
    int level; /* Of --cuda, or 0. */
    ARRAY(struct requirement) requirements;
    struct wants wants;
    unsigned driver_flags;
};

static bool preflight_read_requirements(struct preflight *preflight, struct call *call)
{
    struct strings texts = call_get_strings(call, "require");

    ARRAY_FOR_EACH (text, texts) {
        struct requirement requirement = {*text};
        const char *problem = require_parse(&requirement.expression, *text);

        if (problem)
            return call_fail(call, ERROR_PARAMS, "cannot read the requirement: %s", problem);
        if (require_mentions(&requirement.expression, REQUIRE_BRAND) ||
            (require_mentions(&requirement.expression, REQUIRE_DRIVER) &&
             !driver_module_version(call)))
            preflight->driver_flags |= DRIVER_WITH_NVML;
        ARRAY_PUSH(preflight->requirements, requirement);
    }
    return true;
}

static bool preflight_read(struct preflight *preflight, struct call *call)
{
    const char *cuda = json_get_string(call->params, "cuda");

    if (cuda && !(preflight->level = level_parse(cuda)))
        return call_fail(call, ERROR_PARAMS, "'%s' is no CUDA version; give one like 12 or 12.4",
                         cuda);
    if (json_get_bool(call->params, "launch"))
        preflight->driver_flags |= DRIVER_LAUNCH;
    if (call->root && preflight->driver_flags & DRIVER_LAUNCH)
        return call_fail(call, ERROR_PARAMS,
                         "--launch runs a kernel, and nothing in a --root is run");
    return preflight_read_requirements(preflight, call) &&
           wants_resolve(&preflight->wants, call, LEVEL_MAJOR(preflight->level));
}

/* Libraries newer than the program's toolkit ask more of the driver than the program does. */
static int preflight_level(const struct preflight *preflight, const struct driver_report *driver)
{
    int found = wants_level(&preflight->wants);

    return !preflight->level || (found > preflight->level && driver->level >= preflight->level &&
                                 found > driver->level)
               ? found
               : preflight->level;
}

static cJSON *check_run(struct call *machine)
{
    bool of_image = json_get(machine->params, "image") || json_get(machine->params, "image_env");
    struct image *image = of_image ? image_open(machine) : NULL;
    struct call *call = image ? &image->call : machine;
    struct preflight preflight = {0};
    struct checks checks = {0};

    if ((of_image && !image) || !preflight_read(&preflight, call))
        return NULL;

    const struct driver_report *driver = image ? image_meet_driver(image, machine)
                                               : driver_report_caller(call, preflight.driver_flags);
    int level = preflight_level(&preflight, driver);
    check_driver(&checks, driver);
    if (image)
        check_image(&checks, image, level);
    else if (level)
        check_toolkit(&checks, driver, level);
    check_names(&checks, call, driver, &preflight.wants);
    ARRAY_FOR_EACH (requirement, preflight.requirements)
        check_require(&checks, driver, requirement->text, &requirement->expression);
    if (preflight.driver_flags & DRIVER_LAUNCH)
        check_launch(&checks, call, driver);

    cJSON *result = cJSON_CreateObject();
    checks_to_json(&checks, result);
    cJSON_AddItemToObject(result, "driver", driver_report_to_json(driver));
    return result;
}

const struct handler check_handler = {
    .params =
        (const struct param[]){
            {"names", PARAM_STRINGS},
            {"cuda", PARAM_VERSION},
            {"require", PARAM_STRINGS},
            {"launch", PARAM_BOOL},
            {"python", PARAM_STRING},
            {"image", PARAM_STRING},
            {"image_env", PARAM_STRINGS},
            {0},
        },
    .run = check_run,
};
