#include "container/fitting.h"

#include <limits.h>
#include <string.h>

#include "formats/ldcache-write.h"
#include "loader/ldconf.h"
#include "view/made.h"
#include "view/paths.h"

#define KIT_LIBRARY_DIR KIT_DIR "/" KIT_LIBRARIES
#define CACHE_FILE "/etc/ld.so.cache"
#define CONF_FILE "/etc/ld.so.conf"

/* ldconfig reads these files in the order of their names, and "-" comes before every digit. */
#define OWN_CONF_FILE "/etc/ld.so.conf.d/0-cudaq-driver.conf"

#define COVERS_MAX 256

const char fitting_passable[64] = "\177ELF\1\1\1";

struct fitter {
    struct fitting *fitting;
    struct view *view;
    struct loader *loader;
    struct own_mounts mounts; /* Their destinations have no links. */
    struct strings stub_dirs;
    struct strings preloads;
    struct map covered;
};

/* The mount that @place, which has no link in it, ends up in; or NULL. */
static const struct own_mount *mount_around(const struct fitter *fitter, const char *place)
{
    const struct own_mount *last = NULL;

    ARRAY_FOR_EACH (mount, fitter->mounts)
        if (path_below(place, mount->destination))
            last = mount;
    return last;
}

static bool is_done(struct view *view, const struct edit *edit)
{
    const char *target;
    char *bytes;
    size_t size;

    if (!edit->bytes.data)
        return view_read_link(view, edit->path, &target) == 0 && text_equal(target, edit->target);
    return view_read(view, edit->path, edit->bytes.size, &bytes, &size) == 0 &&
           size == edit->bytes.size && memcmp(bytes, edit->bytes.data, size) == 0;
}

/* Plans @edit for the entry @path itself: links are followed only on the way to it. */
static void fitter_edit(struct fitter *fitter, const char *path, struct edit edit)
{
    edit.path = path_join(view_destination(fitter->view, path_parent(path)), path_name(path));
    if (mount_around(fitter, edit.path))
        fitter->fitting->needs_variables |= !edit.target;
    else if (!is_done(fitter->view, &edit))
        ARRAY_PUSH(fitter->fitting->edits, edit);
}

static void fitter_cover(struct fitter *fitter, const char *path, const char *name)
{
    struct view_file file;

    if (view_stat(fitter->view, path, &file) < 0 || map_get(&fitter->covered, file.real_path) ||
        mount_around(fitter, file.real_path))
        return;
    map_put(&fitter->covered, file.real_path, name);
    if (S_ISDIR(file.stat.st_mode) || fitter->fitting->covers.count >= COVERS_MAX)
        fitter->fitting->needs_variables = true;
    else
        ARRAY_PUSH(fitter->fitting->covers, {file.real_path, name});
}

/* Whether @path has nothing worth keeping: no entry, a dead link, or the remains of a mount. */
static bool is_vacant(const struct fitter *fitter, const char *path)
{
    struct view_file file;

    return view_stat(fitter->view, path, &file) < 0 || mount_around(fitter, file.real_path) ||
           (S_ISREG(file.stat.st_mode) && !file.stat.st_size);
}

/* Where the image's linker and loader look first. */
static const char *home_directory(const struct fitter *fitter)
{
    struct strings dirs = loader_default_dirs(fitter->loader);

    ARRAY_FOR_EACH (dir, dirs)
        if (view_is_directory(fitter->view, *dir))
            return *dir;
    return dirs.count ? dirs.items[0] : "/usr/lib";
}

static bool is_chosen_compat(const struct fitter *fitter, const char *path)
{
    JSON_FOR_EACH (library, fitter->fitting->compat_libraries)
        if (view_same_file(fitter->view, library->valuestring, path))
            return true;
    return false;
}

/* A program's run path may lead to a toolkit's stubs, where builders make a link by the soname. */
static struct strings shadows_beyond_search(const struct fitter *fitter, const char *name)
{
    struct strings paths = {0};

    if (!text_ends_with(name, ".so.1"))
        return paths;
    ARRAY_FOR_EACH (dir, fitter->stub_dirs)
        ARRAY_PUSH(paths, path_join(*dir, name));
    return paths;
}

static void fit_name(struct fitter *fitter, const struct kit_name *name)
{
    const char *home = path_join(home_directory(fitter), name->name);
    bool musl = loader_is_musl(fitter->loader), vacant = is_vacant(fitter, home);
    struct strings shadows = shadows_beyond_search(fitter, name->name);

    if (vacant)
        fitter_edit(fitter, home, (struct edit){.target = path_join(KIT_LIBRARY_DIR, name->name)});
    else if (musl)
        ARRAY_PUSH(shadows, home);

    /* The cache goes before all but LD_LIBRARY_PATH. musl has none, and starts at the home. */
    ARRAY_FOR_EACH (dir, loader_library_path(fitter->loader))
        ARRAY_FOR_EACH (variant, loader_variants(fitter->loader, *dir))
            if (!vacant || !view_same_file(fitter->view, *variant, home_directory(fitter)))
                ARRAY_PUSH(shadows, path_join(*variant, name->name));
    ARRAY_FOR_EACH (path, fitter->preloads)
        if (**path == '/' &&
            text_equal(loader_examine(fitter->loader, *path)->elf.soname, name->name) &&
            text_after(path_name(*path), pool_strndup(name->name, strcspn(name->name, "."))))
            ARRAY_PUSH(shadows, *path);
    ARRAY_FOR_EACH (path, shadows)
        if (view_exists(fitter->view, *path) && !is_chosen_compat(fitter, *path))
            fitter_cover(fitter, *path, name->name);
}

/* The image's links must not lead a mount point into a volume. */
static void fit_bound_place(struct fitter *fitter, const struct kit_place *place)
{
    const char *path = view_destination(fitter->view, place->container_path);
    const struct own_mount *around = mount_around(fitter, path);

    if (!around || (!around->is_volume && !text_equal(around->destination, path)))
        ARRAY_PUSH(fitter->fitting->covers,
                   {path, place->container_path, !around && !view_exists(fitter->view, path)});
}

static void fit_place(struct fitter *fitter, const struct kit_place *place)
{
    if (!place->path)
        fit_bound_place(fitter, place);
    else if (is_vacant(fitter, place->container_path))
        fitter_edit(fitter, place->container_path,
                    (struct edit){.target = path_join(KIT_DIR, place->path)});
    else if (view_is_file(fitter->view, place->container_path))
        fitter_cover(fitter, place->container_path, place->container_path);
}

static bool can_name_a_file(const struct ldcache_entry *entry)
{
    return strnlen(entry->name, NAME_MAX + 1) <= NAME_MAX &&
           strnlen(entry->path, PATH_MAX) < PATH_MAX;
}

/* The image's cache with the kit's names in place of its own, and of those of an earlier kit. */
static void fit_cache(struct fitter *fitter)
{
    const struct kit *kit = fitter->fitting->kit;
    uint32_t flags = loader_cache_flags(fitter->loader);
    struct ldcache_entries entries = {0};
    struct ldcache cache = {0};
    struct ldcache_entry entry;
    struct buffer out = {0};
    char *data;
    size_t size;

    ARRAY_FOR_EACH (name, kit->names)
        if (!strchr(name->name, '/'))
            ARRAY_PUSH(entries, {name->name, path_join(KIT_LIBRARY_DIR, name->name), flags});
    if (view_read(fitter->view, CACHE_FILE, LDCACHE_SIZE_MAX, &data, &size) == 0)
        ldcache_init(&cache, data, size);
    for (size_t i = 0; i < cache.count; i++)
        if (ldcache_get(&cache, i, &entry) && can_name_a_file(&entry) &&
            !path_below(entry.path, KIT_DIR) &&
            !(entry.flags == flags && kit_find_name(kit, entry.name)))
            ARRAY_PUSH(entries, entry);

    if (ldcache_write(&out, entries) < 0 || view_is_directory(fitter->view, CACHE_FILE)) {
        fitter->fitting->needs_variables = true;
    } else {
        data = memcpy(pool_alloc(out.size), out.data, out.size);
        fitter_edit(fitter, CACHE_FILE, (struct edit){.bytes = {data, out.size}});
    }
    buffer_deinit(&out);
}

/* Makes the kit's directory the first that ldconfig lists, when it is next run in the container. */
static void fit_configuration(struct fitter *fitter)
{
    struct strings lines = ldconf_entries(fitter->view, CONF_FILE);
    const char *first = lines.count ? lines.items[0] : "";
    const char *text = view_read_text(fitter->view, CONF_FILE);

    if (text_after(first, "include") && text_ends_with(first, "ld.so.conf.d/*.conf"))
        fitter_edit(fitter, OWN_CONF_FILE, (struct edit){.bytes = span_of(KIT_LIBRARY_DIR "\n")});
    else if (!text_equal(first, KIT_LIBRARY_DIR) && (text || is_vacant(fitter, CONF_FILE)))
        fitter_edit(
            fitter, CONF_FILE,
            (struct edit){.bytes = span_of(pool_printf(KIT_LIBRARY_DIR "\n%s\n", text ?: ""))});
}

/* What a mount will hide plays no part. */
static void fitter_add_mount(struct fitter *fitter, const char *place, bool is_volume)
{
    ARRAY_PUSH(fitter->mounts, {place, is_volume});
    if (view_is_directory(fitter->view, place) &&
        text_equal(view_real_path(fitter->view, place), place))
        view_bind(fitter->view, place, view_new_empty(fitter->view), "/");
}

struct fitting *fitting_new(struct subject *image, const struct plan *plan,
                            struct own_mounts mounts)
{
    struct fitting *fitting = POOL_NEW(struct fitting);
    struct subject *seen = subject_new(*image);
    struct fitter fitter = {fitting, seen->view = view_new_over(image->view)};

    ARRAY_FOR_EACH (mount, mounts)
        fitter_add_mount(&fitter, view_destination(fitter.view, mount->destination),
                         mount->is_volume);

    const char *kit_place =
        path_join(view_destination(fitter.view, path_parent(KIT_DIR)), path_name(KIT_DIR));

    fitting->kit_is_hidden = mount_around(&fitter, kit_place);
    fitter_add_mount(&fitter, kit_place, true);
    fitter.stub_dirs = view_glob(fitter.view, "/usr/local", "cuda*/lib64/stubs");
    fitter.preloads = strings_split(subject_getenv(image, "LD_PRELOAD"), ": ");

    struct driver_tree tree = {fitter.view, fitter.loader = loader_of_subject(seen), ""};

    fitting->level = plan->driver->level;
    if (plan_find_library(plan, LIBCUDA))
        fitting->compat = compat_judge(seen, &tree, plan);
    if (fitting->compat.verdict == COMPAT_CHOSEN) {
        fitting->compat_libraries = compat_libraries(&tree, &fitting->compat.library);
        fitting->level = MAXIMUM(fitting->level, fitting->compat.library.level);
    }
    fitting->kit = kit_new(plan, fitting->compat_libraries);

    ARRAY_FOR_EACH (name, fitting->kit->names)
        fit_name(&fitter, name);
    ARRAY_FOR_EACH (place, fitting->kit->places)
        fit_place(&fitter, place);
    if (!loader_is_musl(fitter.loader)) {
        fit_cache(&fitter);
        fit_configuration(&fitter);
    }
    return fitting;
}

const struct mount *fitting_cover_source(const struct kit *kit, const char *name)
{
    const struct kit_name *library = kit_find_name(kit, name);

    ARRAY_FOR_EACH (place, kit->places)
        if (text_equal(place->container_path, name))
            return place->mount;
    return library ? library->mount : NULL;
}
