/*
 * Writing a CDI spec, once or at each change.
 *
 * Whoever writes a spec can run code as root, and the daemon is trusted with no such power. So the
 * spec always comes from this process's own worker, and the daemon's word is only a cue to ask.
 */
#pragma once

#include "client/cli/command.h"

/* Runs "cdi" with --output or --watch. Returns the exit status. */
int publish_run(struct invocation *invocation);
