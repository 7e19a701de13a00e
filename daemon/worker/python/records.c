#include "python/records.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "common/version.h"
#include "view/input.h"

#define RECORD_LINES_MAX 500000

/* Those whose name begins with @start: the thousands of others are never parsed or sorted. */
static struct distributions distributions_under(struct pythons *pythons, const char *site,
                                                const char *start)
{
    const char *key = pool_printf("%s %s", start, site);
    struct distributions *known = map_get(&pythons->distributions, key);
    struct buffer pattern = {0};
    struct strings names;

    if (known)
        return *known;
    known = POOL_NEW(struct distributions);
    map_put(&pythons->distributions, key, known);

    for (const char *c = start; *c; c++)
        buffer_printf(&pattern, "[%c%c]", *c, *c - 'a' + 'A');
    buffer_puts(&pattern, "*.dist-info");
    view_list(pythons->subject->view, site, pool_take(&pattern), &names);
    ARRAY_FOR_EACH (name, names) {
        struct distribution *distribution = POOL_NEW(struct distribution);
        distribution->path = path_join(site, *name);
        if (dist_info_parse(*name, &distribution->name, &distribution->version))
            ARRAY_PUSH(*known, distribution);
    }
    return *known;
}

struct distributions python_distributions(struct pythons *pythons, const char *site,
                                          const char *patterns)
{
    struct distributions matching = {0};

    for (struct word word; word_next(&patterns, &word);) {
        const char *pattern = word_pattern(&word);
        size_t letters = MINIMUM(2, strspn(pattern, "abcdefghijklmnopqrstuvwxyz"));
        struct distributions all =
            distributions_under(pythons, site, pool_strndup(pattern, letters));

        ARRAY_FOR_EACH (distribution, all)
            if (fnmatch(pattern, (*distribution)->name, 0) == 0)
                ARRAY_PUSH(matching, *distribution);
    }
    return matching;
}

struct distributions python_all_distributions(struct pythons *pythons, const char *patterns)
{
    struct strings sites = python_sites(pythons);
    struct distributions all = {0};

    ARRAY_FOR_EACH (site, sites) {
        struct distributions found = python_distributions(pythons, *site, patterns);

        ARRAY_FOR_EACH (wheel, found)
            ARRAY_PUSH(all, *wheel);
    }
    return all;
}

const struct distribution *python_distribution(struct pythons *pythons, const char *patterns)
{
    struct distributions all = python_all_distributions(pythons, patterns);

    return all.count ? all.items[0] : NULL;
}

static size_t lines_count(const char *text)
{
    size_t count = 0;

    for (; *(text += strspn(text, "\r\n")); text += strcspn(text, "\r\n"))
        count++;
    return count;
}

struct recorded_files python_recorded_files(struct pythons *pythons,
                                            const struct distribution *distribution)
{
    struct view *view = pythons->subject->view;
    const char *path = path_join(distribution->path, "RECORD");
    struct recorded_files *files = map_get(&pythons->records, path);
    CLEANUP(buffer_deinit) struct buffer text = {0};

    if (!files) {
        files = POOL_NEW(struct recorded_files);
        if (input_read(view, path, RECORD_SIZE_MAX, &text) == 0 &&
            input_count_fits(path, lines_count(text.data), RECORD_LINES_MAX, "lines"))
            *files = wheel_record_parse(text.data);
        map_put(&pythons->records, path, files);
    }
    return *files;
}

/* Bytecode does not count, since Python writes it again. */
struct strings python_lost_files(struct pythons *pythons, const struct distribution *wheel,
                                 const char *pattern)
{
    struct recorded_files files = python_recorded_files(pythons, wheel);
    struct strings lost = {0};

    ARRAY_FOR_EACH (file, files) {
        if (text_ends_with(file->path, ".pyc") || fnmatch(pattern, path_name(file->path), 0) != 0)
            continue;

        const char *path = path_join(path_parent(wheel->path), file->path);
        if (view_stat(pythons->subject->view, path, &(struct view_file){0}) == -ENOENT)
            ARRAY_PUSH(lost, path);
    }
    return lost;
}

/* Each record is called NAME-VERSION-BUILD.json. */
struct distributions conda_distributions(struct view *view, const char *prefix, const char *start)
{
    struct strings paths = view_glob(view, prefix, pool_printf("conda-meta/%s*.json", start));
    struct distributions records = {0};

    ARRAY_FOR_EACH (path, paths) {
        char *name = pool_strdup(path_name(*path));
        char *build = strrchr(name, '-');
        char *version = build ? memrchr(name, '-', (size_t)(build - name)) : NULL;
        if (!version)
            continue;

        struct distribution *record = POOL_NEW(struct distribution);
        *build = *version = '\0';
        *record = (struct distribution){name, version + 1, *path, prefix};
        ARRAY_PUSH(records, record);
    }
    return records;
}

const char *conda_package_version(struct view *view, const char *prefix, const char *name)
{
    struct distributions records = conda_distributions(view, prefix, name);

    ARRAY_FOR_EACH (record, records)
        if (text_equal((*record)->name, name))
            return version_numbers((*record)->version);
    return NULL;
}

/* A record can have many megabytes, so it is scanned and no tree is made of it. */
static bool conda_record_lists(struct view *view, const char *record_path, const char *path)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    int r = input_read(view, record_path, RECORD_SIZE_MAX, &text);
    struct span record = {text.data, text.size};

    if (r < 0 || !text.size || scan_check(&record, JSON_DEPTH_MAX) < 0)
        return false;

    const char *name = path_name(path);
    struct span files = scan_member(record, "files");
    for (struct scan_cursor file = {0}; scan_next(files, &file);)
        if (span_type(file.value) == '"' &&
            memmem(file.value.data, file.value.size, name, strlen(name)) &&
            text_equal(cJSON_GetStringValue(json_parse(file.value, NULL)), path))
            return true;
    return false;
}

struct strings conda_owner_versions(struct subject *subject, const char *prefix,
                                    const struct package *package, const char *path)
{
    const char *list = package->conda;
    struct strings versions = {0};

    for (struct word word; word_next(&list, &word);) {
        struct distributions records = conda_distributions(subject->view, prefix, word.text);

        ARRAY_FOR_EACH (record, records)
            if (conda_record_lists(subject->view, (*record)->path, path))
                ARRAY_PUSH(versions, version_numbers((*record)->version));
    }
    return versions;
}
