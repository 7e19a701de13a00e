#include "daemon/server/subscription.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>

#include "common/clock.h"

/* How long the files must be quiet, and how long an answer waits for that at most. */
#define SETTLE_MS 400
#define SETTLE_MAX_MS 5000

/* Events are looked at in batches; mounts and the module, which send none, once a second. */
#define BATCH_MS 25
#define TICK_MS 1000

#define SLOW_READER_MS 100

struct subscription {
    struct list link; /* In its peer's subscriptions. */
    struct subscriptions *all;
    unsigned number;
    bool begun;
    struct question question;
    struct waiter waiter;

    struct answer *latest; /* The footprint of this answer is being followed. */
    uint64_t position;     /* The log of changes was compared with that footprint up to here. */
    int64_t disturbed;     /* When the files began to change; 0 while they are quiet. */
    int64_t due;           /* When to ask again. */

    struct answer *unsent;
    struct answer *sent;
    size_t charged; /* These bytes count against its user. */
};

static void subscriptions_on_review(uv_timer_t *timer);

static void subscriptions_review_within(struct subscriptions *all, int64_t milliseconds)
{
    uv_timer_t *timer = &all->review;

    /* With a delay of 0, libuv would run a timer that restarts itself without ever polling. */
    milliseconds = MAXIMUM(milliseconds, 1);
    if (!uv_is_active((uv_handle_t *)timer) || (int64_t)uv_timer_get_due_in(timer) > milliseconds)
        uv_timer_start(timer, subscriptions_on_review, (uint64_t)milliseconds, 0);
}

static void subscriptions_on_change(void *all)
{
    subscriptions_review_within(all, BATCH_MS);
}

/* Puts off the next question if the footprint has changed again. Returns whether it has. */
static bool subscription_note_changes(struct subscription *subscription, int64_t now)
{
    struct changes *changes = &subscription->all->jobs->server->changes;
    const struct footprint *footprint = &subscription->latest->footprint;
    bool changed = footprint->count && changes_since(changes, subscription->position, footprint);

    subscription->position = changes->position;
    if (changed) {
        if (!subscription->disturbed)
            subscription->disturbed = now;
        subscription->due = MINIMUM(now + SETTLE_MS, subscription->disturbed + SETTLE_MAX_MS);
    }
    return changed;
}

static void subscription_charge(struct subscription *subscription, size_t size)
{
    subscription->question.user->buffered_bytes += size - subscription->charged;
    subscription->charged = size;
}

/* Returns a reference to @answer, or an error if there is no room for it and the one last sent. */
static struct answer *subscription_admit(struct subscription *subscription, struct answer *answer)
{
    size_t params = subscription->question.params.size;

    subscription_charge(subscription, params);
    if (!user_has_room(subscription->question.user, 2 * answer_size(answer)))
        return user_fail_no_room();
    subscription_charge(subscription, params + 2 * answer_size(answer));
    return answer_ref(answer);
}

/* Without a cached answer to share, subscribers share a worker by asking at the same moments. */
static int64_t answer_due(const struct answer *answer, int64_t now)
{
    return answer->keepable ? answer->expires : (now / ANSWER_RETRY_MS + 1) * ANSWER_RETRY_MS;
}

static void subscription_on_answer(struct waiter *waiter, struct answer *answer)
{
    struct subscription *subscription = CONTAINER_OF(waiter, struct subscription, waiter);
    bool first = !subscription->latest;
    int64_t now = clock_now();
    bool overdue = subscription->disturbed && now >= subscription->disturbed + SETTLE_MAX_MS;

    answer_unref(subscription->latest);
    subscription->latest = answer = subscription_admit(subscription, answer);
    subscription->position = answer->position;
    subscription->due = answer_due(answer, now);
    subscription->question.by_timer = true;
    if (overdue)
        subscription->disturbed = 0;

    bool settled = !subscription_note_changes(subscription, now);
    if (settled)
        subscription->disturbed = 0;
    if (settled || first || overdue) {
        answer_unref(subscription->unsent);
        subscription->unsent = answer_equal(answer, subscription->sent) ? NULL : answer_ref(answer);
    }
    subscriptions_review_within(subscription->all, 0);
}

static void subscription_print(struct subscription *subscription, struct buffer *out)
{
    const struct method *method = subscription->question.method;

    buffer_printf(out,
                  "{\"jsonrpc\":\"2.0\",\"method\":\"changed\","
                  "\"params\":{\"subscription\":%u,\"method\":\"%s\",",
                  subscription->number, method->name);
    server_print_answer(subscription->all->jobs->server, method, subscription->unsent, out);
    buffer_puts(out, "}}\n");
    answer_unref(subscription->sent);
    subscription->sent = subscription->unsent;
    subscription->unsent = NULL;
}

/* Whether the last worker still hangs. A new one would hang too, and use up the user's limit. */
static bool subscription_is_stuck(const struct subscription *subscription)
{
    struct server *server = subscription->all->jobs->server;
    const struct answer *latest = subscription->latest;

    return latest && latest->hung_worker && latest->position >= server->changes.hang_horizon &&
           children_find(&server->children, latest->hung_worker);
}

static void subscription_review(struct subscription *subscription, int64_t now)
{
    if (waiter_awaits_outdated_probe(&subscription->waiter)) {
        waiter_cancel(&subscription->waiter);
        subscription->due = now + SETTLE_MS;
    }
    if (subscription->waiter.job || !subscription->begun || subscription_is_stuck(subscription))
        return;
    if (subscription->latest)
        subscription_note_changes(subscription, now);
    if (now < subscription->due) {
        subscriptions_review_within(subscription->all, subscription->due - now);
        return;
    }

    CLEANUP(answer_unrefp)
    struct answer *answer =
        jobs_ask(subscription->all->jobs, &subscription->question, &subscription->waiter);
    if (answer)
        subscription_on_answer(&subscription->waiter, answer);
}

/* Whether the client has read all that it was sent. */
static bool peer_is_drained(const struct peer *peer)
{
    int unread = 0;

    ioctl(peer->fd, SIOCOUTQ, &unread);
    return !peer->output.size && unread == 0;
}

static void subscriptions_review_peer(struct subscriptions *all, struct peer *peer, int64_t now)
{
    bool drained = peer_is_drained(peer);

    LIST_FOR_EACH (struct subscription, subscription, &peer->subscriptions, link) {
        subscription_review(subscription, now);
        if (subscription->unsent && (drained || !subscription->sent))
            subscription_print(subscription, &peer->output);
        else if (subscription->unsent)
            subscriptions_review_within(all, SLOW_READER_MS);
    }
    peer->advance(peer);
}

static void subscriptions_on_review(uv_timer_t *timer)
{
    struct subscriptions *all = CONTAINER_OF(timer, struct subscriptions, review);
    int64_t now = clock_now();

    changes_refresh(&all->jobs->server->changes);
    changes_refresh_module(&all->jobs->server->changes);
    subscriptions_review_within(all, TICK_MS);
    LIST_FOR_EACH (struct peer, peer, &all->peers, link)
        subscriptions_review_peer(all, peer, now);
}

void subscriptions_init(struct subscriptions *all, struct jobs *jobs)
{
    all->jobs = jobs;
    list_init(&all->peers);
    uv_timer_init(jobs->server->loop, &all->review);
}

unsigned subscriptions_add(struct subscriptions *all, struct peer *peer,
                           const struct method *method, struct span params)
{
    struct subscription *subscription = NEW(struct subscription);
    struct question question = question_of(peer->user, method, params, false);

    question_copy(&subscription->question, &question);
    subscription_charge(subscription, params.size);
    subscription->all = all;
    subscription->number = ++peer->last_subscription;
    subscription->waiter.on_answer = subscription_on_answer;
    if (list_is_empty(&peer->subscriptions))
        list_append(&all->peers, &peer->link);
    list_append(&peer->subscriptions, &subscription->link);
    peer->user->subscriptions++;
    if (all->count++ == 0)
        changes_listen(&all->jobs->server->changes, subscriptions_on_change, all);
    return subscription->number;
}

void subscriptions_begin(struct subscriptions *all, struct peer *peer)
{
    LIST_FOR_EACH (struct subscription, subscription, &peer->subscriptions, link) {
        if (!subscription->begun)
            subscriptions_review_within(all, 0);
        subscription->begun = true;
    }
}

void subscriptions_end(struct subscriptions *all, struct peer *peer)
{
    if (!list_is_empty(&peer->subscriptions))
        list_remove(&peer->link);
    LIST_FOR_EACH (struct subscription, subscription, &peer->subscriptions, link) {
        waiter_cancel(&subscription->waiter);
        list_remove(&subscription->link);
        subscription_charge(subscription, 0);
        question_deinit(&subscription->question);
        answer_unref(subscription->latest);
        answer_unref(subscription->unsent);
        answer_unref(subscription->sent);
        free(subscription);
        peer->user->subscriptions--;
        if (--all->count == 0) {
            changes_listen(&all->jobs->server->changes, NULL, NULL);
            uv_timer_stop(&all->review);
        }
    }
}
