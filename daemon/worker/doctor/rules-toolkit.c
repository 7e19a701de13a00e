/* Releases that do not go together: of the driver, the GPUs, the runtime and the compiler. */
#include "check/checks.h"
#include "common/text.h"
#include "doctor/rules.h"
#include "driver/releases.h"

#define CAUSE_DRIVER "the driver's age"
#define CAUSE_GPU "the GPU's architecture"

/* The oldest runtime that cuDNN's front end tries. */
#define FRONT_END_MAJOR_MIN 12

static bool runs_on_some(const struct fatbin *fatbin, struct targets targets)
{
    ARRAY_FOR_EACH (target, targets)
        if (fatbin_coverage(fatbin, target).verdict != VERDICT_NONE)
            return true;
    return false;
}

/* Only its own file is judged: some of NVIDIA's serve only some GPUs and are not called. */
static void judge_kernels(struct doctor *doctor, const struct framework *framework,
                          struct targets targets)
{
    struct inspection alone = *framework->inspection;

    alone.libraries.count = 1;
    alone.problems = (__typeof__(alone.problems)){0};
    inspection_check_code(&alone, targets);
    ARRAY_FOR_EACH (problem, alone.problems) {
        struct finding finding = {problem->id, problem->severity, .fix = problem->fix,
                                  .paths = {framework->file}, .causes = {CAUSE_GPU}};

        if (runs_on_some(library_fatbin(&alone, alone.file), targets))
            finding.severity = SEVERITY_WARNING;
        if (problem->severity != SEVERITY_NOTE)
            doctor_report(doctor, finding, "%s: %s.", framework->title, problem->message);
    }
}

void find_missing_kernels(struct doctor *doctor)
{
    struct targets targets = targets_of_driver(doctor->call, doctor->driver);

    ARRAY_FOR_EACH (framework, doctor->frameworks)
        if (framework->flags & OWN_KERNELS && driver_is_usable(doctor->driver))
            judge_kernels(doctor, framework, targets);
}

/* Something that was built with a release of CUDA, or builds with it. */
struct user {
    const char *title;
    const char *path;
    int level;
    bool only_major;
    enum severity worst;
};

static size_t count_failed_gpus(struct checks checks)
{
    size_t count = 0;

    ARRAY_FOR_EACH (check, checks)
        count += check->status == CHECK_FAIL && text_equal(check->id, "architecture");
    return count;
}

static struct finding finding_of_check(const struct check *check, bool every_gpu_fails)
{
    bool fails = check->status == CHECK_FAIL;

    if (text_equal(check->id, "architecture"))
        return fails ? (struct finding){.id = "gpu-too-old",
                                        .severity =
                                            every_gpu_fails ? SEVERITY_ERROR : SEVERITY_WARNING,
                                        .causes = {CAUSE_GPU}}
                     : (struct finding){
                           .id = "gpu-too-new", .severity = SEVERITY_NOTE, .causes = {CAUSE_GPU}};
    return fails ? (struct finding){.id = "driver-too-old", .causes = {CAUSE_DRIVER}}
                 : (struct finding){.id = "driver-of-older-minor",
                                    .severity = SEVERITY_NOTE,
                                    .causes = {CAUSE_DRIVER}};
}

static void judge_user(struct doctor *doctor, struct user user)
{
    const struct driver_report *driver = doctor->driver;
    struct checks checks = {0};

    if (!user.level || !driver->level || !driver_is_usable(driver))
        return;
    check_toolkit(&checks, driver, user.level);
    ARRAY_FOR_EACH (check, checks) {
        if (check->status == CHECK_PASS || (check->status == CHECK_WARNING && user.only_major))
            continue;

        struct finding finding =
            finding_of_check(check, count_failed_gpus(checks) == driver->gpus.count);
        finding.severity = MAXIMUM(finding.severity, user.worst);
        finding.fix = check->fix;
        finding.paths[0] = user.path;
        if (text_equal(finding.id, "driver-too-old"))
            finding.fix = pool_printf("%s\n# Or use a build for CUDA %d.", check->fix,
                                      LEVEL_MAJOR(driver->level));
        doctor_report(doctor, finding, "%s is for CUDA %s. %s", user.title,
                      user.only_major ? pool_printf("%d", LEVEL_MAJOR(user.level))
                                      : level_text(user.level),
                      check->message);
    }
}

/* Where there are frameworks, they say which runtime is used. */
void find_unserved_runtimes(struct doctor *doctor)
{
    bool judged = false;

    ARRAY_FOR_EACH (framework, doctor->frameworks) {
        if (!framework->major || framework->flags & GPU_OPTIONAL)
            continue;
        judged = true;
        judge_user(doctor,
                   (struct user){framework->title, framework->file,
                                 framework->level ? framework->level : LEVEL(framework->major, 0),
                                 .only_major = !framework->level});
    }
    if (!judged && doctor->runtime)
        judge_user(doctor, (struct user){doctor->runtime->path, doctor->runtime->path,
                                         doctor_level_of(doctor, doctor->runtime),
                                         !copy_version(doctor->resolver, doctor->runtime)});
}

/* A toolkit that nothing in the environment points to is only one of several side by side. */
static enum severity weigh_nvcc(const struct copy *nvcc)
{
    return words_match("NVCC CUDA_PATH CUDA_HOME PATH nvcc wheel conda", nvcc->found_via)
               ? SEVERITY_WARNING
               : SEVERITY_NOTE;
}

void find_unserved_nvcc(struct doctor *doctor)
{
    const struct copy *nvcc = doctor->nvcc;

    if (nvcc)
        judge_user(doctor, (struct user){pool_printf("What %s builds", nvcc->path), nvcc->path,
                                         doctor_level_of(doctor, nvcc), .worst = weigh_nvcc(nvcc)});
}

/* The copy of the program @name that a shell would run, or NULL. */
static const struct copy *copy_on_path(struct doctor *doctor, const char *name)
{
    struct copies copies = resolver_copies(doctor->resolver, catalog_find(name, KIND_PROGRAM));
    struct strings dirs = strings_split(call_getenv(doctor->call, "PATH"), ":");

    ARRAY_FOR_EACH (dir, dirs) {
        const char *path = call_absolute_path(doctor->call, path_join(**dir ? *dir : ".", name));
        const char *real_path = path ? view_real_path(doctor->view, path) : NULL;

        ARRAY_FOR_EACH (copy, copies)
            if (real_path && text_equal((*copy)->real_path, real_path))
                return *copy;
    }
    return NULL;
}

static const char *fix_path(const struct copy *program)
{
    return pool_printf("export PATH=%s:\"$PATH\"", shell_quote(path_parent(program->path)));
}

void find_other_nvcc(struct doctor *doctor)
{
    const struct copy *named = doctor->nvcc, *run = copy_on_path(doctor, "nvcc");
    int named_level = doctor_level_of(doctor, named), run_level = doctor_level_of(doctor, run);

    if (!named_level || !run_level || named_level == run_level ||
        !text_after(named->found_via, "CUDA_"))
        return;
    doctor_report(doctor,
                  (struct finding){
                      .id = "nvcc-of-other-toolkit",
                      .severity = SEVERITY_WARNING,
                      .fix = fix_path(named),
                      .paths = {run->path, named->path},
                      .causes = {CAUSE_TWO_TOOLKITS},
                  },
                  "The nvcc on PATH is %s, of CUDA %s, but %s names CUDA %s. Builds will differ by "
                  "which of the two they go by.",
                  run->path, level_text(run_level), named->found_via, level_text(named_level));
}

/* An environment with a runtime of its own needs no compiler, so there it is only worth knowing. */
void find_nvcc_of_other_major(struct doctor *doctor)
{
    const struct copy *nvcc = doctor->nvcc, *runtime = doctor->runtime;

    if (!nvcc || !runtime || nvcc->majors & runtime->majors)
        return;

    enum installation_type type = runtime->installation->type;
    bool apart = (type == INSTALLATION_WHEELS || type == INSTALLATION_CONDA) &&
                 runtime->installation != nvcc->installation;
    doctor_report(doctor,
                  (struct finding){
                      .id = "nvcc-of-other-major",
                      .severity = apart ? SEVERITY_NOTE : weigh_nvcc(nvcc),
                      .fix = pool_printf("To build against that runtime, put a CUDA %s toolkit in "
                                         "CUDA_HOME and first on PATH.",
                                         majors_text(runtime->majors)),
                      .paths = {nvcc->path, runtime->path},
                      .causes = {apart ? NULL : CAUSE_TWO_TOOLKITS},
                  },
                  "%s is of CUDA %s, but the runtime in effect, %s, is of CUDA %s. Extensions that "
                  "it builds will not fit.",
                  nvcc->path, majors_text(nvcc->majors), runtime->path,
                  majors_text(runtime->majors));
}

void find_older_ptxas(struct doctor *doctor)
{
    struct copies copies = resolver_copies(doctor->resolver, catalog_find("ptxas", KIND_PROGRAM));
    const struct copy *run = copy_on_path(doctor, "ptxas");
    int run_level = doctor_level_of(doctor, run);

    ARRAY_FOR_EACH (copy, copies) {
        int level = doctor_level_of(doctor, *copy);
        if (!run_level || (*copy)->installation->type != INSTALLATION_WHEELS || level <= run_level)
            continue;

        bool matters = LEVEL_MAJOR(level) > LEVEL_MAJOR(run_level) &&
                       doctor_distribution(doctor, "jax-cuda*-pjrt");
        doctor_report(doctor,
                      (struct finding){
                          .id = "older-ptxas",
                          .severity = matters ? SEVERITY_WARNING : SEVERITY_NOTE,
                          .fix = fix_path(*copy),
                          .paths = {run->path, (*copy)->path},
                      },
                      "The ptxas on PATH, %s, is of CUDA %s, and the wheel's is of %s. A compiler "
                      "that goes by PATH, as XLA may, gets one that refuses newer PTX.",
                      run->path, level_text(run_level), level_text(level));
        return;
    }
}

static bool is_loadable(struct doctor *doctor, const struct copy *copy)
{
    const struct object *opened = loader_open(doctor->loader, copy->soname, NULL);

    return opened && text_equal(opened->real_path, copy->real_path);
}

void find_two_runtimes(struct doctor *doctor)
{
    const struct copy *runtime = doctor->runtime;

    if (!runtime || majors_single(runtime->majors) < FRONT_END_MAJOR_MIN ||
        call_getenv(doctor->call, "CUDNN_FRONTEND_CUDART_LIB_NAME"))
        return;

    struct copies copies = resolver_copies(doctor->resolver, runtime->component);
    ARRAY_FOR_EACH (other, copies) {
        if ((*other)->majors & runtime->majors ||
            majors_single((*other)->majors) < FRONT_END_MAJOR_MIN || !is_loadable(doctor, *other))
            continue;

        bool matters = doctor_distribution(doctor, "nvidia-cudnn-frontend") ||
                       doctor_distribution(doctor, "transformer-engine*");
        doctor_report(doctor,
                      (struct finding){
                          .id = "two-runtimes",
                          .severity = matters ? SEVERITY_WARNING : SEVERITY_NOTE,
                          .fix = pool_printf("# If it complains, hide one of them, or:\nexport "
                                             "CUDNN_FRONTEND_CUDART_LIB_NAME=%s",
                                             shell_quote(runtime->soname)),
                          .paths = {(*other)->path, runtime->path},
                      },
                      "Runtimes of two CUDA majors are visible: %s and %s. Each program takes its "
                      "own, but cuDNN's front end tries both, and older releases then abort.",
                      runtime->path, (*other)->path);
        return;
    }
}
