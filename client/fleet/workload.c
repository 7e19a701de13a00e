/*
 * An expression is judged by the evaluator of "cudaq check --require", for each kind of GPU that a
 * host has. That evaluator fails a term whose value is unknown. Here such a term leaves the answer
 * open, unless the other terms settle it.
 */
#include "client/fleet/workload.h"

#include "common/version.h"
#include "daemon/worker/catalog/releases.h"

const char *workload_require(struct workload *workload, const char *text)
{
    struct requirement requirement = {text};
    const char *fault = require_parse(&requirement.expression, text);

    if (!fault)
        ARRAY_PUSH(workload->requirements, requirement);
    return fault;
}

/* A runtime stops at the first alternative that holds, so it may never reach a malformed one. */
static void workload_require_as_runtime(struct workload *workload, const char *text)
{
    struct requirement requirement = {text};

    ARRAY_FOR_EACH (word, strings_split(text, " ")) {
        struct require_expression one = {0};

        if (**word && (requirement.flaw = require_parse(&one, *word)))
            break;
        ARRAY_FOR_EACH (terms, one.alternatives)
            ARRAY_PUSH(requirement.expression.alternatives, *terms);
    }
    if (requirement.flaw || requirement.expression.alternatives.count)
        ARRAY_PUSH(workload->requirements, requirement);
}

void workload_add_image(struct workload *workload, const char *reference, const cJSON *image)
{
    struct image_needs *needs = POOL_NEW(struct image_needs);

    *needs = image_needs_read(reference, image);
    workload->image = needs;
    JSON_FOR_EACH (text, json_get(image, "requirements"))
        workload_require_as_runtime(workload, cJSON_GetStringValue(text) ?: "");
}

struct gpu_needs workload_gpu_needs(const struct workload *workload)
{
    const struct image_needs *image = workload->image;
    struct gpu_needs needs = {.capability = image && image->level,
                              .market = image && image->compat_version};

    ARRAY_FOR_EACH (requirement, workload->requirements) {
        needs.capability |= require_mentions(&requirement->expression, REQUIRE_ARCH);
        needs.brand |= require_mentions(&requirement->expression, REQUIRE_BRAND);
    }
    return needs;
}

/* Each is a set of keys, with one bit for a key. */
struct shortfall {
    unsigned failing; /* A term about it is false. */
    unsigned open;    /* It has no value, and an alternative with no false term depends on it. */
};

static bool term_holds(struct require_term *term, const char *const *values)
{
    return require_holds(&(struct require_expression){{&(struct require_terms){term, 1}, 1}},
                         values);
}

static struct shortfall shortfall_of(const struct require_expression *expression,
                                     const char *const *values)
{
    struct shortfall all = {0};

    ARRAY_FOR_EACH (terms, expression->alternatives) {
        struct shortfall own = {0};

        ARRAY_FOR_EACH (term, *terms)
            if (!values[term->key])
                own.open |= 1U << term->key;
            else if (!term_holds(term, values))
                own.failing |= 1U << term->key;
        all.failing |= own.failing;
        all.open |= own.failing ? 0 : own.open;
    }
    return all;
}

/* An image's expression runs to a thousand characters, and its first alternative is its gist. */
static const char *requirement_gist(const struct requirement *requirement)
{
    struct strings words = strings_split(string_trim(requirement->text), " ");

    return pool_printf("%s%s", words.items[0], words.count > 1 ? " ..." : "");
}

static void assess_requirement(struct assessment *assessment, const struct requirement *requirement,
                               const char *const *values)
{
    const struct require_expression *expression = &requirement->expression;
    struct strings parts = {0};

    if (require_holds(expression, values))
        return;

    struct shortfall shortfall = shortfall_of(expression, values);
    unsigned open = shortfall.open;
    if (!open && requirement->flaw) {
        assessment_add(assessment, ABILITY_CANNOT_RUN,
                       pool_printf("the image's requirement is malformed: %s", requirement->flaw));
        return;
    }
    for (enum require_key key = 0; key < REQUIRE_KEY_COUNT; key++)
        if ((open ?: shortfall.failing) & 1U << key)
            ARRAY_PUSH(parts,
                       pool_printf("%s is %s", require_key_name(key), values[key] ?: "unknown"));
    assessment_add(assessment, open ? ABILITY_UNKNOWN : ABILITY_CANNOT_RUN,
                   pool_printf("%s %s: %s", requirement_gist(requirement),
                               open ? "cannot be judged" : "does not hold",
                               strings_join(parts, ", ")));
}

static const char *version_or_null(const char *text)
{
    return version_is_numbers(text) ? text : NULL;
}

/* With @compat, the workload runs on the image's own libcuda, and so has that library's CUDA. */
static struct assessment assess_gpus(const struct workload *workload, const struct host *host,
                                     bool compat)
{
    static const struct gpu_kind unknown;
    const char *cuda =
        compat ? level_text(workload->image->compat_level) : version_or_null(host->cuda_version);
    struct assessment assessment = {0};

    for (size_t i = 0; i < MAXIMUM(host->gpu_kinds.count, 1); i++) {
        struct gpu_kind gpu = host->gpu_kinds.count ? host->gpu_kinds.items[i] : unknown;
        const char *values[REQUIRE_KEY_COUNT] = {
            [REQUIRE_CUDA] = cuda,
            [REQUIRE_DRIVER] = version_or_null(host->kernel_version),
            [REQUIRE_ARCH] = (gpu.capability = version_or_null(gpu.capability)),
            [REQUIRE_BRAND] = gpu.brand,
        };

        if (workload->image)
            image_assess(&assessment, workload->image, host, &gpu, level_parse(cuda ?: ""));
        ARRAY_FOR_EACH (requirement, workload->requirements)
            assess_requirement(&assessment, requirement, values);
    }
    return assessment;
}

static struct assessment assess_working_host(const struct workload *workload,
                                             const struct host *host)
{
    enum compat_use use = workload->image ? image_compat_use(workload->image, host) : COMPAT_UNUSED;
    struct assessment assessment = assess_gpus(workload, host, use == COMPAT_USED);

    if (use != COMPAT_OPEN || assess_gpus(workload, host, true).ability == assessment.ability)
        return assessment;
    assessment = (struct assessment){0};
    assessment_add(&assessment, ABILITY_UNKNOWN,
                   "the image's own libcuda needs data-center GPUs: brand is unknown");
    return assessment;
}

static struct assessment assess_host(const struct workload *workload, const struct host *host)
{
    struct assessment assessment = {0};

    if (host->silence)
        assessment_add(&assessment, ABILITY_UNKNOWN, silence_words[host->silence].text);
    else if (!state_is_usable(host->state))
        assessment_add(&assessment, ABILITY_CANNOT_RUN,
                       pool_printf("its driver's state is %s", host->state));
    else
        assessment = assess_working_host(workload, host);
    return assessment;
}

/* Each fact follows a byte that is in no UTF-8 text, so that two facts cannot run together. */
static void kind_append(struct buffer *kind, struct strings facts)
{
    ARRAY_FOR_EACH (fact, facts) {
        buffer_puts(kind, "\xff");
        buffer_puts(kind, *fact ?: "");
    }
}

const struct assessment *assessor_assess(struct assessor *assessor, const struct host *host)
{
    CLEANUP(buffer_deinit) struct buffer kind = {0};

    kind_append(&kind, STRINGS(silence_words[host->silence].id, host->state, host->cuda_version,
                               host->kernel_version, host->library_version, host->processor,
                               host->is_jetson ? "jetson" : NULL));
    ARRAY_FOR_EACH (gpu, host->gpu_kinds)
        kind_append(&kind, STRINGS(gpu->capability, gpu->brand, gpu->name));

    struct assessment *assessment = kind.failed ? NULL : map_get(&assessor->by_kind, kind.data);
    if (!assessment) {
        assessment = POOL_NEW(struct assessment);
        *assessment = assess_host(assessor->workload, host);
        map_put(&assessor->by_kind, pool_take(&kind), assessment);
    }
    return assessment;
}
