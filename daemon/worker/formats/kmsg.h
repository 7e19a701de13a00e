/* The records of /dev/kmsg, and what NVIDIA's module writes in them. */
#pragma once

#include "common/str.h"

/* The kernel cuts a record to this size. */
#define KMSG_RECORD_MAX 8192

enum kmsg_origin {
    KMSG_MALFORMED,
    KMSG_KERNEL,
    KMSG_OTHER, /* A program wrote it, or it is one of the fields that follow a record. */
};

struct kmsg_record {
    enum kmsg_origin origin;
    uint64_t sequence;

    /* The message on one line, without the "NVRM: " of its further lines. Only for KMSG_KERNEL. */
    const char *text;
};

/* Reads one @line, which has no newline: "priority,sequence,microseconds,flags;text". */
struct kmsg_record kmsg_parse(const char *line);

struct kmsg_xid {
    const char *slot; /* The GPU's bus id without its function, such as "0000:3b:00". */
    int number;
    const char *detail; /* What follows the process, if the line names one. */
};

/* Whether the message @text claims to report an Xid. */
bool kmsg_is_xid(const char *text);

/* Returns false if that report is malformed. */
bool kmsg_parse_xid(const char *text, struct kmsg_xid *xid);

/* The slot of the first bus id in the message @text, or NULL. */
const char *kmsg_find_slot(const char *text);
