/*
 * Reads a sound ELF file by address, as if it were loaded, through a small cache of pages.
 *
 * Symbol tables run to megabytes, of which a look-up needs a few bytes; libelf would read them
 * whole. Only 64-bit files of this machine's byte order are served, as CUDA exists for no others.
 */
#pragma once

#include "formats/elf.h"

struct elf_image;

/* Takes @fd. Returns NULL if that is negative or the file is of another kind. */
struct elf_image *elf_image_new(const struct elf_file *elf, int fd);
void elf_image_freep(struct elf_image **image);

const struct elf_tables *elf_image_tables(const struct elf_image *image);

/* False if the file does not hold @size bytes at @address. */
bool elf_image_read(struct elf_image *image, uint64_t address, void *data, size_t size);

/* The string at @offset in the dynamic string table, good until the next call; or NULL. */
const char *elf_image_string(struct elf_image *image, uint64_t offset);
