#include "view/node.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>

int tree_note_exhaustion(struct tree *tree, const char *path, int error)
{
    if (!tree->faults.exhausted_path) {
        tree->faults.exhausted_path = pool_strdup(path);
        tree->faults.exhausted_error = error;
    }
    return error;
}

int tree_note_error(struct tree *tree, const char *path, int error)
{
    switch (-error) {
    case ENOENT:
    case ENOTDIR:
        return -ENOENT;
    case ELOOP:
    case ENAMETOOLONG:
    case EFBIG:
        return error;
    case EACCES:
    case EPERM:
        if (!tree->faults.denied_path)
            tree->faults.denied_path = pool_strdup(path);
        return -EACCES;
    case EMFILE:
    case ENFILE:
    case ENOMEM:
        return tree_note_exhaustion(tree, path, error);
    default:
        footprint_spoil(tree->footprint);
        return error;
    }
}

static int node_open(struct tree *tree, struct node *directory)
{
    if (directory->fd >= 0)
        return directory->fd;

    int parent_fd = node_open(tree, directory->parent);
    if (parent_fd < 0)
        return parent_fd;
    int fd = openat(parent_fd, directory->name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return -errno;

    if (tree->open_nodes.count >= tree->open_nodes_max) {
        ARRAY_FOR_EACH (node, tree->open_nodes)
            fd_closep(&(*node)->fd);
        tree->open_nodes.count = 0;
    }
    ARRAY_PUSH(tree->open_nodes, directory);
    return directory->fd = fd;
}

int node_enter(struct tree *tree, struct node *directory)
{
    int fd = node_open(tree, directory);

    if (fd >= 0 && !directory->watched) {
        directory->watch = footprint_watch(tree->footprint, fd, NULL, directory->stat.st_dev);
        directory->watched = true;
    }
    return fd;
}

struct node *node_backend(struct node *node)
{
    while (node->origin)
        node = node->origin;
    return node;
}

static int node_read(struct tree *tree, struct node *node)
{
    if (node->parent->made)
        return -ENOENT;
    if (node->parent->origin) {
        node->origin = node_child(tree, node->parent->origin, node->name);
        node->stat = node->origin->stat;
        node->target = node->origin->target;
        return node->origin->error;
    }

    int dir_fd = node_enter(tree, node->parent);

    if (dir_fd < 0)
        return dir_fd;
    watch_add_name(node->parent->watch, node->name);
    if (fstatat(dir_fd, node->name, &node->stat, AT_SYMLINK_NOFOLLOW) < 0)
        return -errno;

    /* A file can change through another hard link, which its directory does not report. */
    if (S_ISREG(node->stat.st_mode) &&
        footprint_watch(tree->footprint, dir_fd, node->name, node->stat.st_dev) &&
        fstatat(dir_fd, node->name, &node->stat, AT_SYMLINK_NOFOLLOW) < 0)
        return -errno;

    if (S_ISLNK(node->stat.st_mode)) {
        char target[PATH_MAX];
        ssize_t size = readlinkat(dir_fd, node->name, target, sizeof(target));
        if (size < 0)
            return -errno;
        node->target = pool_strndup(target, (size_t)size);
    }
    return 0;
}

struct node *node_child(struct tree *tree, struct node *directory, const char *name)
{
    struct node *node = map_get(&directory->children, name);

    if (!node) {
        node = POOL_NEW(struct node);
        *node = (struct node){.parent = directory, .name = pool_strdup(name), .fd = -1};
        node->error = node_read(tree, node);
        map_put(&directory->children, node->name, node);
    }
    return node;
}

/* Moves *@at along @path. @links counts those followed so far. */
static int node_walk(struct view *view, struct node **at, const char *path, bool follow, int *links)
{
    if (*path == '/')
        *at = view->root;

    while (*path) {
        if (!S_ISDIR((*at)->stat.st_mode))
            return -ENOTDIR;

        char name[NAME_MAX + 1];
        path += strspn(path, "/");
        size_t size = strcspn(path, "/");
        if (size > NAME_MAX)
            return -ENAMETOOLONG;
        *(char *)mempcpy(name, path, size) = '\0';
        path += size;

        if (text_equal(name, "..") && *at != view->root)
            *at = (*at)->parent;
        if (!size || text_equal(name, ".") || text_equal(name, ".."))
            continue;

        if (view->tree->from_memory && !map_get(&(*at)->children, name))
            return -EAGAIN;

        struct node *child = node_child(view->tree, *at, name);
        int r = child->error;
        if (child->target && (follow || *path))
            r = ++*links > LINKS_MAX ? -ELOOP : node_walk(view, at, child->target, true, links);
        else
            *at = child;
        if (r < 0)
            return r;
    }
    return 0;
}

int node_resolve(struct view *view, const char *path, bool follow, struct node **node)
{
    int links = 0;

    if (*path != '/')
        return -ENOENT;

    int r = node_walk(view, node, path, follow, &links);
    return r < 0 && !view->tree->from_memory ? tree_note_error(view->tree, path, r) : r;
}

const char *node_path(const struct view *view, const struct node *node)
{
    size_t size = 0;

    for (const struct node *part = node; part != view->root; part = part->parent)
        size += 1 + strlen(part->name);

    char *path = pool_alloc(size + 2);
    path[0] = '/';
    for (const struct node *part = node; part != view->root; part = part->parent) {
        size_t name_size = strlen(part->name);
        size -= name_size;
        memcpy(path + size, part->name, name_size);
        path[--size] = '/';
    }
    return path;
}
