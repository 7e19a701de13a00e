/* Jetson's own lists of what a container needs: rows of "type, path". */
#pragma once

#include "common/str.h"

struct tegra_list {
    struct strings nodes; /* Absolute patterns. */
    struct strings files; /* Absolute paths of libraries, links, directories and other files. */
};

/* Adds the rows of @text, which may be NULL. Rows that make no sense are passed over. */
void tegra_list_add(struct tegra_list *list, const char *text);
