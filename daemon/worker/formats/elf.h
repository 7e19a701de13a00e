/* What an ELF file says of itself, read without loading it. Results are in the pool. */
#pragma once

#include <stdint.h>

#include "common/str.h"

struct elf_file {
    bool is_64_bit;
    bool little_endian;
    uint16_t machine; /* EM_* */
    uint16_t type;    /* ET_* */
    const char *soname;
    const char *rpath;
    const char *runpath;
    struct strings needed;
};

/* Reads the headers and the dynamic section. Returns 0, or -ENOEXEC for what is not sound ELF. */
int elf_read(struct elf_file *elf, int fd);
