/* The bytes of a file that exists only in a view. */
#pragma once

/* Embed this first in a struct that has the rest. */
struct view_content {
    /* Returns a descriptor of a regular file, at its start, or a negative errno. */
    int (*open)(const struct view_content *content);
};
