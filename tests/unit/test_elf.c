/* ELF files and their symbols, on the real cmocka library: whole, cut short and damaged. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "common/process.h"
#include "common/text.h"
#include "formats/elf-symbols.h"
#include "formats/fatbin.h"

#define EXPORTED "_cmocka_run_group_tests"

/* Returns a copy in memory of the loaded library that defines @symbol. */
static int copy_library_of(const char *symbol)
{
    CLEANUP(buffer_deinit) struct buffer bytes = {0};
    Dl_info info;

    assert_true(dladdr(dlsym(RTLD_DEFAULT, symbol), &info));

    CLEANUP(fd_closep) int source = open(info.dli_fname, O_RDONLY | O_CLOEXEC);
    int copy = memfd_create("library", MFD_CLOEXEC);
    assert_int_equal(buffer_read_all(&bytes, source, 1 << 26), 0);
    assert_int_equal(fd_write_all(copy, bytes.data, bytes.size), 0);
    return copy;
}

static bool defines(const struct elf_file *elf, int fd, const char *name, const char *version)
{
    CLEANUP(elf_symbols_deinit) struct elf_symbols symbols;
    struct elf_name wanted = elf_name(name, version);

    elf_symbols_init(&symbols, elf, dup(fd));
    return elf_symbols_find(&symbols, &wanted, NULL);
}

static void note_import(void *context, const char *name, const struct elf_version *version)
{
    ARRAY_PUSH(*(struct strings *)context,
               pool_printf("%s@%s", name, version && version->file ? version->file : ""));
}

static struct strings imports_of(const struct elf_file *elf, int fd)
{
    CLEANUP(elf_symbols_deinit) struct elf_symbols symbols;
    struct strings imports = {0};

    elf_symbols_init(&symbols, elf, dup(fd));
    elf_symbols_visit_imports(&symbols, note_import, &imports);
    return imports;
}

static void test_a_real_library(UNUSED void **state)
{
    CLEANUP(fd_closep) int fd = copy_library_of(EXPORTED);
    struct elf_segment section;
    struct elf_file elf;

    assert_int_equal(elf_read(&elf, fd), 0);
    assert_non_null(text_after(elf.soname, "libcmocka.so."));
    assert_true(strings_contain(elf.needed, "libc.so.6"));
    assert_false(elf.is_program);
    assert_int_equal(elf.stack, ELF_STACK_PLAIN);
    assert_non_null(elf_note(&elf, fd, "GNU"));
    assert_null(elf_note(&elf, fd, "GN"));
    assert_int_equal(elf_find_section(fd, ".text", &section), 0);
    assert_int_equal(elf_find_section(fd, ".nv_fatbin", &section), -ENOENT);

    assert_true(defines(&elf, fd, EXPORTED, NULL));
    assert_false(defines(&elf, fd, "malloc", NULL));
    assert_true(strings_contain(imports_of(&elf, fd), "malloc@libc.so.6"));
}

static void test_symbol_versions(UNUSED void **state)
{
    CLEANUP(fd_closep) int fd = copy_library_of("gnu_get_libc_version");
    struct elf_file elf;

    assert_int_equal(elf_read(&elf, fd), 0);
    assert_false(elf.is_program); /* Although it has an interpreter. */
    assert_true(defines(&elf, fd, "getrandom", NULL));
    assert_true(defines(&elf, fd, "getrandom", "GLIBC_2.25"));
    assert_false(defines(&elf, fd, "getrandom", "GLIBC_2.17"));
}

static void test_only_what_is_loaded_must_be_there(UNUSED void **state)
{
    CLEANUP(fd_closep) int fd = copy_library_of(EXPORTED);
    struct elf_segment section;
    struct elf_file elf;

    assert_int_equal(elf_read(&elf, fd), 0);

    const struct elf_segment *last = &elf.loads.items[elf.loads.count - 1];
    off_t end = (off_t)(last->offset + last->size);
    assert_int_equal(ftruncate(fd, end), 0);
    assert_int_equal(elf_read(&elf, fd), 0);
    assert_true(defines(&elf, fd, EXPORTED, NULL));
    assert_int_equal(elf_find_section(fd, ".text", &section), -ENODATA);

    for (off_t size = end - 1; size >= 0; size -= size > 1000 ? 997 : 1) {
        assert_int_equal(ftruncate(fd, size), 0);
        assert_int_equal(elf_read(&elf, fd), -ENOEXEC);
        assert_string_equal(elf.damage, size < SELFMAG ? "is not an ELF file" : "is cut short");
        assert_null(elf.soname);
    }
}

/* Returns whether the file still counts as sound. */
static bool read_everything(int fd)
{
    const void *mark = pool_mark();
    struct elf_file elf;
    struct fatbin fatbin;
    bool sound = elf_read(&elf, fd) == 0;

    assert_true(sound == !elf.damage);
    if (sound) {
        elf_note(&elf, fd, "NVIDIA Corporation");
        defines(&elf, fd, EXPORTED, NULL);
        imports_of(&elf, fd);
        fatbin_read(&fatbin, fd);
    }
    pool_release(mark);
    return sound;
}

/* The headers and the tables of symbols lie in the first pages. */
static void test_damage_is_survived(UNUSED void **state)
{
    CLEANUP(fd_closep) int fd = copy_library_of(EXPORTED);
    const uint32_t damage = 0xfffffff0;
    int refused = 0;

    for (off_t at = 0; at < 8192; at += at < 1024 ? 2 : 28) {
        uint32_t saved;
        assert_int_equal(pread(fd, &saved, sizeof(saved), at), sizeof(saved));
        assert_int_equal(pwrite(fd, &damage, sizeof(damage), at), sizeof(damage));
        refused += !read_everything(fd);
        assert_int_equal(pwrite(fd, &saved, sizeof(saved), at), sizeof(saved));
    }
    assert_in_range(refused, 20, 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_real_library),
        cmocka_unit_test(test_symbol_versions),
        cmocka_unit_test(test_only_what_is_loaded_must_be_there),
        cmocka_unit_test(test_damage_is_survived),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
