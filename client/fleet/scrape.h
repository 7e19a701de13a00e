/* One scrape: the daemon's metrics, or the news that there are none. */
#pragma once

#include "common/buffer.h"

/*
 * Appends the metrics of the daemon at @socket to @out, blocking for at most @milliseconds. Never
 * starts a worker or a probe of its own. Safe in many threads at once.
 */
void scrape_run(struct buffer *out, const char *socket, int milliseconds);

/* Prints a line to standard error, safely. */
PRINTF(1) void exporter_log(const char *format, ...);
