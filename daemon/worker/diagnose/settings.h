/* Paths in cudaqd.conf that lead to no directory, and that a search therefore passes over. */
#pragma once

#include "diagnose/finding.h"

void find_bad_prefixes(struct findings *findings, struct subject *subject);
void find_bad_library_dirs(struct findings *findings, struct subject *subject);
