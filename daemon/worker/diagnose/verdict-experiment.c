/* Faults of the caller's variables and limits, which only probing again can show. */
#include <inttypes.h>
#include <string.h>

#include "advice/process.h"
#include "advice/variables.h"
#include "diagnose/verdict-rules.h"

/* The loader's words for a failed mmap() are the same whatever refused it. */
static bool ran_out_of_memory(const struct driver_report *report)
{
    const char *error = report->probe.kind == OUTCOME_LOAD_FAILED ? report->probe.error : NULL;

    return report->probe.code == CUDA_OUT_OF_MEMORY ||
           (error && (strstr(error, "failed to map segment") ||
                      strstr(error, "cannot map zero-fill pages") ||
                      strstr(error, "annot allocate memory")));
}

/* Whether @finding rests only on how the probe failed, and not on anything that files show. */
static bool is_guess(const struct finding *finding, const struct driver_report *report)
{
    return report->state == DRIVER_INIT_FAILED || finding->id == ID_DRIVER_CRASHED ||
           finding->id == ID_NO_USABLE_GPU || ran_out_of_memory(report) ||
           (finding->id == ID_GPUS_HIDDEN && report->probe.code == CUDA_INVALID_DEVICE);
}

static const char *limit_text(const struct limit *limit, rlim_t value)
{
    return limit->in_bytes ? pool_printf("%ju KiB", (uintmax_t)value / 1024)
                           : pool_printf("%ju", (uintmax_t)value);
}

/* A variable may hold a secret, so only the value of a lone CUDA variable is shown. */
static const char *change_text(const struct subject *subject, const struct change *change,
                               bool alone)
{
    const char *name = change->variable;

    if (change->limit)
        return pool_printf("with the limit on %s raised from %s", change->limit->title,
                           limit_text(change->limit, change->limit->given.rlim_cur));
    if (change->entry)
        return pool_printf("without %s in %s", change->entry, name);
    if (alone && text_after(name, "CUDA_"))
        return pool_printf("without %s=%s", name, shell_quote(subject_getenv(subject, name)));
    return pool_printf("without %s", name);
}

static const char *failure_text(const struct driver_report *report)
{
    return report->probe.summary ?: "cuDeviceGetCount gave 0";
}

static struct finding *cure_found(struct subject *subject, const struct driver_report *report,
                                  struct experiment experiment)
{
    struct finding model = {ID_LIMIT_TOO_LOW};
    struct strings clauses = {0};

    ARRAY_FOR_EACH (change, experiment.cure) {
        if (change->variable)
            model.id = ID_VARIABLE_BREAKS_DRIVER;
        if (change->entry)
            finding_add_paths(&model, STRINGS(subject_path(subject, change->entry)));
        model.fix = fix_then(model.fix, advise_change(subject, change));
        ARRAY_PUSH(clauses, change_text(subject, change, experiment.cure.count == 1));
    }
    model.fix = fix_continue(model.fix, subject_new(*subject));
    return finding_new(model, "CUDA does not start: %s. It does start %s.%s", failure_text(report),
                       strings_join(clauses, " and "),
                       experiment.minimal ? "" : " Fewer of these changes may be enough.");
}

struct finding *refine_by_experiment(struct subject *subject, const struct driver_report *report,
                                     const struct finding *finding)
{
    if (!probe_failed(report) || !is_guess(finding, report))
        return NULL;

    struct experiment experiment = experiment_run(subject, report);

    return experiment.cure.count ? cure_found(subject, report, experiment) : NULL;
}

/* No experiment is made for the machine's driver, and none can lift a hard limit. */
struct finding *refine_by_limit(UNUSED struct subject *subject, const struct driver_report *report,
                                UNUSED const struct finding *finding)
{
    if (!ran_out_of_memory(report))
        return NULL;
    ARRAY_FOR_EACH (limit, limits_read()) {
        bool hard = limit->ceiling != RLIM_INFINITY;

        if (limit->resource == RLIMIT_AS && (hard || !report->of_caller))
            return finding_new(
                (struct finding){ID_LIMIT_TOO_LOW, advise_address_space()},
                "CUDA does not start: %s. The likely cause is the limit of %s on address space, of "
                "which the driver reserves far more than it uses.%s",
                failure_text(report),
                limit_text(limit, hard ? limit->ceiling : limit->given.rlim_cur),
                hard ? " It is a hard limit, so lifting it could not be tried." : "");
    }
    return NULL;
}
