/* What this host offers to containers: its CDI specs for NVIDIA's GPUs, and Docker's hooks. */
#include <string.h>

#include "advice/files.h"
#include "advice/host.h"
#include "diagnose/cdi.h"
#include "diagnose/doctor.h"

/* A spec that cannot be read shows no kind, so its name has to do. */
static bool is_for_gpus(const struct spec_file *file)
{
    const char *name = file->spec.kind ?: path_name(file->path);

    return strstr(name, "nvidia") || strstr(name, "cudaq");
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

    struct finding model = {ID_CDI_COMPANION_MISSING,
                            advise_spec_current(doctor->subject, file),
                            {omitted.items[0], file->path},
                            .causes = {file->path}};

    finding_add_paths(&model, omitted);
    DOCTOR_REPORT(doctor, model,
                  "%s mounts the driver without %s, which the driver opens on demand.", file->path,
                  strings_join(omitted, " and "));
}

void detect_cdi_faults(struct doctor *doctor)
{
    struct spec_files files = specs_read_standard(doctor->view);
    bool driver_is_broken = doctor->verdict.finding && doctor->verdict.finding->fix.count;
    struct map owners = {0};

    ARRAY_FOR_EACH (file, files) {
        struct findings faults = {0};

        if (!is_for_gpus(file))
            continue;
        find_spec_faults(&faults, doctor->subject, file, &owners);
        specs_claim(&owners, file);
        ARRAY_FOR_EACH (fault, faults) {
            /* What a spec lacks may come back with the driver. */
            if ((*fault)->id == ID_CDI_STALE && driver_is_broken)
                (*fault)->severity = MAXIMUM((*fault)->severity, SEVERITY_WARNING);
            findings_push(&doctor->findings, *fault);
        }
        if (!file->overridden)
            judge_companions(doctor, file);
    }
}

/* Many hosts run Docker for other work than that of their GPUs, so this is only a note. */
void detect_docker_without_gpus(struct doctor *doctor)
{
    if (!driver_is_usable(doctor->driver) || !docker_lacks_gpu_runtime(doctor->subject))
        return;

    struct spec_files files = specs_read_standard(doctor->view);

    ARRAY_FOR_EACH (file, files)
        if (is_for_gpus(file))
            return;
    DOCTOR_REPORT(doctor,
                  (struct finding){ID_DOCKER_WITHOUT_TOOLKIT, advise_docker_gpus(doctor->subject)},
                  "Docker cannot give GPUs to containers: there is neither NVIDIA's container "
                  "toolkit nor a CDI spec.");
}
