#include "formats/tar.h"

#include <dlfcn.h>
#include <stdint.h>
#include <string.h>

#include "common/pool.h"

/* From archive.h. */
#define ARCHIVE_EOF 1
#define ARCHIVE_OK 0
#define ARCHIVE_WARN (-20)

#define BLOCK_SIZE (128 * 1024)

typedef ssize_t read_callback(void *archive, void *data, const void **block);
typedef int64_t skip_callback(void *archive, void *data, int64_t count);

/* clang-format off */
#define FUNCTIONS(F) \
    F(void *, archive_read_new, void) \
    F(int, archive_read_free, void *) \
    F(int, archive_read_support_filter_gzip, void *) \
    F(int, archive_read_support_filter_zstd, void *) \
    F(int, archive_read_support_format_empty, void *) \
    F(int, archive_read_support_format_raw, void *) \
    F(int, archive_read_support_format_tar, void *) \
    F(int, archive_read_open2, void *, void *, void *, read_callback *, skip_callback *, void *) \
    F(int, archive_read_next_header, void *, void **) \
    F(ssize_t, archive_read_data, void *, void *, size_t) \
    F(int, archive_filter_count, void *) \
    F(int64_t, archive_filter_bytes, void *, int) \
    F(const char *, archive_error_string, void *) \
    F(const char *, archive_entry_pathname, void *) \
    F(const char *, archive_entry_symlink, void *) \
    F(const char *, archive_entry_hardlink, void *) \
    F(mode_t, archive_entry_mode, void *) \
    F(int64_t, archive_entry_size, void *) \
    F(int, archive_entry_sparse_count, void *)

#define DECLARE(type, name, ...) type (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
#define BIND(type, name, ...) && (*(void **)&lib.name = dlsym(library, #name))
/* clang-format on */

static struct {
    FUNCTIONS(DECLARE)
} lib;

struct tar {
    void *archive;
    off_t start;
    struct extent rest;
    const volatile int *stop;
    bool opened;
    char block[BLOCK_SIZE];
};

/* A libarchive that was built without a filter would run a program in its place. */
static bool add_filters(void *archive)
{
    return lib.archive_read_support_filter_gzip(archive) == ARCHIVE_OK &&
           lib.archive_read_support_filter_zstd(archive) == ARCHIVE_OK;
}

const char *tar_load(void)
{
    void *library = dlopen("libarchive.so.13", RTLD_NOW);

    if (!(library FUNCTIONS(BIND)))
        return "libarchive 3.3.3 or later is not installed (the package libarchive13 or "
               "libarchive)";

    void *archive = lib.archive_read_new();
    bool able = archive && add_filters(archive);

    lib.archive_read_free(archive);
    return able ? NULL : "the installed libarchive was built without zlib or zstd";
}

static ssize_t on_read(UNUSED void *archive, void *data, const void **block)
{
    struct tar *tar = data;
    ssize_t size = pread(tar->rest.fd, tar->block, MINIMUM(BLOCK_SIZE, (size_t)tar->rest.size),
                         tar->rest.offset);

    if (size < 0 || (tar->stop && *tar->stop))
        return -1;
    tar->rest.offset += size;
    tar->rest.size -= size;
    *block = tar->block;
    return size;
}

static int64_t on_skip(UNUSED void *archive, void *data, int64_t count)
{
    struct tar *tar = data;

    count = MINIMUM(count, tar->rest.size);
    tar->rest.offset += count;
    tar->rest.size -= count;
    return count;
}

struct tar *tar_new(struct extent extent, bool whole, const volatile int *stop)
{
    struct tar *tar = calloc(1, sizeof(*tar));

    if (!tar || !(tar->archive = lib.archive_read_new()))
        pool_exhausted();
    tar->start = extent.offset;
    tar->rest = extent;
    tar->stop = stop;
    add_filters(tar->archive);
    lib.archive_read_support_format_empty(tar->archive);
    (whole ? lib.archive_read_support_format_raw
           : lib.archive_read_support_format_tar)(tar->archive);
    tar->opened =
        lib.archive_read_open2(tar->archive, tar, NULL, on_read, on_skip, NULL) == ARCHIVE_OK;
    return tar;
}

void tar_freep(struct tar **tar)
{
    if (*tar)
        lib.archive_read_free((*tar)->archive);
    free(*tar);
    *tar = NULL;
}

bool tar_is_packed(struct tar *tar)
{
    return lib.archive_filter_count(tar->archive) > 1;
}

/* A name that is not ASCII gives a warning in our locale, and then comes as its bytes. */
int tar_next(struct tar *tar, struct tar_entry *entry)
{
    void *header = NULL;
    int r = tar->opened ? lib.archive_read_next_header(tar->archive, &header) : -1;

    if (r != ARCHIVE_OK && r != ARCHIVE_WARN)
        return r == ARCHIVE_EOF ? 0 : -1;

    bool in_place = !tar_is_packed(tar) && !lib.archive_entry_sparse_count(header);

    *entry = (struct tar_entry){
        .path = lib.archive_entry_pathname(header) ?: "",
        .target = lib.archive_entry_symlink(header),
        .hard_link = lib.archive_entry_hardlink(header),
        .mode = lib.archive_entry_mode(header),
        .size = MAXIMUM(lib.archive_entry_size(header), 0),
        .offset = in_place ? tar->start + lib.archive_filter_bytes(tar->archive, 0) : -1,
    };
    return 1;
}

ssize_t tar_read(struct tar *tar, void *data, size_t size)
{
    ssize_t count = lib.archive_read_data(tar->archive, data, size);

    return MAXIMUM(count, -1);
}

const char *tar_error(struct tar *tar)
{
    const char *text = lib.archive_error_string(tar->archive) ?: "it cannot be read";

    return strcasestr(text, "truncated") ? "it is cut short" : pool_strdup(text);
}
