/* The requirements that `cudaq check` puts on the driver. Each adds a finding even if it is met. */
#pragma once

#include "diagnose/verdict.h"
#include "formats/require.h"

void check_driver(struct findings *findings, struct verdict verdict);

/* @wanted GPUs must be usable. If they are, a GPU that is lost beside them is only a warning. */
void check_gpus(struct findings *findings, const struct driver_report *driver, size_t wanted);

/* @expression, read from @text, must hold for each GPU. Brands need DRIVER_WITH_NVML. */
void check_require(struct findings *findings, const struct driver_report *driver, const char *text,
                   const struct require_expression *expression);

/* A kernel must run on each GPU. @driver is a caller's, read with DRIVER_LAUNCH. */
void check_launch(struct findings *findings, struct subject *subject,
                  const struct driver_report *driver);
