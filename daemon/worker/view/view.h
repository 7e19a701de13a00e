/*
 * The view: the only way in which the worker touches files.
 *
 * It resolves every path itself, inside a root: absolute links and ".." cannot lead out. Paths are
 * absolute, as seen from that root. Each directory entry that it consults, present or not, is
 * remembered, so asking twice costs nothing and gives the same reply. Together these entries are
 * the answer's footprint, by which the daemon knows when the answer has gone stale.
 *
 * The functions return 0 or a negative errno, which is -ENOENT for all kinds of "nothing there".
 * A caller may pass over any error: the view itself notes those that make an answer unsound.
 * All results are in the pool.
 */
#pragma once

#include <sys/stat.h>

#include "common/str.h"
#include "view/faults.h"

struct view;
struct footprint;

struct view_file {
    const char *real_path; /* Inside the root, without links. */
    struct stat stat;      /* Leave its times alone: they are no part of the footprint. */
};

/* Opens @root, a path of this process. @footprint may be NULL if the answer is not to be kept. */
int view_new(struct view **view, const char *root, struct footprint *footprint);

/*
 * Returns a view whose root is the directory @path of @outer, such as a driver container's tree.
 * The two share their footprint and their faults.
 */
int view_enter(struct view **view, struct view *outer, const char *path);

/* Follows links. */
int view_stat(struct view *view, const char *path, struct view_file *file);
bool view_exists(struct view *view, const char *path);
bool view_is_directory(struct view *view, const char *path);
bool view_is_file(struct view *view, const char *path);

/*
 * Whether the view has looked into the directory that holds @path, or found the way there closed.
 * If not, nothing so far depends on @path. Asks the kernel nothing.
 */
bool view_has_been_near(struct view *view, const char *path);

/* Returns @path without links, or NULL if nothing is there. */
const char *view_real_path(struct view *view, const char *path);

/* Sets *@target to the text of the link at @path. Returns -EINVAL if that is no link. */
int view_read_link(struct view *view, const char *path, const char **target);

/* Like access(2), for this process. A refusal is an answer here, not a fault. Opens nothing. */
int view_access(struct view *view, const char *path, int mode);

/* Whether the directory @path lies on a mount from which no code may be run or loaded. */
bool view_is_noexec(struct view *view, const char *path);

/*
 * Opens a regular file for reading and returns the descriptor, which the caller closes. Anything
 * else gives -EISDIR or -ENODEV without being opened, so a FIFO or device cannot hang the worker.
 */
int view_open(struct view *view, const char *path);

/* Reads a regular file whole, and terminates it. -EFBIG past @limit bytes. @size may be NULL. */
int view_read(struct view *view, const char *path, size_t limit, char **text, size_t *size);

/* Returns a small file's text without the white space around it, or NULL if it cannot be read. */
const char *view_read_text(struct view *view, const char *path);

/*
 * Lists the names in a directory that match the fnmatch(3) @pattern, lowest version first; *@names
 * is empty on failure. Any change to that directory then outdates the answer, so prefer asking for
 * names where they are known.
 */
int view_list(struct view *view, const char *path, const char *pattern, struct strings *names);

/*
 * Returns the existing paths that match @pattern below @directory, lowest version first. Any
 * component of @pattern may hold wildcards; @directory is taken literally.
 */
struct strings view_glob(struct view *view, const char *directory, const char *pattern);

const struct view_faults *view_faults(const struct view *view);
