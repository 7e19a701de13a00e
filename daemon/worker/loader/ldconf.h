/* The files that tell ldconfig which directories to put in ld.so.cache. */
#pragma once

#include "view/view.h"

/* Those in ld.so.conf.d, then ld.so.conf itself, which need not exist. No "include" is followed. */
struct strings ldconf_files(struct view *view);

/* The lines of @file that say something, trimmed and without comments. Not all are directories. */
struct strings ldconf_entries(struct view *view, const char *file);
