/* The facts that a bug report needs. Nothing here names the host. */
#pragma once

#include "doctor/doctor.h"

/* Adds the fields of the protocol's Diagnosis, but for "ok" and "findings". */
void summary_to_json(cJSON *result, const struct doctor *doctor);
