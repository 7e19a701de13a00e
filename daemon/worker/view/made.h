/*
 * Views that are put together in memory: the layers of an image, or a tree with a runtime's mounts
 * and links laid over it. Nothing here writes a file.
 *
 * A path is resolved as far as it exists, through links but never out of the view, and the rest
 * of its directories are made. The functions return 0 or a negative errno.
 */
#pragma once

#include "view/content.h"
#include "view/view.h"

struct view_entry {
    mode_t mode;
    off_t size;
    const char *target;                 /* Of a link. */
    const struct view_content *content; /* Of a regular file. */
};

/* A view with only a root directory. It shares its faults with @other. */
struct view *view_new_empty(struct view *other);

/* A view that shows all of @lower until something is put in it. @lower stays as it is. */
struct view *view_new_over(struct view *lower);

/* Replaces what is at @path, unless both are directories. A final link is not followed. */
int view_put(struct view *view, const char *path, struct view_entry entry);

/* Puts a file with a copy of the @size bytes at @data. */
int view_put_bytes(struct view *view, const char *path, const char *data, size_t size);

/* Gives what is now at @existing, which is no directory, the second name @path. */
int view_put_hard_link(struct view *view, const char *path, const char *existing);

/* Shows at @path what @source_path leads to in @source, as a bind mount does. */
int view_bind(struct view *view, const char *path, struct view *source, const char *source_path);

/* Starts a layer. What was put until now is older. */
void view_start_layer(struct view *view);

/* These take away what older layers put: at and below @path, or only below it. */
void view_hide(struct view *view, const char *path);
void view_hide_below(struct view *view, const char *path);

/* The content of the made file that @path leads to; NULL for any other. */
const struct view_content *view_content_of(struct view *view, const char *path);

/* How many entries have been put in @view, with the directories that were made for them. */
size_t view_put_count(const struct view *view);
