/* Variables that name an installation. */
#include "advice/variables.h"
#include "diagnose/doctor.h"
#include "diagnose/settings.h"
#include "diagnose/variables.h"
#include "resolve/places.h"

void detect_bad_variables(struct doctor *doctor)
{
    resolver_read_variables(doctor->resolver);
    find_bad_variables(&doctor->findings, doctor->subject);
}

void detect_empty_toolkit_variable(struct doctor *doctor)
{
    const struct component *root = catalog_find("cuda", KIND_ROOT);
    struct copies toolkits = resolver_copies(doctor->resolver, root);
    const struct copy *toolkit = toolkits.count ? toolkits.items[0] : NULL;

    ARRAY_FOR_EACH (step, resolver_steps(doctor->resolver, root)) {
        const char *name = step->found_via;

        if (!step->reason || !words_match("CUDA_HOME CUDA_PATH", name) ||
            (toolkit && text_equal(toolkit->found_via, name)))
            continue;

        struct fix fix = advise_variable(doctor->subject, name, toolkit ? toolkit->path : NULL);

        DOCTOR_REPORT(
            doctor,
            (struct finding){ID_VARIABLE_WITHOUT_TOOLKIT, fix, {step->path}, .causes = {name}},
            "%s names %s, which %s.", name, step->path, step->reason);
    }
}

void detect_bad_settings(struct doctor *doctor)
{
    find_bad_prefixes(&doctor->findings, doctor->subject);
    find_bad_library_dirs(&doctor->findings, doctor->subject);
}
