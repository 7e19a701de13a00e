#include "subject/image/layers.h"

#include <elf.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "formats/sha256.h"

#define WHITEOUT ".wh."
#define OPAQUE ".wh..wh..opq"

#define LITTLE_SIZE_MAX ((off_t)2 << 30)

struct layer {
    struct blob blob;
    struct spool *spool;
    ARRAY(struct layer_file *) files; /* In the archive's order. */
    off_t size;
};

struct layer_file {
    struct spooled spooled;
    struct layer *layer;
};

static bool is_bulk(const char *name)
{
    static const char *const suffixes[] = {
        ".a",  ".c",   ".cpp", ".cu",  ".cuh", ".gz",  ".h",  ".hpp", ".html", ".inl",
        ".js", ".map", ".mo",  ".pdf", ".pm",  ".png", ".py", ".pyc", ".pyi",  ".svg",
    };
    const char *suffix = strrchr(name, '.');

    for (size_t i = 0; suffix && i < LENGTH(suffixes); i++)
        if (text_equal(suffix, suffixes[i]))
            return !strstr(name, "version") && !(text_after(name, "cuda") && i && suffix[1] == 'h');
    return false;
}

/* Keeps the bytes of the present entry if @keeping calls for that, or if it is @wanted. */
static int file_keep(struct spooled *file, struct tar *tar, const char *name, enum keeping keeping,
                     bool wanted)
{
    char head[SELFMAG];
    ssize_t size = 0;
    off_t budget = keeping == KEEP_LITTLE ? LITTLE_SIZE_MAX : LAYER_SIZE_MAX;

    if (file->extent.fd >= 0 || !(wanted || spool_has_room(file->spool, file->extent.size, budget)))
        return 0;
    if (file->extent.size <= SPOOL_SMALL_MAX)
        wanted |= keeping == KEEP_MOST || !is_bulk(name);
    else if (text_after(name, "libcuda") || text_after(name, "libnvidia-"))
        wanted = true;
    else if (keeping == KEEP_MOST && (size = tar_read(tar, head, sizeof(head))) == sizeof(head))
        wanted |= memcmp(head, ELFMAG, SELFMAG) == 0;
    if (size < 0)
        return -EBADMSG;
    return wanted ? spooled_keep(file, tar, head, (size_t)size, file->extent.size) : 0;
}

static bool has_bytes(const struct tar_entry *entry)
{
    return S_ISREG(entry->mode) && !entry->hard_link &&
           !text_after(path_name(entry->path), WHITEOUT);
}

static int layer_read_again(const struct layer *layer, const struct layer_file *wanted)
{
    CLEANUP(tar_freep) struct tar *tar = tar_new(layer->blob.extent, false, NULL);
    struct tar_entry entry;
    int r = 0;

    ARRAY_FOR_EACH (file, layer->files) {
        while ((r = tar_next(tar, &entry)) > 0 && !has_bytes(&entry))
            continue;
        if (r <= 0)
            return -EBADMSG;
        if ((r = file_keep(&(*file)->spooled, tar, path_name(entry.path), KEEP_MOST,
                           *file == wanted)) < 0)
            break;
    }
    return r;
}

static int file_open(const struct view_content *content)
{
    const struct layer_file *file = (const struct layer_file *)content;
    int r = file->spooled.extent.fd < 0 ? layer_read_again(file->layer, file) : 0;

    return r < 0 ? r : spooled_open(content);
}

static int put_file(struct view *view, struct layer *layer, struct tar *tar, const char *path,
                    const struct tar_entry *entry, enum keeping keeping)
{
    struct layer_file *file = POOL_NEW(struct layer_file);

    *file = (struct layer_file){spooled_of(layer->spool, layer->blob.extent, entry), layer};
    file->spooled.content.open = file_open;
    ARRAY_PUSH(layer->files, file);
    view_put(view, path,
             (struct view_entry){entry->mode, entry->size, NULL, &file->spooled.content});
    return file_keep(&file->spooled, tar, path_name(path), keeping, false);
}

/* Makes @path the absolute form of @text, without a final "/" or "/.". */
static void path_spell(char path[PATH_MAX], const char *text)
{
    size_t size = (size_t)snprintf(path, PATH_MAX, "/%s", text);

    while (size > 1 && (path[size - 1] == '/' || (path[size - 1] == '.' && path[size - 2] == '/')))
        path[--size] = '\0';
}

/* An entry that has no place, as below a file, is left out: no container could see it either. */
static void put_other(struct view *view, char *path, const struct tar_entry *entry)
{
    char *name = strrchr(path, '/') + 1, other[PATH_MAX];
    const char *hidden = text_after(name, WHITEOUT);

    if (text_equal(name, OPAQUE)) {
        *name = '\0';
        view_hide_below(view, path);
    } else if (hidden) {
        memmove(name, hidden, strlen(hidden) + 1);
        if (*name && !text_equal(name, ".") && !text_equal(name, ".."))
            view_hide(view, path);
    } else if (entry->hard_link) {
        path_spell(other, entry->hard_link);
        view_put_hard_link(view, path, other);
    } else {
        view_put(view, path,
                 (struct view_entry){entry->mode, .target = S_ISLNK(entry->mode)
                                                                ? pool_strdup(entry->target ?: "")
                                                                : NULL});
    }
}

static const char *limit_passed(struct view *view, struct layer *layer,
                                const struct tar_entry *entry)
{
    struct tally *tally = &layer->spool->tally;
    size_t other_size = strlen(entry->target ?: entry->hard_link ?: "");

    if (entry->size > LAYER_SIZE_MAX || (layer->size += entry->size) > LAYER_SIZE_MAX)
        return "is over the limit of 64 GiB once it is unpacked";
    if (++tally->entries > IMAGE_ENTRIES_MAX || view_put_count(view) > IMAGE_ENTRIES_MAX)
        return "takes the image over the limit of 1,000,000 files";
    if ((tally->text_size += strlen(path_name(entry->path)) + other_size) > IMAGE_TEXT_MAX)
        return "takes the image over the limit of 64 MiB of names and link targets";
    if (MAXIMUM(strlen(entry->path), other_size) >= PATH_MAX - 1)
        return "has a path over the limit of 4,094 bytes";
    return NULL;
}

const char *layer_apply(struct view *view, const struct blob *blob, struct spool *spool,
                        enum keeping keeping, const volatile int *stop)
{
    CLEANUP(tar_freep) struct tar *tar = tar_new(blob->extent, false, stop);
    struct layer *layer = POOL_NEW(struct layer);
    struct tar_entry entry;
    char path[PATH_MAX];
    const char *passed;
    int r;

    *layer = (struct layer){*blob, spool};
    view_start_layer(view);
    while ((r = tar_next(tar, &entry)) > 0) {
        if ((passed = limit_passed(view, layer, &entry)))
            return pool_printf("%s %s", blob->name, passed);
        path_spell(path, entry.path);
        if (!has_bytes(&entry))
            put_other(view, path, &entry);
        else if ((r = put_file(view, layer, tar, path, &entry, keeping)) < 0 && r != -EBADMSG)
            return spool_error(spool, r);
        if (r < 0)
            break;
    }
    return r < 0 ? pool_printf("%s is damaged: %s", blob->name, tar_error(tar)) : NULL;
}

/* Returns the number, from 1, of the first layer that does not match its digest; or 0. */
static int find_mismatch(const struct manifest *manifest)
{
    ARRAY_FOR_EACH (layer, manifest->layers)
        if (layer->digest && !text_equal(sha256_of(layer->extent), layer->digest))
            return (int)(layer - manifest->layers.items) + 1;
    return 0;
}

const char *layers_apply(struct view *view, const struct manifest *manifest, struct spool *spool,
                         enum keeping keeping)
{
    volatile int *mismatch =
        mmap(NULL, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t pid = mismatch == MAP_FAILED ? -1 : fork();
    const char *flaw = NULL;
    int status = -1;

    if (pid < 0)
        return pool_printf("no process can be started to verify it: %m");
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        *mismatch = find_mismatch(manifest);
        _exit(0);
    }
    ARRAY_FOR_EACH (layer, manifest->layers)
        if ((flaw = layer_apply(view, layer, spool, keeping, mismatch)))
            break;
    if (flaw)
        kill(pid, SIGKILL);
    waitpid(pid, &status, 0);
    if (*mismatch)
        flaw =
            pool_printf("%s does not match its digest", manifest->layers.items[*mismatch - 1].name);
    munmap((void *)mismatch, sizeof(int));
    return flaw ?: status ? "the process that verified it crashed" : NULL;
}
