/* One host's saved answer, from this release or an earlier one. */
#pragma once

#include "client/fleet/hosts.h"

/*
 * Fills @host from @text, its saved answer to "cudaq driver --json", or returns why that holds no
 * answer. A NUL must come somewhere after @text.
 */
enum silence host_read_text(struct host *host, struct span text);
