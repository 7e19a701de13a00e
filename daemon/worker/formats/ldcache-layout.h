/* The bytes of ld.so.cache, for its reader and its writer. */
#pragma once

#include <endian.h>
#include <stdint.h>

#define OLD_MAGIC "ld.so-1.7.0"
#define NEW_MAGIC "glibc-ld.so.cache1.1"
#define OWN_BYTE_ORDER (BYTE_ORDER == LITTLE_ENDIAN ? 2 : 3)
#define EXTENSION_MAGIC 0xeaa42174
#define EXTENSION_HWCAPS 1
#define HWCAP_NAMED (1U << 30) /* In the upper half, whose low bits are then the ISA level. */
#define HWCAP_LEVEL_MASK 0x3ffU

struct old_header {
    char magic[12];
    uint32_t count;
};

struct new_header {
    char magic[20];
    uint32_t count;
    uint32_t strings_size;
    uint8_t byte_order;
    uint32_t extension;
    uint32_t unused[3];
};

/* The old form has only what precedes os_version. */
struct raw_entry {
    uint32_t flags, name, path, os_version;
    uint64_t hwcap;
};

struct extension {
    uint32_t tag, flags, offset, size;
};
