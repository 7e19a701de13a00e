#include "resolve/link/binding.h"

#include <string.h>

#include "formats/elf-symbols.h"
#include "view/input.h"

#define IMPORT_BYTES_MAX (16 * 1024 * 1024)

/* A symbol that at least one file needs. */
struct import {
    struct elf_name name;
    struct import *other_version;
    const struct object *first_user; /* A program's copy of a variable does not serve itself. */
    bool bound;
};

/* A file that was found to define a symbol. */
struct definer {
    const struct object *object;
    const char *version;
};

struct use {
    const struct import *import;
    const char *file; /* The one that its version belongs to, or NULL. */
};

struct member {
    const struct library *library;
    struct elf_versions versions;
    ARRAY(struct use) uses;
};

struct binding {
    struct inspection *inspection;
    ARRAY(struct member *) members;
    struct map members_by_path;
    struct map imports;
    ARRAY(struct import *) unbound;
    size_t import_bytes;
    bool complete; /* Every library that is needed would load. */
    struct shortfalls shortfalls;
};

static void symbols_open(struct elf_symbols *symbols, const struct inspection *inspection,
                         const struct object *object)
{
    elf_symbols_init(symbols, &object->elf, view_open(inspection->view, object->path));
}

static const struct import *binding_import(struct binding *binding, const struct library *user,
                                           const char *name, const char *version)
{
    struct import *first = map_get(&binding->imports, name);

    for (const struct import *import = first; import; import = import->other_version)
        if (text_equal(import->name.version, version))
            return import;

    struct import *import = POOL_NEW(struct import);
    *import = (struct import){elf_name(pool_strdup(name), version), first, user->hit.object};
    binding->import_bytes += sizeof(*import) + strlen(name);
    map_put(&binding->imports, import->name.name, import);
    ARRAY_PUSH(binding->unbound, import);
    return import;
}

static bool is_pythons(const char *name)
{
    return text_after(name, "Py") || text_after(name, "_Py");
}

static void note_import(void *context, const char *name, const struct elf_version *version)
{
    struct binding *binding = context;
    struct member *member = binding->members.items[binding->members.count - 1];

    /* The interpreter defines these for all that it opens. */
    if (is_pythons(name) && !binding->inspection->file->hit.object->elf.is_program)
        return;
    if (input_count_fits(member->library->path, binding->import_bytes, IMPORT_BYTES_MAX,
                         "bytes of needed symbols"))
        ARRAY_PUSH(member->uses,
                   {binding_import(binding, member->library, name, version ? version->name : NULL),
                    version ? version->file : NULL});
}

static void binding_gather(struct binding *binding, const struct library *library)
{
    CLEANUP(elf_symbols_deinit) struct elf_symbols symbols;
    struct member *member = POOL_NEW(struct member);

    symbols_open(&symbols, binding->inspection, library->hit.object);
    *member = (struct member){library, symbols.versions};
    ARRAY_PUSH(binding->members, member);
    map_put(&binding->members_by_path, library->path, member);
    elf_symbols_visit_imports(&symbols, note_import, binding);
}

static const struct definer *definer_new(const struct object *object, const char *version)
{
    struct definer *definer = POOL_NEW(struct definer);

    *definer = (struct definer){object, version};
    return definer;
}

/* Most of an extension's imports are those of the last one, and need not be looked up again. */
static void binding_offer_known(struct binding *binding, const struct map *in_scope)
{
    size_t kept = 0;

    ARRAY_FOR_EACH (at, binding->unbound) {
        struct import *import = *at;
        const struct definer *known =
            map_get(&binding->inspection->resolver->definers, import->name.name);

        import->bound = known && known->object != import->first_user &&
                        text_equal(known->version, import->name.version) &&
                        map_get(in_scope, known->object->path);
        if (!import->bound)
            binding->unbound.items[kept++] = import;
    }
    binding->unbound.count = kept;
}

static void binding_offer(struct binding *binding, const struct object *object)
{
    CLEANUP(elf_symbols_deinit) struct elf_symbols symbols = {0};
    size_t kept = 0;

    if (!binding->unbound.count)
        return;
    symbols_open(&symbols, binding->inspection, object);
    ARRAY_FOR_EACH (at, binding->unbound) {
        struct import *import = *at;
        import->bound =
            import->first_user != object && elf_symbols_find(&symbols, &import->name, NULL);
        if (import->bound)
            map_put(&binding->inspection->resolver->definers, import->name.name,
                    definer_new(object, import->name.version));
        else
            binding->unbound.items[kept++] = import;
    }
    binding->unbound.count = kept;
}

/* A library may lean on the C library of whatever program opens it. */
static void binding_offer_host(struct binding *binding)
{
    static const char *const names[] = {"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0"};
    struct loader *loader = binding->inspection->resolver->loader;

    for (size_t i = 0; i <= LENGTH(names) && binding->unbound.count; i++) {
        const struct object *object =
            loader_open(loader, i < LENGTH(names) ? names[i] : loader_interpreter(loader), NULL);
        if (object && object->state == OBJECT_OK)
            binding_offer(binding, object);
    }
}

/* Of a file that defines no versions at all, the loader only warns. */
static bool lacks_version(struct elf_versions versions, const char *name)
{
    bool defines_any = false;

    ARRAY_FOR_EACH (version, versions) {
        if (!version->file && text_equal(version->name, name))
            return false;
        defines_any |= !version->file;
    }
    return defines_any;
}

/* A file whose imports are not judged is opened only when another asks for its versions. */
static const struct member *binding_member(struct binding *binding, const struct library *library)
{
    struct member *member = map_get(&binding->members_by_path, library->path);

    if (!member) {
        CLEANUP(elf_symbols_deinit) struct elf_symbols symbols;

        symbols_open(&symbols, binding->inspection, library->hit.object);
        member = POOL_NEW(struct member);
        *member = (struct member){library, symbols.versions};
        map_put(&binding->members_by_path, library->path, member);
    }
    return member;
}

static const struct member *binding_provider(struct binding *binding, const struct library *user,
                                             const char *file)
{
    for (size_t i = 0; file && i < user->needs.count; i++)
        if (text_equal(user->hit.object->elf.needed.items[i], file) && user->needs.items[i]->scope)
            return binding_member(binding, user->needs.items[i]);
    return NULL;
}

static void binding_report(struct binding *binding, struct shortfall kind, const char *name)
{
    ARRAY_FOR_EACH (shortfall, binding->shortfalls) {
        if (shortfall->user == kind.user && shortfall->provider == kind.provider &&
            shortfall->of_versions == kind.of_versions) {
            ARRAY_PUSH(shortfall->names, name);
            return;
        }
    }
    ARRAY_PUSH(kind.names, name);
    ARRAY_PUSH(binding->shortfalls, kind);
}

static void binding_judge_versions(struct binding *binding, const struct member *member)
{
    ARRAY_FOR_EACH (version, member->versions) {
        const struct member *provider = binding_provider(binding, member->library, version->file);
        if (provider && !version->weak && lacks_version(provider->versions, version->name))
            binding_report(binding, (struct shortfall){member->library, provider->library, true},
                           version->name);
    }
}

static void binding_judge_symbols(struct binding *binding, const struct member *member)
{
    bool complete = binding->complete;

    ARRAY_FOR_EACH (use, member->uses) {
        const struct elf_name *name = &use->import->name;
        if (use->import->bound)
            continue;

        const struct member *provider = binding_provider(binding, member->library, use->file);
        if (provider ? lacks_version(provider->versions, name->version) : !complete)
            continue;
        binding_report(binding,
                       (struct shortfall){member->library, provider ? provider->library : NULL},
                       name->name);
    }
}

typedef ARRAY(const struct library *) library_list;

static void list_add(library_list *list, struct map *seen, const struct library *library)
{
    const char *key = library->path ?: library->name;

    if (!map_get(seen, key))
        ARRAY_PUSH(*list, library);
    map_put(seen, key, library);
}

/* The libraries of @inspection, and those of its base that they need, the nearest first. */
static library_list libraries_in_scope(const struct inspection *inspection, struct map *seen)
{
    library_list list = {0};

    ARRAY_FOR_EACH (library, inspection->libraries)
        list_add(&list, seen, *library);
    for (size_t i = 0; i < list.count; i++) {
        const struct library *user = list.items[i];

        ARRAY_FOR_EACH (need, user->needs)
            list_add(&list, seen, *need);
    }
    return list;
}

static void binding_offer_all(struct binding *binding)
{
    const struct inspection *base = binding->inspection->base;
    struct map seen = {0};
    library_list list = libraries_in_scope(binding->inspection, &seen);

    binding->complete = true;
    ARRAY_FOR_EACH (library, list)
        binding->complete &= (*library)->scope != NULL;

    /* A framework may have opened any of its libraries with RTLD_GLOBAL. */
    for (size_t i = 0; base && i < base->libraries.count; i++)
        list_add(&list, &seen, base->libraries.items[i]);
    binding_offer_known(binding, &seen);
    ARRAY_FOR_EACH (library, list)
        if ((*library)->scope)
            binding_offer(binding, (*library)->hit.object);
    if (!binding->inspection->file->hit.object->elf.is_program)
        binding_offer_host(binding);
}

struct shortfalls binding_find_shortfalls(struct inspection *inspection)
{
    struct binding binding = {inspection};

    ARRAY_FOR_EACH (library, inspection->libraries)
        if ((*library)->scope && !(*library)->bound_elsewhere)
            binding_gather(&binding, *library);
    binding_offer_all(&binding);

    ARRAY_FOR_EACH (member, binding.members) {
        if (!loader_is_musl(inspection->resolver->loader))
            binding_judge_versions(&binding, *member);
        binding_judge_symbols(&binding, *member);
    }
    return binding.shortfalls;
}

bool binding_is_met_by(struct inspection *inspection, const struct shortfall *shortfall,
                       const struct object *object)
{
    CLEANUP(elf_symbols_deinit) struct elf_symbols symbols;

    symbols_open(&symbols, inspection, object);
    ARRAY_FOR_EACH (text, shortfall->names) {
        struct elf_name name = elf_name(*text, NULL);
        if (shortfall->of_versions ? lacks_version(symbols.versions, *text)
                                   : !elf_symbols_find(&symbols, &name, NULL))
            return false;
    }
    return true;
}
