#include "daemon/server/mounts.h"

#include <errno.h>
#include <string.h>

#include "common/str.h"

/* This has room for the kernel's default limit of 100,000 mounts. */
#define TABLE_SIZE_MAX (32 * 1024 * 1024)

enum {
    FIELD_ROOT = 3,
    FIELD_POINT,
    FIELD_COUNT
};

/* The kernel writes a blank, a tab, a newline and a backslash as three octal digits. */
static void path_unescape(char *path)
{
    char *out = path;

    for (const char *at = path; *at; out++) {
        if (*at == '\\' && strspn(at + 1, "01234567") >= 3) {
            *out = (char)((at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0'));
            at += 4;
        } else {
            *out = *at++;
        }
    }
    *out = '\0';
}

static bool type_may_hang(const char *type)
{
    static const char *const in_memory[] = {"cgroup2", "devpts", "devtmpfs", "mqueue", "nsfs",
                                            "overlay", "proc",   "ramfs",    "sysfs",  "tmpfs"};

    for (size_t i = 0; i < LENGTH(in_memory); i++)
        if (text_equal(type, in_memory[i]))
            return false;
    return true;
}

/* A line is "ID PARENT DEVICE ROOT POINT OPTIONS [TAG...] - TYPE SOURCE OPTIONS". */
static bool mount_parse(struct mount *mount, char *line)
{
    char *fields[FIELD_COUNT];

    *mount = (struct mount){.hash = text_hash(0, line, strlen(line))};
    for (int i = 0; i < FIELD_COUNT; i++)
        fields[i] = strsep(&line, " ");

    char *type = line ? strstr(line, " - ") : NULL;
    if (!type || *fields[FIELD_POINT] != '/')
        return false;
    type += strlen(" - ");
    path_unescape(fields[FIELD_POINT]);
    mount->point = must(strdup(fields[FIELD_POINT]));
    mount->may_hang = type_may_hang(strsep(&type, " "));
    mount->is_ambiguous = strchr(fields[FIELD_ROOT], '/') != strrchr(fields[FIELD_ROOT], '/');
    return true;
}

static int mount_compare(const void *left, const void *right)
{
    const struct mount *a = left, *b = right;

    return a->hash != b->hash ? (a->hash > b->hash) - (a->hash < b->hash)
                              : strcmp(a->point, b->point);
}

bool mounts_parse(struct mounts *mounts, const char *text)
{
    CLEANUP(freep) char *copy = must(strdup(text));
    size_t lines = 1;

    for (const char *at = text; (at = strchr(at, '\n')); at++)
        lines++;
    *mounts = (struct mounts){must(calloc(lines, sizeof(*mounts->items)))};
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        if (*line && !mount_parse(&mounts->items[mounts->count++], line)) {
            mounts_deinit(mounts);
            return false;
        }
    }
    qsort(mounts->items, mounts->count, sizeof(*mounts->items), mount_compare);
    return true;
}

bool mounts_read(struct mounts *mounts, int fd)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};

    *mounts = (struct mounts){0};
    return lseek(fd, 0, SEEK_SET) == 0 && buffer_read_all(&text, fd, TABLE_SIZE_MAX) == 0 &&
           text.size && mounts_parse(mounts, text.data);
}

void mounts_deinit(struct mounts *mounts)
{
    for (size_t i = 0; i < mounts->count; i++)
        free(mounts->items[i].point);
    free(mounts->items);
    *mounts = (struct mounts){0};
}

bool mounts_equal(const struct mounts *a, const struct mounts *b)
{
    for (size_t i = 0; i < MINIMUM(a->count, b->count); i++)
        if (mount_compare(&a->items[i], &b->items[i]) != 0)
            return false;
    return a->count == b->count;
}

void mount_follow(struct mount *mount)
{
    if (!mount->is_ambiguous || mount->is_followed)
        return;
    mount->is_followed = true;
    if (identity_from_cache(mount->point, mount->identity) == -ENOENT)
        strcpy(mount->identity, "hidden");
}

/* Takes two mounts with equal lines. */
static bool mount_is_same(const struct mount *old, struct mount *new)
{
    if (!old->is_followed)
        return true;
    mount_follow(new);
    return *new->identity &&text_equal(old->identity, new->identity);
}

void mounts_compare(const struct mounts *old, struct mounts *new,
                    void (*on_change)(void *data, const struct mount *mount), void *data)
{
    for (size_t i = 0, j = 0; i < old->count || j < new->count;) {
        int order = i == old->count   ? 1
                    : j == new->count ? -1
                                      : mount_compare(&old->items[i], &new->items[j]);

        if (order < 0)
            on_change(data, &old->items[i]);
        else if (order > 0 || !mount_is_same(&old->items[i], &new->items[j]))
            on_change(data, &new->items[j]);
        i += order <= 0;
        j += order >= 0;
    }
}

bool mounts_may_hang_below(const struct mounts *mounts, const char *point)
{
    for (size_t i = 0; i < mounts->count; i++)
        if (mounts->items[i].may_hang && path_below(mounts->items[i].point, point))
            return true;
    return false;
}
