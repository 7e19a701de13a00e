/* What /proc/PID/cgroup tells of the unit and the container of a process. */
#pragma once

#include "common/str.h"

#define CGROUP_FILE_MAX (64 * 1024)

/* What is not told is NULL. */
struct cgroup_owner {
    const char *unit;      /* The innermost service or scope of systemd. */
    bool is_system_unit;   /* The system's manager runs it, and not a user's or a container's. */
    const char *container; /* Its id, or its name under LXC and systemd-nspawn. */
};

/* @text may be NULL. */
struct cgroup_owner cgroup_parse(const char *text);
