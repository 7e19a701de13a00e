#include "driver/experiment.h"

#include <string.h>

#include "common/clock.h"

#define PROBES_MAX 16
#define SECONDS_MAX 30

struct search {
    const struct subject *subject;
    struct changes changes;
    bool *undone; /* For each change, whether the next probe does without it. */
    int probes;
    int64_t deadline;
    bool cut_short;
};

static const char *list_separators(const char *name)
{
    return text_equal(name, "LD_LIBRARY_PATH") ? ":;"
           : text_equal(name, "LD_PRELOAD")    ? ": "
                                               : NULL;
}

/* A shell cannot unset a name that has other characters than these. */
static bool is_suspect(const char *name)
{
    static const char *const prefixes[] = {"CUDA_", "__CUDA", "NV",     "__NV",
                                           "__GL",  "LD_",    "GLIBC_", "MALLOC_"};

    if (name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_")] ||
        text_equal(name, "CUDA_VISIBLE_DEVICES"))
        return false;
    for (size_t i = 0; i < LENGTH(prefixes); i++)
        if (text_after(name, prefixes[i]))
            return true;
    return false;
}

static struct driver_library library_of(const struct subject *subject)
{
    return library_open(&(struct driver_tree){subject->view, loader_of_subject(subject), ""},
                        LIBCUDA);
}

/* The directory of the caller's libcuda, if no other would serve without LD_LIBRARY_PATH. */
static const char *indispensable_dir(struct subject *subject, const struct driver_report *report)
{
    struct driver_library other = library_of(subject_of_machine(subject));

    if (library_is_usable(&other) &&
        library_fit(&other, report->platform, report->module.version) != FIT_NONE)
        return NULL;
    return path_parent(report->library.path);
}

static void add_entries(struct changes *changes, const struct subject *subject, const char *name,
                        const char *kept)
{
    struct strings entries = strings_split(subject_getenv(subject, name), list_separators(name));
    struct strings seen = {0};

    ARRAY_FOR_EACH (entry, entries) {
        const char *path = subject_path(subject, *entry);

        if (**entry && strings_add(&seen, *entry) &&
            !(kept && path && view_same_file(subject->view, path, kept)))
            ARRAY_PUSH(*changes, {.variable = name, .entry = *entry});
    }
}

static struct changes changes_list(struct subject *subject, const struct driver_report *report,
                                   struct limits limits)
{
    struct changes changes = {0};

    JSON_FOR_EACH (variable, subject->variables) {
        if (list_separators(variable->string))
            add_entries(&changes, subject, variable->string, indispensable_dir(subject, report));
        else if (cJSON_IsString(variable) && is_suspect(variable->string))
            ARRAY_PUSH(changes, {.variable = variable->string});
    }
    ARRAY_FOR_EACH (limit, limits)
        if (limit->ceiling > limit->given.rlim_cur)
            ARRAY_PUSH(changes, {.limit = limit});
    return changes;
}

static void variable_drop(struct subject *trial, const struct change *change)
{
    const char *value = change->entry ? subject_getenv(trial, change->variable) : NULL;
    struct strings entries = strings_split(value, list_separators(change->variable));
    struct strings kept = {0};

    ARRAY_FOR_EACH (entry, entries)
        if (!text_equal(*entry, change->entry))
            ARRAY_PUSH(kept, *entry);
    subject_setenv(trial, change->variable, kept.count ? strings_join(kept, ":") : NULL);
}

static struct changes changes_in_force(const struct search *search)
{
    struct changes changes = {0};

    for (size_t i = 0; i < search->changes.count; i++)
        if (!search->undone[i])
            ARRAY_PUSH(changes, search->changes.items[i]);
    return changes;
}

/* The probe inherits its limits, so this process holds the raised ones while it runs. */
static struct outcome probe_with(const struct subject *subject, struct changes changes, int seconds)
{
    struct subject *trial = subject_new(*subject);
    cJSON *arguments = cJSON_CreateObject();

    ARRAY_FOR_EACH (change, changes) {
        if (change->limit)
            limit_apply(change->limit, true);
        else
            variable_drop(trial, change);
    }
    json_add_string(arguments, "task", "driver");
    json_add_string(arguments, "library", library_of(trial).real_path);

    const struct probe_outcome *run = probe_as_caller_within(trial, arguments, seconds);

    ARRAY_FOR_EACH (change, changes)
        if (change->limit)
            limit_apply(change->limit, false);
    return outcome_read(run, "failure");
}

/* No probe follows one that hung, since it may still be stuck in the driver. */
static bool cuda_starts(struct search *search)
{
    int seconds = clock_until(search->deadline) / 1000;

    search->cut_short |= search->probes++ >= PROBES_MAX || !seconds;
    if (search->cut_short)
        return false;

    struct outcome outcome = probe_with(search->subject, changes_in_force(search), seconds);

    search->cut_short = outcome.kind == OUTCOME_TIMED_OUT;
    return outcome.kind == OUTCOME_OK && cJSON_GetArraySize(json_get(outcome.report, "devices"));
}

/* Takes back the @count changes from @first on, if CUDA starts without them. */
static bool try_without(struct search *search, size_t first, size_t count)
{
    memset(search->undone + first, true, count);
    if (cuda_starts(search))
        return true;
    memset(search->undone + first, false, count);
    return false;
}

/* Some of the @count changes from @first on are needed. This takes back the others, by halves. */
static void narrow(struct search *search, size_t first, size_t count)
{
    size_t half = count / 2;

    if (!half)
        return;
    if (!try_without(search, first, half)) {
        bool rest_is_undone = try_without(search, first + half, count - half);

        narrow(search, first, half);
        if (rest_is_undone)
            return;
    }
    narrow(search, first + half, count - half);
}

struct experiment experiment_run(struct subject *subject, const struct driver_report *report)
{
    struct limits limits = limits_read();
    struct changes changes = changes_list(subject, report, limits);
    struct search search = {subject, changes, pool_alloc(changes.count + 1),
                            .deadline = clock_now() + SECONDS(SECONDS_MAX)};
    struct experiment experiment = {0};

    if (!changes.count || !cuda_starts(&search))
        return experiment;

    /* A fault that has passed by itself must not be blamed on a change. */
    if (try_without(&search, 0, changes.count) || search.cut_short)
        return experiment;
    narrow(&search, 0, changes.count);
    return (struct experiment){changes_in_force(&search), !search.cut_short};
}
