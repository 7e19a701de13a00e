/* Hosts from saved answers of "cudaq driver --json": a file for each, or a transcript of many. */
#pragma once

#include "client/fleet/hosts.h"

/*
 * Reads the files and directories @paths. Returns EXIT_YES, or reports the fault and returns the
 * status to exit with.
 */
int hosts_read_files(struct hosts *hosts, struct strings paths);
