/*
 * Hosts from saved answers of "cudaq driver --json", one file for each.
 *
 * What is in a file is the host's doing, so a bad one makes that host silent and spoils no other.
 * A file that cannot be opened is the caller's mistake.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "client/cli/print.h"
#include "client/fleet/hosts.h"
#include "common/text.h"

#define FILE_SIZE_MAX (1024 * 1024)
#define SUFFIX ".json"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool gpu_is_reserved(struct span gpu)
{
    const void *mark = pool_mark();
    const char *driver = member_text(gpu, "driver");
    bool reserved = driver && (strstr(driver, "vfio") || text_equal(driver, "pci-stub"));

    pool_release(mark);
    return reserved;
}

/* As cudaq_unusable_gpus. */
static int count_unusable(struct span answer, const char *state)
{
    struct span bus = scan_member(answer, "pci_gpus");
    struct span devices = scan_member(answer, "devices");
    int wanted = 0;
    int usable = 0;

    for (struct scan_cursor gpu = {0}; scan_next(bus, &gpu);)
        wanted += !gpu_is_reserved(gpu.value);
    for (struct scan_cursor device = {0}; scan_next(devices, &device);)
        usable++;
    return state_is_usable(state) && !usable ? 0 : MAXIMUM(wanted - usable, 0);
}

static void host_read_answer(struct host *host, struct span answer)
{
    struct span next_kernel = scan_member(answer, "next_kernel");

    host->cause = member_text(answer, "cause");
    host->kernel_version = member_text(answer, "kernel_version");
    host->library_version = member_text(answer, "library_version");
    host->next_version =
        member_text(span_type(next_kernel) == '{' ? next_kernel : answer, "disk_version");
    host->reboot_pending = span_equals(scan_member(answer, "reboot_pending"), "true");
    host->unusable_gpus = count_unusable(answer, host->state);
}

static enum silence host_read_text(struct host *host, struct span text)
{
    if (text.data && text_after(text.data, BYTE_ORDER_MARK))
        text =
            (struct span){text.data + strlen(BYTE_ORDER_MARK), text.size - strlen(BYTE_ORDER_MARK)};
    if (!text.data || strspn(text.data, " \t\r\n") == text.size)
        return SILENCE_EMPTY;
    if (scan_check(&text, JSON_DEPTH_MAX) < 0)
        return SILENCE_INVALID;
    if ((host->state = member_text(text, "state"))) {
        host_read_answer(host, text);
        return SILENCE_NONE;
    }

    /* "ansible --tree" saves a command's output inside a record of its own. */
    if (span_equals(scan_member(text, "unreachable"), "true"))
        return SILENCE_UNREACHABLE;
    if (span_type(scan_member(text, "stdout")) == '"')
        return host_read_text(host, span_of(member_text(text, "stdout")));
    return SILENCE_INVALID;
}

static const char *host_name_of(const char *path)
{
    const char *name = path_name(path);
    size_t size = strlen(name);

    if (size > strlen(SUFFIX) && text_ends_with(name, SUFFIX))
        size -= strlen(SUFFIX);
    return pool_strndup(name, size);
}

static int hosts_read_file(struct hosts *hosts, const char *path)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    CLEANUP(fd_closep) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    int r = fd < 0 ? -errno : buffer_read_all(&text, fd, FILE_SIZE_MAX);
    const char *name = host_name_of(path);

    if (r < 0 && r != -EFBIG)
        return cli_fail(r == -ENOENT ? EXIT_USAGE : EXIT_NO_ANSWER, "cannot read %s: %s", path,
                        strerror(-r));
    if (map_get(&hosts->by_name, name))
        return cli_fail(EXIT_USAGE, "%s is a second file for the host %s", path, name);

    struct host *host = hosts_get(hosts, name);
    host->silence =
        r < 0 ? SILENCE_INVALID : host_read_text(host, (struct span){text.data, text.size});
    return EXIT_YES;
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

static int hosts_read_operand(struct hosts *hosts, const char *path)
{
    DIR *directory = opendir(path);
    int status = EXIT_YES;

    if (!directory)
        return hosts_read_file(hosts, path);
    for (const struct dirent *entry; status == EXIT_YES && (entry = readdir(directory));)
        if (entry_is_answer(directory, entry))
            status = hosts_read_file(hosts, path_join(path, entry->d_name));
    closedir(directory);
    return status;
}

int hosts_read_files(struct hosts *hosts, const struct invocation *invocation)
{
    ARRAY_FOR_EACH (path, invocation->extras) {
        int status = hosts_read_operand(hosts, *path);
        if (status != EXIT_YES)
            return status;
    }
    if (!hosts->all.count)
        return cli_fail(EXIT_NO_ANSWER, "there are no files in %s",
                        strings_join(invocation->extras, ", "));
    return EXIT_YES;
}
