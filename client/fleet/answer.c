#include "client/fleet/answer.h"

#include "common/vfio.h"

#define ANSWER_SIZE_MAX (1024 * 1024)

/* Counts the unusable GPUs in the same way as the metric cudaq_unusable_gpus. */
static void host_read_gpus(struct host *host, struct span bus, struct span devices)
{
    int wanted = 0;
    int usable = 0;

    for (struct scan_cursor gpu = {0}; scan_next(bus, &gpu);)
        wanted += !pci_driver_is_for_guests(member_text(gpu.value, "driver"));
    for (struct scan_cursor device = {0}; scan_next(devices, &device); usable++)
        host_add_gpu(host, device.value);
    host->unusable_gpus = state_is_usable(host->state) && !usable ? 0 : MAXIMUM(wanted - usable, 0);
}

static void host_read_answer(struct host *host, struct span answer)
{
    struct span cause, kernel, library, cuda, disk, next_kernel, pending, bus, devices;

    MEMBERS_FIND(answer, {"cause", &cause}, {"kernel_version", &kernel},
                 {"library_version", &library}, {"cuda_version", &cuda}, {"disk_version", &disk},
                 {"next_kernel", &next_kernel}, {"reboot_pending", &pending}, {"pci_gpus", &bus},
                 {"devices", &devices});
    host->cause = span_text(cause);
    host->kernel_version = span_text(kernel);
    host->library_version = span_text(library);
    host->cuda_version = span_text(cuda);
    host->next_version =
        span_type(next_kernel) == '{' ? member_text(next_kernel, "disk_version") : span_text(disk);
    host->reboot_pending = span_equals(pending, "true");
    host_read_gpus(host, bus, devices);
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
