/*
 * GPUs on which the bus, the module and CUDA disagree.
 *
 * A GPU is lost only on evidence. That this process does not see one is none: a container, a device
 * cgroup, CUDA_VISIBLE_DEVICES, MIG and MPS all hide GPUs on purpose.
 */
#pragma once

#include "driver/report.h"

/* Fills report->lost from files that cannot hang, whatever the driver's state is. */
void lost_find_on_bus(struct subject *subject, struct driver_report *report);

/* For a settled, usable driver: adds the GPUs that the module holds and CUDA does not list. */
void lost_find_unlisted(struct subject *subject, struct driver_report *report);

/* Whether a caller has been given certain GPUs, and all of those work. */
bool loss_spares_caller(const struct driver_report *report);

/* The protocol's name for @loss, such as "off-bus". */
const char *loss_name(enum loss loss);
