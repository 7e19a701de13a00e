#include "subject/image/reference.h"

#include <errno.h>
#include <string.h>

#include "formats/sha256.h"
#include "subject/image/engine.h"

#define ARCHIVE_SIZE_MAX ((off_t)256 << 30) /* Of a packed archive, once it is unpacked. */

struct opener {
    struct image_files *files;
    const struct subject *caller;
    const char *name; /* Of the image to be chosen, or NULL. */
    const char *arch;
    enum keeping keeping;
    struct spool *spool;
};

static const char *open_store(const struct opener *opener, struct view *store)
{
    struct manifest manifest;
    const char *flaw = tar_load() ?: sha256_load()
                           ?: manifest_read(&manifest, store, opener->name, opener->arch);

    if (flaw)
        return flaw;
    *opener->files = (struct image_files){view_new_empty(store), manifest.variables, manifest.cwd};
    return layers_apply(opener->files->view, &manifest, opener->spool, opener->keeping);
}

/* An archive's manifest comes after its layers, so a packed one must first become a plain one. */
static const char *archive_unpack(struct extent *archive, struct spool *spool)
{
    CLEANUP(tar_freep) struct tar *tar = tar_new(*archive, true, NULL);
    struct spooled plain = {.spool = spool};
    struct tar_entry entry;
    int r = tar_next(tar, &entry) < 0 ? -EBADMSG : 0;

    if (r == 0 && !tar_is_packed(tar))
        return NULL;
    if (r == 0 && (r = spooled_keep(&plain, tar, "", 0, ARCHIVE_SIZE_MAX)) == 0)
        *archive = plain.extent;
    return r == -EBADMSG ? tar_error(tar)
           : r == -EFBIG ? "it is over the limit of 256 GiB once it is unpacked"
           : r < 0       ? spool_error(spool, r)
                         : NULL;
}

/* An archive is itself read as a layer. With no manifest it is a root, as from `docker export`. */
static const char *open_archive(const struct opener *opener, int fd)
{
    struct blob archive = {"the archive", {fd, 0, lseek(fd, 0, SEEK_END)}};
    struct view *view = opener->files->view = view_new_empty(opener->caller->view);
    const char *flaw = tar_load() ?: archive_unpack(&archive.extent, opener->spool)
                           ?: layer_apply(view, &archive, opener->spool, KEEP_MOST, NULL);

    if (flaw || manifest_is_in(view))
        return flaw ?: open_store(opener, view);

    /* A tar that is cut between two members reads as a whole one. */
    if (view_exists(view, "/blobs") || view_glob(view, "/", "*/layer.tar").count)
        return "it has layers but no manifest, so it may be cut short";
    return NULL;
}

static const char *open_directory(const struct opener *opener, const char *path)
{
    struct view *view = NULL;
    int r = view_access(opener->caller->view, path, X_OK)
                ?: view_enter(&view, opener->caller->view, path);

    if (r < 0)
        return strerror(-r);
    if (manifest_is_in(view))
        return open_store(opener, view);
    if (view_is_file(view, "/config.json") && view_is_directory(view, "/rootfs") &&
        !view_exists(view, "/usr"))
        return "it is an OCI bundle; name its rootfs";
    opener->files->view = view;
    return NULL;
}

static const char *open_stored(const struct opener *opener, const char *name)
{
    if (opener->caller->root || !engine_takes_name(name))
        return pool_printf("there is no such file%s", subject_root_phrase(opener->caller));

    int fd = spool_open_file(opener->spool);
    const char *complaint = fd < 0 ? NULL : engine_save(opener->caller, name, fd);

    if (complaint)
        return pool_printf("there is no such file, and %s", complaint);
    return fd < 0 ? spool_error(opener->spool, fd) : open_archive(opener, fd);
}

/* Returns the existing path that @reference is or starts with, and sets the name that follows. */
static const char *find_path(struct opener *opener, const char *reference)
{
    struct view *view = opener->caller->view, *inner;
    const char *path = subject_path(opener->caller, reference);

    if (path && view_exists(view, path))
        return path;
    for (const char *colon = reference; (colon = strchr(colon + 1, ':'));) {
        path = subject_path(opener->caller, pool_strndup(reference, (size_t)(colon - reference)));
        if (path && (view_is_file(view, path) ||
                     (view_enter(&inner, view, path) == 0 && manifest_is_in(inner)))) {
            opener->name = colon + 1;
            return path;
        }
    }
    return NULL;
}

static const char *open_reference(struct opener *opener, const char *reference)
{
    const char *path = find_path(opener, reference);

    if (!path)
        return open_stored(opener, reference);
    if (view_is_directory(opener->caller->view, path))
        return open_directory(opener, path);

    int fd = view_open(opener->caller->view, path);
    return fd == -ENODEV ? "it is neither a directory nor a regular file"
           : fd < 0      ? strerror(-fd)
                         : open_archive(opener, fd);
}

const char *image_open(struct image_files *files, const struct subject *caller,
                       const char *reference, const char *arch, enum keeping keeping)
{
    const char *temporary = subject_getenv(caller, "TMPDIR");
    struct spool *spool = spool_new(temporary && *temporary == '/' ? temporary : "/var/tmp");
    struct strings names;

    *files = (struct image_files){0};

    const char *flaw =
        *reference
            ? open_reference(&(struct opener){files, caller, NULL, arch, keeping, spool}, reference)
            : "an empty name names nothing";

    if (!flaw && view_list(files->view, "/", "*", &names) == 0 && !names.count)
        return "it is empty";
    return flaw;
}
