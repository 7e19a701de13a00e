/*
 * The tree of directory entries that a view has consulted. Private to view/.
 *
 * Each entry is read from the kernel once. Directories keep a descriptor, so a look-up is one
 * system call however deep it lies; past a limit they are all closed and reopened as needed.
 *
 * A node has one of three backends: the kernel, another node that it shows, or memory.
 */
#pragma once

#include <sys/stat.h>

#include "common/map.h"
#include "common/str.h"
#include "view/content.h"
#include "view/faults.h"
#include "view/footprint.h"

#define LINKS_MAX 40 /* As in the kernel. */

struct node {
    struct node *parent;
    const char *name;
    int error; /* Negative if the entry is absent or could not be read. */
    struct stat stat;
    const char *target; /* Of a link. */

    struct node *origin;                /* The node whose bytes and entries this one shows. */
    bool made;                          /* It exists only in memory. */
    unsigned generation;                /* When it, or an entry below it, was last put there. */
    unsigned cleared;                   /* When all that was older was last hidden below it. */
    const struct view_content *content; /* Of a made file. */

    /* Of a directory. */
    int fd;
    bool watched;
    struct watch *watch;
    struct map children;
    bool listed;
    struct strings names;     /* As the kernel listed them. */
    struct strings put_names; /* The entries that made.h put there, or took away. */
};

/* What the views of one root share. */
struct tree {
    struct footprint *footprint;
    struct view_faults faults;
    ARRAY(struct node *) open_nodes;
    size_t open_nodes_max;
    bool from_memory; /* An entry not consulted before gives -EAGAIN, and no error is noted. */
};

struct view {
    struct tree *tree;
    struct node *root;
    unsigned generation; /* What is put now gets this one. */
    size_t put_count;
};

/* Walks @path from the view's root. A final link is followed only if @follow is set. */
int node_resolve(struct view *view, const char *path, bool follow, struct node **node);

/* The entry @name of @directory, which is read now if it is new. Never NULL. */
struct node *node_child(struct tree *tree, struct node *directory, const char *name);

/* The node of the kernel or of memory that @node shows. */
struct node *node_backend(struct node *node);

/* A descriptor for the watched @directory, good until the next call, or a negative errno. */
int node_enter(struct tree *tree, struct node *directory);

const char *node_path(const struct view *view, const struct node *node);

/* Notes the negative errno @error, met at @path, and returns it as callers should see it. */
int tree_note_error(struct tree *tree, const char *path, int error);

/* The same for an error that makes the answer unsound, whichever it is. */
int tree_note_exhaustion(struct tree *tree, const char *path, int error);
