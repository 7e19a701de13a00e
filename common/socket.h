/* Unix stream sockets at paths of any length. */
#pragma once

/* These return a close-on-exec descriptor, or a negative errno. */

/* Waits at most @milliseconds for room in the listener's queue, and then gives -ETIMEDOUT. */
int socket_connect(const char *path, int milliseconds);

int socket_bind(const char *path);
