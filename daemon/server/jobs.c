#include "daemon/server/jobs.h"

#include <string.h>

#include "build-config.h"
#include "common/process.h"
#include "daemon/server/worker.h"
#include "proto/job.h"

#define USER_JOBS_MAX 1024

/* A worker that takes this long is waiting for a file system, and must not hold up the next. */
#define SLOW_WORKER_MS 1000
#define USER_SLOW_WORKERS_MAX 32

/* A probe can change its own key by making device nodes. After this many, files alone answer. */
#define JOB_PROBES_MAX 4

enum job_state {
    JOB_QUEUED,
    JOB_RUNNING,
    JOB_PROBING
};

struct job {
    struct jobs *jobs;
    struct question question;
    enum job_state state;
    struct list open_link; /* In its user's jobs, or in the shared ones. */
    struct list link;      /* In the queued or the probing jobs. */
    struct list waiters;

    /* These hold the state of the changes and of the prober when the worker started. */
    uint64_t position;
    uint64_t mount_signals;
    unsigned record_count;

    struct user *sponsor; /* A reference, while the worker runs. */
    bool is_slow;
    unsigned probes;
    struct answer *from_files; /* This is the answer from files alone, kept while the probe runs. */
};

static void jobs_on_dispatch(uv_idle_t *idle);

static void jobs_wake(struct jobs *jobs)
{
    uv_idle_start(&jobs->dispatch, jobs_on_dispatch);
}

static void job_queue(struct job *job)
{
    job->state = JOB_QUEUED;
    job->from_files = answer_unref(job->from_files);
    list_remove(&job->link);
    list_append(&job->jobs->queued, &job->link);
    jobs_wake(job->jobs);
}

static struct list *jobs_like(struct jobs *jobs, const struct question *question)
{
    return question_is_shared(question) ? &jobs->shared : &question->user->jobs;
}

static struct job *job_new(struct jobs *jobs, const struct question *question)
{
    struct job *job = NEW(struct job);

    job->jobs = jobs;
    question_copy(&job->question, question);
    list_init(&job->link);
    list_init(&job->waiters);
    list_append(jobs_like(jobs, question), &job->open_link);
    question->user->job_count++;
    job_queue(job);
    return job;
}

static void job_free(struct job *job)
{
    list_remove(&job->link);
    list_remove(&job->open_link);
    job->question.user->job_count--;
    question_deinit(&job->question);
    answer_unref(job->from_files);
    free(job);
}

void waiter_cancel(struct waiter *waiter)
{
    if (waiter->job)
        list_remove(&waiter->link);
    waiter->job = NULL;
}

bool waiter_awaits_outdated_probe(const struct waiter *waiter)
{
    struct job *job = waiter->job;

    return job && job->state == JOB_PROBING &&
           !answer_is_unchanged(job->from_files, &job->jobs->server->changes);
}

/* Delivers @answer. If it is not @current, @job runs again for the waiters that came late. */
static void job_deliver(struct job *job, struct answer *answer, bool current)
{
    CLEANUP(answer_unrefp) struct answer *held = answer_ref(answer);
    struct list served;

    list_init(&served);
    LIST_FOR_EACH (struct waiter, waiter, &job->waiters, link) {
        if (current || !waiter->is_late) {
            list_remove(&waiter->link);
            list_append(&served, &waiter->link);
        }
    }
    job->probes = 0;
    if (list_is_empty(&job->waiters))
        job_free(job);
    else
        job_queue(job);

    /* The waiters are taken one at a time, since a callback may cancel others. */
    while (!list_is_empty(&served)) {
        struct waiter *waiter = CONTAINER_OF(served.next, struct waiter, link);
        waiter_cancel(waiter);
        waiter->on_answer(waiter, held);
    }
}

static bool job_answer_is_current(struct job *job, struct answer *answer)
{
    changes_refresh(&job->jobs->server->changes);
    return answer->keepable && answer_is_unchanged(answer, &job->jobs->server->changes);
}

static void job_fail(struct job *job, struct answer *error)
{
    job_deliver(job, error, true);
    answer_unref(error);
}

static bool job_is_impatient(const struct job *job)
{
    return job->question.method->flags & METHOD_IMPATIENT;
}

static void job_await_probe(struct job *job, struct answer *from_files, struct span need)
{
    struct prober *prober = &job->jobs->prober;

    if (job->record_count != prober->record_count) {
        job_queue(job);
    } else if (job->probes++ == JOB_PROBES_MAX || (job_is_impatient(job) && prober->is_slow)) {
        job_deliver(job, from_files, job_answer_is_current(job, from_files));
    } else {
        job->state = JOB_PROBING;
        job->from_files = answer_ref(from_files);
        list_append(&job->jobs->probing, &job->link);
        prober_start(prober, need);
    }
}

static void job_yield_share(struct job *job)
{
    job->jobs->running--;
    job->sponsor->running_workers--;
    jobs_wake(job->jobs);
}

static void job_on_slow(void *data)
{
    struct job *job = data;

    job_yield_share(job);
    job->is_slow = true;
    user_ref(job->sponsor)->slow_workers++;
}

static void user_on_slow_worker_exit(void *data)
{
    struct user *user = data;

    user->slow_workers--;
    user_unref(user);
}

static void job_on_result(void *data, const struct child_result *result)
{
    struct job *job = data;
    struct server *server = job->jobs->server;
    struct span need;

    if (!job->is_slow)
        job_yield_share(job);
    else if (result->end != PROBE_TIMED_OUT)
        user_on_slow_worker_exit(job->sponsor);
    user_unref(job->sponsor);
    job->is_slow = false;

    changes_refresh(&server->changes);
    CLEANUP(answer_unrefp)
    struct answer *answer =
        worker_read_reply(&job->jobs->prober, &job->question, job->position, result, &need);

    /* The worker may have met a mount that came and went, and so is in neither table. */
    changes_refresh(&server->changes);
    if (answer->keepable && job->mount_signals == server->changes.mount_signals)
        changes_find_moved_mounts(&server->changes);
    answer->keepable &= job->mount_signals == server->changes.mount_signals;
    if (need.data) {
        job_await_probe(job, answer, need);
        return;
    }

    bool current = job_answer_is_current(job, answer);
    if (current)
        cache_add(&server->cache, &job->question, answer);

    /* A second run would hang too, so late waiters share the timeout unless the mounts changed. */
    bool still_hung =
        result->end == PROBE_TIMED_OUT && job->position >= server->changes.hang_horizon;
    job_deliver(job, answer, current || still_hung);
}

static pid_t job_spawn(struct job *job, struct user *sponsor)
{
    struct server *server = job->jobs->server;
    struct buffer text = {0};

    worker_print_job(&job->jobs->prober, &job->question, &text);
    CLEANUP(freep) char *input = must(buffer_take(&text));
    struct child_options options = {
        .program = job->jobs->program,
        .input = span_of(input),
        .seconds = server->config.worker_timeout,
        .output_fd = STDOUT_FILENO,
        .output_limit = ANSWER_SIZE_MAX,
        .lent_fd = changes_lend_inotify(&server->changes),
        .slow_ms = SLOW_WORKER_MS,
        .on_slow = job_on_slow,
        .on_result = job_on_result,
        .data = job,
        .on_late_exit = user_on_slow_worker_exit,
        .late_data = sponsor,
    };
    return child_start(&server->children, &options);
}

/* Questions about the machine get a higher limit, so that a user's hung mount spares them. */
static unsigned job_slow_workers_max(const struct job *job)
{
    return USER_SLOW_WORKERS_MAX * (job->question.method->scope == SCOPE_MACHINE ? 2 : 1);
}

static void job_start(struct job *job, struct user *sponsor)
{
    struct server *server = job->jobs->server;
    unsigned limit = job_slow_workers_max(job);

    if (sponsor->slow_workers >= limit) {
        job_fail(job, answer_fail(ERROR_LIMIT, "this user's limit of %u hung workers is reached",
                                  limit));
        return;
    }

    changes_refresh(&server->changes);
    changes_refresh_module(&server->changes);
    job->position = server->changes.position;
    job->mount_signals = server->changes.mount_signals;
    job->record_count = job->jobs->prober.record_count;
    LIST_FOR_EACH (struct waiter, waiter, &job->waiters, link)
        waiter->is_late = false;

    pid_t pid = job_spawn(job, sponsor);
    if (pid < 0) {
        job_fail(job, answer_fail(ERROR_INTERNAL, "cannot start %s: %s", job->jobs->program,
                                  strerror(-pid)));
        return;
    }
    job->state = JOB_RUNNING;
    list_remove(&job->link);
    job->jobs->running++;
    server->counters[COUNTER_WORKERS]++;
    job->sponsor = user_ref(sponsor);
    sponsor->running_workers++;
}

/* A user gets half of the workers. A user with none may exceed the total, and so never starves. */
static bool user_may_start(const struct user *user, const struct jobs *jobs)
{
    unsigned limit = jobs->server->config.workers;
    unsigned own = user->running_workers;

    return own < limit / 2 && jobs->running < (own ? limit : 2 * limit);
}

/* Returns NULL if @job must wait. A user with too many hung workers is taken only if all are so. */
static struct user *job_find_sponsor(struct job *job)
{
    struct user *hung = NULL;
    bool all_hung = true;

    LIST_FOR_EACH (struct waiter, waiter, &job->waiters, link) {
        bool is_hung = waiter->user->slow_workers >= job_slow_workers_max(job);

        if (user_may_start(waiter->user, job->jobs) && !is_hung)
            return waiter->user;
        all_hung &= is_hung;
        hung = waiter->user;
        if (!question_is_shared(&job->question))
            break;
    }
    return all_hung ? hung : NULL;
}

/* Starts one job a turn, so that cached answers go out in between. */
static void jobs_on_dispatch(uv_idle_t *idle)
{
    struct jobs *jobs = CONTAINER_OF(idle, struct jobs, dispatch);

    LIST_FOR_EACH (struct job, job, &jobs->queued, link) {
        struct user *sponsor = job_find_sponsor(job);

        if (sponsor) {
            job_start(job, sponsor);
            return;
        }
        if (list_is_empty(&job->waiters))
            job_free(job);
    }
    uv_idle_stop(idle);
}

/* Requeues the jobs that wait for the probe. While it runs, only impatient jobs are requeued. */
static void jobs_on_probe_news(struct prober *prober)
{
    LIST_FOR_EACH (struct job, job, &CONTAINER_OF(prober, struct jobs, prober)->probing, link)
        if (!prober->running || job_is_impatient(job))
            job_queue(job);
}

void jobs_init(struct jobs *jobs, struct server *server)
{
    jobs->server = server;
    jobs->program = must(process_find_helper(NULL, BIN_TO_HELPERS, WORKER_NAME));
    prober_init(&jobs->prober, server, jobs_on_probe_news);
    list_init(&jobs->shared);
    list_init(&jobs->queued);
    list_init(&jobs->probing);
    uv_idle_init(server->loop, &jobs->dispatch);
}

static struct job *job_find(struct jobs *jobs, const struct question *question)
{
    struct list *open = jobs_like(jobs, question);

    LIST_FOR_EACH (struct job, job, open, open_link)
        if (question_equal(&job->question, question))
            return job;
    return NULL;
}

struct answer *jobs_ask(struct jobs *jobs, const struct question *question, struct waiter *waiter)
{
    struct server *server = jobs->server;
    struct answer *answer = cache_find(&server->cache, question);

    if (answer) {
        server->counters[COUNTER_CACHE_HITS]++;
        return answer_ref(answer);
    }
    server->counters[COUNTER_CACHE_MISSES]++;

    struct job *job = job_find(jobs, question);
    if (!job && question->user->job_count >= USER_JOBS_MAX)
        return answer_fail(ERROR_LIMIT, "this user's limit of %d open questions is reached",
                           USER_JOBS_MAX);
    if (!job)
        job = job_new(jobs, question);

    /* The files may have changed so that the probe, which may hang, is no longer needed. */
    if (job->state == JOB_PROBING && !job_answer_is_current(job, job->from_files)) {
        job->probes = 0;
        job_queue(job);
    }
    if (job->state == JOB_QUEUED)
        jobs_wake(jobs);
    waiter->job = job;
    waiter->user = question->user;
    waiter->is_late = true;
    list_append(&job->waiters, &waiter->link);
    return NULL;
}
