/* Whether the driver will work after the next boot. Only files are read. */
#pragma once

#include "diagnose/finding.h"

enum outlook {
    OUTLOOK_NONE, /* No GPU here needs NVIDIA's kernel module. */
    OUTLOOK_OK,
    OUTLOOK_UNKNOWN, /* No fault was found, but something that the boot needs cannot be told. */
    OUTLOOK_AT_RISK, /* There are signs of a fault, and no proof. */
    OUTLOOK_FAILS,
};

struct next_boot {
    enum outlook outlook;
    struct findings faults;    /* Worst first: errors are proven, and warnings are signs. */
    const char *message;       /* That of the first fault, or else what was found. */
    struct strings not_judged; /* In words that follow "not". */
};

struct next_boot next_boot_judge(const struct driver_report *report);

/* The protocol's name for @outlook, such as "at_risk"; NULL for OUTLOOK_NONE. */
const char *outlook_name(enum outlook outlook);

/* The id of the first fault, or NULL. */
const char *next_boot_cause(const struct next_boot *next_boot);

/* The requirement of `check --reboot`. It adds a finding even if it is met. */
void check_reboot(struct findings *findings, const struct driver_report *report);
