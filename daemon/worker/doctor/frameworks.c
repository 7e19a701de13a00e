#include "doctor/frameworks.h"

#include <string.h>

#include "common/text.h"
#include "doctor/doctor.h"
#include "driver/releases.h"

/* Which copies a package finds by itself, before it leaves the search to the loader. */
enum reach {
    REACH_NONE,
    REACH_WHEELS,
    REACH_ALL,
};

struct load_plan {
    const struct doctor *doctor;
    struct framework *framework;
    struct strings preloads;
};

static const char *site_text(const struct load_plan *plan, const char *name)
{
    const char *text = view_read_text(plan->doctor->view, path_join(plan->framework->site, name));

    return text ? text : "";
}

static bool site_mentions(const struct load_plan *plan, const char *name, const char *text)
{
    return doctor_file_mentions(plan->doctor, path_join(plan->framework->site, name), text);
}

static const struct copy *reached_copy(const struct load_plan *plan,
                                       const struct component *library, enum reach reach)
{
    struct copies copies = resolver_copies(plan->doctor->resolver, library);

    ARRAY_FOR_EACH (copy, copies)
        if ((*copy)->majors & majors_of(plan->framework->major) &&
            (reach == REACH_ALL ||
             (reach == REACH_WHEELS && (*copy)->installation->type == INSTALLATION_WHEELS)))
            return *copy;
    return NULL;
}

/* The soname under which the loader would find @library for the framework's file, or NULL. */
static const char *loadable_soname(const struct load_plan *plan, const struct component *library)
{
    struct loader *loader = plan->doctor->loader;
    const char *host = frameworks_host(plan->doctor);
    const struct object *program = host ? loader_examine(loader, host) : NULL;
    const struct loader_scope *scope =
        program && program->elf.is_program ? loader_scope_new(loader, program, NULL) : NULL;
    struct strings sonames = library_sonames(library, majors_of(plan->framework->major));

    scope = loader_scope_new(loader, loader_examine(loader, plan->framework->file), scope);
    ARRAY_FOR_EACH (soname, sonames)
        if (loader_search(loader, scope, *soname).object)
            return *soname;
    return NULL;
}

/* @list is of names, with "?" before those that it can do without. */
static void plan_open(struct load_plan *plan, const char *list, enum reach reach)
{
    for (struct word word; word_next(&list, &word);) {
        bool optional = *word.text == '?';
        const struct component *library = catalog_find(word.text + optional, KIND_LIBRARY);
        const struct copy *copy = reached_copy(plan, library, reach);
        const char *name = copy ? copy->path : loadable_soname(plan, library);

        if (name)
            ARRAY_PUSH(plan->preloads, name);
        else if (!optional)
            ARRAY_PUSH(plan->framework->lacks, {library, reached_copy(plan, library, REACH_ALL)});
    }
}

static void plan_open_wheel(struct load_plan *plan, const struct component *library)
{
    const struct copy *copy = reached_copy(plan, library, REACH_WHEELS);

    if (copy)
        strings_add(&plan->preloads, copy->path);
}

static void plan_inspect(struct load_plan *plan)
{
    const struct doctor *doctor = plan->doctor;
    struct inspect_options options = {frameworks_host(doctor), plan->preloads};

    plan->framework->inspection =
        inspect_file(doctor->call, doctor->resolver, plan->framework->file, &options);
}

static void plan_read_requirements(struct load_plan *plan, const struct distribution *distribution)
{
    if (distribution)
        plan->framework->requirements = metadata_requirements(
            view_read_text(plan->doctor->view, path_join(distribution->path, "METADATA")));
}

/* From a line such as: cuda: Optional[str] = '12.4' */
static int torch_level(const char *text)
{
    struct strings lines = strings_split(text, "\n");

    ARRAY_FOR_EACH (line, lines) {
        struct strings parts = strings_split(*line, "'\"");
        if (parts.count == 3 && (text_after(*line, "cuda ") || text_after(*line, "cuda:")))
            return level_parse(parts.items[1]);
    }
    return 0;
}

/* PyTorch opens the wheel of a library that the loader misses and, from 2.6 on, nvJitLink's. */
static void load_torch(struct load_plan *plan)
{
    struct framework *torch = plan->framework;
    bool rescues = site_mentions(plan, "torch/__init__.py", "_preload_cuda_deps");

    torch->level = torch_level(site_text(plan, "torch/version.py"));
    torch->major = LEVEL_MAJOR(torch->level);
    plan_read_requirements(plan, torch->distribution);
    if (rescues && version_compare(torch->distribution->version, "2.6") >= 0)
        plan_open_wheel(plan, catalog_find("nvJitLink", KIND_LIBRARY));

    size_t known;
    do {
        known = plan->preloads.count;
        plan_inspect(plan);
        ARRAY_FOR_EACH (library, torch->inspection->libraries)
            if (rescues && (*library)->state == LIBRARY_MISSING && (*library)->component)
                plan_open_wheel(plan, (*library)->component);
    } while (plan->preloads.count > known);
}

/* The 12 of "jax-cuda12-pjrt" and of "cupy-cuda12x", and the 11 of "cupy-cuda118". */
static int major_in_name(const char *name)
{
    const char *word = strstr(name, "-cuda1");

    return word ? majors_single(majors_of_version(pool_strndup(word + strlen("-cuda"), 2))) : 0;
}

/* JAX leaves cuBLASLt and nvJitLink to the loader. */
static void load_jax(struct load_plan *plan)
{
    int major = plan->framework->major = major_in_name(plan->framework->distribution->name);

    plan_read_requirements(
        plan, doctor_distribution(plan->doctor, pool_printf("jax-cuda%d-plugin", major)));
    plan_open(plan, "cudart ?nvrtc cublas ?nccl ?cupti cusparse cusolver cufft cudnn",
              REACH_WHEELS);
    plan_inspect(plan);
}

static void load_cupy(struct load_plan *plan)
{
    struct framework *cupy = plan->framework;
    const cJSON *pins = json_parse(span_of(site_text(plan, "cupy/.data/_wheel.json")), NULL);
    bool searches = site_mentions(plan, "cupy/_environment.py", "pathfinder");

    cupy->major = major_in_name(cupy->distribution->name);
    if (!cupy->major)
        cupy->major = majors_single(majors_of_version(json_get_string(pins, "cuda")));
    /* Without one, it is a build from source, perhaps for ROCm. */
    if (cupy->major)
        plan_open(plan, "nvrtc ?nvJitLink ?cublasLt ?cublas ?cufft ?curand ?cusparse ?cusolver",
                  searches ? REACH_ALL : REACH_NONE);
    plan_inspect(plan);
}

static void load_onnxruntime(struct load_plan *plan)
{
    const char *directory = path_parent(plan->framework->file);

    ARRAY_PUSH(plan->preloads, path_join(directory, "libonnxruntime_providers_shared.so"));
    plan_inspect(plan);
}

static const struct framework_row {
    const char *title;
    const char *distributions; /* Patterns, as are the files. */
    const char *file;
    void (*load)(struct load_plan *plan);
    unsigned flags;
} rows[] = {
    {"PyTorch", "torch", "torch/lib/libtorch_cuda.so", load_torch, OWN_KERNELS},
    {"JAX", "jax-cuda*-pjrt", "jax_plugins/xla_cuda*/xla_cuda_plugin.so", load_jax},
    {"CuPy", "cupy-cuda* cupy", "cupy/_core/core.*so", load_cupy},
    {"ONNX Runtime", "onnxruntime-gpu onnxruntime",
     "onnxruntime/capi/libonnxruntime_providers_cuda.so", load_onnxruntime, USER_PRELOADS},
    {"CTranslate2", "ctranslate2", "ctranslate2/_ext.*so", plan_inspect,
     USER_PRELOADS | GPU_OPTIONAL},
};

/* One that states no major has that of the runtime which it names. */
static void framework_settle_major(struct framework *framework)
{
    const struct component *cudart = catalog_find("cudart", KIND_LIBRARY);

    ARRAY_FOR_EACH (library, framework->inspection->libraries)
        if (!framework->major && (*library)->component == cudart)
            framework->major = majors_single(library_soname_majors(cudart, (*library)->name));
}

static bool framework_find(const struct doctor *doctor, const struct framework_row *row,
                           struct framework *framework)
{
    struct load_plan plan = {doctor, framework};
    const char *list = row->distributions;

    *framework = (struct framework){row->title, row->flags};
    for (struct word word; !framework->distribution && word_next(&list, &word);)
        framework->distribution = doctor_distribution(doctor, word.text);
    if (!framework->distribution)
        return false;

    framework->site = path_parent(framework->distribution->path);
    struct strings files = view_glob(doctor->view, framework->site, row->file);
    if (!files.count)
        return false;

    framework->file = files.items[0];
    if (loader_examine(doctor->loader, framework->file)->state == OBJECT_OK)
        row->load(&plan);
    else
        plan_inspect(&plan);
    framework_settle_major(framework);
    return true;
}

struct frameworks frameworks_find(const struct doctor *doctor)
{
    struct frameworks found = {0};
    struct framework framework;

    for (size_t i = 0; i < LENGTH(rows); i++)
        if (framework_find(doctor, &rows[i], &framework))
            ARRAY_PUSH(found, framework);
    return found;
}

bool frameworks_load(struct frameworks frameworks, const char *real_path)
{
    ARRAY_FOR_EACH (framework, frameworks)
        ARRAY_FOR_EACH (library, framework->inspection->libraries)
            if ((*library)->hit.object && text_equal((*library)->hit.object->real_path, real_path))
                return true;
    return false;
}

const char *frameworks_host(const struct doctor *doctor)
{
    const struct python *python = doctor->python;

    if (!python)
        return NULL;
    return python->executable ? python->executable : path_join(python->prefix, "bin/python3");
}
