/* The method "check". It reads every requirement first, so that a misspelt one costs no probe. */
#include "catalog/releases.h"
#include "diagnose/check-compile.h"
#include "diagnose/check-driver.h"
#include "diagnose/check-image.h"
#include "diagnose/check-names.h"
#include "diagnose/next-boot.h"
#include "diagnose/offer.h"
#include "diagnose/releases.h"
#include "methods/driver.h"
#include "methods/image.h"
#include "methods/search.h"

struct condition {
    const char *text;
    struct require_expression expression;
};

struct preflight {
    struct subject *subject; /* The caller's, or the image. */
    int level;               /* That of --cuda, or 0. */
    int64_t gpus;            /* That of --gpus, or 0. */
    unsigned driver_flags;
    struct resolver *compiler; /* Set if a kernel is to be built. */
    ARRAY(struct condition) conditions;
    struct wants wants;
    const struct answer *answer; /* NULL if there are no names. */
    struct image_check image;    /* It has a start only for an image. */
};

static bool preflight_read_conditions(struct preflight *preflight, struct call *call)
{
    ARRAY_FOR_EACH (text, call_get_strings(call, "require")) {
        struct condition condition = {*text};
        const char *problem = require_parse(&condition.expression, *text);

        if (problem)
            return call_fail(call, ERROR_PARAMS, "cannot read the requirement: %s", problem);
        if (require_mentions(&condition.expression, REQUIRE_BRAND) ||
            (require_mentions(&condition.expression, REQUIRE_DRIVER) &&
             !module_loaded_version(call->subject->view)))
            preflight->driver_flags |= DRIVER_WITH_NVML;
        ARRAY_PUSH(preflight->conditions, condition);
    }
    return true;
}

static bool preflight_search(struct preflight *preflight, struct call *call)
{
    struct strings texts = call_get_strings(call, "names");
    struct query *query = POOL_NEW(struct query);

    query->deps = true;
    query->cuda = preflight->level ? pool_printf("%d", LEVEL_MAJOR(preflight->level)) : NULL;
    ARRAY_FOR_EACH (text, texts) {
        struct want want;

        if (!call_accept(call, want_parse(&want, *text)))
            return false;
        ARRAY_PUSH(preflight->wants, want);
        ARRAY_PUSH(query->names, want.name);
    }
    return !texts.count ||
           (preflight->answer = call_resolve(call, call_resolver(call, preflight->subject), query));
}

/* Large libraries are only read if they are named. */
static bool preflight_start_image(struct preflight *preflight, struct call *call)
{
    bool by_binds = json_get_bool(call->params, "cdi");
    struct subject *image =
        call_image(call, call_get_strings(call, "names").count ? KEEP_MOST : KEEP_LITTLE);

    if (!image)
        return false;
    preflight->image = (struct image_check){start_new(image, 0), by_binds, preflight->level};
    preflight->subject = preflight->image.start->subject;
    return true;
}

static bool preflight_read(struct preflight *preflight, struct call *call)
{
    const char *cuda = json_get_string(call->params, "cuda");
    bool of_image = call_names_image(call) || json_get_bool(call->params, "cdi");
    bool runs_nothing = of_image || call->subject->root;

    preflight->subject = call->subject;
    if (cuda && !(preflight->level = level_parse(cuda)))
        return call_fail(call, ERROR_PARAMS, "'%s' is no CUDA version; give one like 12 or 12.4",
                         cuda);
    if ((preflight->gpus = json_get_integer(call->params, "gpus", 0)) < 1 &&
        json_get(call->params, "gpus"))
        return call_fail(call, ERROR_PARAMS, "--gpus takes a count of at least 1");
    if (json_get_bool(call->params, "launch"))
        preflight->driver_flags |= DRIVER_LAUNCH;
    if (runs_nothing && preflight->driver_flags & DRIVER_LAUNCH)
        return call_fail(call, ERROR_PARAMS, "--launch runs a kernel, and nothing in %s is run",
                         of_image ? "an --image" : "a --root");
    if (json_get_bool(call->params, "compile") && runs_nothing)
        return call_fail(call, ERROR_PARAMS, "--compile runs nvcc, and nothing in %s is run",
                         of_image ? "an --image" : "a --root");
    if (json_get_bool(call->params, "compile") &&
        !(preflight->compiler = call_resolver(call, preflight->subject)))
        return false;
    return preflight_read_conditions(preflight, call) &&
           (!of_image || preflight_start_image(preflight, call)) &&
           preflight_search(preflight, call);
}

/* Libraries that are newer than the program's toolkit ask more of the driver than it does. */
static int preflight_level(const struct preflight *preflight, int served)
{
    int found = preflight->answer ? answer_level(preflight->answer) : 0;

    return !preflight->level || (served >= preflight->level && found > served) ? found
                                                                               : preflight->level;
}

static struct verdict check_as_caller(struct findings *findings, const struct preflight *preflight)
{
    struct verdict verdict =
        verdict_of_caller(preflight->subject, preflight->driver_flags | DRIVER_WITH_LOG);
    int level = preflight_level(preflight, verdict.driver->level);

    check_driver(findings, verdict);
    if (level)
        check_release(findings, verdict.driver, level);
    return verdict;
}

static struct verdict check_in_image(struct findings *findings, const struct preflight *preflight)
{
    struct image_check check = preflight->image;
    int served = image_check_served(&check);
    struct verdict verdict = start_verdict(check.start, served);

    check.named = preflight_level(preflight, served);
    check_driver(findings, verdict);
    check_image(findings, &check);
    return verdict;
}

static void add_checks(cJSON *result, struct findings findings)
{
    static const char *const statuses[] = {
        [SEVERITY_ERROR] = "fail", [SEVERITY_WARNING] = "warning", [SEVERITY_NOTE] = "pass"};
    cJSON *list = cJSON_AddArrayToObject(result, "checks");

    ARRAY_FOR_EACH (each, findings) {
        const struct finding *finding = *each;
        cJSON *entry = json_push_object(list);

        json_add_string(entry, "id", finding->check);
        json_add_string(entry, "subject", finding->about);
        json_add_string(entry, "status", statuses[finding->severity]);
        json_add_string(entry, "finding", finding_rows[finding->id].id);
        json_add_string(entry, "message", finding->message);
        fix_to_json(entry, finding->fix);
        json_add_string(entry, "path", finding->paths[0]);
    }
}

static cJSON *check_result(struct findings findings, struct subject *subject,
                           struct verdict verdict)
{
    cJSON *result = cJSON_CreateObject();

    findings_chain_fixes(findings, subject);
    cJSON_AddBoolToObject(result, "ok", !findings_have_error(findings));
    add_checks(result, findings);
    cJSON_AddItemToObject(result, "driver", verdict_to_json(verdict));
    return result;
}

static bool preflight_is_empty(const struct preflight *preflight)
{
    return !preflight->level && !preflight->gpus && !preflight->driver_flags &&
           !preflight->compiler && !preflight->conditions.count && !preflight->answer &&
           !preflight->subject->is_image;
}

/* A reboot is what cures a mismatch or a hung GPU, so the driver's present state does not count. */
static cJSON *check_reboot_alone(struct subject *caller)
{
    struct subject *machine = subject_of_machine(caller);
    struct verdict verdict = verdict_of_machine(machine, DRIVER_NO_PROBE | DRIVER_NO_GPU_FILES);
    struct findings findings = {0};

    check_reboot(&findings, verdict.driver);
    return check_result(findings, machine, verdict);
}

static cJSON *check_run(struct call *call)
{
    struct preflight preflight = {0};
    struct findings findings = {0};

    if (!preflight_read(&preflight, call))
        return NULL;
    if (json_get_bool(call->params, "reboot") && preflight_is_empty(&preflight))
        return check_reboot_alone(call->subject);

    struct verdict verdict = preflight.subject->is_image ? check_in_image(&findings, &preflight)
                                                         : check_as_caller(&findings, &preflight);

    if (preflight.gpus)
        check_gpus(&findings, verdict.driver, (size_t)preflight.gpus);
    if (preflight.answer)
        check_names(&findings, verdict.driver, preflight.wants, preflight.answer);
    ARRAY_FOR_EACH (condition, preflight.conditions)
        check_require(&findings, verdict.driver, condition->text, &condition->expression);
    if (preflight.driver_flags & DRIVER_LAUNCH)
        check_launch(&findings, call->subject, verdict.driver);
    if (preflight.compiler)
        check_compile(&findings, preflight.compiler, verdict.driver, LEVEL_MAJOR(preflight.level));
    if (json_get_bool(call->params, "reboot"))
        check_reboot(&findings, verdict.driver);

    cJSON *result = check_result(findings, preflight.subject, verdict);

    if (preflight.image.start)
        image_to_json(result, preflight.image.start);
    return result;
}

const struct handler check_handler = {
    .params =
        (const struct param[]){
            {"names", PARAM_STRINGS},
            {"cuda", PARAM_VERSION},
            {"require", PARAM_STRINGS},
            {"launch", PARAM_BOOL},
            {"compile", PARAM_BOOL},
            {"gpus", PARAM_INTEGER},
            {"reboot", PARAM_BOOL},
            {"python", PARAM_STRING},
            {"image", PARAM_STRING},
            {"image_env", PARAM_STRINGS},
            {"cdi", PARAM_BOOL},
            {0},
        },
    .run = check_run,
};
