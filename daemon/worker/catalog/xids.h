/* What each Xid, an error that NVIDIA's module logs for a GPU, calls for. */
#pragma once

#include <stdbool.h>

/* The milder ones come first. */
enum xid_need {
    XID_NOTHING, /* A program's own fault, or an error that was corrected. */
    XID_UNKNOWN,
    XID_RESET,
    XID_REBOOT,
    XID_SERVICE,
    XID_NEED_COUNT,
};

#define XID_OFF_BUS 79

/* @detail is the rest of the line, which for some numbers decides. */
enum xid_need xid_need(int number, const char *detail);

/* Whether the driver says with this Xid that the GPU needs no more recovery. */
bool xid_is_all_clear(int number, const char *detail);

/* The protocol's name for @need, such as "reset". */
const char *xid_need_name(enum xid_need need);
