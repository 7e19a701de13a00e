#include "resolve/version.h"

#include <string.h>

#include "catalog/releases.h"
#include "common/version.h"

static const char *real_name_version(const struct copy *copy)
{
    const struct component *library = copy->component;
    const char *name = path_name(copy->real_path);
    const char *numbers = library_file_numbers(library, name);

    if (!numbers || !strchr(numbers, '.') || library->flags & NAME_MISLEADS)
        return NULL;
    /* WSL2 and Jetson name their files .so.1.1. */
    if (component_is_driver(library))
        return strtol(numbers, NULL, 10) >= BRANCH_MIN ? numbers : NULL;
    return text_equal(name, copy->soname) ? NULL : numbers;
}

static const char *release_file_version(struct resolver *resolver, const struct copy *copy)
{
    const char *keys = copy->component->package->release_key;

    if (!keys || copy->installation->type == INSTALLATION_WHEELS ||
        copy->installation->type == INSTALLATION_CONDA ||
        copy->installation->type == INSTALLATION_SYSTEM)
        return NULL;

    const cJSON *release = prefix_release_file(resolver, copy->installation->path);
    for (struct word key; word_next(&keys, &key);)
        if (json_get(release, key.text))
            return version_numbers(json_get_string(json_get(release, key.text), "version"));
    return NULL;
}

static void add_package_versions(struct resolver *resolver, const struct copy *copy,
                                 struct strings *versions)
{
    const struct place *place = copy->notes->place;
    struct distributions owners = copy_true_owners(resolver, copy);
    const char *prefix = copy->installation->path, *below = path_below(copy->notes->file, prefix);

    if (copy->installation->type == INSTALLATION_CONDA && below)
        *versions =
            conda_owner_versions(resolver->subject, prefix, copy->component->package, below);
    ARRAY_FOR_EACH (owner, owners)
        ARRAY_PUSH(*versions, version_numbers((*owner)->version));
    ARRAY_PUSH(*versions, release_file_version(resolver, copy));
    if (place && place->type == PLACE_CUPY)
        ARRAY_PUSH(
            *versions,
            version_numbers(strings_split(path_below(copy->path, place->path), "/").items[2]));
}

/* From CUDA 10 on, a toolkit library's soname starts with its own major. It cannot supply one. */
static bool soname_allows(const struct copy *copy, const char *version)
{
    const char *numbers = copy->soname ? library_file_numbers(copy->component, copy->soname) : NULL;

    return !numbers || copy->component->package->family != FAMILY_TOOLKIT ||
           strtol(numbers, NULL, 10) < 10 || versions_agree(version_head(numbers, 1), version);
}

static const char *copy_find_version(struct resolver *resolver, const struct copy *copy)
{
    const struct component *component = copy->component;
    struct strings versions = {0};
    const char *fullest = NULL;

    if (component->kind == KIND_ROOT)
        return installation_version(resolver, copy->installation);
    if (!(component->flags & PACKAGE_DIFFERS))
        add_package_versions(resolver, copy, &versions);
    if (copy->object)
        ARRAY_PUSH(versions, real_name_version(copy));
    if (component->macros)
        ARRAY_PUSH(versions, header_version(resolver->view, copy->path, component->macros));

    ARRAY_FOR_EACH (version, versions) {
        if (!*version)
            continue;
        if (!versions_agree(*version, fullest) || !soname_allows(copy, *version))
            return NULL;
        if (!fullest || strlen(*version) > strlen(fullest))
            fullest = *version;
    }
    return fullest;
}

const char *copy_version(struct resolver *resolver, const struct copy *copy)
{
    if (!copy->notes->version_known) {
        copy->notes->version = copy_find_version(resolver, copy);
        copy->notes->version_known = true;
    }
    return copy->notes->version;
}

/* Wheels are installed one by one, so their site is no stand-in for a version of their own. */
const char *copy_release(struct resolver *resolver, const struct copy *copy)
{
    const struct package *package = copy->component->package;

    if (package->family != FAMILY_TOOLKIT)
        return NULL;

    const char *version = package->numbered_as_cuda ? copy_version(resolver, copy) : NULL;
    if (!version && !(package->numbered_as_cuda && copy->installation->type == INSTALLATION_WHEELS))
        version = installation_version(resolver, copy->installation);
    return majors_of_version(version) & copy->majors ? version_head(version, 2) : NULL;
}

/* A library that is not numbered as CUDA counts by its major: its neighbours may be newer. */
int copy_level(struct resolver *resolver, const struct copy *copy)
{
    if (!copy)
        return 0;

    const char *release =
        copy->component->package->numbered_as_cuda ? copy_release(resolver, copy) : NULL;

    return release ? level_parse(release) : LEVEL(majors_single(copy->majors), 0);
}

/* The parts of a package that is numbered as CUDA work together throughout a minor. */
int copy_versions_agree(struct resolver *resolver, const struct copy *a, const struct copy *b)
{
    const char *own = copy_version(resolver, a), *theirs = copy_version(resolver, b);

    if (!own || !theirs)
        return -1;
    return versions_agree(a->component->package->numbered_as_cuda ? version_head(own, 2) : own,
                          theirs);
}
