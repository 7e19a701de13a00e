#include "container/specs.h"

#include <string.h>

#include "common/map.h"
#include "common/version.h"
#include "formats/elf.h"

#define BUILD_INFO_MAX (256 * 1024)
#define DPKG_STATUS_MAX (64 * 1024 * 1024)
#define DISTRIBUTED "/usr/bin/podman"

static const char *owner_key(const char *directory, const struct spec_file *file, const char *name)
{
    return pool_printf("%s %s=%s", directory, file->spec.kind, name);
}

void specs_claim(struct map *owners, const struct spec_file *file)
{
    const char *directory = path_parent(file->path);

    ARRAY_FOR_EACH (name, file->spec.devices) {
        const char *key = owner_key(directory, file, *name);

        if (!file->spec.flaws.count && !map_get(owners, key))
            map_put(owners, key, file);
    }
}

const struct spec_file *specs_owner(const struct map *owners, const char *directory,
                                    const struct spec_file *file, const char *name)
{
    return file->spec.flaws.count ? NULL : map_get(owners, owner_key(directory, file, name));
}

static struct spec_file spec_file_read(struct view *view, const char *path)
{
    struct spec_file file = {path};
    char *text;
    size_t size;

    file.error = view_read(view, path, CDI_SIZE_MAX, &text, &size);
    if (!file.error)
        file.spec = cdi_parse((struct span){text, size});
    return file;
}

static bool has_spec_name(const char *path)
{
    return text_ends_with(path, ".json") || text_ends_with(path, ".yaml");
}

static void read_directory(struct spec_files *into, struct view *view, const char *directory)
{
    ARRAY_FOR_EACH (path, view_glob(view, directory, "*"))
        if (has_spec_name(*path) && !view_is_directory(view, *path))
            ARRAY_PUSH(*into, spec_file_read(view, *path));
}

struct spec_files specs_read_standard(struct view *view)
{
    const char *passing = view_is_directory(view, "/run/cdi") ? "/run/cdi" : "/var/run/cdi";
    struct spec_files files = {0};
    struct map owners = {0};

    read_directory(&files, view, "/etc/cdi");
    size_t lasting = files.count;
    read_directory(&files, view, passing);

    for (size_t i = lasting; i < files.count; i++)
        specs_claim(&owners, &files.items[i]);
    for (size_t i = 0; i < lasting; i++) {
        struct spec_file *file = &files.items[i];

        file->overridden = file->spec.devices.count;
        ARRAY_FOR_EACH (name, file->spec.devices)
            file->overridden &= specs_owner(&owners, passing, file, *name) != NULL;
    }
    return files;
}

struct spec_files specs_read(struct view *view, const char *path)
{
    struct spec_files files = {0};

    if (view_is_directory(view, path))
        read_directory(&files, view, path);
    else
        ARRAY_PUSH(files, spec_file_read(view, path));
    return files;
}

struct spec_files specs_read_neighbours(struct view *view, const char *path)
{
    const char *directory = view_real_path(view, path_parent(path));
    bool in_use = has_spec_name(path) && directory && text_equal(path_name(directory), "cdi");

    return in_use ? specs_read(view, path_parent(path)) : (struct spec_files){0};
}

/* The release with which each version came, newest first, from podman's go.mod. */
static const struct {
    const char *podman;
    const char *cdi;
} releases[] = {
    {"6.0", "1.1.0"}, {"5.5", "1.0.0"}, {"5.2", "0.8.0"}, {"5.1", "0.7.0"},
    {"4.7", "0.6.0"}, {"4.3", "0.5.0"}, {"4.1", "0.4.0"}, {"3.2", "0.3.0"},
};

/* A later release may read more than the table says. */
#define RELEASE_UNKNOWN "6.1"

/* A Go program lists its modules, and the CDI library is numbered as the spec that it reads. */
static const char *cdi_version_built_in(struct view *view, const char *path)
{
    static const char module[] = "/container-device-interface\tv";
    CLEANUP(fd_closep) int fd = view_open(view, path);
    struct elf_segment section;

    if (fd < 0 || elf_find_section(fd, ".go.buildinfo", &section) < 0)
        return NULL;

    size_t size = MINIMUM(section.size, BUILD_INFO_MAX);
    char *info = pool_alloc(size + 1);
    if (pread(fd, info, size, (off_t)section.offset) < 0)
        return NULL;

    const char *found = memmem(info, size, module, strlen(module));
    struct strings parts = strings_split(found ? version_numbers(found + strlen(module)) : "", ".");
    return parts.count == 3 ? pool_printf("%s.%s.0", parts.items[0], parts.items[1]) : NULL;
}

/* Debian builds Go programs without that list. */
static const char *release_in_dpkg(struct view *view)
{
    static const char heading[] = "Package: podman\nStatus: install ok installed\n";
    static const char key[] = "\nVersion: ";
    char *status;

    if (view_read(view, "/var/lib/dpkg/status", DPKG_STATUS_MAX, &status, NULL) < 0)
        return NULL;

    const char *record = strstr(status, heading);
    const char *line = record ? strstr(record, key) : NULL;
    if (!line)
        return NULL;

    const char *version = line + strlen(key);
    size_t epoch = strspn(version, "0123456789");
    return version_numbers(version[epoch] == ':' ? version + epoch + 1 : version);
}

static const char *cdi_version_of_release(const char *release)
{
    if (version_compare(release, RELEASE_UNKNOWN) >= 0)
        return NULL;
    for (size_t i = 0; i < LENGTH(releases); i++)
        if (version_compare(release, releases[i].podman) >= 0)
            return releases[i].cdi;
    return NULL;
}

struct podman podman_find(struct view *view)
{
    bool local = view_is_file(view, "/usr/local/bin/podman");
    const char *path = local ? "/usr/local/bin/podman" : DISTRIBUTED;
    struct podman podman = {"podman", cdi_version_built_in(view, path)};

    if (podman.cdi_version || local || !view_is_file(view, DISTRIBUTED))
        return podman;

    const char *release = release_in_dpkg(view);
    if (release)
        podman =
            (struct podman){pool_printf("podman %s", release), cdi_version_of_release(release)};
    return podman;
}
