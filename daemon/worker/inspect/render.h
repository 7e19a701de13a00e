/* An inspection as the protocol's Inspection. */
#pragma once

#include "inspect/inspect.h"

/* @pid is negative for a file. */
cJSON *inspection_to_json(struct inspection *inspection, int pid, struct targets targets);
