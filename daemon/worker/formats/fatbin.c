#include "formats/fatbin.h"

#include <errno.h>
#include <string.h>

#define CONTAINER_MAGIC 0xba55ed50
#define ALIGNMENT 8
#define HEADERS_MAX (1 << 18) /* cuBLASLt has some 9,000. */

#define FLAG_ARCH_SPECIFIC 0x100000
#define FLAG_FAMILY_SPECIFIC 0x200000

/* A cubin without code is only section names and notes. The smallest kernel adds a kilobyte. */
#define BARE_CUBIN_MIN 512
#define BARE_CUBIN_MAX 2048
#define SMALL_CUBIN_MAX 4096

struct container_header {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t size;
};

struct entry_header {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t size;
    uint32_t compressed_size, extra_offset;
    uint16_t minor, major;
    uint32_t arch, name_offset, name_size;
    uint64_t flags, unused, plain_size;
};

struct reading {
    struct fatbin *fatbin;
    int fd;
    uint64_t at;
    size_t headers;
};

static bool read_header(struct reading *reading, uint64_t end, void *header, size_t size)
{
    return ++reading->headers <= HEADERS_MAX && size <= end - reading->at &&
           pread(reading->fd, header, size, (off_t)reading->at) == (ssize_t)size;
}

static bool fits(const struct reading *reading, uint64_t end, uint64_t header_size, uint64_t size)
{
    return header_size <= end - reading->at && size <= end - reading->at - header_size;
}

/* A compressed cubin is judged by its size, a plain one by the names of its sections. */
static bool cubin_is_bare(const struct reading *reading, const struct entry_header *header)
{
    char cubin[SMALL_CUBIN_MAX];

    if (header->compressed_size)
        return header->plain_size >= BARE_CUBIN_MIN && header->plain_size <= BARE_CUBIN_MAX;
    return header->size <= sizeof(cubin) &&
           pread(reading->fd, cubin, header->size, (off_t)(reading->at + header->header_size)) ==
               (ssize_t)header->size &&
           memmem(cubin, header->size, ".shstrtab", strlen(".shstrtab")) &&
           !memmem(cubin, header->size, ".text.", strlen(".text."));
}

static struct fatbin_entry entry_of(const struct entry_header *header)
{
    struct fatbin_entry entry = {.arch = (uint16_t)header->arch, .kind = (uint8_t)header->kind};

    if (header->kind == FATBIN_PTX)
        entry.ptx_version = (uint16_t)(header->major * 10 + header->minor);
    if (header->flags & FLAG_ARCH_SPECIFIC)
        entry.suffix = 'a';
    else if (header->flags & FLAG_FAMILY_SPECIFIC)
        entry.suffix = 'f';
    return entry;
}

static bool read_entries(struct reading *reading, uint64_t end)
{
    struct fatbin *fatbin = reading->fatbin;
    struct fatbin_container container = {.first = (uint32_t)fatbin->entries.count};
    bool has_ptx = false, has_cubin = false;
    struct entry_header header;

    for (; reading->at < end; reading->at += header.header_size + header.size) {
        if (!read_header(reading, end, &header, sizeof(header)) ||
            header.header_size < sizeof(header) ||
            !fits(reading, end, header.header_size, header.size))
            return false;
        if (header.kind != FATBIN_PTX && header.kind != FATBIN_CUBIN && header.kind != FATBIN_LTO)
            continue;

        ARRAY_PUSH(fatbin->entries, entry_of(&header));
        container.count++;
        has_ptx |= header.kind == FATBIN_PTX;
        has_cubin |= header.kind == FATBIN_CUBIN;
        if (header.kind == FATBIN_CUBIN && !container.has_kernels)
            container.has_kernels = !cubin_is_bare(reading, &header);
    }
    container.has_kernels |= has_ptx && !has_cubin;
    ARRAY_PUSH(fatbin->containers, container);
    return true;
}

static bool read_container(struct reading *reading, uint64_t end)
{
    struct container_header header;

    if (!read_header(reading, end, &header, sizeof(header)))
        return false;
    if (!header.magic) {
        reading->at += ALIGNMENT;
        return true;
    }
    if (header.magic != CONTAINER_MAGIC || header.header_size < sizeof(header) ||
        !fits(reading, end, header.header_size, header.size))
        return false;
    reading->at += header.header_size;
    return read_entries(reading, reading->at + header.size);
}

int fatbin_read(struct fatbin *fatbin, int fd)
{
    struct elf_segment section;
    int r = elf_find_section(fd, ".nv_fatbin", &section);

    *fatbin = (struct fatbin){0};
    if (r < 0)
        return r == -ENOENT ? 0 : r;
    if (section.offset > INT64_MAX || section.size > INT64_MAX - section.offset)
        return -EBADMSG;

    struct reading reading = {fatbin, fd, section.offset};
    uint64_t end = section.offset + section.size;
    while (end - reading.at >= sizeof(struct container_header)) {
        if (!read_container(&reading, end)) {
            *fatbin = (struct fatbin){0};
            return -EBADMSG;
        }
    }
    return 0;
}

const char *fatbin_entry_name(const struct fatbin_entry *entry)
{
    const char *prefix = entry->kind == FATBIN_CUBIN ? "sm"
                         : entry->kind == FATBIN_PTX ? "compute"
                                                     : "lto";

    return pool_printf("%s_%u%.1s", prefix, entry->arch, &entry->suffix);
}
