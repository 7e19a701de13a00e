/* The "warnings" of a result. */
#pragma once

#include "proto/json.h"

/* Prints each with its fix, to standard error. */
void print_warnings(const cJSON *result);
