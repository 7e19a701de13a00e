#include "daemon/server/user.h"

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
