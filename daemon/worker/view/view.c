#include "view/view.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/statvfs.h>

#include "view/node.h"

#define SMALL_FILE_MAX (1024 * 1024)

int view_new(struct view **view, const char *root, struct footprint *footprint)
{
    CLEANUP(fd_closep) int fd = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct node *node = POOL_NEW(struct node);

    if (fd < 0 || fstat(fd, &node->stat) < 0)
        return -errno;
    node->fd = fd_take(&fd);

    *view = POOL_NEW(struct view);
    (*view)->root = node;
    (*view)->tree = POOL_NEW(struct tree);
    (*view)->tree->footprint = footprint;
    (*view)->tree->open_nodes_max = (size_t)sysconf(_SC_OPEN_MAX) * 3 / 4;
    return 0;
}

static int view_find_directory(struct view *view, const char *path, struct node **node)
{
    int r = node_resolve(view, path, true, node);

    return r == 0 && !S_ISDIR((*node)->stat.st_mode) ? -ENOENT : r;
}

int view_enter(struct view **view, struct view *outer, const char *path)
{
    struct node *node;
    int r = view_find_directory(outer, path, &node);

    if (r < 0)
        return r;
    *view = POOL_NEW(struct view);
    **view = (struct view){.tree = outer->tree, .root = node};
    return 0;
}

int view_stat(struct view *view, const char *path, struct view_file *file)
{
    struct node *node;
    int r = node_resolve(view, path, true, &node);

    if (r == 0)
        *file = (struct view_file){.real_path = node_path(view, node), .stat = node->stat};
    return r;
}

bool view_exists(struct view *view, const char *path)
{
    struct node *node;

    return node_resolve(view, path, true, &node) == 0;
}

bool view_is_directory(struct view *view, const char *path)
{
    struct node *node;

    return view_find_directory(view, path, &node) == 0;
}

bool view_is_file(struct view *view, const char *path)
{
    struct node *node;

    return node_resolve(view, path, true, &node) == 0 && S_ISREG(node->stat.st_mode);
}

const char *view_real_path(struct view *view, const char *path)
{
    struct node *node;

    return node_resolve(view, path, true, &node) == 0 ? node_path(view, node) : NULL;
}

int view_read_link(struct view *view, const char *path, const char **target)
{
    struct node *node;
    int r = node_resolve(view, path, false, &node);

    if (r < 0)
        return r;
    *target = node->target;
    return node->target ? 0 : -EINVAL;
}

int view_access(struct view *view, const char *path, int mode)
{
    struct node *node;
    int r = node_resolve(view, path, true, &node);

    if (r < 0)
        return r;
    if ((node = node_backend(node))->made)
        return mode & X_OK && !(node->stat.st_mode & 0111) ? -EACCES : 0;

    int dir_fd = node_enter(view->tree, node->parent ? node->parent : node);
    if (dir_fd < 0)
        return tree_note_error(view->tree, path, dir_fd);
    return faccessat(dir_fd, node->parent ? node->name : ".", mode, 0) < 0 ? -errno : 0;
}

bool view_is_noexec(struct view *view, const char *path)
{
    struct node *node;
    struct statvfs mount;

    return view_find_directory(view, path, &node) == 0 && !(node = node_backend(node))->made &&
           fstatvfs(node_enter(view->tree, node), &mount) == 0 && mount.f_flag & ST_NOEXEC;
}

int view_open(struct view *view, const char *path)
{
    struct node *node;
    struct stat opened;
    int r = node_resolve(view, path, true, &node);

    if (r < 0)
        return r;
    if (!S_ISREG(node->stat.st_mode))
        return S_ISDIR(node->stat.st_mode) ? -EISDIR : -ENODEV;
    if ((node = node_backend(node))->made) {
        r = node->content->open(node->content);
        return r < 0 ? tree_note_exhaustion(view->tree, path, r) : r;
    }

    int dir_fd = node_enter(view->tree, node->parent);
    if (dir_fd < 0)
        return tree_note_error(view->tree, path, dir_fd);

    /* The entry may have become a link or a FIFO since it was read. */
    CLEANUP(fd_closep)
    int fd = openat(dir_fd, node->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &opened) < 0)
        return tree_note_error(view->tree, path, -errno);
    return S_ISREG(opened.st_mode) ? fd_take(&fd) : -ENODEV;
}

int view_read(struct view *view, const char *path, size_t limit, char **text, size_t *size)
{
    CLEANUP(buffer_deinit) struct buffer contents = {0};
    CLEANUP(fd_closep) int fd = view_open(view, path);

    if (fd < 0)
        return fd;

    int r = buffer_read_all(&contents, fd, limit);
    if (r < 0)
        return tree_note_error(view->tree, path, r);
    if (size)
        *size = contents.size;
    *text = pool_take(&contents);
    return 0;
}

const char *view_read_text(struct view *view, const char *path)
{
    char *text = NULL;

    view_read(view, path, SMALL_FILE_MAX, &text, NULL);
    return text ? string_trim(text) : NULL;
}

static int node_list(struct tree *tree, struct node *directory)
{
    int dir_fd = node_enter(tree, directory);

    if (dir_fd < 0)
        return dir_fd;
    watch_add_name(directory->watch, NULL);

    CLEANUP(fd_closep) int fd = openat(dir_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *stream = fd < 0 ? NULL : fdopendir(fd);
    if (!stream)
        return -errno;
    fd_take(&fd);

    struct strings names = {0};
    for (const struct dirent *entry; errno = 0, entry = readdir(stream);)
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            ARRAY_PUSH(names, pool_strdup(entry->d_name));

    int r = -errno;
    closedir(stream);
    directory->names = names;
    directory->listed = r == 0;
    return r;
}

/* Sets *@names to the entries of @directory, whatever its backend is. */
static int node_names(struct tree *tree, struct node *directory, struct strings *names)
{
    struct strings below = {0};
    int r = 0;

    if (directory->origin)
        r = node_names(tree, directory->origin, &below);
    else if (!directory->made && (directory->listed || (r = node_list(tree, directory)) == 0))
        below = directory->names;
    if (!directory->put_names.count) {
        *names = below;
        return r;
    }

    *names = (struct strings){0};
    ARRAY_FOR_EACH (name, below) {
        const struct node *child = map_get(&directory->children, *name);

        if (!child || !child->generation)
            ARRAY_PUSH(*names, *name);
    }
    ARRAY_FOR_EACH (name, directory->put_names)
        if (!node_child(tree, directory, *name)->error)
            ARRAY_PUSH(*names, *name);
    return r;
}

int view_list(struct view *view, const char *path, const char *pattern, struct strings *names)
{
    struct node *node;
    int r = view_find_directory(view, path, &node);

    *names = (struct strings){0};
    if (r < 0)
        return r;

    struct strings all;
    if ((r = node_names(view->tree, node, &all)) < 0)
        return tree_note_error(view->tree, path, r);

    size_t literal = strcspn(pattern, "*?[\\");
    ARRAY_FOR_EACH (name, all)
        if (strncmp(*name, pattern, literal) == 0 && fnmatch(pattern, *name, 0) == 0)
            ARRAY_PUSH(*names, *name);
    strings_sort(*names);
    return 0;
}

static void view_glob_into(struct view *view, const char *path, const char *pattern,
                           struct strings *paths)
{
    pattern += strspn(pattern, "/");

    /* All up to the first component with a wildcard is one look-up. */
    size_t literal = strcspn(pattern, "*?[");
    while (pattern[literal] && literal && pattern[literal - 1] != '/')
        literal--;
    if (literal)
        path = path_join(path, pool_strndup(pattern, literal - (pattern[literal - 1] == '/')));
    pattern += literal;
    if (!*pattern) {
        if (view_exists(view, path))
            ARRAY_PUSH(*paths, path);
        return;
    }

    size_t size = strcspn(pattern, "/");
    struct strings names;
    view_list(view, path, pool_strndup(pattern, size), &names);
    ARRAY_FOR_EACH (name, names)
        view_glob_into(view, path_join(path, *name), pattern + size, paths);
}

struct strings view_glob(struct view *view, const char *directory, const char *pattern)
{
    struct strings paths = {0};

    view_glob_into(view, directory, pattern, &paths);
    return paths;
}

bool view_has_been_near(struct view *view, const char *path)
{
    struct node *node;

    view->tree->from_memory = true;
    int r = node_resolve(view, path_parent(path_tidy(path)), true, &node);
    view->tree->from_memory = false;
    return r == 0 ? node->watched || !S_ISDIR(node->stat.st_mode) : r != -EAGAIN;
}

const struct view_faults *view_faults(const struct view *view)
{
    return &view->tree->faults;
}
