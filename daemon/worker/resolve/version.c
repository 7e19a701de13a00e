/* Versions without loading. Every source that speaks of a file is heard, and all must agree. */
#include <string.h>

#include "driver/releases.h"
#include "formats/macros.h"
#include "resolve/resolver.h"

#define HEADER_HEAD_SIZE (48 * 1024)

/* The whole lines at the start of a header, where its version is; NULL if it cannot be read. */
static const char *header_head(struct resolver *resolver, const char *path)
{
    CLEANUP(fd_closep) int fd = view_open(resolver->view, path);

    if (fd < 0)
        return NULL;

    char *text = pool_alloc(HEADER_HEAD_SIZE + 1);
    char *last = read(fd, text, HEADER_HEAD_SIZE) == HEADER_HEAD_SIZE ? strrchr(text, '\n') : NULL;
    if (last)
        *last = '\0';
    return text;
}

/* Appends the parts that @macro, such as "CUDA_VERSION/1000/10", gives. */
static bool macro_add_parts(struct strings *parts, const char *text, const char *macro)
{
    struct strings fields = strings_split(macro, "/");
    int64_t value = header_macro(text, fields.items[0]);

    if (value < 0)
        return false;
    if (fields.count == 1)
        ARRAY_PUSH(*parts, pool_printf("%d", (int)value));
    for (size_t i = 1; i < fields.count; i++) {
        long divisor = strtol(fields.items[i], NULL, 10);
        ARRAY_PUSH(*parts, pool_printf("%d", (int)(value / divisor)));
        value %= divisor;
    }
    return true;
}

const char *header_version(struct resolver *resolver, const char *directory, const char *macros)
{
    struct strings parts = {0};
    struct word word;
    const char *text =
        word_next(&macros, &word) ? header_head(resolver, path_join(directory, word.text)) : NULL;

    while (text && word_next(&macros, &word) && macro_add_parts(&parts, text, word.text))
        continue;
    return parts.count > 1 ? strings_join(parts, ".") : NULL;
}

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

    const cJSON *release =
        resolver_read_json(resolver, path_join(copy->installation->path, "version.json"));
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

    *versions = copy_conda_versions(resolver, copy);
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
        ARRAY_PUSH(versions, header_version(resolver, copy->path, component->macros));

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
