/*
 * Problems with the set of CUDA libraries as a whole. Each kind is reported by its worst pair.
 *
 * Add-ons such as cuDNN commonly lie apart from the toolkit, and Spack and Nix give every package a
 * prefix of its own. So coming from two places is a warning only for parts of one package, or for
 * toolkit libraries of two different releases.
 */
#include "common/text.h"
#include "common/version.h"
#include "inspect/checks.h"

static enum family family_of(const struct library *library)
{
    return library->copy->component->package->family;
}

static bool is_cuda_copy(const struct library *library)
{
    return library->copy &&
           (family_of(library) == FAMILY_TOOLKIT || family_of(library) == FAMILY_ADDON);
}

static struct problem pair_problem(const char *id, const struct library *a, const struct library *b)
{
    const char *a_setting = library_setting(a), *b_setting = library_setting(b);
    const struct library *culprit = a_setting && !b_setting ? a : b;
    const struct library *other = culprit == a ? b : a;
    struct problem problem = {.id = id, .severity = SEVERITY_WARNING, .culprit = culprit};

    ARRAY_PUSH(problem.paths, culprit->path);
    ARRAY_PUSH(problem.paths, other->path);
    problem.fix = "Take all CUDA libraries from one installation; `cudaq list` shows them.";
    if (!a_setting != !b_setting)
        problem.fix = pool_printf("Remove %s, or take all CUDA libraries from that installation.",
                                  a_setting ?: b_setting);
    return problem;
}

/* These judge one pair, and give a problem without an id if it is in order. */
static struct problem judge_majors(UNUSED struct resolver *resolver, const struct library *a,
                                   const struct library *b)
{
    if (a->copy->majors & b->copy->majors)
        return (struct problem){0};

    struct problem problem = pair_problem("mixed-majors", a, b);
    problem.message =
        pool_printf("%s is for CUDA %s, but %s is for CUDA %s", a->path,
                    majors_text(a->copy->majors), b->path, majors_text(b->copy->majors));
    problem.fix = "Use builds of all its parts for one CUDA major.";
    return problem;
}

static bool are_at_odds(struct resolver *resolver, const struct library *a, const struct library *b)
{
    if (a->component->package == b->component->package)
        return !a->version || !b->version || !versions_agree(a->version, b->version);

    const char *a_release = copy_release(resolver, a->copy);
    const char *b_release = copy_release(resolver, b->copy);
    return a_release && b_release && !text_equal(a_release, b_release);
}

static struct problem judge_installations(struct resolver *resolver, const struct library *a,
                                          const struct library *b)
{
    bool related = a->component->package == b->component->package ||
                   (family_of(a) == FAMILY_TOOLKIT && family_of(b) == FAMILY_TOOLKIT);

    if (!related || a->component == b->component || !(a->copy->majors & b->copy->majors) ||
        a->copy->installation == b->copy->installation)
        return (struct problem){0};

    struct problem problem = pair_problem("mixed-installations", a, b);
    problem.severity = are_at_odds(resolver, a, b) ? SEVERITY_WARNING : SEVERITY_NOTE;
    problem.splits_package = a->component->package == b->component->package && a->version &&
                             b->version && problem.severity == SEVERITY_WARNING &&
                             library_setting(problem.culprit);
    problem.message = pool_printf("%s and %s come from different installations", library_text(a),
                                  library_text(b));
    return problem;
}

static bool is_worse(const struct problem *a, const struct problem *b)
{
    return a->severity != b->severity ? a->severity < b->severity
                                      : a->splits_package && !b->splits_package;
}

static void check_pairs(struct inspection *inspection,
                        struct problem (*judge)(struct resolver *resolver, const struct library *a,
                                                const struct library *b))
{
    ARRAY(const struct library *) seen = {0};
    struct problem worst = {0};

    ARRAY_FOR_EACH (library, inspection->libraries) {
        if (!is_cuda_copy(*library))
            continue;
        ARRAY_FOR_EACH (earlier, seen) {
            struct problem problem = judge(inspection->resolver, *earlier, *library);
            if (problem.id && (!worst.id || is_worse(&problem, &worst)))
                worst = problem;
        }
        ARRAY_PUSH(seen, *library);
    }
    if (worst.id)
        inspection_add(inspection, worst);
}

/* Reports at the first copy of a component. A copy that auditwheel renamed is private by design. */
static void check_twice(struct inspection *inspection, const struct library *first)
{
    struct strings paths = {0}, texts = {0};
    size_t public_count = 0;

    ARRAY_FOR_EACH (at, inspection->libraries) {
        const struct library *library = *at;
        if (library->component != first->component || !library->path)
            continue;
        if (!paths.count && library != first)
            return;
        ARRAY_PUSH(paths, library->path);
        ARRAY_PUSH(texts, library_text(library));
        public_count += !library->copy || catalog_find_library_file(path_name(library->path));
    }
    if (paths.count > 1)
        inspection_add(
            inspection,
            (struct problem){
                .id = "loaded-twice",
                .severity = public_count > 1 ? SEVERITY_WARNING : SEVERITY_NOTE,
                .message = pool_printf("%s is loaded more than once: %s", first->component->name,
                                       strings_join(texts, " and ")),
                .fix = "Have all parts of the program use one copy. Copies share no state, so a "
                       "handle from one is not valid in another.",
                .paths = paths,
                .culprit = first,
            });
}

void check_mixing(struct inspection *inspection)
{
    ARRAY_FOR_EACH (library, inspection->libraries)
        if ((*library)->component && (*library)->path)
            check_twice(inspection, *library);
    check_pairs(inspection, judge_majors);
    check_pairs(inspection, judge_installations);
}
