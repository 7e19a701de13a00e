/*
 * Writing a CDI spec, once or at each change.
 *
 * Whoever writes a spec can run code as root, and the daemon is trusted with no such power. So the
 * spec always comes from this process's own worker, and the daemon's word is only a cue to ask.
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "client/cli/options.h"
#include "client/cli/result.h"
#include "common/clock.h"

/* Some failures pass without a change to any file, so they are retried at growing intervals. */
#define RETRY_FIRST SECONDS(2)
#define RETRY_LAST SECONDS(300)

/* A watch checks the output's directory this often, and the driver's files if no cue comes. */
#define GLANCE_MS 2000
#define LOOK_UNCUED SECONDS(30)

struct publisher {
    struct invocation own;    /* Asks this process's worker. */
    struct invocation reader; /* The same without --root, for the files around the output. */
    const char *path;         /* Of the spec's file, if there is one. */
    bool watching;

    /* These outlive a round of the watch, and so are not in the pool. */
    struct buffer result;      /* The worker's last result. */
    struct buffer fingerprint; /* The fingerprint of the files behind that result. */
    bool outdated;             /* The worker has failed since it gave that result. */
    bool rivalled;
    struct stat directory; /* The output's directory and file, as last seen. */
    struct stat file;
};

static const cJSON *recall(const struct buffer *kept)
{
    return kept->data ? json_parse(span_of(kept->data), NULL) : NULL;
}

/* Makes @copy a question like @invocation, which no daemon answers. */
static int invocation_fork(struct invocation *copy, const struct invocation *invocation)
{
    *copy = *invocation;

    int status = options_make_client(copy);
    if (status == EXIT_YES)
        cudaq_client_set_daemon(copy->client, 0);
    return status;
}

/* Returns the verification of the existing @path, or NULL. */
static const cJSON *publisher_verify(const struct publisher *publisher, const char *path)
{
    struct invocation question = publisher->reader;
    cJSON *result = NULL;

    question.params = cJSON_CreateObject();
    json_add_string(question.params, "verify", path);
    return command_ask(&question, &result) == EXIT_YES ? result : NULL;
}

static bool has_item(const cJSON *list, const char *key, const char *text)
{
    JSON_FOR_EACH (item, list)
        if (json_has_string(item, key, text))
            return true;
    return false;
}

/* Removes the output if it is a spec of this kind and, unless @anyhow, a stale one. */
static void publisher_withdraw(const struct publisher *publisher, bool anyhow)
{
    const char *kind = json_get_string(recall(&publisher->result), "kind");
    struct stat file;

    if (!kind || !publisher->path || stat(publisher->path, &file) < 0 || !S_ISREG(file.st_mode))
        return;

    const cJSON *found = publisher_verify(publisher, publisher->path);
    if (!has_item(json_get(found, "specs"), "kind", kind) ||
        !(anyhow || has_item(json_get(found, "problems"), "id", "cdi-stale")))
        return;
    if (unlink(publisher->path) == 0)
        cli_warn("removed %s, which containers could not use", publisher->path);
    else
        cli_warn("cannot remove the stale %s: %m", publisher->path);
}

/*
 * The path of another file beside the output that defines one of @spec's devices, or NULL. Sets
 * *@unknown if the directory could not be verified.
 */
static const char *publisher_find_rival(const struct publisher *publisher, const cJSON *spec,
                                        bool *unknown)
{
    const char *directory = path_parent(publisher->path);
    struct stat file;

    if ((stat(publisher->path, &file) == 0 && !S_ISREG(file.st_mode)) ||
        access(directory, F_OK) < 0)
        return NULL;

    const cJSON *verified = publisher_verify(publisher, directory);

    *unknown = !verified;
    JSON_FOR_EACH (other, json_get(verified, "specs")) {
        const char *path = json_get_string(other, "path");

        if (!json_get_bool(other, "valid") ||
            text_equal(path_name(path), path_name(publisher->path)) ||
            !json_has_string(other, "kind", json_get_string(spec, "kind")))
            continue;
        JSON_FOR_EACH (name, json_get(other, "devices"))
            if (has_item(json_get(spec, "devices"), "name", name->valuestring))
                return path;
    }
    return NULL;
}

/* Makes @directory if runtimes read specs from it, since it may be missing after a boot. */
static void make_standard_directory(const char *directory)
{
    if (strings_contain(strings_split("/etc/cdi /run/cdi /var/run/cdi", " "), directory))
        mkdir(directory, 0755);
}

static bool file_holds(const char *path, const cJSON *spec)
{
    CLEANUP(fd_closep) int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    CLEANUP(buffer_deinit) struct buffer found = {0};
    CLEANUP(buffer_deinit) struct buffer wanted = {0};
    struct stat file;

    json_print_indented(&wanted, spec);
    return fd >= 0 && fstat(fd, &file) == 0 && S_ISREG(file.st_mode) &&
           buffer_read_all(&found, fd, wanted.size) == 0 && text_equal(found.data, wanted.data);
}

/* Puts the spec of the good @result in place. A watch leaves an equal file alone. */
static int publisher_place(struct publisher *publisher, const cJSON *result)
{
    const cJSON *spec = json_get(result, "spec");
    bool unknown = false;
    const char *rival = publisher_find_rival(publisher, spec, &unknown);

    if (unknown)
        return cli_fail(EXIT_NO_ANSWER,
                        "%s is not written, since the specs beside it could not be read",
                        publisher->path);
    if (rival && !publisher->rivalled)
        cli_warn("%s defines the same devices, and runtimes would then use neither; remove it, or "
                 "choose another --cdi-kind",
                 rival);
    publisher->rivalled = rival;
    if (rival) {
        publisher_withdraw(publisher, publisher->watching);
        return EXIT_NO;
    }
    if (publisher->watching && file_holds(publisher->path, spec))
        return EXIT_YES;
    make_standard_directory(path_parent(publisher->path));

    int status = command_emit(&publisher->own, result);
    if (status == EXIT_YES && publisher->watching)
        cli_warn("wrote %s for the driver %s", publisher->path,
                 json_get_string(result, "driver_version") ?: "of this machine");
    return status;
}

/* Computes the spec and puts it in place, or takes away what can no longer work. */
static int publisher_round(struct publisher *publisher)
{
    cJSON *result;
    int status = command_ask(&publisher->own, &result);

    publisher->outdated = status != EXIT_YES;
    if (publisher->outdated) {
        publisher_withdraw(publisher, status == EXIT_USAGE);
        return status;
    }

    bool news = json_remember(&publisher->result, result);
    if (result_is_ok(result) && publisher->path)
        return publisher_place(publisher, result);
    status = result_is_ok(result) ? EXIT_YES : EXIT_NO;
    if (news)
        status = command_emit(&publisher->own, result);
    publisher_withdraw(publisher, publisher->watching);
    return status;
}

/* Updates @seen, and says whether @path has been written to, replaced or removed since. */
static bool has_changed(const char *path, struct stat *seen)
{
    struct stat before = *seen;

    if (stat(path, seen) < 0 || !(S_ISREG(seen->st_mode) || S_ISDIR(seen->st_mode)))
        *seen = (struct stat){0};
    return seen->st_ino != before.st_ino || seen->st_mtime != before.st_mtime ||
           seen->st_mtim.tv_nsec != before.st_mtim.tv_nsec;
}

/* Whether the output has changed, or a file has come or gone beside it, since the last call. */
static bool publisher_glance(struct publisher *publisher)
{
    if (!publisher->path)
        return false;

    bool beside = has_changed(path_parent(publisher->path), &publisher->directory);
    return has_changed(publisher->path, &publisher->file) || beside;
}

/* A fingerprint comes from files alone, so watching it never probes the GPU. */
static cJSON *fingerprint_params(const struct invocation *invocation)
{
    cJSON *params = cJSON_CreateObject();

    cJSON_AddTrueToObject(params, "fingerprint");
    json_add_string(params, "capabilities", json_get_string(invocation->params, "capabilities"));
    return params;
}

/* Whether the driver's files have changed since the last call, as the own worker sees them. */
static bool publisher_look(struct publisher *publisher)
{
    struct invocation question = publisher->own;
    cJSON *result;

    question.params = fingerprint_params(&question);
    return command_ask(&question, &result) != EXIT_YES ||
           json_remember(&publisher->fingerprint, result);
}

/* Waits a little for a cue, and says whether one came. *@error is the last that was reported. */
static bool cue_wait(struct cudaq_client *client, int *error)
{
    CLEANUP(freep) char *cue = NULL;
    int r = cudaq_client_next(client, GLANCE_MS, &cue);

    if (r == -EAGAIN)
        return false;
    if (r < 0 && r != *error)
        cli_warn("%s; still watching", cudaq_client_error(client));
    *error = r;
    return r == 0;
}

static void publisher_follow(struct publisher *publisher, struct cudaq_client *cues, int status)
{
    int64_t look_at = clock_now() + LOOK_UNCUED;
    int64_t retry_at = clock_now() + RETRY_FIRST;
    int64_t delay = RETRY_FIRST;
    int error = 0;

    while (!ferror(stdout)) {
        const void *mark = pool_mark();
        bool changed = false;

        if (cue_wait(cues, &error) || clock_now() >= look_at) {
            changed = publisher_look(publisher);
            look_at = clock_now() + LOOK_UNCUED;
        }
        if (changed || (status != EXIT_YES && clock_now() >= retry_at)) {
            status = publisher_round(publisher);
            delay = changed ? RETRY_FIRST : MINIMUM(delay * 2, RETRY_LAST);
            retry_at = clock_now() + delay;
        } else if (publisher_glance(publisher) && !publisher->outdated &&
                   result_is_ok(recall(&publisher->result))) {
            status = publisher_place(publisher, recall(&publisher->result));
        }
        pool_release(mark);
    }
}

/* Only at the start does a wrong question, a silent socket or a rival spec end the watch. */
static int publisher_watch(struct publisher *publisher, struct cudaq_client *cues)
{
    CLEANUP(freep) char *cue = NULL;
    int r = cudaq_client_watch(cues, "cdi", json_text(fingerprint_params(&publisher->own)));

    if (r < 0 || (r = cudaq_client_next(cues, -1, &cue)) < 0)
        return command_fail(cues, r);
    publisher_look(publisher);

    int status = publisher_round(publisher);
    if (status > EXIT_NO || publisher->rivalled)
        return status;
    publisher_follow(publisher, cues, status);
    return EXIT_NO_ANSWER;
}

int publish_run(struct invocation *invocation)
{
    const char *output = json_get_string(invocation->local, "output");
    struct publisher publisher = {
        .path = output && !json_get_bool(invocation->local, "json") ? path_tidy(output) : NULL,
        .watching = json_get_bool(invocation->local, "watch"),
    };
    int status = invocation_fork(&publisher.own, invocation);

    /* Every user's runtime reads the spec, and only its owner may change it. */
    umask(022);
    if (status == EXIT_YES &&
        (status = invocation_fork(&publisher.reader, invocation)) == EXIT_YES) {
        cudaq_client_set_root(publisher.reader.client, NULL);
        status = publisher.watching ? publisher_watch(&publisher, invocation->client)
                                    : publisher_round(&publisher);
    }
    buffer_deinit(&publisher.result);
    buffer_deinit(&publisher.fingerprint);
    cudaq_client_free(publisher.own.client);
    cudaq_client_free(publisher.reader.client);
    return status;
}
