/*
 * How to get what is missing. A command is given only where the catalog knows that it supplies the
 * very file: pip and conda install the newest release that they may, which can lack an old name.
 */
#include <string.h>

#include "resolve/question.h"

#define WHEELS_OLDEST_RELEASE "11.7"
#define CONDA_SPLIT_MAJOR 12 /* Before it, the one package cudatoolkit held only libraries. */

/* What is to be installed. */
struct wish {
    const struct component *component;
    const char *soname; /* NULL if any will do. */
    const char *series; /* How its version must start, such as "8" or "12.4"; or NULL. */
    int major;          /* 0 if any will do. */
    const char *bounds; /* On its version, as pip and conda read them; or NULL. */
};

static bool prefers_conda(struct resolver *resolver)
{
    const struct python *python = resolver_chosen_python(resolver);
    struct places sites = stage_places(resolver, STAGE_CHOSEN_WHEELS);

    ARRAY_FOR_EACH (site, sites)
        if (view_exists(resolver->view, path_join((*site)->path, "nvidia")))
            return false;
    return stage_places(resolver, STAGE_CONDA).count && !(python && python->is_venv);
}

static bool wish_is_toolkits(const struct wish *wish)
{
    return wish->component->package->family == FAMILY_TOOLKIT;
}

/* What starts the sonames, and the versions, of the add-on @package; or NULL. */
static const char *addon_series(const struct package *package)
{
    for (const struct component *library = catalog_libraries; library->name; library++)
        if (library->package == package)
            return package->series ?: library->sonames;
    return NULL;
}

static bool addon_is_packaged(const struct wish *wish, int major)
{
    const struct package *package = wish->component->package;

    if (major < wish->component->wheels_since)
        return false;
    if (wish->series &&
        !(words_match(addon_series(package), version_head(wish->series, 1)) & majors_of(major)))
        return false;
    return (wish->series && package->series) || !package->pip ||
           words_spell(package->pip, majors_of(major)).count;
}

static bool major_has(const struct component *component, int major)
{
    const char *first = component->package->since;
    const char *last = component->last_release;

    return library_sonames(component, majors_of(major)).count &&
           (!first || major >= majors_highest(majors_of_version(first))) &&
           (!last || major <= majors_highest(majors_of_version(last)));
}

/* The soname that @library has in the newest release of the highest of @majors; or NULL. */
static const char *latest_soname(const struct component *library, majors_t majors)
{
    struct strings sonames = library_sonames(library, majors);

    return sonames.count ? sonames.items[0] : NULL;
}

/* Whether the newest release for @major, of the series if there is one, grants @wish. */
static bool wish_is_packaged(const struct wish *wish, int major)
{
    if (major > MAJOR_NEWEST || !major_has(wish->component, major))
        return false;
    if (!wish_is_toolkits(wish))
        return addon_is_packaged(wish, major);
    if (wish->series)
        return majors_of_version(wish->series) == majors_of(major);
    return !wish->soname ||
           text_equal(wish->soname, latest_soname(wish->component, majors_of(major)));
}

/* Its own major if that is packaged, else the highest that is; else 0. */
static int wish_packaged_major(const struct wish *wish)
{
    if (wish->major && wish_is_packaged(wish, wish->major))
        return wish->major;

    /* Only a name or a version is worth another major than the caller's. */
    if (wish->major && !wish->soname && !wish->series)
        return 0;
    for (int major = MAJOR_NEWEST; major > 0; major--)
        if (wish_is_packaged(wish, major))
            return major;
    return 0;
}

static const char *conda_command(const struct wish *wish)
{
    const struct component *component = wish->component;
    const struct package *package = component->package;
    struct strings names = words_spell(component->conda ?: package->conda, majors_of(wish->major));
    const char *ending = !package->conda_splits           ? ""
                         : component->kind == KIND_HEADER ? "-dev"
                         : component->kind == KIND_STATIC ? "-static"
                                                          : "";

    if (!names.count)
        return NULL;
    if (wish->major && wish->major < CONDA_SPLIT_MAJOR && wish_is_toolkits(wish))
        return component->kind == KIND_LIBRARY
                   ? pool_printf("conda install -c conda-forge cudatoolkit=%s",
                                 wish->series ?: pool_printf("%d", wish->major))
                   : NULL;

    const char *name = pool_printf("%s%s", names.items[0], ending);
    const char *spec = wish->bounds   ? pool_printf("'%s%s'", name, wish->bounds)
                       : wish->series ? pool_printf("%s=%s", name, wish->series)
                                      : name;
    return pool_printf("conda install -c conda-forge %s%s", spec,
                       wish->major ? pool_printf(" cuda-version=%d", wish->major) : "");
}

static const char *pip_command(const struct wish *wish)
{
    const struct component *component = wish->component;
    int major = wish->major ?: MAJOR_NEWEST;
    struct strings names = words_spell(component->package->pip, majors_of(major));

    if (!names.count || component->flags & NOT_IN_WHEELS || major < component->wheels_since)
        return NULL;
    if (wish->bounds)
        return pool_printf("pip install '%s%s'", names.items[0], wish->bounds);
    if (!wish->series)
        return pool_printf("pip install %s", names.items[0]);
    if (wish_is_toolkits(wish) && version_compare(wish->series, WHEELS_OLDEST_RELEASE) < 0)
        return NULL;
    return pool_printf("pip install '%s==%s.*'", names.items[0], wish->series);
}

/* What to install without pip or conda. */
static const char *download_text(const struct wish *wish)
{
    const char *release = wish->series ?: wish->major ? pool_printf("%d", wish->major) : NULL;

    if (!wish_is_toolkits(wish))
        return "NVIDIA's own package of it";
    return pool_printf("the CUDA%s Toolkit from https://developer.nvidia.com/cuda-toolkit-archive",
                       release ? pool_printf(" %s", release) : "");
}

static const char *packaged_advice(struct resolver *resolver, const struct wish *wish)
{
    const char *conda = conda_command(wish);
    const char *pip = pip_command(wish);

    if (conda && prefers_conda(resolver))
        return pool_printf("To install it: %s", conda);
    if (pip && resolver_chosen_python(resolver))
        return pool_printf("To install it: %s", pip);
    return pool_printf("Install %s%s", download_text(wish),
                       pip ? pool_printf(", or in a Python environment: %s", pip) : ".");
}

/* The soname of @library's file @name. That of NVRTC stayed at 11.2 while its releases went on. */
static const char *true_soname(const struct component *library, const char *name)
{
    const char *soname = library_soname_of(library, name);
    const char *numbers = library_file_numbers(library, soname);
    majors_t majors = library_soname_majors(library, soname);
    const char *latest = majors_single(majors) ? latest_soname(library, majors) : NULL;

    if (latest && !text_ends_with(latest, "*") &&
        version_compare(numbers, library_file_numbers(library, latest)) > 0)
        return latest;
    return soname;
}

/* Advice for a file name that is none of @library's sonames, or NULL if it is one. */
static const char *odd_name_advice(const struct component *library, const char *name)
{
    const char *soname = true_soname(library, name);
    const char *numbers = library_file_numbers(library, name);

    if (!text_equal(soname, name))
        return pool_printf("That is no soname, and only one release can have such a file. Install "
                           "that release, or ask for %s.",
                           soname);
    if (!numbers || !*numbers || words_match(library->sonames, numbers))
        return NULL;
    return pool_printf("That is no known soname of %s, which has %s.", library->name,
                       strings_join(library_sonames(library, MAJORS_ANY), " or "));
}

/* Advice where no package is the answer, or NULL. */
static const char *wish_refusal(const struct wish *wish)
{
    const struct component *component = wish->component;
    const struct package *package = component->package;

    if (package->family == FAMILY_DRIVER)
        return "It comes with the NVIDIA driver. Install that; in a container, start the container "
               "with GPU access instead. `cudaq driver` says more.";
    if (package->family == FAMILY_ROCM)
        return "Install ROCm, or set ROCM_HOME to where it is.";
    if (wish->soname)
        return odd_name_advice(component, wish->soname);
    if (wish->major && !major_has(component, wish->major))
        return pool_printf("CUDA %d is not known to have %s.", wish->major, component->name);
    if (wish->series && package->since && version_compare(wish->series, package->since) < 0)
        return pool_printf("CUDA %s is not known to have %s.", wish->series, component->name);
    return NULL;
}

/* The series that @wish's name implies, or NULL if the newest release will do. */
static const char *wish_own_series(const struct wish *wish)
{
    const struct component *component = wish->component;
    const char *numbers = wish->soname ? library_file_numbers(component, wish->soname) : NULL;

    if (!numbers || !*numbers)
        return library_front(component) ? component->sonames : NULL;
    if (!wish_is_toolkits(wish))
        return numbers;

    /* Some sonames carry the toolkit's minor, though libcudart.so.11.0 serves all of CUDA 11. */
    const char *latest = latest_soname(component, majors_of_version(numbers));
    return strchr(numbers, '.') && !text_equal(latest, wish->soname) ? numbers : NULL;
}

static const char *wish_advice(struct resolver *resolver, struct wish wish)
{
    const char *refusal = wish_refusal(&wish);
    const char *last = wish.component->last_release;
    int asked = wish.major;

    if (refusal)
        return refusal;
    wish.series = wish.series ?: wish_own_series(&wish);

    int major = wish_packaged_major(&wish);
    if (!major)
        return pool_printf("Install %s.", download_text(&wish));
    if (asked || major != MAJOR_NEWEST)
        wish.major = major;
    if (last && majors_of_version(last) == majors_of(major))
        wish.series = last;
    if (!asked || asked == major)
        return packaged_advice(resolver, &wish);
    return pool_printf("The packages for CUDA %d do not have it, so ask with --cuda %d. %s", asked,
                       major, packaged_advice(resolver, &wish));
}

const char *resolver_soname_advice(struct resolver *resolver, const struct component *library,
                                   const char *soname, int major)
{
    return wish_advice(resolver, (struct wish){library, soname, .major = major});
}

const char *resolver_install_advice(struct resolver *resolver, const struct component *component,
                                    int major)
{
    return wish_advice(resolver, (struct wish){component, .major = major});
}

const char *resolver_bounded_advice(struct resolver *resolver, const struct component *component,
                                    const char *bounds, int major)
{
    const struct package *package = component->package;
    const char *exact = text_after(bounds, "==");
    struct wish wish = {component, .major = major, .bounds = bounds};

    /* An exact version may be packaged only for another major. */
    if (exact && (package->numbered_as_cuda || package->family == FAMILY_ADDON))
        wish.series = version_numbers(exact);
    return wish_advice(resolver, wish);
}

static const char *request_series(const struct request *request)
{
    if (request->pin)
        return request->pin->version;
    if (request->series)
        return request->series;
    return request->component->package->numbered_as_cuda ? request->release : NULL;
}

const char *request_advice(struct resolver *resolver, const struct request *request, int major)
{
    /* A wheel may ship a program so, and then installing it again changes nothing. */
    ARRAY_FOR_EACH (step, request->scan->steps)
        if (text_equal(step->reason, REASON_NOT_EXECUTABLE))
            return pool_printf("To use it: chmod +x %s", shell_quote(step->path));

    return wish_advice(resolver, (struct wish){request->component, request->file_name,
                                               request_series(request), major});
}
