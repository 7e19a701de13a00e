/* What this host offers to containers: its CDI specs for NVIDIA's GPUs. */
#include <string.h>

#include "common/text.h"
#include "container/verify.h"
#include "doctor/rules.h"
#include "formats/kernel.h"

#define FIX_REGENERATE "Generate the spec again, with a current nvidia-ctk or with `cudaq cdi`."

/* One that cannot be read shows no kind, so its name has to do. */
static bool is_for_gpus(const struct spec_file *file)
{
    const char *name = file->spec.kind ? file->spec.kind : path_name(file->path);

    return strstr(name, "nvidia") || strstr(name, "cudaq");
}

static const char *cause_of(const struct spec_file *file, const char *id)
{
    return pool_printf("%s of %s", id, file->path);
}

static enum severity weigh(const struct doctor *doctor, const struct spec_problem *problem)
{
    if (problem->harmless || text_equal(problem->id, "cdi-unreadable"))
        return SEVERITY_NOTE;
    /* While the driver is broken, what a spec lacks may come back with it. */
    return text_equal(problem->id, "cdi-stale") && doctor->driver->verdict.fix ? SEVERITY_WARNING
                                                                               : SEVERITY_ERROR;
}

static void report_problem(struct doctor *doctor, const struct spec_file *file,
                           const struct spec_problem *problem)
{
    struct finding finding = {
        .id = problem->id,
        .severity = weigh(doctor, problem),
        .fix = problem->fix,
        .causes = {cause_of(file, problem->id)},
    };

    finding_add_paths(&finding, problem->paths);
    doctor_report(doctor, finding, "%s", problem->message);
}

/* The host's node may be absent, or as old as the spec. The kernel knows. */
static void judge_uvm_major(struct doctor *doctor, const struct spec_file *file)
{
    int major = kernel_device_major(view_read_text(doctor->view, "/proc/devices"), "nvidia-uvm");

    ARRAY_FOR_EACH (node, file->spec.references)
        if (text_equal(path_name(node->path), "nvidia-uvm") && major > 0 && node->major > 0 &&
            node->major != major)
            doctor_report(doctor,
                          (struct finding){
                              .id = "cdi-wrong-major",
                              .fix = FIX_REGENERATE "\nThen make its containers anew.",
                              .paths = {file->path, node->path},
                              .causes = {cause_of(file, "cdi-wrong-major")},
                          },
                          "%s gives %s the major number %d, but the kernel now uses %d.",
                          file->path, node->path, (int)node->major, major);
}

/* The first library that @file mounts whose name starts with @stem, or NULL. */
static const char *mounted_library(const struct spec_file *file, const char *stem)
{
    ARRAY_FOR_EACH (mount, file->spec.references)
        if (mount->use == CDI_MOUNT && text_after(path_name(mount->path), stem))
            return mount->path;
    return NULL;
}

/* libcuda opens these on demand, so neither its DT_NEEDED nor a glob of its version has all. */
static void judge_companions(struct doctor *doctor, const struct spec_file *file)
{
    static const char *const stems[] = {
        "libnvidia-ptxjitcompiler.so.", "libnvidia-nvvm.so.", "libnvidia-nvvm70.so.",
        "libnvidia-gpucomp.so.",        "libnvdxgdmal.so.",
    };
    const char *cuda = mounted_library(file, "libcuda.so.");
    const char *real_path = cuda ? view_real_path(doctor->view, cuda) : NULL;
    struct strings omitted = {0};

    for (size_t i = 0; real_path && i < LENGTH(stems); i++) {
        struct strings paths =
            view_glob(doctor->view, path_parent(real_path), pool_printf("%s*", stems[i]));
        if (paths.count && !mounted_library(file, stems[i]))
            ARRAY_PUSH(omitted, paths.items[0]);
    }
    if (!omitted.count)
        return;

    struct finding finding = {
        .id = "cdi-companion-missing",
        .severity = SEVERITY_WARNING,
        .fix = FIX_REGENERATE,
        .paths = {omitted.items[0], file->path},
        .causes = {cause_of(file, "cdi-stale")},
    };
    finding_add_paths(&finding, omitted);
    doctor_report(doctor, finding,
                  "%s mounts the driver without %s, which the driver opens on demand.", file->path,
                  strings_join(omitted, " and "));
}

void find_cdi_faults(struct doctor *doctor)
{
    struct verification specs = verify_standard_directories(doctor->call);

    ARRAY_FOR_EACH (file, specs.files) {
        if (!is_for_gpus(file))
            continue;
        ARRAY_FOR_EACH (problem, specs.problems)
            if (text_equal(problem->spec, file->path))
                report_problem(doctor, file, problem);
        if (!file->overridden) {
            judge_uvm_major(doctor, file);
            judge_companions(doctor, file);
        }
    }
}
