/* The subjects that containers bring: an image, a running process, and the host of a runtime. */
#pragma once

#include "subject/subject.h"

/* This machine with its own configuration, outside a worker. Returns NULL, or what went wrong. */
const char *subject_of_host(struct subject **host);

/* The image that has the files of @view and is called @name. @python may be NULL. */
struct subject *subject_of_image(struct view *view, const char *name, const cJSON *variables,
                                 const char *python);

/* The process @pid of @host with its root, variables and directory. Returns 0 or a negative errno.
 */
int subject_of_running(struct subject **process, const struct subject *host, int pid);

/* An object of the NAME=VALUE texts in @assignments. Of a name that repeats, the last counts. */
cJSON *variables_of(struct strings assignments);
