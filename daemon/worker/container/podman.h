/* Which CDI specs the installed podman can read, learnt without running it. */
#pragma once

#include "view/view.h"

struct podman {
    const char *label;       /* "podman 4.3.1", or "podman". */
    const char *cdi_version; /* The newest that it reads. NULL if it is absent or does not show. */
};

struct podman podman_find(struct view *view);
