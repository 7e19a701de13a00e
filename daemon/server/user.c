#include "daemon/server/user.h"

#include "common/clock.h"
#include "daemon/server/answer.h"

#define USER_BUFFERED_MIB 64
#define ALL_BUFFERED_MIB 512
#define ALWAYS_FITS (16 * 1024)

/* On a loaded machine, a client can take this long to send its request or to read the answer. */
#define ACTIVE_MS 5000

struct user *user_get(struct list *users, uid_t uid)
{
    LIST_FOR_EACH (struct user, known, users, link)
        if (known->uid == uid)
            return user_ref(known);

    struct user *user = NEW(struct user);
    user->all = users;
    user->uid = uid;
    list_init(&user->jobs);
    list_init(&user->cache_entries);
    list_append(users, &user->link);
    return user_ref(user);
}

struct user *user_ref(struct user *user)
{
    user->references++;
    return user;
}

void user_unref(struct user *user)
{
    if (--user->references)
        return;
    list_remove(&user->link);
    free(user);
}

bool user_is_active(const struct user *user)
{
    return user->open_messages ||
           (user->connections && clock_now() < user->last_active + ACTIVE_MS);
}

bool user_has_room(const struct user *user, size_t size)
{
    size_t total = size;

    if (size <= ALWAYS_FITS)
        return true;
    LIST_FOR_EACH (struct user, each, user->all, link)
        total += each->buffered_bytes;
    return user->buffered_bytes + size <= (size_t)USER_BUFFERED_MIB << 20 &&
           total <= (size_t)ALL_BUFFERED_MIB << 20;
}

struct answer *user_fail_no_room(void)
{
    return answer_fail(ERROR_LIMIT,
                       "a limit on buffers is reached: %d MiB for one user, or %d MiB for all",
                       USER_BUFFERED_MIB, ALL_BUFFERED_MIB);
}
