/* What pdsh or clush printed: the lines of many hosts, in any order, each after "HOST: ". */
#pragma once

#include "client/fleet/hosts.h"

/*
 * Fills the empty @hosts from a transcript of @size bytes, read from @path. It cuts up @text, and a
 * NUL must follow them. Returns 0; -ENOMSG if this is no transcript, for it has neither an answer
 * nor the tool's own word on a host; or -EBADMSG if its hosts are gathered, as by "clush -b" or
 * dshbak.
 */
int transcript_read(struct hosts *hosts, const char *path, char *text, size_t size);
