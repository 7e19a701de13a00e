/* One host's saved answer to "cudaq driver --json". */
#pragma once

#include "client/fleet/hosts.h"

/* Fills @host from @text, which a NUL must follow, or returns why it holds no answer. */
enum silence host_read_text(struct host *host, struct span text);
