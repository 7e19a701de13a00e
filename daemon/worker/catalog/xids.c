#include "catalog/xids.h"

#include <string.h>

#include "common/macros.h"

#define XID_RECOVERY 154
#define XID_NVLINK_FIRST 144
#define XID_NVLINK_LAST 150

/*
 * These are the first actions in NVIDIA's catalog of Xids. It has procedures of their own for 48,
 * which ends in a reset, and for 54 and 74, which end at the hardware.
 */
static const struct row {
    enum xid_need need;
    unsigned char first, last;
} rows[] = {
    /* clang-format off */
    {XID_NOTHING, 8, 8},     {XID_NOTHING, 11, 11},   {XID_NOTHING, 13, 14},
    {XID_NOTHING, 25, 25},   {XID_NOTHING, 31, 32},   {XID_NOTHING, 37, 41},
    {XID_NOTHING, 43, 45},   {XID_NOTHING, 60, 60},   {XID_NOTHING, 63, 63},
    {XID_NOTHING, 66, 72},   {XID_NOTHING, 75, 77},   {XID_NOTHING, 80, 80},
    {XID_NOTHING, 82, 86},   {XID_NOTHING, 88, 89},   {XID_NOTHING, 92, 94},
    {XID_NOTHING, 96, 108},  {XID_NOTHING, 121, 121}, {XID_NOTHING, 126, 135},
    {XID_NOTHING, 137, 137}, {XID_NOTHING, 139, 139}, {XID_NOTHING, 141, 141},
    {XID_NOTHING, 152, 153}, {XID_NOTHING, 157, 157}, {XID_NOTHING, 160, 161},

    {XID_RESET, 46, 46},     {XID_RESET, 48, 48},     {XID_RESET, 62, 62},
    {XID_RESET, 64, 64},     {XID_RESET, 95, 95},     {XID_RESET, 109, 110},
    {XID_RESET, 119, 120},   {XID_RESET, 136, 136},   {XID_RESET, 140, 140},
    {XID_RESET, 143, 143},   {XID_RESET, 155, 156},   {XID_RESET, 158, 158},

    {XID_REBOOT, 79, 79},    {XID_REBOOT, 151, 151},

    {XID_SERVICE, 54, 54},   {XID_SERVICE, 74, 74},
    /* clang-format on */
};

/* The line reads "GPU recovery action changed from 0x0 (None) to 0x1 (GPU Reset Required)". */
static enum xid_need recovery_need(const char *detail)
{
    const char *action = strstr(detail, ") to 0x") ?: "";

    if (strstr(action, "(None)"))
        return XID_NOTHING;
    if (strstr(action, "Reboot"))
        return XID_REBOOT;
    return strstr(action, "Reset") ? XID_RESET : XID_UNKNOWN;
}

enum xid_need xid_need(int number, const char *detail)
{
    if (number == XID_RECOVERY)
        return recovery_need(detail);
    if (number >= XID_NVLINK_FIRST && number <= XID_NVLINK_LAST)
        return strstr(detail, " Fatal ")      ? XID_SERVICE
               : strstr(detail, " Nonfatal ") ? XID_NOTHING
                                              : XID_UNKNOWN;
    for (const struct row *row = rows; row < rows + LENGTH(rows); row++)
        if (number >= row->first && number <= row->last)
            return row->need;
    return XID_UNKNOWN;
}

bool xid_is_all_clear(int number, const char *detail)
{
    return number == XID_RECOVERY && recovery_need(detail) == XID_NOTHING;
}

const char *xid_need_name(enum xid_need need)
{
    static const char *const names[XID_NEED_COUNT] = {
        [XID_NOTHING] = "nothing", [XID_UNKNOWN] = "unknown", [XID_RESET] = "reset",
        [XID_REBOOT] = "reboot",   [XID_SERVICE] = "service",
    };

    return names[need];
}
