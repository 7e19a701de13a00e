/*
 * What the kernel has logged about NVIDIA's module since that was last loaded, or last tried to.
 *
 * Most distributions let only root read the log, and the daemon's unit hides it. A log that cannot
 * be read, or whose start has been overwritten, is never taken for a clean one.
 */
#pragma once

#include "catalog/xids.h"
#include "driver/pci.h"
#include "subject/subject.h"

#define KERNEL_LOG_PATH "/dev/kmsg"
#define KERNEL_LOG_SIZE_MAX (64 * 1024 * 1024)
#define KERNEL_LOG_XIDS_MAX 256  /* Pairs of a GPU and a number. Harmless ones give way. */
#define KERNEL_LOG_LINES_MAX 256 /* Of the other messages, the latest that differ are kept. */

struct logged_line {
    const char *text;
    const char *bus_id; /* Of the GPU that it names, or NULL. */
};

/* All Xids of one GPU, number and need. */
struct logged_xid {
    struct logged_line last;
    int number;
    enum xid_need need;
    size_t count;
    bool recovered; /* The driver has since said that the GPU needs no more recovery. */
};

struct kernel_log {
    bool readable;
    bool complete;                   /* It reaches from the loading of the module to the present. */
    size_t malformed;                /* Lines that were skipped. */
    ARRAY(struct logged_line) lines; /* Oldest first, and without the Xids. */
    ARRAY(struct logged_xid) xids;
    size_t totals[XID_NEED_COUNT];
};

/* Under --root, only a saved copy of the log is read. */
struct kernel_log kernel_log_read(const struct subject *subject, const struct pci_bus *bus);

/* Reads @fd, which is the device without blocking or a copy of it, to its end. */
struct kernel_log kernel_log_parse(int fd, const struct pci_bus *bus);

/* Whether @xid calls for something that is not known to have been done. */
bool logged_xid_is_open(const struct logged_xid *xid);

/* The bus ids of the GPUs that are logged to have fallen off the bus. */
struct strings kernel_log_fallen(const struct kernel_log *log);
