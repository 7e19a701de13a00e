/* Faults of CDI specs. The first path of each finding is the spec. */
#pragma once

#include "container/specs.h"
#include "diagnose/finding.h"

/* Judges @file. It clashes with any file beside it that has claimed one of its devices in @owners.
 */
void find_spec_faults(struct findings *findings, struct subject *subject,
                      const struct spec_file *file, const struct map *owners);
