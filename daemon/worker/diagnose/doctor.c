#include "diagnose/doctor.h"

#include "loader/ldconf.h"

static const struct copy *copy_in_effect(struct resolver *resolver, const char *name)
{
    return resolve(resolver, &(struct query){STRINGS(name)})->items.items[0]->copy;
}

static void doctor_read_configuration(struct doctor *doctor)
{
    struct strings files = ldconf_files(doctor->view);

    ARRAY_FOR_EACH (file, files) {
        struct strings entries = ldconf_entries(doctor->view, *file);

        ARRAY_FOR_EACH (entry, entries)
            if (**entry == '/' && view_is_directory(doctor->view, *entry))
                ARRAY_PUSH(doctor->configured, {*file, path_tidy(*entry)});
    }
}

bool doctor_covers(const struct doctor *doctor, const struct distribution *package)
{
    return !doctor->focus.count || map_get(&doctor->focus, package->path);
}

const char *distribution_text(const struct distribution *package)
{
    return pool_printf("%s %s", package->name, package->version);
}

/* Links the packages that are covered and not yet in @seen. */
static void doctor_link_packages(struct doctor *doctor, const struct inventory *inventory,
                                 struct map *seen)
{
    ARRAY_FOR_EACH (each, inventory->packages) {
        const struct distribution *distribution = (*each)->distribution;

        if (!doctor_covers(doctor, distribution) || map_get(seen, distribution->path))
            continue;
        map_put(seen, distribution->path, distribution);

        struct cuda_package *package = package_link(&doctor->linker, *each);
        if (package)
            ARRAY_PUSH(doctor->packages, package);
    }
}

static void doctor_read_packages(struct doctor *doctor)
{
    struct inventory *inventory = doctor->linker.inventory;
    struct map seen = {0};

    /* An extension may link its host and not say that it needs it. */
    doctor_link_packages(doctor, inventory, &seen);
    ARRAY_FOR_EACH (package, doctor->packages)
        if (doctor->focus.count && (*package)->host)
            inventory_reach(inventory,
                            inventory_find(inventory, (*package)->host_row->distributions),
                            &doctor->focus);
    doctor_link_packages(doctor, inventory, &seen);

    ARRAY_FOR_EACH (framework, doctor->linker.frameworks)
        if (doctor_covers(doctor, framework->distribution))
            ARRAY_PUSH(doctor->frameworks, *framework);
    ARRAY_FOR_EACH (builder, builders_find(&doctor->linker))
        if (doctor_covers(doctor, builder->installed->distribution))
            ARRAY_PUSH(doctor->builders, *builder);
}

struct doctor *doctor_new(struct resolver *resolver, struct map focus)
{
    struct doctor *doctor = POOL_NEW(struct doctor);

    *doctor = (struct doctor){resolver->subject, resolver->view,    resolver,
                              resolver->loader,  resolver->pythons, .linker = linker_new(resolver),
                              .focus = focus};
    doctor->verdict = verdict_of_caller(doctor->subject, DRIVER_WITH_LOG);
    doctor->driver = doctor->verdict.driver;
    doctor->runtime = copy_in_effect(resolver, "cudart");
    doctor->nvcc = copy_in_effect(resolver, "nvcc");
    doctor_read_packages(doctor);
    doctor->findings.merges = true;
    doctor_read_configuration(doctor);
    return doctor;
}

const char *doctor_configured_by(const struct doctor *doctor, const struct driver_library *library)
{
    const char *directory = path_parent(library->path);

    if (library->origin != ORIGIN_CACHE || loader_is_default_dir(doctor->loader, directory))
        return NULL;
    ARRAY_FOR_EACH (entry, doctor->configured)
        if (text_equal(entry->directory, directory))
            return entry->file;
    return NULL;
}

void doctor_blame(const struct doctor *doctor, struct finding *finding,
                  const struct library *library)
{
    if (!library)
        return;
    finding->causes[0] = library->path && library->hit.rule == LOADER_LIBRARY_PATH
                             ? view_real_path(doctor->view, library->hit.directory)
                             : library->path;
    finding->causes[1] = library->component ? library->component->package->pip : NULL;
}
