/* A model of glibc's dynamic loader in a view: which file it would open, without opening any. */
#pragma once

#include "formats/elf.h"
#include "subject/subject.h"

struct loader;

enum object_state {
    OBJECT_OK,
    OBJECT_ABSENT,
    OBJECT_DANGLING,   /* A link that leads nowhere, or in a circle. */
    OBJECT_UNREADABLE, /* Permission, or an I/O error. */
    OBJECT_NOT_A_FILE,
    OBJECT_EMPTY,
    OBJECT_DAMAGED, /* Not ELF, cut short, or not a shared library. */
    OBJECT_FOREIGN, /* For another processor or word size. */
};

/* A path that might hold a shared library. */
struct object {
    const char *path;
    const char *real_path; /* NULL if absent or dangling. */
    enum object_state state;
    const char *problem; /* For people, such as "is empty". NULL if the state is OBJECT_OK. */
    struct stat stat;
    struct elf_file elf; /* For OBJECT_OK and OBJECT_FOREIGN, or if elf.is_program is set. */
    int error;           /* The negative errno that opening it gives, or 0. */
};

enum loader_rule {
    LOADER_RPATH,
    LOADER_LIBRARY_PATH,
    LOADER_RUNPATH,
    LOADER_CACHE,
    LOADER_DEFAULT_DIR,
    LOADER_PATH, /* The name had a slash, so there was no search. */
};

/*
 * @library_path is LD_LIBRARY_PATH and @cwd is where its relative entries start; both may be NULL.
 * The processor is this machine's unless @foreign_root is set and the tree shows another. Cheap:
 * nothing is read until it is needed.
 */
struct loader *loader_new(struct view *view, const char *library_path, const char *cwd,
                          bool foreign_root);

/* The loader that a program of @subject would get, under its LD_LIBRARY_PATH. */
struct loader *loader_of_subject(const struct subject *subject);

/* "x86_64" or "aarch64", and so on. */
const char *loader_arch(struct loader *loader);

/* Whether the tree has no shell, loader or multiarch directory to show its processor. */
bool loader_arch_is_guess(struct loader *loader);

/*
 * A fresh loader like @loader, for the processor at @index among all that CUDA exists for. This
 * machine's is the first. NULL past the last.
 */
struct loader *loader_for_arch(const struct loader *loader, size_t index);

/* Debian's name for its directories, such as "x86_64-linux-gnu". */
const char *loader_triplet(struct loader *loader);

/* The tree's version of glibc, such as "2.36"; NULL if it has none or does not show it. */
const char *loader_glibc_version(struct loader *loader);

/* Whether the tree's loader is musl's, which has other directories and reads no cache. */
bool loader_is_musl(struct loader *loader);

/* The path at which programs of this tree expect the loader itself. */
const char *loader_interpreter(struct loader *loader);

/* Whether @elf asks for an executable stack, by its flag or by this processor's default. */
bool loader_wants_executable_stack(struct loader *loader, const struct elf_file *elf);

/* Never NULL. Each file is read once. */
const struct object *loader_examine(struct loader *loader, const char *path);

/* Whether the usable @object is a link-time stub: NVIDIA's, wherever it lies, or one made alike. */
bool loader_is_stub(struct loader *loader, const struct object *object);

/* Whether the usable @object defines the dynamic symbol @name. */
bool loader_exports(struct loader *loader, const struct object *object, const char *name);

/* The body of the usable @object's ELF note whose owner is @owner, as text; NULL if it has none. */
const char *loader_note(struct loader *loader, const struct object *object, const char *owner);

/* The directories of LD_LIBRARY_PATH, absolute and in order. */
struct strings loader_library_path(struct loader *loader);

/* The loader's built-in directories, in order. */
struct strings loader_default_dirs(struct loader *loader);

/* The directories that the loader tries for @directory: those for this processor, then itself. */
struct strings loader_variants(struct loader *loader, const char *directory);

/* The flags by which ld.so.cache marks a library for this processor. */
uint32_t loader_cache_flags(struct loader *loader);

/* Whether the existing @directory is one of those, once links are followed. */
bool loader_is_default_dir(struct loader *loader, const char *directory);

/*
 * The paths in ld.so.cache, for this processor, whose name matches the fnmatch(3) @pattern. Those
 * of one name are in the loader's order of preference.
 */
struct strings loader_cache_find(struct loader *loader, const char *pattern);

/*
 * Returns the file at which dlopen(@soname) from a plain program would stop, usable or not, and
 * sets *@rule unless that is NULL. Returns NULL if it would find none.
 */
const struct object *loader_open(struct loader *loader, const char *soname, enum loader_rule *rule);

/* What a loaded file adds to the search for the libraries that it needs or opens. */
struct loader_scope;

/* @parent is the scope of the file that had @object loaded, or NULL for the first file. */
const struct loader_scope *loader_scope_new(struct loader *loader, const struct object *object,
                                            const struct loader_scope *parent);

struct loader_hit {
    const struct object *object; /* Usable or not. NULL if the search found nothing. */
    enum loader_rule rule;
    const char *directory;         /* The entry of a search path that led there, or NULL. */
    const struct object *named_by; /* Whose run path that entry is in, or NULL. */
    const struct object *skipped;  /* The first foreign, dangling or unreadable file on the way. */
};

/* Searches for @name on behalf of @scope; NULL is a plain program. What is loaded plays no part. */
struct loader_hit loader_search(struct loader *loader, const struct loader_scope *scope,
                                const char *name);

/* Searches only the run paths of @scope, to learn which copy the file was shipped with. */
struct loader_hit loader_search_run_paths(struct loader *loader, const struct loader_scope *scope,
                                          const char *name);
