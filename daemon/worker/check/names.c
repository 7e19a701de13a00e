#include "check/names.h"

#include <string.h>

#include "check/load.h"
#include "common/text.h"
#include "common/version.h"
#include "driver/releases.h"

#define SIGNS "<>=!~"

static bool bound_parse(struct bound *bound, const char *text)
{
    const char *sign = pool_strndup(text, strspn(text, SIGNS));

    bound->version = string_trim(text + strlen(sign));
    if (text_equal(sign, ">="))
        bound->orders = ORDER_ABOVE | ORDER_EQUAL;
    else if (text_equal(sign, "=") || text_equal(sign, "=="))
        bound->orders = ORDER_EQUAL;
    else
        bound->orders = text_equal(sign, "<") ? ORDER_BELOW : 0;
    return bound->orders && version_is_numbers(bound->version);
}

static bool want_parse(struct want *want, struct call *call, const char *text)
{
    const char *rest = text + strcspn(text, SIGNS);
    struct strings parts = strings_split(*rest ? rest : NULL, ",");

    *want = (struct want){text, string_trim(pool_strndup(text, (size_t)(rest - text)))};
    if (text_equal(want->name, "driver"))
        return call_fail(
            call, ERROR_PARAMS,
            "the driver is always checked; for its version, give --require 'driver>=550'");
    ARRAY_FOR_EACH (part, parts) {
        struct bound bound;

        if (!bound_parse(&bound, string_trim(*part)))
            return call_fail(call, ERROR_PARAMS,
                             "cannot read '%s'; give a name and >=, = or < with a version, as in "
                             "'cudnn>=9.1,<10'",
                             text);
        ARRAY_PUSH(want->bounds, bound);
    }
    return true;
}

bool wants_resolve(struct wants *wants, struct call *call, int major)
{
    struct strings texts = call_get_strings(call, "names");
    struct query query = {.cuda = major ? pool_printf("%d", major) : NULL, .deps = true};

    *wants = (struct wants){0};
    ARRAY_FOR_EACH (text, texts) {
        struct want want;

        if (!want_parse(&want, call, *text))
            return false;
        ARRAY_PUSH(wants->all, want);
        ARRAY_PUSH(query.names, want.name);
    }
    return !texts.count || ((wants->resolver = resolver_new(call)) &&
                            (wants->answer = resolve(wants->resolver, &query)));
}

/* A library that is not numbered as CUDA counts by its major: its neighbours may be newer. */
int copy_level(struct resolver *resolver, const struct copy *copy)
{
    const char *release =
        copy->component->package->numbered_as_cuda ? copy_release(resolver, copy) : NULL;

    return release ? level_parse(release) : LEVEL(majors_single(copy->majors), 0);
}

int wants_level(const struct wants *wants)
{
    int level = 0;

    if (!wants->answer)
        return 0;
    ARRAY_FOR_EACH (item, wants->answer->items) {
        const struct copy *copy = (*item)->copy;
        if (copy && !(*item)->optional && !component_is_driver(copy->component))
            level = MAXIMUM(level, copy_level(wants->resolver, copy));
    }
    return level;
}

/*
 * Compares as far as the bound goes, so 9.1.0 is "=9". Returns 1 or 0, or -1 if @version stops too
 * soon to tell, as 9 does for ">=9.1".
 */
static int bound_holds(const struct bound *bound, const char *version)
{
    struct strings wanted = strings_split(bound->version, ".");
    struct strings known = strings_split(version, ".");
    int order = 0;

    for (size_t i = 0; !order && i < wanted.count; i++) {
        if (i >= known.count && (!i || version_compare(wanted.items[i], "0") != 0))
            return -1;
        order = i < known.count ? version_compare(known.items[i], wanted.items[i]) : 0;
    }
    return (bound->orders & (order < 0 ? ORDER_BELOW : order > 0 ? ORDER_ABOVE : ORDER_EQUAL)) != 0;
}

static int want_holds(const struct want *want, const char *version)
{
    int verdict = 1;

    ARRAY_FOR_EACH (bound, want->bounds) {
        int holds = bound_holds(bound, version);
        verdict = !verdict || !holds ? 0 : MINIMUM(verdict, holds);
    }
    return verdict;
}

static const struct item *want_item(const struct want *want, const struct answer *answer)
{
    const struct component *component = catalog_find(want->name, KIND_ANY);
    const char *ending = strstr(want->name, ".so.");
    const struct item *found = NULL;

    ARRAY_FOR_EACH (item, answer->items)
        if ((*item)->component == component && !(*item)->needed_by &&
            (!found || (ending && (*item)->soname && text_ends_with((*item)->soname, ending))))
            found = *item;
    return found;
}

/* An add-on's soname starts with its major. The toolkit's own sonames lag behind theirs. */
static const char *soname_major(const struct copy *copy)
{
    const struct package *package = copy->component->package;
    const char *numbers =
        copy->object && copy->soname ? library_file_numbers(copy->component, copy->soname) : NULL;

    if (package->numbered_as_cuda && majors_single(copy->majors))
        return pool_printf("%d", majors_single(copy->majors));
    return package->family == FAMILY_ADDON && numbers && *numbers
               ? pool_strndup(numbers, strcspn(numbers, "."))
               : NULL;
}

/* Tries the cheapest source first, and loads the library only if no file settles the matter. */
static const char *item_version(struct call *call, const struct driver_report *driver,
                                const struct wants *wants, const struct want *want,
                                const struct item *item)
{
    const struct component *component = item->component;
    const char *version = copy_version(wants->resolver, item->copy);

    if (text_equal(component->name, "cuda") && want->bounds.count) {
        if (release_branch(want->bounds.items[0].version) < BRANCH_MIN)
            return level_text(driver->level);
        return version ? version : driver->kernel_version;
    }
    if (!version && want->bounds.count)
        version = soname_major(item->copy);
    if (want_holds(want, version) >= 0 || !item->copy->object || !component->function ||
        component->flags & REPORTS_API)
        return version;

    const char *stated =
        load_item(call, wants->resolver, wants->answer, item, (struct strings){0}).version;
    return stated ? stated : version;
}

static const char *better_copy(const struct wants *wants, const struct want *want,
                               const struct item *item)
{
    struct copies copies = resolver_copies(wants->resolver, item->component);

    ARRAY_FOR_EACH (copy, copies) {
        const char *version = copy_version(wants->resolver, *copy);
        if (*copy != item->copy && (*copy)->majors & item->copy->majors &&
            want_holds(want, version) > 0)
            return pool_printf(" %s, at %s, would do, but comes later in the search.", version,
                               (*copy)->path);
    }
    return "";
}

/* Without its bounds, pip would fetch a release that fails again, or find nothing to do. */
static const char *want_advice(const struct wants *wants, const struct want *want,
                               const struct item *item)
{
    struct strings bounds = {0};

    ARRAY_FOR_EACH (bound, want->bounds)
        ARRAY_PUSH(bounds, pool_printf(bound->orders == ORDER_EQUAL   ? "==%s.*"
                                       : bound->orders == ORDER_BELOW ? "<%s"
                                                                      : ">=%s",
                                       bound->version));
    return resolver_bounded_advice(wants->resolver, item->component, strings_join(bounds, ","),
                                   wants->answer->cuda);
}

/* A hint's last line says how to install, and those before it why. @fix, if any, replaces that. */
static void check_miss(struct checks *checks, const struct wants *wants, const char *subject,
                       const struct item *item, const char *fix)
{
    struct strings lines = strings_split(item_hint(wants->resolver, wants->answer, item), "\n");
    struct check check = {"component", subject, CHECK_FAIL};

    if (lines.count > 1)
        check.fix = lines.items[--lines.count];
    if (fix)
        check.fix = fix;
    checks_add(checks, check, "%s", strings_join(lines, " "));
}

static void check_want(struct checks *checks, struct call *call, const struct driver_report *driver,
                       const struct wants *wants, const struct want *want)
{
    const struct item *item = want_item(want, wants->answer);

    if (!item)
        return;
    if (!item->copy) {
        check_miss(checks, wants, want->text, item,
                   want->bounds.count ? want_advice(wants, want, item) : NULL);
        return;
    }

    const char *path = item->copy->path;
    const char *version = item_version(call, driver, wants, want, item);
    struct check check = {"component", want->text, CHECK_PASS, .path = path};
    int holds = want_holds(want, version);
    if (holds > 0) {
        bool unreachable = item->copy->object && !item_loader_object(wants->resolver, item);
        checks_add(checks, check, "%s is at %s%s.", version ? version : "It", path,
                   unreachable ? ", where a plain dlopen does not look (see cudaq exec)" : "");
        return;
    }
    check.status = CHECK_FAIL;
    check.fix =
        component_is_driver(item->component)
            ? "It comes with the NVIDIA driver, so use a driver that meets this, or a build that "
              "asks for less."
            : want_advice(wants, want, item);
    if (holds < 0)
        checks_add(checks, check, "The version of %s cannot be told%s.", path,
                   version ? pool_printf(" beyond %s", version) : "");
    else
        checks_add(checks, check, "%s is %s.%s", path, version, better_copy(wants, want, item));
}

void check_names(struct checks *checks, struct call *call, const struct driver_report *driver,
                 const struct wants *wants)
{
    if (!wants->answer)
        return;
    ARRAY_FOR_EACH (want, wants->all)
        check_want(checks, call, driver, wants, want);
    ARRAY_FOR_EACH (item, wants->answer->items)
        if ((*item)->needed_by && item_is_missed(*item))
            check_miss(checks, wants, (*item)->component->name, *item, NULL);
    ARRAY_FOR_EACH (warning, wants->answer->warnings)
        checks_add(checks,
                   (struct check){"installation", warning->id, CHECK_WARNING, .fix = warning->fix},
                   "%s", warning->message);
}
