#include "driver/log.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "formats/kmsg.h"

#define KMSG_DEVICE makedev(1, 11)

/* The module writes the first of these as it starts, and the second once it has taken the GPUs. */
#define LOAD_BEGINS "Nvlink Core is being initialized"
#define LOAD_ENDS "NVRM: loading NVIDIA"

struct reader {
    struct kernel_log log;
    const struct pci_bus *bus;
    bool has_begun; /* A record has been read. */
    bool is_loading;
};

static int log_open(const struct subject *subject)
{
    struct view_file file;

    if (view_stat(subject->view, KERNEL_LOG_PATH, &file) < 0)
        return -ENOENT;
    if (!S_ISCHR(file.stat.st_mode))
        return view_open(subject->view, KERNEL_LOG_PATH);
    if (subject->root || file.stat.st_rdev != KMSG_DEVICE)
        return -ENODEV;
    return open(KERNEL_LOG_PATH, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

/* An Xid's address has no function. A GPU is function 0 unless the bus says otherwise. */
static const char *bus_id_of_slot(const struct pci_bus *bus, const char *slot)
{
    ARRAY_FOR_EACH (gpu, bus->gpus)
        if (slot && text_after(gpu->bus_id, slot))
            return gpu->bus_id;
    return slot ? pool_printf("%s.0", slot) : NULL;
}

static struct logged_xid *xid_place(struct kernel_log *log, struct logged_xid xid)
{
    ARRAY_FOR_EACH (known, log->xids)
        if (known->number == xid.number && known->need == xid.need &&
            text_equal(known->last.bus_id, xid.last.bus_id))
            return known;
    if (log->xids.count < KERNEL_LOG_XIDS_MAX) {
        ARRAY_PUSH(log->xids, xid);
        return &log->xids.items[log->xids.count - 1];
    }
    ARRAY_FOR_EACH (known, log->xids) {
        if (known->need < xid.need) {
            *known = xid;
            return known;
        }
    }
    return NULL;
}

static void reader_add_xid(struct reader *reader, const char *text)
{
    struct kmsg_xid parsed;

    if (!kmsg_parse_xid(text, &parsed)) {
        reader->log.malformed++;
        return;
    }

    struct logged_line line = {text, bus_id_of_slot(reader->bus, parsed.slot)};
    enum xid_need need = xid_need(parsed.number, parsed.detail);
    struct logged_xid *xid =
        xid_place(&reader->log, (struct logged_xid){line, parsed.number, need});

    reader->log.totals[need]++;
    if (xid)
        *xid = (struct logged_xid){line, parsed.number, need, xid->count + 1};
    ARRAY_FOR_EACH (earlier, reader->log.xids)
        earlier->recovered |= xid_is_all_clear(parsed.number, parsed.detail) &&
                              earlier->need != XID_SERVICE &&
                              text_equal(earlier->last.bus_id, line.bus_id);
}

/* A program that fails in a loop repeats its line, and must not push the others out. */
static void reader_add_line(struct reader *reader, const char *text)
{
    struct logged_line line = {text, bus_id_of_slot(reader->bus, kmsg_find_slot(text))};
    struct logged_line *lines = reader->log.lines.items;
    size_t count = reader->log.lines.count, dropped = 0;

    while (dropped < count && !text_equal(lines[dropped].text, text))
        dropped++;
    if (count == KERNEL_LOG_LINES_MAX && dropped == count)
        dropped = 0;
    if (dropped == count) {
        ARRAY_PUSH(reader->log.lines, line);
        return;
    }
    memmove(lines + dropped, lines + dropped + 1, (count - dropped - 1) * sizeof(*lines));
    lines[count - 1] = line;
}

/* What the module says of a GPU that it refuses comes between the two lines of its loading. */
static void reader_add_message(struct reader *reader, const char *text)
{
    bool begins = text_after(text, "nvidia-nvlink: " LOAD_BEGINS);
    bool ends = text_after(text, LOAD_ENDS);

    if (begins || (ends && !reader->is_loading))
        reader->log = (struct kernel_log){.readable = true, .complete = true};
    if (begins || ends)
        reader->is_loading = begins;
    else if (kmsg_is_xid(text))
        reader_add_xid(reader, text);
    else
        reader_add_line(reader, text);
}

static void reader_add_record(struct reader *reader, const char *line)
{
    bool bears_on_driver = strstr(line, "NVRM") || strstr(line, "nvidia") ||
                           (strstr(line, ";Loading of ") && strstr(line, " is rejected"));

    if (reader->has_begun && !bears_on_driver)
        return;

    struct kmsg_record record = kmsg_parse(line);

    if (!reader->has_begun)
        reader->log.complete = record.origin != KMSG_MALFORMED && record.sequence == 0;
    reader->has_begun = true;
    if (bears_on_driver && record.origin == KMSG_KERNEL)
        reader_add_message(reader, record.text);
    else if (bears_on_driver && record.origin == KMSG_MALFORMED)
        reader->log.malformed++;
}

/* The device gives one record a read, and a saved copy any part of itself. */
static void reader_run(struct reader *reader, int fd)
{
    char bytes[2 * KMSG_RECORD_MAX + 1];
    size_t held = 0;

    for (size_t total = 0; total < KERNEL_LOG_SIZE_MAX;) {
        ssize_t size = read(fd, bytes + held, sizeof(bytes) - 1 - held);
        char *line = bytes, *end;

        /* EPIPE means that records were overwritten before they were read. */
        if (size < 0 && errno != EAGAIN)
            reader->log.complete = false;
        if (size < 0 && errno == EPIPE)
            continue;
        if (size <= 0) {
            reader->log.malformed += held > 0;
            return;
        }
        total += (size_t)size;
        held += (size_t)size;
        for (; (end = memchr(line, '\n', held - (size_t)(line - bytes))); line = end + 1) {
            *end = '\0';
            reader_add_record(reader, line);
        }
        held -= (size_t)(line - bytes);
        if (held > KMSG_RECORD_MAX) {
            reader->log.malformed++;
            held = 0;
        }
        memmove(bytes, line, held);
    }
    reader->log.complete = false;
}

struct kernel_log kernel_log_parse(int fd, const struct pci_bus *bus)
{
    struct reader reader = {{.readable = true}, bus};

    reader_run(&reader, fd);
    return reader.log;
}

struct kernel_log kernel_log_read(const struct subject *subject, const struct pci_bus *bus)
{
    CLEANUP(fd_closep) int fd = log_open(subject);

    return fd < 0 ? (struct kernel_log){0} : kernel_log_parse(fd, bus);
}

bool logged_xid_is_open(const struct logged_xid *xid)
{
    return xid->need >= XID_RESET && !xid->recovered;
}

struct strings kernel_log_fallen(const struct kernel_log *log)
{
    struct strings fallen = {0};

    ARRAY_FOR_EACH (xid, log->xids)
        if (xid->number == XID_OFF_BUS && !xid->recovered)
            strings_add(&fallen, xid->last.bus_id);
    ARRAY_FOR_EACH (line, log->lines)
        if (line->bus_id && strstr(line->text, "fallen off the bus"))
            strings_add(&fallen, line->bus_id);
    return fallen;
}
