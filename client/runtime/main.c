/*
 * cudaq-runtime: an OCI runtime that gives a container its GPUs, and leaves all else to runc or
 * crun. It edits the bundle of a container that orders a GPU, and then becomes that runtime.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "build-config.h"
#include "client/runtime/arguments.h"
#include "client/runtime/supply.h"
#include "common/process.h"
#include "subject/subject.h"

#define NAME "cudaq-runtime"
#define REFUSAL NAME " cannot give this container a GPU: "

/* Standard error is the container's by now, so engines show what is in the log. */
static void log_add(const struct arguments *arguments, const char *level, const char *message)
{
    CLEANUP(fd_closep)
    int fd =
        arguments->log ? open(arguments->log, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644) : -1;
    CLEANUP(buffer_deinit) struct buffer safe = {0};
    CLEANUP(buffer_deinit) struct buffer line = {0};
    char now[32];

    strftime(now, sizeof(now), "%FT%TZ", gmtime(&(time_t){time(NULL)}));
    text_escape(&safe, message);
    if (arguments->logs_json) {
        buffer_printf(&line, "{\"level\":\"%s\"", level);
        json_print_member(&line, "msg", safe.data);
        buffer_printf(&line, ",\"time\":\"%s\"}\n", now);
    } else {
        buffer_printf(&line, "%s %s: %s\n", now, level, safe.data);
    }
    if (fd >= 0)
        fd_write_all(fd, line.data, line.size);
}

static int fail(const struct arguments *arguments, const char *message)
{
    log_add(arguments, "error", message);
    text_log("", "%s", message);
    return 1;
}

/* Keeps the owner and the mode. The engine writes the file anew for each start, so no sync is due.
 */
static int config_replace(const char *path, const struct buffer *text)
{
    char *neighbour = path_join(path_parent(path), ".config-XXXXXX");
    struct stat old;

    if (text->failed || stat(path, &old) < 0)
        return text->failed ? -ENOMEM : -errno;

    CLEANUP(fd_closep) int fd = mkostemp(neighbour, O_CLOEXEC);
    int r = fd < 0 ? -errno : fd_write_all(fd, text->data, text->size);

    if (r == 0 && ((fchown(fd, old.st_uid, old.st_gid) < 0 && errno != EPERM && errno != EINVAL) ||
                   fchmod(fd, old.st_mode & 0777) < 0 || rename(neighbour, path) < 0))
        r = -errno;
    if (r < 0 && fd >= 0)
        unlink(neighbour);
    return r;
}

static const char *bundle_edit(const struct arguments *arguments, const struct settings *settings,
                               const char *bundle, const char *path, struct span text)
{
    struct container container = container_read(text);
    struct order order = order_read(&container, settings);
    CLEANUP(buffer_deinit) struct buffer edited = {0};
    struct supply supply = {0};
    const char *refusal = order.refusal;

    if (settings->fault && (order.devices.count || order.was_ignored))
        return pool_printf("%s.", settings->fault);
    if (order.was_ignored)
        log_add(arguments, "warning",
                NAME " ignores NVIDIA_VISIBLE_DEVICES in a container without CAP_SYS_ADMIN.");
    if (!refusal && order.devices.count)
        refusal = supply_make(&supply, bundle, &container, &order, settings);
    if (refusal || (!supply.patch && !container.has_leftovers))
        return refusal;

    ARRAY_FOR_EACH (warning, supply.warnings)
        log_add(arguments, "warning", pool_printf(NAME ": %s", *warning));
    config_patch(&edited, text, supply.patch);

    int r = config_replace(path, &edited);
    return r < 0 ? pool_printf("%s cannot be written: %s.", path, strerror(-r)) : NULL;
}

/* Returns NULL, or the sentence of a refusal. A bundle that is not there is for runc to refuse. */
static const char *bundle_serve(const struct arguments *arguments, const struct settings *settings)
{
    CLEANUP(freep) char *bundle = realpath(arguments->bundle, NULL);
    CLEANUP(buffer_deinit) struct buffer contents = {0};

    if (!bundle)
        return NULL;

    const char *path =
        *arguments->config == '/' ? arguments->config : path_join(bundle, arguments->config);
    int r = buffer_read_file(&contents, path, CONFIG_JSON_SIZE_MAX);
    struct span text = {contents.data, contents.size};

    if (r == -EFBIG)
        return pool_printf("%s is over the limit of 64 MiB.", path);
    if (r < 0 || !text.size)
        return NULL;
    if (scan_check(&text, JSON_DEPTH_MAX) == 0 && span_type(text) == '{')
        return bundle_edit(arguments, settings, bundle, path, text);

    /* runc reads some text that is not JSON, and would then start the container with no GPU. */
    return memmem(contents.data, contents.size, "NVIDIA_", strlen("NVIDIA_"))
               ? pool_printf("%s is not a JSON object in UTF-8.", path)
               : NULL;
}

/* It may be installed under the name of the runtime that it stands before. */
static bool is_this_program(const char *path)
{
    struct stat own, other;

    return stat(path, &other) == 0 && stat("/proc/self/exe", &own) == 0 &&
           own.st_dev == other.st_dev && own.st_ino == other.st_ino;
}

/* podman gives some commands no PATH. */
static const char *runtime_find(struct strings names)
{
    struct strings dirs = strings_split(pool_printf("%s:" SYSTEM_PATH, getenv("PATH") ?: ""), ":");

    ARRAY_FOR_EACH (name, names) {
        ARRAY_FOR_EACH (dir, dirs) {
            const char *path = **name == '/' ? *name : path_join(*dir, *name);

            if (**dir == '/' && access(path, X_OK) == 0 && !is_this_program(path))
                return path;
        }
    }
    return NULL;
}

int main(UNUSED int argc, char **argv)
{
    sigset_t signals;

    pool_serve_json();
    sigprocmask(SIG_SETMASK, NULL, &signals);

    struct arguments arguments = arguments_read(argv);
    struct settings settings = settings_read();
    const char *runtime = runtime_find(settings.runtimes);
    const char *refusal;

    if (arguments.wants_version)
        dprintf(STDOUT_FILENO, NAME " version " PROJECT_VERSION "\n");
    if (!runtime)
        return fail(&arguments, pool_printf(NAME " needs %s, and finds none of them.",
                                            strings_join(settings.runtimes, " or ")));
    if (arguments.starts_container && (refusal = bundle_serve(&arguments, &settings)))
        return fail(&arguments, pool_printf(REFUSAL "%s", refusal));

    /* Waiting for a probe blocks a signal, and the container would inherit that. */
    sigprocmask(SIG_SETMASK, &signals, NULL);
    argv[0] = (char *)runtime;
    execv(runtime, argv);
    return fail(&arguments, pool_printf(NAME " cannot run %s: %m.", runtime));
}
