#include "check/checks.h"

#include "driver/releases.h"

void checks_add(struct checks *checks, struct check check, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    check.message = pool_vprintf(format, arguments);
    va_end(arguments);
    ARRAY_PUSH(*checks, check);
}

void checks_to_json(const struct checks *checks, cJSON *result)
{
    static const char *const names[] = {"pass", "warning", "fail"};
    cJSON *list = cJSON_CreateArray();
    bool ok = true;

    ARRAY_FOR_EACH (check, *checks) {
        cJSON *entry = json_push_object(list);

        json_add_string(entry, "id", check->id);
        json_add_string(entry, "subject", check->subject);
        json_add_string(entry, "status", names[check->status]);
        json_add_string(entry, "message", check->message);
        json_add_string(entry, "fix", check->fix);
        json_add_string(entry, "path", check->path);
        ok &= check->status != CHECK_FAIL;
    }
    cJSON_AddBoolToObject(result, "ok", ok);
    cJSON_AddItemToObject(result, "checks", list);
}

void check_driver(struct checks *checks, const struct driver_report *driver)
{
    const struct driver_verdict *verdict = &driver->verdict;
    struct check check = {"driver", "driver", CHECK_PASS, .fix = verdict->fix,
                          .path = verdict->path};
    const char *version =
        driver->library.version ? driver->library.version : driver->kernel_version;

    if (verdict->state != DRIVER_OK) {
        check.status = driver_is_usable(driver) ? CHECK_WARNING : CHECK_FAIL;
        checks_add(checks, check, "%s", verdict->message);
        return;
    }
    check.path = driver->library.path;
    checks_add(checks, check, "The driver%s%s works, with %zu GPU%s.", version ? " " : "",
               version ? version : "", driver->gpus.count, driver->gpus.count == 1 ? "" : "s");
}

static const char *describe_values(const struct require_expression *expression,
                                   const char *const *values)
{
    struct strings parts = {0};

    for (enum require_key key = 0; key < REQUIRE_KEY_COUNT; key++)
        if (require_mentions(expression, key))
            ARRAY_PUSH(parts, pool_printf("%s is %s", require_key_name(key),
                                          values[key] ? values[key] : "unknown"));
    return strings_join(parts, ", ");
}

/* By convention the first alternative is the plain requirement, and the rest are exceptions. */
static const char *require_remedy(const struct require_expression *expression,
                                  const char *const *values)
{
    const struct require_terms *first = &expression->alternatives.items[0];

    ARRAY_FOR_EACH (term, *first) {
        const char *value = values[term->key];
        bool too_low =
            value && !(term->orders & ORDER_BELOW) && require_compare(value, term->value) < 0;
        const char *driver = term->key == REQUIRE_CUDA
                                 ? release_first_driver(level_parse(term->value))
                             : term->key == REQUIRE_DRIVER ? term->value
                                                           : NULL;
        if (too_low && driver)
            return pool_printf(
                "Upgrade the driver to %s or later, or use a build that asks for less.", driver);
    }
    return "Use a driver and GPUs that meet it, or a build that asks for less.";
}

/* Where a sandbox hides the module, a driver's libcuda that works can only be of its version. */
static const char *module_version(const struct driver_report *driver)
{
    if (!driver->kernel_version && driver->verdict.state == DRIVER_OK && !driver->library.compat)
        return driver->library.version;
    return driver->kernel_version;
}

void check_require(struct checks *checks, const struct driver_report *driver, const char *text,
                   const struct require_expression *expression)
{
    bool per_gpu =
        require_mentions(expression, REQUIRE_ARCH) || require_mentions(expression, REQUIRE_BRAND);
    size_t gpu_count = per_gpu && driver_is_usable(driver) ? driver->gpus.count : 0;
    struct check check = {"require", text, CHECK_FAIL};
    size_t count_before = checks->count;
    const char *values[REQUIRE_KEY_COUNT] = {
        [REQUIRE_CUDA] = level_text(driver->level),
        [REQUIRE_DRIVER] = module_version(driver),
    };

    for (size_t i = 0; i < MAXIMUM(gpu_count, 1); i++) {
        const struct gpu *gpu = gpu_count ? &driver->gpus.items[i] : NULL;

        values[REQUIRE_ARCH] = gpu ? capability_text(gpu->capability) : NULL;
        values[REQUIRE_BRAND] = gpu ? gpu->brand : NULL;
        if (require_holds(expression, values))
            continue;
        check.fix = require_remedy(expression, values);
        checks_add(checks, check, "It does not hold%s: %s.",
                   gpu ? pool_printf(" for GPU %d", gpu->index) : "",
                   describe_values(expression, values));
    }
    if (checks->count == count_before)
        checks_add(checks, (struct check){"require", text, CHECK_PASS}, "It holds%s.",
                   gpu_count > 1 ? " for every GPU"
                                 : pool_printf(": %s", describe_values(expression, values)));
}
