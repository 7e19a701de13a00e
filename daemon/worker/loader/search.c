/*
 * The loader's search for a name: DT_RPATH, LD_LIBRARY_PATH, DT_RUNPATH, the cache, its own
 * directories. It passes over what it cannot open and what is for another processor, and stops at
 * all else, usable or not. musl puts LD_LIBRARY_PATH first and inherits both kinds of run path.
 */
#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "loader/state.h"
#include "view/input.h"

struct loader_scope {
    const struct loader_scope *parent;
    const struct object *object;
    const char *origin;
    struct search_path run_path;
    const struct search_path *library_dirs;
};

struct search {
    struct loader *loader;
    const char *name;
    bool musl;
    struct loader_hit hit;
};

/* If @text, which follows a dollar sign, starts with the token @name, returns what follows that. */
static const char *after_token(const char *text, const char *name)
{
    bool braced = *text == '{';
    const char *rest = text_after(text + braced, name);

    if (rest && braced)
        return *rest == '}' ? rest + 1 : NULL;
    return rest && !isalnum((unsigned char)*rest) && *rest != '_' ? rest : NULL;
}

/* Returns NULL if @text needs an @origin that is not known. Unknown tokens stay as they are. */
static const char *expand_tokens(struct loader *loader, const char *text, const char *origin)
{
    CLEANUP(buffer_deinit) struct buffer out = {0};

    for (const char *dollar; (dollar = strchr(text, '$'));) {
        const char *value = "$";
        buffer_append(&out, text, (size_t)(dollar - text));
        if ((text = after_token(dollar + 1, "ORIGIN")))
            value = origin;
        else if ((text = after_token(dollar + 1, "LIB")))
            value = platform_libc(loader)->lib;
        else if ((text = after_token(dollar + 1, "PLATFORM")))
            value = hwcaps_platform(loader);
        else
            text = dollar + 1;
        if (!value)
            return NULL;
        buffer_puts(&out, value);
    }
    buffer_puts(&out, text);
    return pool_take(&out);
}

static const char *make_absolute(const struct loader *loader, const char *path)
{
    if (!path || (*path != '/' && !loader->cwd))
        return NULL;
    return path_tidy(*path == '/' ? path : path_join(loader->cwd, path));
}

static const struct search_path *search_path_new(struct loader *loader, const char *text,
                                                 const char *separators, const char *origin)
{
    struct search_path *path = POOL_NEW(struct search_path);
    struct map seen = {0};

    if (!text || !*text)
        return path;

    bool musl = loader_is_musl(loader);
    struct strings entries = strings_split(text, musl ? ":\n" : separators);
    path->reachable = SIZE_MAX;
    ARRAY_FOR_EACH (entry, entries) {
        const char *expanded = expand_tokens(loader, *entry, origin);
        const char *directory = make_absolute(loader, expanded);
        if (!directory || (musl && !**entry))
            continue;

        if (*expanded != '/' && view_is_file(loader->view, directory) &&
            platform_libc(loader)->trips_on_files)
            path->reachable = MINIMUM(path->reachable, path->dirs.count);
        if (!map_get(&seen, directory))
            ARRAY_PUSH(path->dirs, directory);
        map_put(&seen, directory, directory);
    }
    return path;
}

static const struct search_path *library_dirs(struct loader *loader)
{
    if (!loader->library_dirs)
        loader->library_dirs = search_path_new(loader, loader->library_path, ":;", NULL);
    return loader->library_dirs;
}

struct strings loader_library_path(struct loader *loader)
{
    return library_dirs(loader)->dirs;
}

/* A program's $ORIGIN is where it really lies; a library's is where it was found. */
const struct loader_scope *loader_scope_new(struct loader *loader, const struct object *object,
                                            const struct loader_scope *parent)
{
    const struct elf_file *elf = &object->elf;
    const char *origin = path_parent(elf->is_program ? object->real_path : object->path);
    struct loader_scope *scope = POOL_NEW(struct loader_scope);

    *scope = (struct loader_scope){parent, object, origin};
    scope->run_path =
        *search_path_new(loader, elf->runpath ? elf->runpath : elf->rpath, ":", origin);
    if (parent)
        scope->library_dirs = parent->library_dirs;
    else if (elf->is_program)
        scope->library_dirs = search_path_new(loader, loader->library_path, ":;", origin);
    else
        scope->library_dirs = library_dirs(loader);
    return scope;
}

/* Returns whether the search ends at @object. */
static bool search_try(struct search *search, const struct object *object, enum loader_rule rule)
{
    if (!object->error && (object->state != OBJECT_FOREIGN || search->musl)) {
        search->hit.object = object;
        search->hit.rule = rule;
    } else if (object->state != OBJECT_ABSENT && !search->hit.skipped) {
        search->hit.skipped = object;
    }
    return search->hit.object;
}

static bool search_list(struct search *search, const struct search_path *path,
                        enum loader_rule rule)
{
    struct loader *loader = search->loader;

    for (size_t i = 0; i < MINIMUM(path->dirs.count, path->reachable); i++) {
        struct directory *directory = directory_get(loader, path->dirs.items[i]);
        struct strings variants = directory->variants;
        const struct object *object = NULL;

        for (size_t v = 0; directory->exists && v <= variants.count; v++) {
            object = v < variants.count
                         ? loader_examine(loader, path_join(variants.items[v], search->name))
                         : directory_examine(loader, directory, search->name);
            if (object && search_try(search, object, rule)) {
                search->hit.directory = directory->path;
                return true;
            }
        }

        /* Any other error, as from links in a circle, ends this list but not the search. */
        if (object && object->error && object->error != -ENOENT && object->error != -EACCES)
            break;
    }
    return false;
}

static bool search_run_path(struct search *search, const struct loader_scope *scope)
{
    if (!search_list(search, &scope->run_path,
                     scope->object->elf.runpath ? LOADER_RUNPATH : LOADER_RPATH))
        return false;
    search->hit.named_by = scope->object;
    return true;
}

/* The run paths that come before LD_LIBRARY_PATH. */
static bool search_early(struct search *search, const struct loader_scope *scope)
{
    if (search->musl || !scope || scope->object->elf.runpath)
        return false;
    for (; scope; scope = scope->parent)
        if (!scope->object->elf.runpath && search_run_path(search, scope))
            return true;
    return false;
}

/* Those that come after it. */
static bool search_late(struct search *search, const struct loader_scope *scope)
{
    if (!search->musl)
        return scope && scope->object->elf.runpath && search_run_path(search, scope);
    for (; scope; scope = scope->parent)
        if (search_run_path(search, scope))
            return true;
    return false;
}

/* The entries of ld.so.cache that count for this processor, in the loader's order of preference. */

struct match {
    struct ldcache_entry entry;
    unsigned rank;
};

/* The loader ignores a cache that it cannot read, and so does this. */
static const struct ldcache *cache_get(struct loader *loader)
{
    if (loader->cache)
        return loader->cache;

    struct ldcache *cache = POOL_NEW(struct ldcache);
    char *data;
    size_t size;
    if (!loader_is_musl(loader) &&
        input_bytes(loader->view, "/etc/ld.so.cache", LDCACHE_SIZE_MAX, &data, &size) == 0)
        ldcache_init(cache, data, size);
    return loader->cache = cache;
}

/* Finds the next usable entry from *@index on that starts with @size bytes of @prefix. */
static bool cache_next(struct loader *loader, size_t *index, const char *prefix, size_t size,
                       struct match *match)
{
    const struct ldcache *cache = cache_get(loader);

    while (*index < cache->count)
        if (ldcache_get(cache, (*index)++, &match->entry) &&
            strncmp(match->entry.name, prefix, size) == 0 &&
            match->entry.flags == platform_arch(loader)->cache_flags &&
            (match->rank = hwcaps_rank(loader, &match->entry)))
            return true;
    return false;
}

/* The one path that ld.so.cache gives for @name, or NULL. */
static const char *cache_lookup(struct loader *loader, const char *name)
{
    struct match best = {0}, match;

    for (size_t index = 0; cache_next(loader, &index, name, strlen(name) + 1, &match);)
        if (match.rank > best.rank)
            best = match;
    return best.entry.path;
}

struct strings loader_cache_find(struct loader *loader, const char *pattern)
{
    ARRAY(struct match) matches = {0};
    struct strings paths = {0};
    struct match match;

    for (size_t index = 0;
         cache_next(loader, &index, pattern, strcspn(pattern, "*?[\\"), &match);) {
        if (fnmatch(pattern, match.entry.name, 0) != 0)
            continue;

        size_t at = matches.count;
        ARRAY_PUSH(matches, match);
        for (; at && matches.items[at - 1].rank < match.rank &&
               strcmp(matches.items[at - 1].entry.name, match.entry.name) == 0;
             at--)
            matches.items[at] = matches.items[at - 1];
        matches.items[at] = match;
    }
    ARRAY_FOR_EACH (found, matches)
        ARRAY_PUSH(paths, found->entry.path);
    return paths;
}

static bool in_default_dir(struct loader *loader, const char *path)
{
    ARRAY_FOR_EACH (directory, loader_default_dirs(loader))
        if (path_below(path, *directory))
            return true;
    return false;
}

/* The cache gives one path. If that is gone, its other entries of the name are not tried. */
static void search_system(struct search *search, bool no_default_dirs)
{
    struct loader *loader = search->loader;
    const char *cached = cache_lookup(loader, search->name);

    if (cached && !(no_default_dirs && in_default_dir(loader, cached)) &&
        search_try(search, loader_examine(loader, cached), LOADER_CACHE))
        return;
    if (!no_default_dirs)
        search_list(search, &(struct search_path){loader_default_dirs(loader), SIZE_MAX},
                    LOADER_DEFAULT_DIR);
}

struct loader_hit loader_search(struct loader *loader, const struct loader_scope *scope,
                                const char *name)
{
    const char *expanded = expand_tokens(loader, name, scope ? scope->origin : NULL);
    struct search search = {loader, expanded, loader_is_musl(loader)};

    if (!expanded || strchr(expanded, '/')) {
        const char *path = make_absolute(loader, expanded);
        if (path)
            search_try(&search, loader_examine(loader, path), LOADER_PATH);
    } else if (!search_early(&search, scope) &&
               !search_list(&search, scope ? scope->library_dirs : library_dirs(loader),
                            LOADER_LIBRARY_PATH) &&
               !search_late(&search, scope)) {
        search_system(&search, scope && scope->object->elf.no_default_dirs && !search.musl);
    }
    return search.hit;
}

struct loader_hit loader_search_run_paths(struct loader *loader, const struct loader_scope *scope,
                                          const char *name)
{
    struct search search = {loader, name, loader_is_musl(loader)};

    if (!strchr(name, '/') && !search_early(&search, scope))
        search_late(&search, scope);
    return search.hit;
}

const struct object *loader_open(struct loader *loader, const char *soname, enum loader_rule *rule)
{
    struct loader_hit hit = loader_search(loader, NULL, soname);

    if (rule && hit.object)
        *rule = hit.rule;
    return hit.object;
}
