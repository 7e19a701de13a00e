#include "diagnose/verdict.h"

#include "advice/reload.h"
#include "catalog/releases.h"
#include "diagnose/kernel-log.h"
#include "diagnose/verdict-rules.h"
#include "driver/lost.h"

/* Causes go before symptoms: what files show is judged before what the driver returned. */
static rule *const rules[] = {
    rule_nvml_crashed,     rule_gpus_taken,      rule_module_missing, rule_library_unlinked,
    rule_library_unusable, rule_library_unfit,   rule_no_gpu,         rule_library_missing,
    rule_gpus_gone,        rule_probe_cut_short, rule_nodes_refused,  rule_nodes_missing,
    rule_gpus_hidden,      rule_no_usable_gpu,   rule_init_refused,   rule_not_probed,
};

static struct verdict verdict_reach(struct subject *subject, struct driver_report *report)
{
    const struct finding *finding = NULL;

    lost_find_on_bus(subject, report);
    for (size_t i = 0; driver_probed_gpus(report) <= 0 && !finding; i++)
        finding = rules[i](subject, report);
    driver_settle(subject, report, finding ? finding_rows[finding->id].state : DRIVER_OK);
    lost_find_unlisted(subject, report);
    if (driver_is_usable(report))
        finding = rule_gpus_lost(subject, report) ?: finding;
    else
        finding = refine_by_loss(subject, report, finding)
                      ?: refine_by_generation(subject, report, finding) ?: finding;
    return (struct verdict){report, finding};
}

/* The daemon logs this line whenever it changes. */
static const char *verdict_log_line(struct verdict verdict)
{
    const struct driver_report *driver = verdict.driver;

    return pool_printf("%s (module %s, library %s, CUDA %s, usable GPUs %zu)%s",
                       driver_state_name(driver->state), driver->kernel_version ?: "none",
                       driver->library.version ?: "none", level_text(driver->level) ?: "none",
                       driver_is_usable(driver) ? driver->gpus.count : 0,
                       verdict.finding ? pool_printf(": %s", verdict.finding->message) : "");
}

struct verdict verdict_of_machine(struct subject *subject, unsigned flags)
{
    struct verdict verdict = verdict_reach(subject, driver_read_machine(subject, flags));

    /* A line of the log can name another user's process, so the daemon quotes none. */
    if (verdict.finding && !subject->in_daemon)
        verdict.finding = refine_by_limit(subject, verdict.driver, verdict.finding)
                              ?: log_prove(verdict.driver, verdict.finding) ?: verdict.finding;
    if (!verdict.driver->pending && !(flags & DRIVER_NO_PROBE))
        probe_note_state(subject, verdict_log_line(verdict));
    return verdict;
}

struct verdict verdict_of_caller(struct subject *subject, unsigned flags)
{
    struct verdict verdict = verdict_reach(subject, driver_read_caller(subject, flags));

    /* A question that only wants the GPUs listed does not show the cause, so it pays for none. */
    if (!verdict.finding || flags & DRIVER_LIST_ONLY)
        return verdict;

    const struct finding *tried =
        verdict_is(verdict, ID_GPU_LOST)
            ? NULL
            : refine_by_experiment(subject, verdict.driver, verdict.finding);

    verdict.finding = tried ?: refine_by_limit(subject, verdict.driver, verdict.finding)
                                   ?: log_prove(verdict.driver, verdict.finding) ?: verdict.finding;
    return verdict;
}

struct verdict verdict_offer_reload(struct verdict verdict, const struct holders *holders)
{
    const struct driver_report *driver = verdict.driver;

    if (driver->state != DRIVER_VERSION_MISMATCH || !driver_reload_would_cure(driver) ||
        verdict_is(verdict, ID_GPU_DROPPED_BY_DRIVER))
        return verdict;

    struct finding model = *verdict.finding;

    /* Its own fix, which may have to mend the next boot first, ends in a reboot. */
    model.fix = fix_then(model.fix, advise_reload(driver->subject, holders));
    return (struct verdict){driver, finding_new(model, "%s", model.message)};
}

const char *verdict_cause(struct verdict verdict)
{
    const struct finding_row *row = verdict.finding ? &finding_rows[verdict.finding->id] : NULL;

    return row ? row->cause ?: row->id : NULL;
}

bool verdict_is(struct verdict verdict, enum finding_id id)
{
    return verdict.finding && verdict.finding->id == id;
}
