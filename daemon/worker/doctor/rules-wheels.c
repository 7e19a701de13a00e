/* What pip's records show: wheels that overwrote each other, or whose files are gone. */
#include <errno.h>
#include <string.h>

#include "common/text.h"
#include "doctor/rules.h"

/* A CUDA library that a wheel installed. */
struct claim {
    const struct distribution *owner;
    const struct component *library; /* NULL for a framework's own. */
    const char *path;
    int64_t size;
};

typedef ARRAY(struct claim) claims;

static const char *wheel_text(const struct distribution *wheel)
{
    return pool_printf("%s %s", wheel->name, wheel->version);
}

static const char *fix_keep_one(struct distributions wheels)
{
    struct strings names = {0};

    ARRAY_FOR_EACH (wheel, wheels)
        strings_add(&names, shell_quote((*wheel)->name));
    return pool_printf("pip uninstall %s\n# Then install just one of them again.",
                       strings_join(names, " "));
}

/* Puts their records among the paths of @finding, and returns their names and versions. */
static const char *name_wheels(struct finding *finding, struct distributions wheels)
{
    struct strings texts = {0};

    ARRAY_FOR_EACH (wheel, wheels) {
        ARRAY_PUSH(texts, wheel_text(*wheel));
        finding_add_paths(finding, (struct strings){(const char *[]){(*wheel)->path}, 1});
    }
    return strings_join(texts, " and ");
}

static struct distributions wheels_matching(struct doctor *doctor, const char *site,
                                            const char *patterns)
{
    struct distributions all = {0};

    for (struct word word; word_next(&patterns, &word);) {
        struct distributions some = resolver_distributions(doctor->resolver, site, word.text);
        ARRAY_FOR_EACH (wheel, some)
            ARRAY_PUSH(all, *wheel);
    }
    return all;
}

void find_conflicting_wheels(struct doctor *doctor)
{
    static const struct {
        const char *title;
        const char *patterns;
    } groups[] = {
        {"CuPy", "cupy cupy-cuda[0-9]* cupy-rocm* amd-cupy"},
        {"JAX", "jax-cuda*-pjrt"},
        {"ONNX Runtime", "onnxruntime onnxruntime-gpu"},
    };

    ARRAY_FOR_EACH (site, doctor->sites) {
        for (size_t i = 0; i < LENGTH(groups); i++) {
            struct distributions wheels = wheels_matching(doctor, *site, groups[i].patterns);
            if (wheels.count < 2)
                continue;

            struct finding finding = {
                .id = "conflicting-wheels",
                .severity = SEVERITY_WARNING,
                .fix = fix_keep_one(wheels),
                .causes = {groups[i].title},
            };
            const char *names = name_wheels(&finding, wheels);
            doctor_report(
                doctor, finding,
                "%s are installed together, but one environment can hold only one build of %s.",
                names, groups[i].title);
        }
    }
}

/* Only the records of CUDA's wheels and of the frameworks are read. */
static bool is_cuda_wheel(const struct distribution *wheel)
{
    const struct component *component;

    CATALOG_FOR_EACH (component) {
        if (component->kind == KIND_LIBRARY && words_match(component->package->pip, wheel->name))
            return true;
    }
    return false;
}

static claims claims_in(struct doctor *doctor, const char *site)
{
    struct distributions wheels = wheels_matching(doctor, site, "nv* cu* tensorrt* torch");
    claims all = {0};

    ARRAY_FOR_EACH (wheel, wheels) {
        bool is_torch = text_equal((*wheel)->name, "torch");
        if (!is_torch && !is_cuda_wheel(*wheel))
            continue;

        struct recorded_files files = resolver_recorded_files(doctor->resolver, *wheel);
        ARRAY_FOR_EACH (file, files) {
            const struct component *library =
                strstr(file->path, ".so") ? catalog_find_library_file(path_name(file->path)) : NULL;
            if (library || text_equal(file->path, "torch/lib/libtorch_cuda.so"))
                ARRAY_PUSH(all, {*wheel, library, path_join(site, file->path), file->size});
        }
    }
    return all;
}

static void judge_claim(struct doctor *doctor, claims all, const struct claim *first)
{
    struct distributions owners = {0}, fitting = {0};
    struct view_file file;

    if (view_stat(doctor->view, first->path, &file) < 0)
        return;
    ARRAY_FOR_EACH (claim, all) {
        if (!text_equal(claim->path, first->path) ||
            (owners.count && owners.items[owners.count - 1] == claim->owner))
            continue;
        ARRAY_PUSH(owners, claim->owner);
        if (claim->size == file.stat.st_size)
            ARRAY_PUSH(fitting, claim->owner);
    }
    if (owners.count < 2)
        return;

    struct finding finding = {
        .id = "wheels-share-a-path",
        .severity = SEVERITY_WARNING,
        .fix = fix_keep_one(owners),
        .paths = {first->path},
        .causes = {cause_package(first->library)},
    };
    const char *names = name_wheels(&finding, owners);
    doctor_report(doctor, finding, "%s both installed %s, and the last overwrote the other.%s",
                  names, first->path,
                  fitting.count == 1 ? pool_printf(" By its size, the file is that of %s.",
                                                   wheel_text(fitting.items[0]))
                                     : "");
}

void find_shared_paths(struct doctor *doctor)
{
    ARRAY_FOR_EACH (site, doctor->sites) {
        claims all = claims_in(doctor, *site);

        ARRAY_FOR_EACH (claim, all)
            judge_claim(doctor, all, claim);
    }
}

/* People slim images by deleting libraries, so it is an error only if a framework needs one. */
void find_hollow_wheels(struct doctor *doctor)
{
    ARRAY_FOR_EACH (site, doctor->sites) {
        claims all = claims_in(doctor, *site);

        ARRAY_FOR_EACH (claim, all) {
            const struct distribution *wheel = claim->owner;
            if (view_stat(doctor->view, claim->path, &(struct view_file){0}) != -ENOENT)
                continue;
            doctor_report(
                doctor,
                (struct finding){
                    .id = "wheel-files-missing",
                    .severity = claim->library ? SEVERITY_WARNING : SEVERITY_ERROR,
                    .fix = pool_printf(
                        "pip install --force-reinstall --no-deps %s",
                        shell_quote(pool_printf("%s==%s", wheel->name, wheel->version))),
                    .paths = {claim->path, wheel->path},
                    .causes = {cause_package(claim->library)},
                },
                "pip takes %s for installed, but its %s is gone, as after an install that was cut "
                "short or the removal of a wheel that shared the path.",
                wheel_text(wheel), claim->path);
        }
    }
}

void find_lookalikes(struct doctor *doctor)
{
    ARRAY_FOR_EACH (site, doctor->sites) {
        struct strings paths = view_glob(doctor->view, *site, "*/lib/libcudart?*.so*");

        ARRAY_FOR_EACH (path, paths)
            if (loader_examine(doctor->loader, *path)->state == OBJECT_OK &&
                !resolver_identify(doctor->resolver, *path))
                doctor_report(
                    doctor,
                    (struct finding){
                        .id = "runtime-lookalike",
                        .severity = SEVERITY_NOTE,
                        .fix = "Nothing, unless an import fails for lack of a cuda* symbol. Then "
                               "upgrade the package that searches, or import it first.",
                        .paths = {*path},
                    },
                    "%s is named like the CUDA runtime, but is not. Code that searches "
                    "/proc/self/maps for \"libcudart\" may take it for the real one.",
                    *path);
    }
}

void find_cpu_builds(struct doctor *doctor)
{
    const struct distribution *torch = doctor_distribution(doctor, "torch");
    const char *lib = torch ? path_join(path_parent(torch->path), "torch/lib") : NULL;

    if (!lib || !driver_is_usable(doctor->driver) ||
        !view_exists(doctor->view, path_join(lib, "libtorch_cpu.so")) ||
        view_exists(doctor->view, path_join(lib, "libc10_cuda.so")) ||
        view_exists(doctor->view, path_join(lib, "libtorch_cuda.so")))
        return;
    doctor_report(doctor,
                  (struct finding){
                      .id = "build-without-cuda",
                      .severity = SEVERITY_NOTE,
                      .fix = "If it is to use the GPU, install a CUDA build of it.",
                      .paths = {torch->path},
                  },
                  "There is a GPU, but %s was built without CUDA.", wheel_text(torch));
}
