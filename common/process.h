/* Starting cudaq's helper programs, and being one. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

#define PROCESS_FD_COUNT 4

/*
 * Starts argv[0] in a process group of its own, with default signal handling and with @fds as its
 * descriptors 0 to 3; a negative one is left closed. Returns 0 or a negative errno.
 */
int process_spawn(pid_t *pid, const char *const argv[], const char *const envp[],
                  const int fds[PROCESS_FD_COUNT]);

/*
 * A helper's first call. Closes what else it inherited, hides its memory from other processes of
 * its user, and has it killed when its parent dies.
 */
void process_become_helper(void);

/*
 * Returns the path of @name in the helpers' directory, for free(); NULL if memory ran out.
 * @to_helpers leads there from the directory of @own_file, so an installation can be moved.
 * A NULL @own_file is the running program.
 */
char *process_find_helper(const char *own_file, const char *to_helpers, const char *name);

/* Makes a pipe whose reading end alone does not block. Returns 0 or a negative errno. */
int pipe_open_for_reading(int *reader, int *writer);

/* Writes all of @data to the blocking @fd. Returns 0 or a negative errno. */
int fd_write_all(int fd, const void *data, size_t size);
