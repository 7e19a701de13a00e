#include "daemon/server/subscription.h"

#include "common/clock.h"
#include "daemon/server/rpc.h"
#include "daemon/server/server.h"

/* How long the files must be quiet, and how long an answer waits for that at most. */
#define SETTLE_MS 400
#define SETTLE_MAX_MS 5000

/* Events are looked at in batches; mounts and the module, which send none, once a second. */
#define BATCH_MS 25
#define TICK_MS 1000

#define SLOW_READER_MS 100

struct subscription {
    struct list link;
    struct list connection_link;
    struct connection *connection;
    unsigned number;
    bool begun;
    struct question question;
    struct waiter waiter;

    struct answer *latest; /* Whose footprint is followed. */
    uint64_t position;     /* In the log of changes, as far as it was compared with that. */
    int64_t disturbed;     /* When the files began to change; 0 while they are quiet. */
    int64_t due;           /* When to ask again. */

    struct answer *unsent;
    struct answer *sent;
    size_t charged; /* To its user. */
};

static void subscriptions_on_review(uv_timer_t *timer);

static void subscriptions_review_within(struct server *server, int64_t milliseconds)
{
    uv_timer_t *timer = &server->subscriptions.review;

    /* Not 0: libuv would run a timer that restarts itself without ever polling. */
    milliseconds = MAXIMUM(milliseconds, 1);
    if (!uv_is_active((uv_handle_t *)timer) || (int64_t)uv_timer_get_due_in(timer) > milliseconds)
        uv_timer_start(timer, subscriptions_on_review, (uint64_t)milliseconds, 0);
}

static void subscriptions_on_change(struct changes *changes)
{
    subscriptions_review_within(CONTAINER_OF(changes, struct server, changes), BATCH_MS);
}

/* Puts off the next question if the footprint has changed again. Returns whether it has. */
static bool subscription_note_changes(struct subscription *subscription, int64_t now)
{
    struct changes *changes = &subscription->connection->server->changes;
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

static void subscription_on_answer(struct waiter *waiter, struct answer *answer)
{
    struct subscription *subscription = CONTAINER_OF(waiter, struct subscription, waiter);
    bool first = !subscription->latest;
    int64_t now = clock_now();
    bool overdue = subscription->disturbed && now >= subscription->disturbed + SETTLE_MAX_MS;

    answer_unref(subscription->latest);
    subscription->latest = answer = subscription_admit(subscription, answer);
    subscription->position = answer->position;
    subscription->due = answer->expires;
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
    subscriptions_review_within(subscription->connection->server, 0);
}

static void subscription_print(struct subscription *subscription)
{
    struct connection *connection = subscription->connection;
    const struct method *method = subscription->question.method;

    buffer_printf(&connection->output,
                  "{\"jsonrpc\":\"2.0\",\"method\":\"changed\","
                  "\"params\":{\"subscription\":%u,\"method\":\"%s\",",
                  subscription->number, method->name);
    rpc_print_answer(&connection->output, connection->server, method, subscription->unsent);
    buffer_puts(&connection->output, "}}\n");
    answer_unref(subscription->sent);
    subscription->sent = subscription->unsent;
    subscription->unsent = NULL;
}

/* Another worker would hang in the same place, and use up the user's allowance of hung ones. */
static bool subscription_is_stuck(const struct subscription *subscription)
{
    struct server *server = subscription->connection->server;
    const struct answer *latest = subscription->latest;

    return latest && latest->hung_worker && latest->position >= server->changes.horizon &&
           children_contain(&server->children, latest->hung_worker);
}

static void subscription_review(struct subscription *subscription, int64_t now)
{
    struct server *server = subscription->connection->server;

    if (waiter_awaits_outdated_probe(&subscription->waiter)) {
        waiter_cancel(&subscription->waiter);
        subscription->due = now + SETTLE_MS;
    }
    if (subscription->waiter.job || !subscription->begun || subscription_is_stuck(subscription))
        return;
    if (subscription->latest)
        subscription_note_changes(subscription, now);
    if (now < subscription->due) {
        subscriptions_review_within(server, subscription->due - now);
        return;
    }

    CLEANUP(answer_unrefp)
    struct answer *answer = jobs_ask(server, &subscription->question, &subscription->waiter);
    if (answer)
        subscription_on_answer(&subscription->waiter, answer);
}

static void connection_notify(struct connection *connection)
{
    bool drained = connection_is_drained(connection);

    LIST_FOR_EACH (struct subscription, subscription, &connection->subscriptions, connection_link) {
        if (subscription->unsent && (drained || !subscription->sent))
            subscription_print(subscription);
        else if (subscription->unsent)
            subscriptions_review_within(connection->server, SLOW_READER_MS);
    }
    connection_advance(connection);
}

static void subscriptions_on_review(uv_timer_t *timer)
{
    struct server *server = timer->data;
    int64_t now = clock_now();

    changes_refresh(&server->changes);
    changes_refresh_module(&server->changes);
    subscriptions_review_within(server, TICK_MS);
    LIST_FOR_EACH (struct subscription, subscription, &server->subscriptions.all, link)
        subscription_review(subscription, now);
    LIST_FOR_EACH (struct connection, connection, &server->connections, link)
        if (!list_is_empty(&connection->subscriptions))
            connection_notify(connection);
}

void subscriptions_init(struct server *server)
{
    list_init(&server->subscriptions.all);
    uv_timer_init(server->loop, &server->subscriptions.review);
    server->subscriptions.review.data = server;
}

unsigned subscription_add(struct connection *connection, const struct method *method,
                          struct span params)
{
    struct server *server = connection->server;
    struct subscription *subscription = NEW(struct subscription);
    struct question question = question_of(connection->user, method, params, false);

    question_copy(&subscription->question, &question);
    subscription_charge(subscription, params.size);
    subscription->connection = connection;
    subscription->number = ++connection->last_subscription;
    subscription->waiter.on_answer = subscription_on_answer;
    list_append(&server->subscriptions.all, &subscription->link);
    list_append(&connection->subscriptions, &subscription->connection_link);
    connection->user->subscriptions++;
    if (server->subscriptions.count++ == 0)
        changes_listen(&server->changes, subscriptions_on_change);
    return subscription->number;
}

void subscriptions_begin(struct connection *connection)
{
    LIST_FOR_EACH (struct subscription, subscription, &connection->subscriptions, connection_link) {
        if (!subscription->begun)
            subscriptions_review_within(connection->server, 0);
        subscription->begun = true;
    }
}

void subscriptions_end(struct connection *connection)
{
    struct server *server = connection->server;

    LIST_FOR_EACH (struct subscription, subscription, &connection->subscriptions, connection_link) {
        waiter_cancel(&subscription->waiter);
        list_remove(&subscription->link);
        list_remove(&subscription->connection_link);
        subscription_charge(subscription, 0);
        question_deinit(&subscription->question);
        answer_unref(subscription->latest);
        answer_unref(subscription->unsent);
        answer_unref(subscription->sent);
        free(subscription);
        connection->user->subscriptions--;
        if (--server->subscriptions.count == 0) {
            changes_listen(&server->changes, NULL);
            uv_timer_stop(&server->subscriptions.review);
        }
    }
}
