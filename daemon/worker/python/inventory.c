#include "python/inventory.h"

#include <string.h>

#include "common/version.h"
#include "formats/markers.h"
#include "view/input.h"
#include "view/paths.h"

/* Records are large and only a little of each is kept, so they are read outside the pool. */
static int record_read(struct buffer *text, const struct inventory *inventory, const char *path)
{
    return input_read(inventory->pythons->subject->view, path, RECORD_SIZE_MAX, text);
}

static bool requirements_fit(const struct installed *package)
{
    return input_count_fits(package->distribution->path, package->requirements.count,
                            REQUIREMENTS_MAX, "requirements");
}

static void native_add(struct inventory *inventory, struct installed *package,
                       const char *directory, const char *relative)
{
    const char *ending = strstr(path_name(relative), ".so");

    if (!ending || (ending[3] && !(ending[3] == '.' && version_is_numbers(ending + 4))))
        return;

    struct native *native = POOL_NEW(struct native);
    const char *path = path_join(directory, relative);
    *native = (struct native){path, package, inventory_natives(inventory, path_name(path))};
    map_put(&inventory->by_file_name, path_name(path), native);
    ARRAY_PUSH(package->natives, path);
}

static void wheel_read_record(struct inventory *inventory, struct installed *package)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    const char *path = package->distribution->path;

    if (record_read(&text, inventory, path_join(path, "RECORD")) < 0)
        return;
    for (char *line, *rest = text.data; (line = strsep(&rest, "\n"));) {
        struct recorded_files files =
            strstr(line, ".so") ? wheel_record_parse(line) : (struct recorded_files){0};

        ARRAY_FOR_EACH (file, files)
            native_add(inventory, package, path_parent(path), file->path);
    }
}

/* conda has a record of its own for what it installed, with the needs that truly hold. */
static void wheel_read(struct inventory *inventory, struct installed *package, const char *conda)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    struct view *view = inventory->pythons->subject->view;
    const char *path = package->distribution->path;

    if (conda && text_equal(view_read_text(view, path_join(path, "INSTALLER")), "conda")) {
        package->conda_owner = conda;
        return;
    }
    package->lacks_metadata =
        record_read(&text, inventory, path_join(path, "METADATA")) < 0 || !text.size;
    package->requirements = metadata_requirements(text.data);
    requirements_fit(package);
    wheel_read_record(inventory, package);
}

static void conda_read(struct inventory *inventory, struct installed *package)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    int r = record_read(&text, inventory, package->distribution->path);
    struct span record = {text.data, text.size};

    if ((package->lacks_metadata = r < 0 || !text.size || scan_check(&record, JSON_DEPTH_MAX) < 0))
        return;

    struct span depends = scan_member(record, "depends");
    for (struct scan_cursor entry = {0}; scan_next(depends, &entry) && requirements_fit(package);)
        if (span_type(entry.value) == '"')
            ARRAY_PUSH(
                package->requirements,
                conda_requirement(cJSON_GetStringValue(json_parse(entry.value, NULL)) ?: ""));

    struct span files = scan_member(record, "files");
    for (struct scan_cursor file = {0}; span_type(files) == '[' && scan_next(files, &file);)
        if (span_type(file.value) == '"' &&
            memmem(file.value.data, file.value.size, ".so", strlen(".so")))
            native_add(inventory, package, package->distribution->conda_prefix,
                       cJSON_GetStringValue(json_parse(file.value, NULL)) ?: "");
}

/* Returns NULL if an earlier site has a package of that name, which is the one that is imported. */
static struct installed *inventory_add(struct inventory *inventory, struct map *by_name,
                                       const struct distribution *distribution)
{
    const char *name = distribution_name(distribution->name, strlen(distribution->name));

    if (map_get(by_name, name))
        return NULL;

    struct installed *package = POOL_NEW(struct installed);
    package->distribution = distribution;
    map_put(by_name, name, package);
    ARRAY_PUSH(inventory->packages, package);
    return package;
}

static struct inventory *inventory_new(struct pythons *pythons, const char *machine)
{
    struct inventory *inventory = POOL_NEW(struct inventory);
    const struct python *python = python_in_use(pythons);
    const char *conda = python && !python->is_venv ? python->conda_prefix : NULL;
    struct distributions wheels = python_all_distributions(pythons, "*");
    struct distributions records =
        conda ? conda_distributions(pythons->subject->view, conda, "") : (struct distributions){0};
    struct installed *package;

    *inventory = (struct inventory){pythons, machine};
    ARRAY_FOR_EACH (record, records)
        if ((package = inventory_add(inventory, &inventory->conda_packages, *record)))
            conda_read(inventory, package);
    ARRAY_FOR_EACH (wheel, wheels)
        if ((package = inventory_add(inventory, &inventory->wheels, *wheel)))
            wheel_read(inventory, package, conda);
    return inventory;
}

struct inventory *inventory_of(struct pythons *pythons, const char *machine)
{
    return pythons->inventory = pythons->inventory ?: inventory_new(pythons, machine);
}

const struct installed *inventory_find(const struct inventory *inventory, const char *patterns)
{
    const struct distribution *wheel = python_distribution(inventory->pythons, patterns);

    return wheel ? map_get(&inventory->wheels, wheel->name) : NULL;
}

const struct native *inventory_natives(const struct inventory *inventory, const char *name)
{
    return map_get(&inventory->by_file_name, name);
}

const struct installed *inventory_owner(const struct inventory *inventory, const char *path)
{
    for (const struct native *native = inventory_natives(inventory, path_name(path)); native;
         native = native->next)
        if (view_same_file(inventory->pythons->subject->view, path, native->path))
            return native->owner;
    return NULL;
}

static bool holds_under(const struct inventory *inventory, const struct requirement *requirement,
                        const char *extra)
{
    const struct python *python = python_in_use(inventory->pythons);
    const char *version = python ? version_numbers(python->version) : NULL;

    return marker_holds(requirement->marker,
                        &(struct marker_values){version, inventory->machine, extra});
}

/* Returns "" if @requirement holds anyway, else the extra under which it does, or NULL. */
static const char *extra_of(const struct inventory *inventory,
                            const struct requirement *requirement)
{
    if (holds_under(inventory, requirement, ""))
        return "";

    struct strings parts = strings_split(strstr(requirement->marker, "extra"), "\"'");
    for (size_t i = 1; i < parts.count; i += 2)
        if (holds_under(inventory, requirement, parts.items[i]))
            return parts.items[i];
    return NULL;
}

static struct need need_new(const struct inventory *inventory, const struct installed *dependent,
                            const struct requirement *requirement, const char *extra)
{
    const struct map *providers =
        dependent->distribution->conda_prefix ? &inventory->conda_packages : &inventory->wheels;

    return (struct need){dependent, requirement, map_get(providers, requirement->name), extra};
}

static void needs_add_indirect(struct needs *needs, const struct inventory *inventory,
                               struct need direct)
{
    ARRAY_FOR_EACH (extra, direct.requirement->extras)
        ARRAY_FOR_EACH (requirement, direct.provider->requirements)
            if (requirement->marker && strstr(requirement->marker, *extra) &&
                holds_under(inventory, requirement, *extra))
                ARRAY_PUSH(*needs,
                           need_new(inventory, direct.dependent, requirement, direct.extra));
}

struct needs inventory_needs(struct inventory *inventory, const struct installed *package)
{
    struct needs *needs = map_get(&inventory->needs, package->distribution->path);

    if (needs)
        return *needs;
    needs = POOL_NEW(struct needs);
    map_put(&inventory->needs, package->distribution->path, needs);

    ARRAY_FOR_EACH (requirement, package->requirements) {
        const char *extra = extra_of(inventory, requirement);
        struct need need =
            need_new(inventory, package, requirement, extra && *extra ? extra : NULL);

        /* conda names what the machine must offer, such as __glibc, like a package. */
        if (!extra || need.provider == package || !*requirement->name || *requirement->name == '-')
            continue;
        ARRAY_PUSH(*needs, need);
        if (need_is_met(&need))
            needs_add_indirect(needs, inventory, need);
    }
    return *needs;
}

bool need_is_met(const struct need *need)
{
    const char *version =
        need->provider ? version_numbers(need->provider->distribution->version) : NULL;

    ARRAY_FOR_EACH (bound, need->requirement->bounds)
        if (version && !bound_holds(bound, version))
            return false;
    return need->provider;
}

void inventory_reach(struct inventory *inventory, const struct installed *package,
                     struct map *reached)
{
    ARRAY(const struct installed *) queue = {0};

    if (!package)
        return;
    ARRAY_PUSH(queue, package);
    map_put(reached, package->distribution->path, package);
    for (size_t i = 0; i < queue.count; i++) {
        struct needs needs = inventory_needs(inventory, queue.items[i]);

        ARRAY_FOR_EACH (need, needs) {
            if (!need->provider || map_get(reached, need->provider->distribution->path))
                continue;
            map_put(reached, need->provider->distribution->path, need->provider);
            ARRAY_PUSH(queue, need->provider);
        }
    }
}

static bool holds_module(struct inventory *inventory, const struct installed *package,
                         const char *name)
{
    struct recorded_files files = python_recorded_files(inventory->pythons, package->distribution);

    ARRAY_FOR_EACH (file, files)
        if (*name && path_below(file->path, name))
            return true;
    return false;
}

bool inventory_reach_named(struct inventory *inventory, const char *name, struct map *reached)
{
    const char *plain = distribution_name(name, strlen(name));
    const struct installed *wheel = map_get(&inventory->wheels, plain);
    const struct installed *conda = map_get(&inventory->conda_packages, plain);
    bool found = false;

    ARRAY_FOR_EACH (package, inventory->packages) {
        if (wheel || conda ? *package != wheel && *package != conda
                           : !holds_module(inventory, *package, name))
            continue;
        inventory_reach(inventory, *package, reached);
        found = true;
    }
    return found;
}
