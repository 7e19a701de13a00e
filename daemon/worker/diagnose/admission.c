#include "diagnose/admission.h"

#include "diagnose/check-driver.h"

static struct require_terms terms_without_gpus(struct require_terms terms)
{
    struct require_terms kept = {0};

    ARRAY_FOR_EACH (term, terms)
        if (term->key != REQUIRE_ARCH && term->key != REQUIRE_BRAND)
            ARRAY_PUSH(kept, *term);
    return kept;
}

/* Reads the alternatives of @text up to the first that is malformed, and returns its flaw. */
static const char *read_leading(struct require_expression *expression, const char *text,
                                bool with_gpus)
{
    ARRAY_FOR_EACH (word, strings_split(text, " ")) {
        struct require_expression one = {0};
        const char *flaw = **word ? require_parse(&one, *word) : NULL;

        if (flaw)
            return flaw;
        ARRAY_FOR_EACH (terms, one.alternatives)
            ARRAY_PUSH(expression->alternatives, with_gpus ? *terms : terms_without_gpus(*terms));
    }
    return NULL;
}

static void check_one(struct findings *findings, const struct driver_report *driver,
                      const char *text)
{
    struct require_expression expression = {0};
    const char *flaw = read_leading(&expression, text, driver->gpus.count);
    struct findings found = {0};

    if (expression.alternatives.count)
        check_require(&found, driver, text, &expression);
    if (flaw && (!found.count || findings_have_error(found)))
        FINDINGS_ADD(findings,
                     (struct finding){ID_REQUIREMENT_UNMET, fix_manual("Correct the variable."),
                                      .check = "require", .about = text},
                     "It cannot be read: %s.", flaw);
    else
        ARRAY_FOR_EACH (finding, found)
            findings_push(findings, *finding);
}

void check_admission(struct findings *findings, struct strings texts,
                     const struct driver_report *driver, struct devices chosen, int level)
{
    struct driver_report served = *driver;
    const struct gpu *last = NULL;

    served.level = level;
    served.gpus = (struct gpus){0};
    ARRAY_FOR_EACH (device, chosen)
        if ((*device)->gpu != last)
            ARRAY_PUSH(served.gpus, *(last = (*device)->gpu));
    ARRAY_FOR_EACH (text, texts)
        check_one(findings, &served, *text);
}
