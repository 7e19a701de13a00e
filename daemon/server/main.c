/* cudaqd: the command line, the configuration, the listening socket, signals and systemd. */
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <libgen.h>
#include <poll.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "build-config.h"
#include "common/socket.h"
#include "daemon/server/connection.h"

#define EXIT_USAGE 2

#define DESCRIPTORS_MAX 65536
#define DESCRIPTORS_RESERVED 128 /* For children's pipes. */
#define ACCEPT_PAUSE_MS 100
#define ACCEPTS_PER_TURN 256

static const char usage[] =
    "Usage: cudaqd [OPTION...]\n\n"
    "Answers cudaq's questions from a cache. It stays in the foreground; SIGHUP reloads the\n"
    "configuration, and SIGTERM stops it.\n\n"
    "  --socket PATH    Listen here, unless systemd passes a socket (" PROTOCOL_SOCKET ")\n"
    "  --config FILE    Read this configuration (" CONFIG_FILE ", if it exists)\n"
    "  --root DIR       Describe the tree at DIR; its driver is never probed\n"
    "  --check-config   Only check the configuration, and exit 0 or 2\n"
    "  --help, --version\n";

/* The listening socket: systemd's, or one that the daemon binds. Any local user may connect. */
struct listener {
    uv_poll_t poll;
    uv_timer_t pause;
    int fd;
    const char *bound_path; /* NULL for systemd's socket. */
    struct stat bound;
};

struct arguments {
    const char *socket;
    const char *config;
    const char *root;
    bool check_config;
};

/* Nothing is freed at exit. Static state stays reachable, so only real leaks are reported. */
static struct server server;
static struct service service;
static struct listener listener;
static struct arguments arguments = {.socket = PROTOCOL_SOCKET};

static void listener_on_readable(uv_poll_t *poll, int status, int events);

static void listener_on_pause_end(UNUSED uv_timer_t *timer)
{
    uv_poll_start(&listener.poll, UV_READABLE, listener_on_readable);
}

/* A turn can be long, as it may start a worker. So it accepts many, or a crowd would queue up. */
static void listener_on_readable(uv_poll_t *poll, UNUSED int status, UNUSED int events)
{
    for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
        int fd = accept4(listener.fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

        if (fd >= 0) {
            connection_accept(&service, fd);
        } else if (errno == EAGAIN) {
            return;
        } else if (errno != EINTR && errno != ECONNABORTED) {
            /* Descriptors or memory ran out. The client stays queued, so a retry would spin. */
            uv_poll_stop(poll);
            uv_timer_start(&listener.pause, listener_on_pause_end, ACCEPT_PAUSE_MS, 0);
            return;
        }
    }
}

/* Locks the directory, so that two daemons starting at once cannot both replace the socket. */
static int directory_lock(const char *socket_path)
{
    CLEANUP(freep) char *copy = must(strdup(socket_path));
    const char *directory = dirname(copy);
    mode_t mask = umask(0);

    mkdir(directory, 0755);
    umask(mask);

    /* Anyone can hold a lock on /tmp, so this gives up after a second. */
    int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int i = 0; fd >= 0 && i < 100 && flock(fd, LOCK_EX | LOCK_NB) < 0; i++)
        poll(NULL, 0, 10);
    return fd;
}

/* Removes the socket at @path if nobody listens there. Returns why it must stay, or NULL. */
static const char *socket_remove_stale(const char *path)
{
    struct stat info;

    if (lstat(path, &info) < 0)
        return NULL;
    if (!S_ISSOCK(info.st_mode))
        return "it exists and is not a socket";

    CLEANUP(fd_closep) int fd = socket_connect(path, 0);
    if (fd >= 0 || fd == -ETIMEDOUT)
        return "another daemon is listening there";
    if (fd != -ECONNREFUSED)
        return strerror(-fd);
    return unlink(path) < 0 ? strerror(errno) : NULL;
}

/* Returns why it cannot listen at @path, or NULL. */
static const char *listener_bind(const char *path)
{
    CLEANUP(fd_closep) UNUSED int lock = directory_lock(path);
    const char *obstacle = socket_remove_stale(path);

    if (obstacle)
        return obstacle;

    mode_t mask = umask(0111);
    listener.fd = socket_bind(path);
    umask(mask);
    if (listener.fd < 0)
        return strerror(-listener.fd);
    if (listen(listener.fd, SOMAXCONN) < 0 || lstat(path, &listener.bound) < 0)
        return strerror(errno);
    listener.bound_path = path;
    return NULL;
}

static unsigned descriptors_raise_limit(void)
{
    struct rlimit limit = {0};

    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = MINIMUM(limit.rlim_max, DESCRIPTORS_MAX);
    setrlimit(RLIMIT_NOFILE, &limit);
    getrlimit(RLIMIT_NOFILE, &limit);
    return (unsigned)limit.rlim_cur;
}

/* Listens on systemd's socket, or else at @path. Logs a failure and returns a negative errno. */
static int listener_open(const char *path)
{
    unsigned descriptors = descriptors_raise_limit();
    int inherited = sd_listen_fds(1);
    const char *obstacle;

    listener.fd = SD_LISTEN_FDS_START;
    if (inherited &&
        (inherited != 1 || sd_is_socket_unix(listener.fd, SOCK_STREAM, 1, NULL, 0) <= 0)) {
        log_error("socket activation must pass exactly one listening Unix stream socket");
        return -EINVAL;
    }
    if (!inherited && (obstacle = listener_bind(path))) {
        log_error("cannot listen on %s: %s", path, obstacle);
        return -EADDRINUSE;
    }
    server.connections_max = descriptors - MINIMUM(DESCRIPTORS_RESERVED, descriptors * 3 / 4);
    uv_timer_init(server.loop, &listener.pause);

    int r = uv_poll_init(server.loop, &listener.poll, listener.fd);
    if (r < 0) {
        log_error("cannot wait for clients: %s", uv_strerror(r));
        return r;
    }
    return uv_poll_start(&listener.poll, UV_READABLE, listener_on_readable);
}

/* Removes the socket that the daemon bound, unless a successor has taken the path. */
static void listener_unlink(void)
{
    struct stat info;

    if (listener.bound_path && lstat(listener.bound_path, &info) == 0 &&
        info.st_dev == listener.bound.st_dev && info.st_ino == listener.bound.st_ino)
        unlink(listener.bound_path);
}

static void arguments_parse(int argc, char **argv)
{
    static const struct option options[] = {
        {"socket", required_argument, NULL, 's'},
        {"config", required_argument, NULL, 'c'},
        {"root", required_argument, NULL, 'r'},
        {"check-config", no_argument, NULL, 'C'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {0},
    };

    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == '?')
            exit(EXIT_USAGE);
        if (option == 'h' || option == 'V')
            exit(fputs(option == 'h' ? usage : "cudaqd " PROJECT_VERSION "\n", stdout) < 0);
        if (option != 'C' && !*optarg) {
            log_error("an empty path names no file");
            exit(EXIT_USAGE);
        }
        arguments.socket = option == 's' ? optarg : arguments.socket;
        arguments.config = option == 'c' ? optarg : arguments.config;
        arguments.root = option == 'r' ? optarg : arguments.root;
        arguments.check_config |= option == 'C';
    }
    if (optind < argc) {
        log_error("unexpected argument \"%s\"; see cudaqd --help", argv[optind]);
        exit(EXIT_USAGE);
    }
}

static void directory_check(const char *key, const char *root, const char *path)
{
    CLEANUP(buffer_deinit) struct buffer whole = {0};
    struct stat info;

    if (!path)
        return;
    buffer_printf(&whole, "%s%s%s", server.root ?: "", root ?: "", path);

    int error = stat(must(whole.data), &info) < 0 ? errno : S_ISDIR(info.st_mode) ? 0 : ENOTDIR;
    if (error)
        log_error("warning: %s names %s, which %s", key, path, config_path_fault(path, error));
}

/* Only --check-config does this, since a look at a path can hang. A disk may be mounted later. */
static void config_check_directories(const struct config *config)
{
    for (size_t i = 0; i < config->prefixes.count; i++)
        directory_check("prefixes", NULL, config->prefixes.items[i]);
    for (size_t i = 0; i < config->library_dirs.count; i++)
        directory_check("library_dirs", config->driver_root, config->library_dirs.items[i]);
    directory_check("driver_root", NULL, config->driver_root);
    directory_check("device_root", NULL, config->device_root);
}

/* Loads the configuration. On a fault it logs that, keeps the old settings and returns false. */
static bool server_load_config(void)
{
    const char *file = arguments.config ? arguments.config : CONFIG_FILE;
    CLEANUP(buffer_deinit) struct buffer text = {0};
    int r = buffer_read_file(&text, file, CONFIG_SIZE_MAX);
    struct config_error error;
    struct config config;

    if (r < 0 && (arguments.config || r != -ENOENT)) {
        log_error("cannot read %s: %s", file, config_read_fault(-r));
        return false;
    }
    if (config_init(&config, text.data ? text.data : "", text.size, &error) < 0) {
        log_error("%s:%d: %s", file, error.line, error.cause);
        return false;
    }
    config_deinit(&server.config);
    free(server.config_text);
    server.config = config;
    server.config_text = must(buffer_take(&text));
    return true;
}

/* The root's path keeps its links, so that pointing one at another tree takes effect. */
static bool server_set_root(const char *root)
{
    CLEANUP(fd_closep) int fd = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    CLEANUP(freep) char *cwd = *root == '/' ? NULL : getcwd(NULL, 0);
    struct buffer path = {0};

    if (fd < 0 || (*root != '/' && !cwd)) {
        log_error("cannot open the root %s: %m", root);
        return false;
    }
    buffer_printf(&path, "%s%s%s", cwd ? cwd : "", cwd ? "/" : "", root);
    server.root = must(buffer_take(&path));
    return true;
}

static void server_reload(void)
{
    sd_notify(0, "RELOADING=1");
    if (server_load_config()) {
        changes_add_everything(&server.changes);
        cache_trim(&server.cache);
        log_info("reloaded the configuration");
    } else {
        log_error("keeping the old configuration");
    }
    sd_notify(0, "READY=1");
}

static void server_on_signal(UNUSED uv_signal_t *handle, int number)
{
    if (number == SIGHUP)
        server_reload();
    else
        uv_stop(server.loop);
}

static void server_on_watchdog(UNUSED uv_timer_t *timer)
{
    sd_notify(0, "WATCHDOG=1");
}

static void server_attend_to_manager(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGTERM};
    static uv_signal_t signals[LENGTH(numbers)];
    static uv_timer_t watchdog;
    uint64_t microseconds;
    sigset_t none;

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_IGN);
    for (size_t i = 0; i < LENGTH(numbers); i++) {
        uv_signal_init(server.loop, &signals[i]);
        uv_signal_start(&signals[i], server_on_signal, numbers[i]);
    }
    if (sd_watchdog_enabled(0, &microseconds) > 0) {
        uint64_t interval = MAXIMUM(microseconds / 3000, 1);
        uv_timer_init(server.loop, &watchdog);
        uv_timer_start(&watchdog, server_on_watchdog, interval, interval);
    }
}

static bool server_start(void)
{
    uv_loop_t *loop = uv_default_loop();

    if (!loop) {
        log_error("cannot make an event loop");
        return false;
    }
    server_init(&server, loop);
    service_init(&service, &server);
    server_attend_to_manager();
    return listener_open(arguments.socket) == 0;
}

/* Opens closed standard streams, or a client's socket could take descriptor 2 and get the log. */
static void streams_fill_gaps(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
    streams_fill_gaps();
    arguments_parse(argc, argv);
    if (!server_load_config() || (arguments.root && !server_set_root(arguments.root)))
        return EXIT_USAGE;
    if (arguments.check_config) {
        config_check_directories(&server.config);
        return EXIT_SUCCESS;
    }

    prctl(PR_SET_DUMPABLE, 0);
    if (!server_start())
        return EXIT_FAILURE;
    log_info("version " PROJECT_VERSION " is listening on %s",
             listener.bound_path ? listener.bound_path : "an activated socket");
    sd_notify(0, "READY=1");

    uv_run(server.loop, UV_RUN_DEFAULT);

    sd_notify(0, "STOPPING=1");
    listener_unlink();
    children_kill(&server.children);
    return EXIT_SUCCESS;
}
