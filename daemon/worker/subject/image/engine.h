/* Gets an image out of the local store of Docker or podman, by running their own command. */
#pragma once

#include "subject/subject.h"

/* Whether @text has the form of an image's name, and so may be handed to an engine. */
bool engine_takes_name(const char *text);

/*
 * Has the first engine on the PATH of @caller that knows the image @name save it in the empty file
 * @fd. Nothing is pulled. Returns NULL, or what the engines said, as a clause.
 */
const char *engine_save(const struct subject *caller, const char *name, int fd);
