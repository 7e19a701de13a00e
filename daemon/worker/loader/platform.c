/*
 * Which processor and which C library a tree is for.
 *
 * Distributions compile their own directories into the loader, so these are read out of its file.
 * Only a tree that lacks a loader is judged by its layout.
 */
#include <elf.h>
#include <string.h>

#include "common/version.h"
#include "loader/state.h"
#include "view/input.h"

#define INTERPRETER_SIZE_MAX (8 * 1024 * 1024)
#define VERSION_PHRASE " release version "

static const struct arch arches[] = {
    {"x86_64", EM_X86_64, 0x0303, "x86_64-linux-gnu", "/lib64/ld-linux-x86-64.so.2",
     "ld-musl-x86_64", true},
    {"aarch64", EM_AARCH64, 0x0a03, "aarch64-linux-gnu", "/lib/ld-linux-aarch64.so.1",
     "ld-musl-aarch64", false},
    {"ppc64le", EM_PPC64, 0x0503, "powerpc64le-linux-gnu", "/lib64/ld64.so.2",
     "ld-musl-powerpc64le", false},
    {"riscv64", EM_RISCV, 0x1003, "riscv64-linux-gnu", "/lib/ld-linux-riscv64-lp64d.so.1",
     "ld-musl-riscv64", false},
};

struct loader *loader_new(struct view *view, const char *library_path, const char *cwd,
                          bool foreign_root)
{
    struct loader *loader = POOL_NEW(struct loader);

    *loader = (struct loader){view, library_path, cwd, foreign_root};
    return loader;
}

struct loader *loader_of_subject(const struct subject *subject)
{
    return loader_new(subject->view, subject_getenv(subject, "LD_LIBRARY_PATH"),
                      subject_path(subject, "."), subject->root);
}

const struct arch *arch_of_machine(uint16_t machine)
{
    for (size_t i = 0; i < LENGTH(arches); i++)
        if (arches[i].machine == machine)
            return &arches[i];
    return NULL;
}

const struct arch *arch_native(void)
{
#if defined(__x86_64__)
    return arch_of_machine(EM_X86_64);
#elif defined(__aarch64__)
    return arch_of_machine(EM_AARCH64);
#elif defined(__powerpc64__) && defined(__LITTLE_ENDIAN__)
    return arch_of_machine(EM_PPC64);
#elif defined(__riscv) && __riscv_xlen == 64
    return arch_of_machine(EM_RISCV);
#else
#error "CUDA does not exist for this processor"
#endif
}

static const char *musl_interpreter(const struct arch *arch)
{
    return pool_printf("/lib/%s.so.1", arch->musl_name);
}

static bool has_interpreter(struct view *view, const struct arch *arch)
{
    return view_exists(view, arch->glibc_interpreter) || view_exists(view, musl_interpreter(arch));
}

static bool has_multiarch(struct view *view, const struct arch *arch)
{
    return view_is_directory(view, path_join("/usr/lib", arch->triplet)) ||
           view_is_directory(view, path_join("/lib", arch->triplet));
}

static bool has_cuda_target(struct view *view, const struct arch *arch)
{
    static const char *const parents[] = {"/usr/local", "/opt"};
    const char *pattern = pool_printf("cuda*/targets/%s-linux", arch->name);

    for (size_t i = 0; i < LENGTH(parents); i++)
        if (view_glob(view, parents[i], pattern).count ||
            (arch->machine == EM_AARCH64 &&
             view_glob(view, parents[i], "cuda*/targets/sbsa-linux").count))
            return true;
    return false;
}

static const struct arch *arch_that(struct view *view,
                                    bool (*shows)(struct view *view, const struct arch *arch))
{
    if (shows(view, arch_native()))
        return arch_native();
    for (size_t i = 0; i < LENGTH(arches); i++)
        if (shows(view, &arches[i]))
            return &arches[i];
    return NULL;
}

/* The shell tells best: a tree for cross-compiling has the libraries of two processors. */
static const struct arch *arch_of_tree(struct view *view)
{
    CLEANUP(fd_closep) int fd = view_open(view, "/bin/sh");
    const struct arch *arch = NULL;
    struct elf_file shell;

    if (fd >= 0 && elf_read(&shell, fd) == 0)
        arch = arch_of_machine(shell.machine);
    if (!arch)
        arch = arch_that(view, has_interpreter);
    return arch ? arch : arch_that(view, has_multiarch);
}

const struct arch *platform_arch(struct loader *loader)
{
    if (!loader->arch)
        loader->arch = loader->foreign_root ? arch_of_tree(loader->view) : arch_native();
    if (!loader->arch) {
        const struct arch *target = arch_that(loader->view, has_cuda_target);
        loader->arch = target ? target : arch_native();
        loader->arch_is_guess = true;
    }
    return loader->arch;
}

bool loader_arch_is_guess(struct loader *loader)
{
    platform_arch(loader);
    return loader->arch_is_guess;
}

struct loader *loader_for_arch(const struct loader *loader, size_t index)
{
    if (index >= LENGTH(arches))
        return NULL;

    struct loader *other =
        loader_new(loader->view, loader->library_path, loader->cwd, loader->foreign_root);
    other->arch = &arches[((size_t)(arch_native() - arches) + index) % LENGTH(arches)];
    return other;
}

const char *loader_arch(struct loader *loader)
{
    return platform_arch(loader)->name;
}

const char *loader_triplet(struct loader *loader)
{
    return platform_arch(loader)->triplet;
}

uint32_t loader_cache_flags(struct loader *loader)
{
    return platform_arch(loader)->cache_flags;
}

/* Debian can have musl beside glibc, and Alpine a shim under the name of glibc's loader. */
bool loader_is_musl(struct loader *loader)
{
    const struct arch *arch = platform_arch(loader);

    return view_exists(loader->view, musl_interpreter(arch)) &&
           (!view_exists(loader->view, arch->glibc_interpreter) ||
            view_exists(loader->view, "/etc/alpine-release"));
}

const char *loader_interpreter(struct loader *loader)
{
    const struct arch *arch = platform_arch(loader);

    return loader_is_musl(loader) ? musl_interpreter(arch) : arch->glibc_interpreter;
}

bool loader_wants_executable_stack(struct loader *loader, const struct elf_file *elf)
{
    return elf->stack == ELF_STACK_UNSTATED ? platform_arch(loader)->executable_stack
                                            : elf->stack == ELF_STACK_EXECUTABLE;
}

static bool is_library_directory(const char *text)
{
    size_t size = strspn(text, "/" ALPHANUMERIC "+-._");

    return *text == '/' && !text[size] && text[size - 1] == '/' && strstr(text, "/lib");
}

/* The loader keeps them as a run of strings, each of which starts and ends with a slash. */
static struct strings find_default_dirs(const char *data, size_t size)
{
    const char *end = data + size;
    struct strings dirs = {0};

    for (const char *at = data; !dirs.count && (at = memchr(at, '/', (size_t)(end - at))); at++)
        for (const char *text = at; text < end && is_library_directory(text);
             text += strlen(text) + 1)
            strings_add(&dirs, path_tidy(text));
    return dirs;
}

/* Returns the "2.36" that @text starts with, or NULL. */
static const char *take_version(const char *text)
{
    return text && text_after(text, "2.") ? version_head(version_numbers(text), 2) : NULL;
}

/* The loader has stated its version since 2.33. Until then, its real name did. */
static void read_glibc(struct loader *loader, struct libc *libc)
{
    const char *path = view_real_path(loader->view, platform_arch(loader)->glibc_interpreter);
    size_t size;
    char *data;

    if (!path || input_bytes(loader->view, path, INTERPRETER_SIZE_MAX, &data, &size) < 0)
        return;

    const char *phrase = memmem(data, size, VERSION_PHRASE, strlen(VERSION_PHRASE));
    libc->glibc_version =
        take_version(phrase ? phrase + strlen(VERSION_PHRASE) : text_after(path_name(path), "ld-"));
    libc->default_dirs = find_default_dirs(data, size);
    if (!libc->glibc_version)
        return;

    /* RHEL 8 has glibc-hwcaps in its 2.28. */
    libc->has_levels = version_compare(libc->glibc_version, "2.33") >= 0 ||
                       memmem(data, size, LEVELS_DIR, strlen(LEVELS_DIR));
    libc->has_legacy = version_compare(libc->glibc_version, "2.37") < 0;
    libc->trips_on_files = version_compare(libc->glibc_version, "2.39") < 0;
}

static struct strings guess_default_dirs(struct loader *loader)
{
    const struct arch *arch = platform_arch(loader);
    const char *list = "/lib64:/usr/lib64:/lib:/usr/lib";

    if (has_multiarch(loader->view, arch))
        list = pool_printf("/lib/%s:/usr/lib/%s:/lib:/usr/lib", arch->triplet, arch->triplet);
    else if (text_equal(view_real_path(loader->view, "/usr/lib64"), "/usr/lib"))
        list = "/usr/lib";
    return strings_split(list, ":");
}

static struct strings musl_default_dirs(struct loader *loader)
{
    const char *file = pool_printf("/etc/%s.path", platform_arch(loader)->musl_name);
    const char *text = input_text(loader->view, file);
    struct strings entries = strings_split(text ? text : "/lib:/usr/local/lib:/usr/lib", ":\n");
    struct strings dirs = {0};

    ARRAY_FOR_EACH (entry, entries)
        if (**entry == '/')
            ARRAY_PUSH(dirs, path_tidy(*entry));
    return dirs;
}

const struct libc *platform_libc(struct loader *loader)
{
    if (loader->libc)
        return loader->libc;

    struct libc *libc = POOL_NEW(struct libc);
    loader->libc = libc;
    if (loader_is_musl(loader)) {
        *libc = (struct libc){.default_dirs = musl_default_dirs(loader), .lib = "lib"};
        return libc;
    }

    libc->has_levels = true; /* A glibc of unknown age is taken to be new. */
    read_glibc(loader, libc);
    if (!libc->default_dirs.count)
        libc->default_dirs = guess_default_dirs(loader);
    libc->lib = path_name(libc->default_dirs.items[0]);
    if (text_equal(libc->lib, loader_triplet(loader)))
        libc->lib = path_join("lib", libc->lib);
    return libc;
}

const char *loader_glibc_version(struct loader *loader)
{
    return platform_libc(loader)->glibc_version;
}

struct strings loader_default_dirs(struct loader *loader)
{
    return platform_libc(loader)->default_dirs;
}

bool loader_is_default_dir(struct loader *loader, const char *directory)
{
    const char *real_path = view_real_path(loader->view, directory);

    ARRAY_FOR_EACH (known, loader_default_dirs(loader))
        if (text_equal(view_real_path(loader->view, *known), real_path))
            return true;
    return false;
}
