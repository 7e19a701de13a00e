#include "client/fleet/answer.h"

#include <string.h>

#include "common/vfio.h"

#define ANSWER_SIZE_MAX (1024 * 1024)

/* The first release does not say which GPUs are set aside, but their driver tells of some. */
static bool gpu_is_set_aside(struct span gpu)
{
    struct span aside, driver;

    MEMBERS_FIND(gpu, {"set_aside", &aside}, {"driver", &driver});
    return aside.data ? span_type(aside) == '"' : pci_driver_is_for_guests(span_text(driver));
}

/* Counts the unusable GPUs in the same way as the metric cudaq_unusable_gpus. */
static void host_read_gpus(struct host *host, struct span bus, struct span devices)
{
    int on_bus = 0;
    int usable = 0;

    for (struct scan_cursor gpu = {0}; scan_next(bus, &gpu); on_bus++)
        host->set_aside_gpus += gpu_is_set_aside(gpu.value);
    for (struct scan_cursor device = {0}; scan_next(devices, &device); usable++)
        host_add_gpu(host, device.value);
    if (usable || !state_is_usable(host->state))
        host->unusable_gpus = MAXIMUM(on_bus - host->set_aside_gpus - usable, 0);
}

/* Where the running kernel has no module on disk either, the module comes from elsewhere. */
static void host_read_boot(struct host *host, struct span verdict, struct span next_kernel,
                           struct span on_disk)
{
    bool changes = span_type(next_kernel) == '{';

    host->next_version = changes ? member_text(next_kernel, "disk_version") : span_text(on_disk);
    if (verdict.data)
        host_add_next_boot(host, verdict);
    else if (span_equals(scan_member(next_kernel, "has_module"), "false") && span_text(on_disk))
        host_add_kernel_without_module(host, member_text(next_kernel, "release"));
}

/* No field names the processor, but Debian and Ubuntu have it in the name of libcuda's directory.
 */
static void host_read_platform(struct host *host, struct span platform, struct span library_path)
{
    static const char *const processors[][2] = {{"x86_64", "/x86_64-linux-gnu/"},
                                                {"aarch64", "/aarch64-linux-gnu/"}};

    for (size_t i = 0; library_path.data && i < LENGTH(processors); i++)
        if (memmem(library_path.data, library_path.size, processors[i][1],
                   strlen(processors[i][1])))
            host->processor = processors[i][0];
    host->is_jetson = scan_string_is(platform, "jetson");
}

static void host_read_answer(struct host *host, struct span answer)
{
    struct span cause, kernel, library, cuda, on_disk, next_kernel, next_boot, pending;
    struct span bus, devices, lost, log, platform, library_path;

    MEMBERS_FIND(answer, {"cause", &cause}, {"kernel_version", &kernel},
                 {"library_version", &library}, {"cuda_version", &cuda}, {"disk_version", &on_disk},
                 {"next_kernel", &next_kernel}, {"next_boot", &next_boot},
                 {"reboot_pending", &pending}, {"pci_gpus", &bus}, {"devices", &devices},
                 {"lost_gpus", &lost}, {"kernel_log", &log}, {"platform", &platform},
                 {"library_path", &library_path});
    host->cause = span_text(cause);
    host->kernel_version = span_text(kernel);
    host->library_version = span_text(library);
    host->cuda_version = span_text(cuda);
    host->reboot_pending = span_equals(pending, "true");
    host_read_platform(host, platform, library_path);
    host_read_boot(host, next_boot, next_kernel, on_disk);
    host_read_gpus(host, bus, devices);
    for (struct scan_cursor gpu = {0}; scan_next(lost, &gpu);)
        host_add_lost_gpu(host, gpu.value);

    struct span xids = scan_member(log, "xids");
    for (struct scan_cursor xid = {0}; scan_next(xids, &xid);)
        host_add_xid(host, xid.value);
}

static enum silence host_refuse(struct host *host, const char *flaw)
{
    host->flaw = flaw;
    return SILENCE_INVALID;
}

/* "ansible --tree" saves a command's output, or the facts, inside a record of its own. */
static enum silence host_read_record(struct host *host, struct span record)
{
    struct span facts = scan_member(scan_member(record, "ansible_facts"), "ansible_local");
    struct span ours = scan_member(facts, "cudaq");

    if (span_equals(scan_member(record, "unreachable"), "true"))
        return SILENCE_UNREACHABLE;
    if (span_type(scan_member(record, "stdout")) == '"')
        return host_read_text(host, span_of(member_text(record, "stdout")));
    if (span_type(ours) == '{')
        return host_read_text(host, ours);
    return host_refuse(host, "it is JSON, but not from cudaq driver");
}

enum silence host_read_text(struct host *host, struct span text)
{
    if (!text.data || strspn(text.data, " \t\r\n") == text.size)
        return SILENCE_EMPTY;
    if (text.size > ANSWER_SIZE_MAX)
        return host_refuse(host, "it is over the limit of 1 MiB for one answer");
    if (scan_check(&text, JSON_DEPTH_MAX) < 0)
        return host_refuse(host, "it is not JSON in UTF-8, or is cut short");
    if (!(host->state = member_text(text, "state")))
        return host_read_record(host, text);
    host_read_answer(host, text);
    return SILENCE_NONE;
}
