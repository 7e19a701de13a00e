#include "view/made.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>

#include "common/process.h"
#include "view/node.h"

#define DIRECTORY_MODE (S_IFDIR | 0755)

struct bytes {
    struct view_content content;
    size_t size;
    char data[];
};

/* No real file system has the device 0, so made files are told apart by their numbers alone. */
static struct node made_node(struct view_entry entry)
{
    static ino_t last_inode;

    return (struct node){
        .stat = {.st_ino = ++last_inode, .st_mode = entry.mode, .st_size = entry.size},
        .target = entry.target,
        .made = true,
        .content = entry.content,
    };
}

static struct view *view_with_root(struct tree *tree, struct node root)
{
    struct view *view = POOL_NEW(struct view);

    *view = (struct view){tree, POOL_NEW(struct node), .generation = 1};
    *view->root = root;
    return view;
}

struct view *view_new_empty(struct view *other)
{
    return view_with_root(other->tree, made_node((struct view_entry){DIRECTORY_MODE}));
}

struct view *view_new_over(struct view *lower)
{
    return view_with_root(lower->tree,
                          (struct node){.stat = lower->root->stat, .origin = lower->root});
}

/* An entry is among its directory's put_names exactly if it has a generation. */
static void node_touch(struct view *view, struct node *node)
{
    for (; node->parent && node->generation != view->generation; node = node->parent) {
        if (!node->generation)
            ARRAY_PUSH(node->parent->put_names, node->name);
        node->generation = view->generation;
    }
}

static void node_replace(struct view *view, struct node *node, struct node model)
{
    model.parent = node->parent;
    model.name = node->name;
    model.generation = node->generation;
    model.fd = -1;
    *node = model;
    node_touch(view, node);
    view->put_count++;
}

/* Moves *@at along the @size bytes of @path, and makes what is missing. */
static int make_way(struct view *view, struct node **at, const char *path, size_t size, int *links)
{
    const char *end = path + size;
    char name[NAME_MAX + 1];

    if (*path == '/')
        *at = view->root;
    for (; path < end; path += size + 1) {
        if ((size = strcspn(path, "/")) > NAME_MAX)
            return -ENAMETOOLONG;
        *(char *)mempcpy(name, path, size) = '\0';
        if (text_equal(name, "..") && *at != view->root)
            *at = (*at)->parent;
        if (!size || text_equal(name, ".") || text_equal(name, ".."))
            continue;

        struct node *child = node_child(view->tree, *at, name);
        int r = 0;

        if (child->error)
            node_replace(view, child, made_node((struct view_entry){DIRECTORY_MODE}));
        if (child->target)
            r = ++*links > LINKS_MAX
                    ? -ELOOP
                    : make_way(view, at, child->target, strlen(child->target), links);
        else
            *at = child;
        if (r < 0 || !S_ISDIR((*at)->stat.st_mode))
            return r ?: -ENOTDIR;
    }
    return 0;
}

/* Sets *@node to the entry at @path, which need not exist. */
static int find_place(struct view *view, const char *path, struct node **node)
{
    if (text_ends_with(path, "/") || text_ends_with(path, "/."))
        path = path_tidy(path);

    const char *name = path_name(path);
    bool is_way = !*name || text_equal(name, "..");

    *node = view->root;

    int r = make_way(view, node, path, is_way ? strlen(path) : (size_t)(name - path), &(int){0});
    if (r == 0 && !is_way)
        *node = node_child(view->tree, *node, name);
    return r;
}

static int put_node(struct view *view, const char *path, struct node model)
{
    struct node *node;
    int r = find_place(view, path, &node);

    if (r < 0)
        return r;
    if (model.made && S_ISDIR(model.stat.st_mode) && !node->error && S_ISDIR(node->stat.st_mode))
        node_touch(view, node);
    else if (node == view->root)
        return -EISDIR;
    else
        node_replace(view, node, model);
    return 0;
}

int view_put(struct view *view, const char *path, struct view_entry entry)
{
    return put_node(view, path, made_node(entry));
}

static int bytes_open(const struct view_content *content)
{
    const struct bytes *bytes = (const struct bytes *)content;
    CLEANUP(fd_closep) int fd = memfd_create("made", MFD_CLOEXEC);
    int r = fd < 0 ? -errno : fd_write_all(fd, bytes->data, bytes->size);

    return r < 0 ? r : lseek(fd, 0, SEEK_SET) < 0 ? -errno : fd_take(&fd);
}

int view_put_bytes(struct view *view, const char *path, const char *data, size_t size)
{
    struct bytes *bytes = pool_alloc(sizeof(*bytes) + size);

    *bytes = (struct bytes){{bytes_open}, size};
    memcpy(bytes->data, data, size);
    return view_put(view, path,
                    (struct view_entry){S_IFREG | 0644, (off_t)size, .content = &bytes->content});
}

int view_put_hard_link(struct view *view, const char *path, const char *existing)
{
    struct node *node;
    int r = node_resolve(view, existing, false, &node);

    if (r == 0 && S_ISDIR(node->stat.st_mode))
        return -EISDIR;
    return r < 0 ? r : put_node(view, path, *node);
}

int view_bind(struct view *view, const char *path, struct view *source, const char *source_path)
{
    struct node *node;
    int r = node_resolve(source, source_path, true, &node);

    if (r < 0)
        return r;
    return put_node(view, view_real_path(view, path) ?: path,
                    (struct node){.stat = node->stat, .origin = node});
}

void view_start_layer(struct view *view)
{
    view->generation++;
}

static void node_hide(struct view *view, struct node *node);

static void node_hide_below(struct view *view, struct node *directory)
{
    if (directory->cleared == view->generation)
        return;
    directory->cleared = view->generation;
    ARRAY_FOR_EACH (name, directory->put_names)
        node_hide(view, node_child(view->tree, directory, *name));
}

static void node_hide(struct view *view, struct node *node)
{
    if (node->generation == view->generation)
        node_hide_below(view, node);
    else
        *node = (struct node){node->parent, node->name, -ENOENT, .generation = node->generation};
}

void view_hide(struct view *view, const char *path)
{
    struct node *node;

    if (node_resolve(view, path, false, &node) == 0 && node != view->root)
        node_hide(view, node);
}

void view_hide_below(struct view *view, const char *path)
{
    struct node *node;

    if (node_resolve(view, path, true, &node) == 0)
        node_hide_below(view, node);
}

size_t view_put_count(const struct view *view)
{
    return view->put_count;
}

const struct view_content *view_content_of(struct view *view, const char *path)
{
    struct node *node;

    return node_resolve(view, path, true, &node) == 0 ? node_backend(node)->content : NULL;
}
