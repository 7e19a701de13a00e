/* What the parts of the loader's model share. Private to loader/. */
#pragma once

#include "formats/ldcache.h"
#include "loader/loader.h"

#define LEVELS_DIR "glibc-hwcaps"

/* A processor that CUDA exists for. All are 64-bit and little-endian. */
struct arch {
    const char *name;
    uint16_t machine;
    uint32_t cache_flags;
    const char *triplet;
    const char *glibc_interpreter;
    const char *musl_name;
    bool executable_stack; /* For a file that does not say. */
};

/* What was compiled into the tree's loader. */
struct libc {
    const char *glibc_version;
    struct strings default_dirs;
    const char *lib;     /* $LIB */
    bool has_levels;     /* It searches glibc-hwcaps. */
    bool has_legacy;     /* It searches tls, haswell and the like. */
    bool trips_on_files; /* A relative entry that names a file ends a search path. */
};

struct search_path {
    struct strings dirs;
    size_t reachable; /* The loader gives the list up after this many. */
};

/* The pointers are NULL until they are needed. */
struct loader {
    struct view *view;
    const char *library_path;
    const char *cwd;
    bool foreign_root;

    const struct arch *arch;
    bool arch_is_guess;
    const struct libc *libc;
    const struct processor *processor;
    const struct ldcache *cache;
    const struct search_path *library_dirs;
    struct map by_path;
    struct map by_real_path;
    struct map stubs;
    struct map directories;
};

/* directory.c */

struct directory {
    const char *path;
    bool exists;
    struct strings variants; /* From hwcaps_variants(). */
    size_t lookups_left;     /* Before it is listed. */
    bool is_listed;
    struct map names;
};

struct directory *directory_get(struct loader *loader, const char *path);

/* Like loader_examine() for the file @name in @directory, but it may give NULL for an absent one.
 */
const struct object *directory_examine(struct loader *loader, struct directory *directory,
                                       const char *name);

/* platform.c */
const struct arch *arch_native(void);
const struct arch *arch_of_machine(uint16_t machine);
const struct arch *platform_arch(struct loader *loader);
const struct libc *platform_libc(struct loader *loader);

/* hwcaps.c: the subdirectories for particular processors. */

/* $PLATFORM */
const char *hwcaps_platform(struct loader *loader);

/* The existing subdirectories that the loader tries before @directory itself, in order. */
struct strings hwcaps_variants(struct loader *loader, const char *directory);

/* Among entries of one name, the loader takes the first of the highest rank; never one of 0. */
unsigned hwcaps_rank(struct loader *loader, const struct ldcache_entry *entry);
