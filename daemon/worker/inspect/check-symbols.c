/* Problems with symbols and their versions: which library is to blame, and which copy would do. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "common/text.h"
#include "inspect/binding.h"
#include "inspect/checks.h"

#define NAMES_SHOWN 3
#define NAMES_KEPT 100

static const char *names_text(struct strings names)
{
    const char *text =
        strings_join((struct strings){names.items, MINIMUM(names.count, NAMES_SHOWN)}, ", ");

    if (names.count <= NAMES_SHOWN)
        return text;
    return pool_printf("%s and %zu more", text, names.count - NAMES_SHOWN);
}

/* How much of @symbol is the prefix of @library's functions, such as "nccl"; 0 if it is not. */
static size_t prefix_length(const struct library *library, const char *symbol)
{
    const char *name = library->component ? library->component->name : NULL;

    symbol += strspn(symbol, "_");
    if (text_equal(name, "cuda"))
        return text_after(symbol, "cu") && isupper((unsigned char)symbol[2]) ? 2 : 0;
    if (text_equal(name, "cudart"))
        name = "cuda";
    return name && strncasecmp(symbol, name, strlen(name)) == 0 ? strlen(name) : 0;
}

/*
 * An unversioned symbol does not say where it comes from. Blame the library whose shipped copy has
 * it, or else the CUDA library whose functions are so named.
 */
static const struct library *guess_provider(struct inspection *inspection,
                                            const struct shortfall *shortfall)
{
    struct loader *loader = resolver_loader(inspection->resolver);
    const char *symbol = shortfall->names.items[0];
    const struct library *best = NULL;

    ARRAY_FOR_EACH (need, shortfall->user->needs) {
        const struct object *shipped = shipped_copy(inspection, shortfall->user, *need);
        if (shipped && loader_exports(loader, shipped, symbol))
            return *need;
        if (prefix_length(*need, symbol) > (best ? prefix_length(best, symbol) : 0))
            best = *need;
    }
    return best;
}

/* Returns NULL if no installed copy would serve. */
static const char *advise_provider(struct inspection *inspection, const struct shortfall *shortfall)
{
    const struct library *provider = shortfall->provider;
    const struct object *shipped = shipped_copy(inspection, shortfall->user, provider);

    if (shipped && binding_is_met_by(inspection, shortfall, shipped)) {
        if (provider->hit.rule != LOADER_LIBRARY_PATH || provider->preloaded)
            return advise_other_copy(provider, shipped->path);
        return pool_printf("Remove %s: it hides %s, the right copy.", library_setting(provider),
                           shipped->real_path);
    }

    struct loader *loader = resolver_loader(inspection->resolver);
    struct strings copies = other_copies(inspection, shortfall->user, provider);
    ARRAY_FOR_EACH (copy, copies)
        if (binding_is_met_by(inspection, shortfall, loader_examine(loader, *copy)))
            return advise_other_copy(provider, *copy);
    return NULL;
}

static void describe_old_glibc(struct inspection *inspection, const struct shortfall *shortfall,
                               struct problem *problem)
{
    const char *own = glibc_provided(inspection->view, resolver_loader(inspection->resolver));
    const char *wanted = shortfall->names.items[shortfall->names.count - 1];

    /* Names such as GLIBC_ABI_DT_RELR sort last, and say less than a number. */
    ARRAY_FOR_EACH (name, shortfall->names)
        if (text_after(*name, "GLIBC_2."))
            wanted = *name;
    problem->id = "glibc-too-old";
    problem->message =
        pool_printf("%s needs %s, but %s is %s", shortfall->user->path, wanted,
                    shortfall->provider->path, own ? pool_printf("glibc %s", own) : "older");
    problem->fix = text_after(shortfall->user->path, "/.singularity.d/libs/")
                       ? "It was bound in from the host. Drop it from nvliblist.conf, or use a "
                         "newer image."
                       : "Use a build of it for this glibc, or a newer distribution or image.";
    ARRAY_PUSH(problem->paths, shortfall->user->path);
}

static void describe_lack(struct inspection *inspection, const struct shortfall *shortfall,
                          struct problem *problem)
{
    const struct library *provider = shortfall->provider;

    problem->id = shortfall->of_versions ? "missing-symbol-version" : "missing-symbol";
    problem->message = pool_printf("%s, %s, lacks %s%s, which %s needs", library_text(provider),
                                   library_origin_text(provider),
                                   shortfall->of_versions ? "the symbol version " : "",
                                   names_text(shortfall->names), shortfall->user->path);
    problem->fix = advise_provider(inspection, shortfall);
    problem->needs_release = !problem->fix;
    if (problem->needs_release)
        problem->fix =
            pool_printf("Install the release of %s that %s was built for, or a later one.",
                        provider->name, path_name(shortfall->user->path));
}

static void describe_undefined(const struct shortfall *shortfall, struct problem *problem)
{
    problem->id = "undefined-symbol";
    problem->message = pool_printf("%s needs %s, which none of its libraries defines",
                                   shortfall->user->path, names_text(shortfall->names));
    problem->fix = "Use the releases of its libraries that it was built for. If the program that "
                   "opens it defines these symbols, nothing is wrong.";
}

/* Where libc and libm are both too old for a file, one problem says so. */
static bool is_repeat(const struct inspection *inspection, const struct problem *problem)
{
    ARRAY_FOR_EACH (known, inspection->problems)
        if (known->victim == problem->victim && text_equal(known->id, "glibc-too-old") &&
            text_equal(problem->id, known->id))
            return true;
    return false;
}

static struct problem describe(struct inspection *inspection, struct shortfall *shortfall)
{
    strings_sort(shortfall->names);
    if (!shortfall->provider)
        shortfall->provider = guess_provider(inspection, shortfall);

    struct problem problem = {
        .culprit = shortfall->provider,
        .victim = shortfall->user,
        .symbols = {shortfall->names.items, MINIMUM(shortfall->names.count, NAMES_KEPT)},
    };
    if (!shortfall->provider)
        describe_undefined(shortfall, &problem);
    else if (shortfall->of_versions && text_after(shortfall->names.items[0], "GLIBC_"))
        describe_old_glibc(inspection, shortfall, &problem);
    else
        describe_lack(inspection, shortfall, &problem);
    ARRAY_PUSH(problem.paths, shortfall->provider ? shortfall->provider->path : NULL);
    ARRAY_PUSH(problem.paths, shortfall->user->path);
    return problem;
}

void check_symbols(struct inspection *inspection)
{
    struct shortfalls shortfalls = binding_find_shortfalls(inspection);

    ARRAY_FOR_EACH (shortfall, shortfalls) {
        struct problem problem = describe(inspection, shortfall);
        if (!is_repeat(inspection, &problem))
            inspection_refuse(inspection, problem);
    }
}
