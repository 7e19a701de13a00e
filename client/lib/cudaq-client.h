/*
 * libcudaq-client: ask where CUDA is on this machine, and whether it works.
 *
 *     struct cudaq_client *client;
 *     char *path;
 *
 *     if (cudaq_client_new(&client) == 0) {
 *         if (cudaq_client_find_library(client, "cublas", &path) == 0) {
 *             puts(path ? path : cudaq_client_error(client));
 *             free(path);
 *         }
 *         cudaq_client_free(client);
 *     }
 *
 * A question goes to the daemon together with this process's variables. Where there is no daemon,
 * or it cannot see this process's files, the library starts a short-lived worker process instead,
 * and the answer is the same. The program may ignore SIGCHLD or reap children that are not its own.
 *
 * The library never prints, exits or touches a signal handler. Between calls it holds no
 * descriptor, except during a watch. Use a handle from one thread at a time; separate handles are
 * independent. Like getenv(), a call must not race with setenv().
 *
 * Functions that return int give 0 or a negative errno, and cudaq_client_error() has the story:
 *
 *     -EINVAL      The question is wrong, as with an unknown name.
 *     -EOPNOTSUPP  There is no such method.
 *     -ETIMEDOUT   No answer came in time.
 *     -EBUSY       A limit of the daemon or of an input was reached.
 *     -EIO         The worker failed.
 *     others       From the system, such as -ECONNREFUSED for a named socket.
 *
 * Link with `pkg-config --libs cudaq-client`, or in CMake with find_package(cudaq-client) and the
 * target cudaq::client.
 */
#ifndef CUDAQD_CLIENT_H
#define CUDAQD_CLIENT_H

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

struct cudaq_client;

/* Makes a handle, without connecting. Reads CUDAQD_SOCKET and CUDAQD_CONFIG unless set-uid. */
int cudaq_client_new(struct cudaq_client **client);

/* Accepts NULL. Returns NULL. */
struct cudaq_client *cudaq_client_free(struct cudaq_client *client);

/* Describes the last failure or miss. The text is valid until the next call with @client. */
const char *cudaq_client_error(const struct cudaq_client *client);

/* Says, for people, who gave the last answer and why. Valid until the next call with @client. */
const char *cudaq_client_source(const struct cudaq_client *client);

/*
 * Asks the daemon at @path, or at the default socket if that is NULL. A named socket that does not
 * answer is an error; the default one is given up after a second without a sign of life. A daemon
 * that is only waiting for a processor gets up to 30 seconds.
 */
int cudaq_client_set_socket(struct cudaq_client *client, const char *path);

/* With @use set to 0, never asks a daemon. */
int cudaq_client_set_daemon(struct cudaq_client *client, int use);

/* Limits each later call to @milliseconds, which must be positive. The default is 120 seconds. */
int cudaq_client_set_timeout(struct cudaq_client *client, int milliseconds);

/*
 * Asks about the tree at @directory as if it were "/", or about the machine again if that is NULL.
 * This process's variables are then ignored, and nothing in the tree is run.
 */
int cudaq_client_set_root(struct cudaq_client *client, const char *directory);

/* Asks as if the variable @name were @value, or were unset if that is NULL. */
int cudaq_client_set_env(struct cudaq_client *client, const char *name, const char *value);

/*
 * Asks about the interpreter or environment @python, as --python does, or lets the variables choose
 * again if that is NULL. It is never run. A question whose params name a "python", an "image", a
 * "pid" or an "env" is left as it is.
 */
int cudaq_client_set_python(struct cudaq_client *client, const char *python);

/*
 * Gives the @directories that the Python imports from, in order and up to a NULL, as its sys.path
 * has them. Wheels are then looked for there alone. NULL lets them follow from its files again.
 */
int cudaq_client_set_python_path(struct cudaq_client *client, const char *const *directories);

/*
 * Asks any @method of the protocol. @params is a JSON object or NULL; the library adds the caller's
 * context unless it has an "env". Sets *@result to JSON text, which the caller passes to free().
 */
int cudaq_client_call(struct cudaq_client *client, const char *method, const char *params,
                      char **result);

/*
 * Finds a library by @name, such as "cublas", or by soname, such as "libcudart.so.12". Sets *@path,
 * which the caller passes to free(). If it is not installed, returns 0 and sets *@path to NULL, and
 * cudaq_client_error() says how to get it.
 */
int cudaq_client_find_library(struct cudaq_client *client, const char *name, char **path);

/*
 * Finds the component @name that suits this process, choosing the major and the copy as
 * cudaq_client_load() does. @kind is one such as "header", or NULL to try each. Sets *@item, for
 * free(), to an item of the method "where", whose "path" is null if it is not installed. Returns 1
 * instead of 0 if it is a library that the process has already loaded.
 */
int cudaq_client_locate(struct cudaq_client *client, const char *name, const char *kind,
                        char **item);

/* Like cudaq_client_locate(), but ignores what this process has loaded, as for another Python. */
int cudaq_client_find(struct cudaq_client *client, const char *name, const char *kind, char **item);

/*
 * Limits finding, locating and loading to a CUDA @version, such as "12", or lifts the limit if that
 * is NULL. Set it when you load several libraries, so that they are one set.
 */
int cudaq_client_set_cuda(struct cudaq_client *client, const char *version);

/*
 * Makes the handle act as if it had loaded a library of the CUDA @major, or none if that is 0. This
 * keeps several handles of one process to one major.
 */
int cudaq_client_prefer_cuda(struct cudaq_client *client, int major);

/*
 * Loads a library by @name, soname or absolute path, after all that it needs, and sets *@handle as
 * dlopen() would. @flags are dlopen()'s, and 0 means RTLD_NOW | RTLD_GLOBAL. Nothing is ever
 * unloaded, even by dlclose(). The timeout covers the search, not the libraries' constructors.
 *
 * A copy that the process has already loaded wins: then it returns 1 instead of 0. If no major was
 * asked for, it takes that of a CUDA runtime in the process, or else of what this handle has loaded
 * before. Besides the usual errors:
 *
 *     -ENOPKG   It is not installed.
 *     -EEXIST   The copy already loaded is of another major than was asked for.
 *     -ELIBBAD  dlopen() failed. The error text has dlerror()'s.
 */
int cudaq_client_load(struct cudaq_client *client, const char *name, int flags, void **handle);

/* Sets *@address to the symbol @name of @handle. A symbol may be NULL; a missing one is -ENOENT. */
int cudaq_client_symbol(struct cudaq_client *client, void *handle, const char *name,
                        void **address);

/*
 * Asks what a container needs. @devices and @capabilities are spelt as NVIDIA_VISIBLE_DEVICES and
 * NVIDIA_DRIVER_CAPABILITIES are, and @format is "json", "oci" or "docker"; NULL is the default of
 * each. Sets *@result, for free(), to the result of the method "mounts", whose "ok" is false while
 * the driver is unusable.
 */
int cudaq_client_mounts(struct cudaq_client *client, const char *devices, const char *capabilities,
                        const char *format, char **result);

/* Starts to follow the answer to a question, in place of any earlier watch. Does not block. */
int cudaq_client_watch(struct cudaq_client *client, const char *method, const char *params);

/*
 * Sets *@result, for free(), to the watched answer: at first the present one, then each that
 * differs from the last. Returns -EAGAIN if there was no change in @milliseconds; a negative value
 * waits for ever. A question already under way then may still take the handle's timeout. The watch
 * outlives errors and restarts of the daemon. Where no daemon can serve it, it polls every 2
 * seconds.
 */
int cudaq_client_next(struct cudaq_client *client, int milliseconds, char **result);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
