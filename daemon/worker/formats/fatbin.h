/*
 * The GPU code in an ELF file's .nv_fatbin section, by its headers alone.
 *
 * The section is a run of containers, one for each translation unit. A container holds the same
 * kernels several times over, once for each architecture, and the driver picks one entry from it.
 * NVIDIA does not document the format; cuobjdump is the reference.
 */
#pragma once

#include "formats/elf.h"

enum fatbin_kind {
    FATBIN_PTX = 1,
    FATBIN_CUBIN = 2,
    FATBIN_LTO = 8, /* For nvJitLink. The driver cannot run it. */
};

struct fatbin_entry {
    uint16_t arch;        /* 86 is compute capability 8.6. */
    uint16_t ptx_version; /* 84 is PTX 8.4. Zero for the other kinds. */
    uint8_t kind;
    char suffix; /* 'a', 'f' or NUL. */
};

/* A range of fatbin->entries. */
struct fatbin_container {
    uint32_t first;
    uint32_t count;
    bool has_kernels; /* False for such as the empty one that nvcc adds when it links. */
};

struct fatbin {
    ARRAY(struct fatbin_entry) entries;
    ARRAY(struct fatbin_container) containers;
};

/*
 * Reads into the pool; a file without the section has no containers. Returns 0, -ENODATA for a file
 * without section headers, or -EBADMSG for a damaged section; on failure there are no containers.
 */
int fatbin_read(struct fatbin *fatbin, int fd);

/* Such as "sm_90a", "compute_80" or "lto_75". */
const char *fatbin_entry_name(const struct fatbin_entry *entry);
