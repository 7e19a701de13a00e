/*
 * A bad file is skipped with its name, makes its host silent, and spoils no other. Only the
 * caller's own mistakes end the run: naming what does not exist, naming one host twice, or naming
 * nothing but a file that cannot be used.
 */
#include "client/fleet/files.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "client/cli/saved.h"
#include "client/fleet/answer.h"
#include "client/fleet/transcript.h"

#define FILE_SIZE_MAX ((size_t)256 << 20)
#define SUFFIX ".json"

struct source {
    const char *path;
    bool is_named; /* It is an operand, and not an entry of a directory. */
    bool is_alone; /* It is the only operand. */
};

static const char *host_name_of(const char *path)
{
    const char *name = path_name(path);
    size_t size = strlen(name);

    if (size > strlen(SUFFIX) && !strcasecmp(name + size - strlen(SUFFIX), SUFFIX))
        size -= strlen(SUFFIX);
    return pool_strndup(name, size);
}

static int fail_second_file(const char *path, const char *name)
{
    return cli_fail(EXIT_USAGE, "%s is a second file for the host %s", path, name);
}

/* A host may be in two transcripts: those of a run's output and errors, or of a run and a retry. */
static int hosts_merge(struct hosts *hosts, const struct hosts *found, const char *path)
{
    ARRAY_FOR_EACH (each, found->all) {
        const struct host *host = *each;
        const struct host *known = map_get(&hosts->by_name, host->name);

        if (known && !known->silence && !host->silence)
            return fail_second_file(path, host->name);
        if (!known || !host->silence || (known->silence && host->silence != SILENCE_EMPTY))
            *hosts_get(hosts, host->name) = *host;
    }
    return EXIT_YES;
}

static int hosts_add(struct hosts *hosts, struct host host, const char *path)
{
    host.name = host_name_of(path);
    if (map_get(&hosts->by_name, host.name))
        return fail_second_file(path, host.name);
    if (host.silence == SILENCE_INVALID)
        ARRAY_PUSH(hosts->gaps.skipped, {path, host.flaw});
    *hosts_get(hosts, host.name) = host;
    return EXIT_YES;
}

/* Skips @source, or exits with @status if nothing else is there to report. */
static int hosts_skip(struct hosts *hosts, struct source source, int status, const char *flaw)
{
    if (source.is_alone)
        return cli_fail(status, "cannot read %s: %s", source.path, flaw);
    return hosts_add(hosts, (struct host){.silence = SILENCE_INVALID, .flaw = flaw}, source.path);
}

static int hosts_read_text(struct hosts *hosts, struct buffer *text, struct source source)
{
    struct host host = {0};
    struct hosts found = {0};

    host.silence = host_read_text(&host, (struct span){text->data, text->size});

    int r = host.silence == SILENCE_INVALID
                ? transcript_read(&found, source.path, text->data, text->size)
                : -ENOMSG;
    if (r == -EBADMSG)
        return hosts_skip(hosts, source, EXIT_USAGE,
                          "its hosts are gathered; run clush without -b, or pdsh without dshbak");
    return r == 0 ? hosts_merge(hosts, &found, source.path) : hosts_add(hosts, host, source.path);
}

static int hosts_read_file(struct hosts *hosts, struct source source)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    int r = saved_read(&text, source.path, FILE_SIZE_MAX);

    if (r == 0)
        return hosts_read_text(hosts, &text, source);
    source.is_alone |= source.is_named && r == -ENOENT;
    return hosts_skip(hosts, source, r == -ENOENT || r == -EILSEQ ? EXIT_USAGE : EXIT_NO_ANSWER,
                      saved_error_text(r, FILE_SIZE_MAX));
}

/*
 * Hidden files are what --output and rsync are still writing. An entry that cannot be examined,
 * such as a dangling link, counts: its host must not drop out unremarked.
 */
static bool entry_is_answer(DIR *directory, const struct dirent *entry)
{
    struct stat status;

    return entry->d_name[0] != '.' &&
           (fstatat(dirfd(directory), entry->d_name, &status, 0) < 0 || S_ISREG(status.st_mode));
}

static int hosts_read_operand(struct hosts *hosts, struct source source)
{
    DIR *directory = text_equal(source.path, STANDARD_INPUT) ? NULL : opendir(source.path);
    int status = EXIT_YES;

    if (!directory)
        return hosts_read_file(hosts, source);
    for (const struct dirent *entry; status == EXIT_YES && (entry = readdir(directory));)
        if (entry_is_answer(directory, entry))
            status = hosts_read_file(hosts, (struct source){path_join(source.path, entry->d_name)});
    closedir(directory);
    return status;
}

int hosts_read_files(struct hosts *hosts, struct strings paths)
{
    ARRAY_FOR_EACH (path, paths) {
        int status = hosts_read_operand(hosts, (struct source){*path, true, paths.count == 1});

        if (status != EXIT_YES)
            return status;
    }
    if (!hosts->all.count)
        return cli_fail(EXIT_NO_ANSWER, "there are no files in %s", strings_join(paths, ", "));
    return EXIT_YES;
}
