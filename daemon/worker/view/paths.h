/* Questions about paths that take several look-ups in a view. */
#pragma once

#include "common/map.h"
#include "view/view.h"

/* Whether both exist and are one file once links are followed. */
bool view_same_file(struct view *view, const char *a, const char *b);

/* The absolute @path without links, where it leads or would lead if all that is missing were made.
 */
const char *view_destination(struct view *view, const char *path);

/* Whether @path exists and its real path is not yet in @seen, which it then joins. */
bool view_first_visit(struct view *view, struct map *seen, const char *path);

/* view_glob(), but the highest version first. */
struct strings view_glob_newest(struct view *view, const char *directory, const char *pattern);

/* If an earlier look-up was refused and that of @path is too, the directory in the way; or NULL. */
const char *view_closed_directory(struct view *view, const char *path);

/* Whether the file at @path holds @text, as a library holds the names that it opens. */
bool view_mentions(struct view *view, const char *path, const char *text);
