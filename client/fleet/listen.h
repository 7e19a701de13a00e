/* The exporter's TCP socket. */
#pragma once

#include "common/buffer.h"

/*
 * Listens on "ADDRESS:PORT", "[IPV6]:PORT", or ":PORT" for every address. Returns the descriptor
 * and describes it in @words; or returns a negative errno, -EINVAL for a bad @text, and says why
 * there.
 */
int listen_open(const char *text, struct buffer *words);
