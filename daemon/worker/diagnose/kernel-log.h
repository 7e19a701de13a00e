/* The kernel's own words: the line that proves a finding, and the Xids that call for something. */
#pragma once

#include "diagnose/finding.h"

/*
 * Returns @finding with the line that proves it in place of the advice to read the log, or NULL if
 * the log has no such line.
 */
struct finding *log_prove(const struct driver_report *report, const struct finding *finding);

/* Adds a finding for each GPU of a caller's @report that has logged Xids, and still works. */
void log_find_xids(struct findings *findings, const struct driver_report *report);

/* What the log leaves open, in words that follow "not"; NULL if nothing. */
const char *log_not_judged(const struct driver_report *report);
