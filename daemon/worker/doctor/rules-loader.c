/* The loader's cache, and the C library that NVIDIA's files were built for. */
#include "common/text.h"
#include "doctor/rules.h"

#define CACHE_FILE "/etc/ld.so.cache"
#define APPTAINER_DIR "/.singularity.d/libs"

/* Where a runtime that took this for a glibc system would have put the driver; or NULL. */
static const char *driver_for_glibc(struct doctor *doctor)
{
    struct strings paths = view_glob(doctor->view, "/usr", "lib/*-linux-gnu/" LIBCUDA);

    if (!paths.count)
        paths = view_glob(doctor->view, "/usr", "lib64/" LIBCUDA);
    return paths.count ? paths.items[0] : NULL;
}

void find_musl(struct doctor *doctor)
{
    const struct object *driver = doctor->driver->library.object;

    if (!loader_is_musl(doctor->loader) || driver)
        return;

    const char *path = driver_for_glibc(doctor);
    if (!path)
        return;
    doctor->driver_explained = true;
    doctor_report(
        doctor,
        (struct finding){
            .id = "musl-ignores-cache",
            .fix = pool_printf("%s\n# NVIDIA builds for glibc, so an image with that is "
                               "the surer cure.",
                               fix_library_path(path_parent(path))),
            .paths = {path, loader_interpreter(doctor->loader)},
        },
        "This system's loader is musl's, which reads no ld.so.cache and does not find %s.", path);
}

/* The first library in @directory that is one of CUDA's and whose name the cache lacks; or NULL. */
static const char *uncached_library(struct doctor *doctor, const char *directory)
{
    static const char *const names[] = {"cuda", "cudart", "cublas", "cudnn", "nccl"};

    if (loader_is_default_dir(doctor->loader, directory))
        return NULL;
    for (size_t i = 0; i < LENGTH(names); i++) {
        const char *pattern = pool_printf("%s.so.*", catalog_find(names[i], KIND_LIBRARY)->file);
        struct strings paths = view_glob(doctor->view, directory, pattern);

        ARRAY_FOR_EACH (path, paths) {
            const struct object *object = loader_examine(doctor->loader, *path);
            if (object->state == OBJECT_OK && text_equal(object->elf.soname, path_name(*path)) &&
                !loader_is_stub(doctor->loader, object) &&
                !loader_cache_find(doctor->loader, object->elf.soname).count)
                return *path;
        }
    }
    return NULL;
}

static void judge_configured(struct doctor *doctor, const char *file, const char *directory)
{
    const char *path = uncached_library(doctor, directory);

    if (!path)
        return;

    bool is_driver = text_equal(path_name(path), LIBCUDA);
    bool loadable = loader_open(doctor->loader, path_name(path), NULL);
    struct finding finding = {
        .id = "stale-ld-cache",
        .severity = is_driver || !loadable ? SEVERITY_WARNING : SEVERITY_NOTE,
        .fix = "sudo ldconfig",
        .paths = {path, CACHE_FILE},
        .causes = {CACHE_FILE},
    };

    if (is_driver && loadable) {
        if (call_getenv(doctor->call, "TRITON_LIBCUDA_PATH"))
            return;
        finding.fix =
            pool_printf("sudo ldconfig\n# Or, without root:\nexport TRITON_LIBCUDA_PATH=%s",
                        shell_quote(directory));
    } else if (is_driver && doctor->driver->verdict.state == DRIVER_NO_LIBRARY) {
        finding.severity = SEVERITY_ERROR;
        doctor->driver_explained = true;
    }
    doctor_report(doctor, finding,
                  "%s is absent from ld.so.cache, although %s lists its directory. %s", path, file,
                  loadable ? "It is loadable, but tools that read only the cache miss it."
                           : "The loader does not find it.");
}

void find_stale_cache(struct doctor *doctor)
{
    if (loader_is_musl(doctor->loader))
        return;
    ARRAY_FOR_EACH (entry, doctor->configured)
        judge_configured(doctor, entry->file, entry->directory);
}

/* Whether the loader would have a library called @name even without LD_LIBRARY_PATH. */
static bool image_has_own(struct doctor *doctor, const char *name)
{
    return loader_open(loader_new(doctor->view, NULL, NULL, doctor->call->root), name, NULL);
}

static void judge_host_directory(struct doctor *doctor, const char *directory, const char *glibc)
{
    struct strings paths = view_glob(doctor->view, directory, "lib*.so.?");

    ARRAY_FOR_EACH (path, paths) {
        const char *needed = glibc_needed_by(doctor->view, loader_examine(doctor->loader, *path));

        if (!needed || version_compare(needed, glibc) <= 0)
            continue;

        bool hides = image_has_own(doctor, path_name(*path));
        doctor_report(
            doctor,
            (struct finding){
                .id = "glibc-too-old",
                .severity = hides ? SEVERITY_ERROR : SEVERITY_WARNING,
                .fix = text_equal(directory, APPTAINER_DIR)
                           ? "Drop it from the host's nvliblist.conf, or use a newer image."
                           : "Leave it out of what is mounted from the host, or use a newer image.",
                .paths = {*path},
                .causes = {cause_directory(doctor, directory)},
            },
            "%s, which comes from the host, needs GLIBC_%s, but this is glibc %s.%s", *path, needed,
            glibc, hides ? " It hides the image's own copy." : "");
    }
}

void find_host_libraries(struct doctor *doctor)
{
    struct strings dirs = loader_library_path(doctor->loader);
    struct strings mounted = driver_tree_extra_dirs(doctor->call, &doctor->driver->tree);
    const char *glibc = glibc_provided(doctor->view, doctor->loader);

    ARRAY_FOR_EACH (dir, dirs)
        if (glibc && strings_contain(mounted, *dir))
            judge_host_directory(doctor, *dir, glibc);
}
