#include "diagnose/kernel-log.h"

#include <string.h>

#include "advice/driver.h"

/* The kinds of fault that a line can prove. */
enum proof {
    PROVES_MISMATCH = 1 << 0,
    PROVES_REFUSAL = 1 << 1, /* The module was not loaded. */
    PROVES_RIVAL = 1 << 2,   /* Another driver holds the GPU. */
    PROVES_FAILURE = 1 << 3, /* A GPU was not started, or has stopped. */
};

#define PROVES_EITHER (PROVES_REFUSAL | PROVES_FAILURE)

/* Causes go before symptoms. An open Xid goes before the rows that are vague. */
static const struct row {
    const char *phrase;
    unsigned proves;
    const char *remedy; /* It replaces the finding's fix. */
    bool vague;
} rows[] = {
    /* clang-format off */
    {"API mismatch", PROVES_MISMATCH},
    {"fallen off the bus", PROVES_EITHER, "Power the machine off and on. If the GPU is lost again, check its power, its cooling and its seat."},
    {"requires use of the NVIDIA open kernel modules", PROVES_EITHER, "Install the open kernel module in place of the proprietary one, and reboot."},
    {"not supported by open nvidia.ko", PROVES_EITHER, "Install the proprietary kernel module, of branch 580 at most, in place of the open one, and reboot."},
    {"Legacy drivers", PROVES_EITHER, "Install the legacy branch of the driver that this line names, and reboot."},
    {"is not supported by the", PROVES_EITHER, "Install a release of the driver that supports this GPU, and reboot."},
    {"Direct firmware load for nvidia/", PROVES_FAILURE, "Install the firmware of this version of the driver, and reboot."},
    {"I/O region assigned to your NVIDIA device is invalid", PROVES_EITHER, "Turn on Above 4G Decoding in the firmware, or boot with pci=realloc."},
    {"unsigned module is rejected", PROVES_REFUSAL, "Sign the module with a key that is enrolled, or install a signed one."},
    {"module with unavailable key is rejected", PROVES_REFUSAL, "Enrol the key that signed the module with mokutil --import, and reboot."},
    {"nvidia: disagrees about version", PROVES_REFUSAL, "Build the module again, with the headers of the running kernel."},
    {"nvidia: version magic", PROVES_REFUSAL, "Build the module again, with the headers of the running kernel."},
    {"nvidia: Unknown symbol", PROVES_REFUSAL, "Build the module again, with the headers of the running kernel."},
    {"already bound to", PROVES_RIVAL},
    {"probe routine was not called", PROVES_RIVAL | PROVES_REFUSAL},
    {"RmInitAdapter failed", PROVES_FAILURE, .vague = true},
    {"probe routine failed", PROVES_EITHER, .vague = true},
    {"No NVIDIA GPU found", PROVES_REFUSAL, .vague = true},
    /* clang-format on */
};

static unsigned proof_wanted(const struct driver_report *report, enum finding_id id)
{
    switch (id) {
    case ID_MODULE_NOT_LOADED:
        return PROVES_REFUSAL;
    case ID_OTHER_DRIVER:
        return PROVES_RIVAL;
    case ID_GPU_DROPPED_BY_DRIVER:
    case ID_GPU_GONE:
    case ID_GPU_LOST:
    case ID_NO_USABLE_GPU:
    case ID_INIT_REFUSED:
    case ID_UVM_BROKEN:
    case ID_DRIVER_CRASHED:
    case ID_DRIVER_HUNG:
        return PROVES_FAILURE;
    default:
        return report->state == DRIVER_VERSION_MISMATCH ? PROVES_MISMATCH : 0;
    }
}

/* The kernel does not name the module whose signature it rejects, so the file must bear it out. */
static bool rejects_another_module(const struct modinfo *info, const char *text)
{
    if (strstr(text, "unsigned module is rejected"))
        return info->is_signed;
    return strstr(text, "unavailable key is rejected") && info->version && !info->is_signed &&
           !info->of_companion;
}

/* The log also has the failures of other programs, modules and GPUs. */
static bool line_bears_on(const struct driver_report *report, const struct finding *finding,
                          const struct logged_line *line)
{
    if (report->state == DRIVER_VERSION_MISMATCH)
        return report->library.version && strstr(line->text, report->library.version);
    if (rejects_another_module(&report->disk.running.info, line->text))
        return false;
    return finding->id != ID_GPU_LOST || driver_has_lost(report, line->bus_id);
}

static const struct logged_line *line_find(const struct driver_report *report,
                                           const struct finding *finding, const struct row *row)
{
    const struct logged_line *last = NULL;

    ARRAY_FOR_EACH (line, report->log.lines)
        if (strstr(line->text, row->phrase) && line_bears_on(report, finding, line))
            last = line;
    return last;
}

/* Of equal needs the first wins, since later Xids often follow from it. */
static const struct logged_xid *xid_find(const struct driver_report *report,
                                         const struct finding *finding)
{
    const struct logged_xid *worst = NULL;

    ARRAY_FOR_EACH (xid, report->log.xids)
        if (logged_xid_is_open(xid) && line_bears_on(report, finding, &xid->last) &&
            (!worst || xid->need > worst->need))
            worst = xid;
    return worst;
}

/* The module's longer messages go on with general advice, from after a full stop and two spaces. */
static const char *quotation(const struct logged_line *line)
{
    static const char *const tails[] = {".  ", ". Please "};
    size_t size = strlen(line->text);

    for (size_t i = 0; i < LENGTH(tails); i++) {
        const char *tail = strstr(line->text, tails[i]);

        size = tail ? MINIMUM(size, (size_t)(tail - line->text)) : size;
    }
    size -= size && line->text[size - 1] == '.';
    return pool_printf("The kernel's log says \"%.*s\".", (int)size, line->text);
}

static struct finding *with_line(const struct finding *finding, const struct logged_line *line,
                                 struct fix fix)
{
    struct finding model = *finding;

    model.fix = fix;
    return finding_new(model, "%s %s", finding->message, quotation(line));
}

struct finding *log_prove(const struct driver_report *report, const struct finding *finding)
{
    unsigned wanted = proof_wanted(report, finding->id);
    const struct logged_xid *xid = wanted == PROVES_FAILURE ? xid_find(report, finding) : NULL;
    struct fix own = advise_beyond_log(report->subject, finding->fix);

    for (const struct row *row = rows; row < rows + LENGTH(rows) && !(row->vague && xid); row++) {
        const struct logged_line *line =
            row->proves & wanted ? line_find(report, finding, row) : NULL;
        bool replaces = row->remedy && finding->id != ID_GPU_DROPPED_BY_DRIVER;

        if (line)
            return with_line(finding, line, replaces ? fix_manual("%s", row->remedy) : own);
    }
    return xid ? with_line(finding, &xid->last, advise_after_xid(xid)) : NULL;
}

static const char *xids_text(const struct driver_report *report, const char *bus_id)
{
    struct strings parts = {0};

    ARRAY_FOR_EACH (xid, report->log.xids)
        if (text_equal(xid->last.bus_id, bus_id))
            ARRAY_PUSH(parts, xid->count > 1
                                  ? pool_printf("%d (%zu times)", xid->number, xid->count)
                                  : pool_printf("%d", xid->number));
    return strings_join(parts, ", ");
}

static const struct logged_xid *worst_xid_of(const struct driver_report *report, const char *bus_id)
{
    const struct logged_xid *worst = NULL;

    ARRAY_FOR_EACH (xid, report->log.xids)
        if (text_equal(xid->last.bus_id, bus_id) &&
            (!worst || worst->recovered || (!xid->recovered && xid->need > worst->need)))
            worst = xid;
    return worst;
}

/* The log does not tell whether a GPU has been reset, so no Xid of a working one is an error. */
void log_find_xids(struct findings *findings, const struct driver_report *report)
{
    static const char *const readings[XID_NEED_COUNT] = {
        [XID_NOTHING] = "That calls for nothing to be done to the GPU.",
        [XID_UNKNOWN] = "What that calls for is not known.",
        [XID_RESET] = "That calls for a reset of the GPU.",
        [XID_REBOOT] = "That calls for a reboot.",
        [XID_SERVICE] = "That points to its hardware.",
    };

    ARRAY_FOR_EACH (gpu, report->gpus) {
        const struct logged_xid *xid = gpu->bus_id ? worst_xid_of(report, gpu->bus_id) : NULL;

        if (!xid || driver_has_lost(report, gpu->bus_id))
            continue;
        FINDINGS_ADD(findings,
                     (struct finding){ID_XID_LOGGED, advise_after_xid(xid),
                                      .severity = logged_xid_is_open(xid) ? SEVERITY_WARNING
                                                                          : SEVERITY_NOTE},
                     "Since the module was loaded, the GPU at %s has logged Xid %s. %s %s",
                     gpu->bus_id, xids_text(report, gpu->bus_id), quotation(&xid->last),
                     readings[xid->recovered ? XID_NOTHING : xid->need]);
    }
}

const char *log_not_judged(const struct driver_report *report)
{
    const struct kernel_log *log = &report->log;

    if (report->platform != PLATFORM_LINUX || !gpu_is_likely(report))
        return NULL;
    if (!log->readable)
        return "the kernel's log (" KERNEL_LOG_PATH " cannot be read)";
    if (log->malformed)
        return pool_printf("%zu malformed line%s of " KERNEL_LOG_PATH "%s", log->malformed,
                           log->malformed == 1 ? "" : "s",
                           log->complete ? "" : " and its overwritten start");
    return log->complete ? NULL : "the start of the kernel's log (it has been overwritten)";
}
