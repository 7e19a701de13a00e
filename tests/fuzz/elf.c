/* Our use of libelf, and our own reading of symbol tables. */
#include "formats/elf-symbols.h"
#include "tests/fuzz/fuzz.h"

static void import_look_up(void *symbols, const char *text, const struct elf_version *version)
{
    struct elf_name name = elf_name(pool_strdup(text), version ? version->name : NULL);

    elf_symbols_find(symbols, &name, NULL);
}

static void fuzz(const char *text, size_t size)
{
    CLEANUP(fd_closep) int fd = file_of(text, size);
    struct elf_name name = elf_name("cuInit", NULL);
    struct elf_symbols symbols;
    struct elf_segment where;
    struct elf_file elf;

    if (elf_read(&elf, fd) < 0)
        return;
    elf_note(&elf, fd, "NVIDIA Corporation");
    elf_symbols_init(&symbols, &elf, fd_take(&fd));
    if (elf_symbols_find(&symbols, &name, &where) && elf_locate(&elf, where.address, &where))
        REQUIRE(where.offset <= size && where.size <= size - where.offset);
    elf_symbols_visit_imports(&symbols, import_look_up, &symbols);
    elf_symbols_deinit(&symbols);
}
