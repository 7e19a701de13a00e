#include "daemon/server/server.h"

#include <pwd.h>

#include "common/clock.h"

void server_init(struct server *server, uv_loop_t *loop)
{
    const struct passwd *dedicated = geteuid() ? getpwnam(PROTOCOL_USER) : NULL;

    server->loop = loop;
    server->is_dedicated = dedicated && dedicated->pw_uid == geteuid();
    server->started = clock_now();
    list_init(&server->users);
    list_init(&server->connections);
    changes_init(&server->changes, loop, server->root);
    children_init(&server->children, loop);
    jobs_init(server);
    prober_init(server);
    subscriptions_init(server);
}
