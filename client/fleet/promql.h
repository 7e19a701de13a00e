/* The text of queries, made from the options in @local: --match, --host-label and the two ages. */
#pragma once

#include "client/cli/command.h"

/* The selections of one query may take this much. Proxies allow 8 KiB, and escaping triples it. */
#define SELECTION_SIZE_MAX 2048

const char *promql_host_label(const cJSON *local);

/*
 * Checks that the options go by labels that a host has on all its series. Returns EXIT_YES, or
 * reports the fault and returns the status to exit with.
 */
int promql_check(const cJSON *local);

/*
 * Returns a matcher that lets at least these @values of @label pass: an empty one if they would
 * take over @size_max bytes. Returns NULL if there are none. Prometheus looks plain alternatives up
 * in its index, and runs no expression.
 */
const char *promql_narrow(const char *label, struct strings values, size_t size_max);

/*
 * In @template, $H is the host's label, $A the age and $L the lookback. $M is the matchers, which
 * are those of --match and @selection. That may be empty.
 */
const char *promql_fill(const char *template, const cJSON *local, const char *selection);
