/* Whether a container's requirements hold, as a runtime judges them before it starts. */
#pragma once

#include "container/plan.h"
#include "diagnose/finding.h"

/*
 * Adds a finding for each of @texts, judged for the @chosen devices of @driver, which serves the
 * container CUDA of @level. As in NVIDIA's toolkit, terms about a GPU hold if none is chosen, and
 * what follows an alternative that holds is not read.
 */
void check_admission(struct findings *findings, struct strings texts,
                     const struct driver_report *driver, struct devices chosen, int level);
