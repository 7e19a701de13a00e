#include "diagnose/doctor-link.h"

#include "advice/installer.h"
#include "advice/packages.h"
#include "catalog/releases.h"
#include "diagnose/link.h"

bool fault_is_of_driver(const struct finding *fault)
{
    return fault->culprit && component_is_driver(fault->culprit->component) &&
           fault->id != ID_IMAGE_CAPABILITY;
}

/* The driver has detectors of its own. */
static bool is_beside_the_point(const struct doctor *doctor, const struct finding *fault)
{
    return fault->severity == SEVERITY_NOTE ||
           (fault_is_of_driver(fault) &&
            (doctor->driver->state != DRIVER_OK || fault->culprit->state != LIBRARY_OK));
}

struct findings doctor_link_faults(struct doctor *doctor, struct inspection *inspection,
                                   const struct framework *framework)
{
    struct findings all = {0}, kept = {0};

    find_file_faults(&all, inspection);
    find_symbol_faults(&all, inspection, framework);
    find_mixing(&all, inspection);
    all = findings_sorted(all);

    ARRAY_FOR_EACH (fault, all) {
        if (is_beside_the_point(doctor, *fault))
            continue;
        if ((*fault)->harmless)
            (*fault)->severity = SEVERITY_NOTE;
        doctor_blame(doctor, *fault, (*fault)->culprit);
        ARRAY_PUSH(kept, *fault);
    }
    return kept;
}

struct shortage package_shortage(const struct cuda_package *package)
{
    const struct framework *framework = package->framework,
                           *build = framework ?: package->host_build;
    struct shortage shortage = {framework ? framework->row->title
                                          : distribution_text(package->installed->distribution),
                                package->installed->distribution,
                                package->needs,
                                majors_single(package->majors)
                                    ?: build ? build->major
                                             : 0,
                                build ? build->level : 0,
                                framework && framework->finds_wheels};

    ARRAY_FOR_EACH (need, package->needs)
        shortage.finds_wheels |= !framework && words_match("nvidia-* cuda-pathfinder cuda-toolkit",
                                                           need->requirement->name);

    return shortage;
}

bool package_can_do_without_gpu(const struct doctor *doctor, const struct cuda_package *package)
{
    return package->framework && package->framework->row->flags & GPU_OPTIONAL &&
           doctor->driver->state == DRIVER_NO_GPU;
}

struct fix shortage_advise(struct doctor *doctor, const struct shortage *shortage,
                           const struct component *library, const char *soname)
{
    int major =
        (soname ? majors_single(library_soname_majors(library, soname)) : 0) ?: shortage->major;
    const struct need *need = needs_find(shortage->needs, library, major);
    struct wish wish = {library, major, soname, .level = shortage->level,
                        .by_loader = !shortage->finds_wheels};

    if (need)
        wish.bounds = need->requirement->bounds;
    return advise_component(doctor->resolver, wish);
}

void shortage_add(struct doctor *doctor, struct shortage *shortage, struct finding *missing,
                  const char *name)
{
    const struct component *library = missing->culprit ? missing->culprit->component : NULL;

    /* An earlier finding about the same package, such as a hollow wheel, explains this one. */
    ARRAY_FOR_EACH (known, doctor->findings) {
        if (missing->causes[1] && text_equal((*known)->causes[0], missing->causes[1])) {
            (*known)->severity = MINIMUM((*known)->severity, missing->severity);
            return;
        }
    }
    if (library && missing->fix.count && missing->fix.items[0].environment)
        missing->fix = shortage_advise(doctor, shortage, library, name);
    if (!shortage->first) {
        shortage->first = missing;
        ARRAY_PUSH(shortage->more, name);
    } else if (strings_add(&shortage->more, name)) {
        shortage->first->severity = MINIMUM(shortage->first->severity, missing->severity);
        shortage->first->fix = fix_then(shortage->first->fix, missing->fix);
    }
}

/* A wheel that lacks several of NVIDIA's that it asks for was installed without its needs. */
static bool was_installed_alone(const struct shortage *shortage)
{
    size_t absent = 0;

    ARRAY_FOR_EACH (need, shortage->needs)
        absent += !need->extra && !need->provider && text_after(need->requirement->name, "nvidia-");
    return absent > 1 && shortage->more.count > 1 && !shortage->distribution->conda_prefix;
}

/*
 * CuPy has a distribution for each major, and opens the newest libraries that it finds. So where
 * those of another major are installed, adding its own is no cure. Returns the other's name or
 * NULL.
 */
static const char *build_for_installed_major(struct doctor *doctor, const struct distribution *own)
{
    struct copies copies = resolver_copies(doctor->resolver, catalog_find("nvrtc", KIND_LIBRARY));
    int major = copies.count ? majors_single(copies.items[0]->majors) : 0;

    if (!words_match("cupy-cuda1?x", own->name) || major <= major_in_name(own->name) ||
        copies.items[0]->installation->type != INSTALLATION_WHEELS ||
        (doctor->driver->level && major > LEVEL_MAJOR(doctor->driver->level)))
        return NULL;
    return pool_printf("cupy-cuda%dx", major);
}

void shortage_report(struct doctor *doctor, const struct shortage *shortage)
{
    if (!shortage->first)
        return;

    const struct distribution *own = shortage->distribution;
    struct strings rest = {shortage->more.items + 1, shortage->more.count - 1};
    struct finding model = *shortage->first;

    const char *other = build_for_installed_major(doctor, own);
    if (other)
        model.fix = fix_then(advise_wheels_gone(doctor->pythons, (struct distributions){&own, 1}),
                             advise_wheels(doctor->pythons, STRINGS(other)));
    else if (was_installed_alone(shortage))
        model.fix =
            advise_wheels(doctor->pythons, STRINGS(pool_printf("%s==%s", own->name, own->version)));

    /* The modules of a framework may miss more than its main file, which was reported first. */
    ARRAY_FOR_EACH (known, doctor->findings)
        if ((*known)->id == model.id && text_equal((*known)->causes[0], shortage->title))
            (*known)->fix = fix_then((*known)->fix, model.fix);

    /* Packages that miss the same library may miss others too, and each needs its own fix. */
    model.causes[0] = shortage->title;
    if (rest.count)
        model.causes[1] = NULL;
    DOCTOR_REPORT(doctor, model, "%s: %s%s", shortage->title, model.message,
                  rest.count ? pool_printf(" Nor does it find %s.", strings_join(rest, ", ")) : "");
}
