/*
 * The caller's context, which a question carries in three params: "env" (its variables), "cwd" (for
 * relative paths) and "view" (what it finds at each path, so the daemon can tell other files).
 */
#pragma once

#include <stdint.h>

struct context_variable {
    const char *name;
    const char *separators; /* The characters between its paths: "" for one path, NULL for none. */
};

/* The variables that can change an answer of SCOPE_CALLER. Ends with a NULL name. */
extern const struct context_variable context_variables[];

/* The params that name files, up to a NULL. The daemon refuses them for SCOPE_MACHINE. */
extern const char *const context_path_params[];

/* The paths that every "view" has, whatever the variables name. Ends with NULL. */
extern const char *const context_landmarks[];

/* A file's identity in a "view" is "DEVICE:INODE", as text since the numbers can be large. */
#define IDENTITY_SIZE 42

/* This stands for an identity that could not be learnt at once. It equals no real one. */
#define IDENTITY_UNKNOWN "unknown"

void identity_format(char text[IDENTITY_SIZE], uint64_t device, uint64_t inode);

/*
 * Looks @path up in the kernel's cache alone, so that no dead mount can hold the caller. Returns 0,
 * -ENOENT if the way ends or is closed, -EAGAIN if the cache cannot tell, or -ENOSYS.
 */
int identity_from_cache(const char *path, char identity[IDENTITY_SIZE]);

/* The same for the open @fd, which fails only with -EAGAIN. */
int identity_from_fd(int fd, char identity[IDENTITY_SIZE]);
