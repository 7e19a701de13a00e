/* Whether a running process may open device nodes, as far as its device cgroup is concerned. */
#pragma once

#include "subject/subject.h"

/*
 * Sets *@refused to those of the nodes @paths of the running @process that its cgroup forbids. A
 * child joins that cgroup for a moment and asks the kernel, which opens no node and takes root.
 * Returns 0 or a negative errno.
 */
int access_find_refused(const struct subject *process, struct strings paths,
                        struct strings *refused);
