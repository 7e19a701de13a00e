#include "daemon/server/user.h"

#include "daemon/server/answer.h"

#define USER_BUFFERED_MIB 64
#define ALWAYS_FITS (16 * 1024)

struct user *user_get(struct list *users, uid_t uid)
{
    LIST_FOR_EACH (struct user, known, users, link)
        if (known->uid == uid)
            return user_ref(known);

    struct user *user = NEW(struct user);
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

bool user_has_room(const struct user *user, size_t size)
{
    return size <= ALWAYS_FITS || user->buffered_bytes + size <= (size_t)USER_BUFFERED_MIB << 20;
}

struct answer *user_fail_no_room(void)
{
    return answer_fail(ERROR_LIMIT, "this user's limit of %d MiB in buffers is reached",
                       USER_BUFFERED_MIB);
}
