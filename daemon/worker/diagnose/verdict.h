/* The driver's state, and the one finding that explains it. */
#pragma once

#include "diagnose/finding.h"
#include "driver/holders.h"

struct verdict {
    const struct driver_report *driver;
    const struct finding *finding; /* NULL if all is well. */
};

/* These take enum driver_flags. driver/report.h says whose driver each one reads. */
struct verdict verdict_of_machine(struct subject *subject, unsigned flags);
struct verdict verdict_of_caller(struct subject *subject, unsigned flags);

/* If reloading the module would cure its fault, @verdict with the steps for that as its fix. */
struct verdict verdict_offer_reload(struct verdict verdict, const struct holders *holders);

/* The name that `cudaq driver` and the metrics give its finding; NULL if it has none. */
const char *verdict_cause(struct verdict verdict);

bool verdict_is(struct verdict verdict, enum finding_id id);

/* A finding if the installed driver is too new for @gpu, which is not set aside; else NULL. */
struct finding *gpu_dropped_fault(const struct subject *subject, const struct driver_report *report,
                                  const struct pci_gpu *gpu);
