/* What pip and conda recorded of the files they installed. Only likely packages are read. */
#include <fnmatch.h>
#include <string.h>

#include "resolve/resolver.h"

#define RECORD_SIZE_MAX (16 * 1024 * 1024)

/* Those whose name begins with @start: the thousands of others are never parsed or sorted. */
static struct distributions distributions_under(struct resolver *resolver, const char *site,
                                                const char *start)
{
    const char *key = pool_printf("%s %s", start, site);
    struct distributions *known = map_get(&resolver->distributions, key);
    struct buffer pattern = {0};
    struct strings names;

    if (known)
        return *known;
    known = POOL_NEW(struct distributions);
    map_put(&resolver->distributions, key, known);

    for (const char *c = start; *c; c++)
        buffer_printf(&pattern, "[%c%c]", *c, *c - 'a' + 'A');
    buffer_puts(&pattern, "*.dist-info");
    view_list(resolver->view, site, pool_take(&pattern), &names);
    ARRAY_FOR_EACH (name, names) {
        struct distribution *distribution = POOL_NEW(struct distribution);
        distribution->path = path_join(site, *name);
        if (dist_info_parse(*name, &distribution->name, &distribution->version))
            ARRAY_PUSH(*known, distribution);
    }
    return *known;
}

struct distributions resolver_distributions(struct resolver *resolver, const char *site,
                                            const char *pattern)
{
    const char *start =
        pool_strndup(pattern, MINIMUM(2, strspn(pattern, "abcdefghijklmnopqrstuvwxyz")));
    struct distributions all = distributions_under(resolver, site, start);
    struct distributions matching = {0};

    ARRAY_FOR_EACH (distribution, all)
        if (fnmatch(pattern, (*distribution)->name, 0) == 0)
            ARRAY_PUSH(matching, *distribution);
    return matching;
}

struct distributions package_distributions(struct resolver *resolver, const char *site,
                                           const struct package *package)
{
    struct distributions all = {0};
    const char *list = package->pip;

    for (struct word word; word_next(&list, &word);) {
        struct distributions some = resolver_distributions(resolver, site, word_pattern(&word));
        ARRAY_FOR_EACH (distribution, some)
            ARRAY_PUSH(all, *distribution);
    }
    return all;
}

struct recorded_files resolver_recorded_files(struct resolver *resolver,
                                              const struct distribution *distribution)
{
    const char *key = pool_printf("RECORD of %s", distribution->path);
    struct recorded_files *files = map_get(&resolver->records, key);
    char *text;

    if (!files) {
        files = POOL_NEW(struct recorded_files);
        if (view_read(resolver->view, path_join(distribution->path, "RECORD"), RECORD_SIZE_MAX,
                      &text, NULL) == 0)
            *files = wheel_record_parse(text);
        map_put(&resolver->records, key, files);
    }
    return *files;
}

/* A toolkit put together from wheels may keep their records, though the files have moved. */
static struct distributions copy_suspects(struct resolver *resolver, const struct copy *copy)
{
    const char *site = copy->notes->site;

    if (!site && copy->installation->type != INSTALLATION_TOOLKIT)
        return (struct distributions){0};
    return package_distributions(resolver,
                                 site ? site : path_join(copy->installation->path, "dist-info"),
                                 copy->component->package);
}

static const struct recorded_file *record_find(struct resolver *resolver, const struct copy *copy,
                                               const struct distribution *distribution)
{
    struct recorded_files files = resolver_recorded_files(resolver, distribution);
    const char *ending =
        pool_printf("/%s", copy->component->kind == KIND_HEADER ? copy->component->file
                                                                : path_name(copy->notes->file));

    ARRAY_FOR_EACH (file, files)
        if (copy->notes->site ? text_equal(file->path, copy->notes->in_site)
                              : file->size >= 0 && text_ends_with(file->path, ending))
            return file;
    return NULL;
}

struct distributions copy_owners(struct resolver *resolver, const struct copy *copy)
{
    struct distributions suspects = copy_suspects(resolver, copy);
    struct distributions owners = {0};

    ARRAY_FOR_EACH (suspect, suspects)
        if (record_find(resolver, copy, *suspect))
            ARRAY_PUSH(owners, *suspect);
    return owners;
}

/* Distributions strip RECORD from the wheels that they package. Then the name has to do. */
struct distributions copy_true_owners(struct resolver *resolver, const struct copy *copy)
{
    struct distributions suspects = copy_suspects(resolver, copy);
    struct distributions owners = {0};
    struct view_file file;

    if (!suspects.count || view_stat(resolver->view, copy->notes->file, &file) < 0)
        return owners;
    ARRAY_FOR_EACH (suspect, suspects) {
        const struct recorded_file *record = record_find(resolver, copy, *suspect);
        if (record
                ? record->size < 0 || record->size == file.stat.st_size
                : copy->notes->site && !resolver_recorded_files(resolver, *suspect).count &&
                      words_match(copy->component->package->pip, (*suspect)->name) & copy->majors)
            ARRAY_PUSH(owners, *suspect);
    }
    return owners;
}

struct conda_record {
    const char *name;
    const char *version;
    const char *path;
};

typedef ARRAY(struct conda_record) conda_records;

/* The records in @prefix, each NAME-VERSION-BUILD.json, whose name starts with @start. */
static conda_records conda_records_under(struct resolver *resolver, const char *prefix,
                                         const char *start)
{
    struct strings paths =
        view_glob(resolver->view, prefix, pool_printf("conda-meta/%s*.json", start));
    conda_records records = {0};

    ARRAY_FOR_EACH (path, paths) {
        char *name = pool_strdup(path_name(*path));
        char *build = strrchr(name, '-');
        char *version = build ? memrchr(name, '-', (size_t)(build - name)) : NULL;
        if (!version)
            continue;
        *build = *version = '\0';
        ARRAY_PUSH(records, (struct conda_record){name, version_numbers(version + 1), *path});
    }
    return records;
}

const char *conda_package_version(struct resolver *resolver, const char *prefix, const char *name)
{
    conda_records records = conda_records_under(resolver, prefix, name);

    ARRAY_FOR_EACH (record, records)
        if (text_equal(record->name, name))
            return record->version;
    return NULL;
}

static bool conda_record_lists(struct resolver *resolver, const struct conda_record *record,
                               const char *path)
{
    const cJSON *files = json_get(resolver_read_json(resolver, record->path), "files");
    const cJSON *file;

    cJSON_ArrayForEach (file, files)
        if (text_equal(cJSON_GetStringValue(file), path))
            return true;
    return false;
}

struct strings copy_conda_versions(struct resolver *resolver, const struct copy *copy)
{
    const char *prefix = copy->installation->path;
    const char *path = path_below(copy->notes->file, prefix);
    const char *list = copy->component->package->conda;
    struct strings versions = {0};

    if (copy->installation->type != INSTALLATION_CONDA || !path)
        return versions;
    for (struct word word; word_next(&list, &word);) {
        conda_records records = conda_records_under(resolver, prefix, word.text);
        ARRAY_FOR_EACH (record, records)
            if (record->version && conda_record_lists(resolver, record, path))
                ARRAY_PUSH(versions, record->version);
    }
    return versions;
}
