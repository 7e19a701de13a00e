/*
 * Fixes that more than one verdict gives. A fix is lines that can be pasted into a shell: commands,
 * with all that comes from outside quoted, and comments, which hold nothing from outside.
 */
#pragma once

#include "driver/report.h"

#define REMEDY_KERNEL_LOG "sudo dmesg | grep -E 'NVRM|nvidia'"

/* Installs the driver as this distribution does, or has a container's runtime provide it. */
const char *remedy_install(struct call *call, const struct driver_report *report);

/* Restores the files of a driver that is installed. */
const char *remedy_reinstall(struct call *call, const struct driver_report *report);

/* Takes the report's library out of the loader's way: its directory, unless that has others. */
const char *remedy_sideline(struct call *call, const struct driver_report *report);

/* Lets this process's user open @node. */
const char *remedy_access(struct call *call, const struct device_node *node);
