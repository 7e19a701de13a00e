/* The driver's files other than libcuda.so.1, on which its verdict is silent. */
#include "common/text.h"
#include "doctor/rules.h"
#include "driver/remedy.h"

#define LIBCUDA_LINK "libcuda.so"
#define LIBPTXJIT "libnvidia-ptxjitcompiler.so.1"

/* What keeps @library from working here, as a clause; or NULL. */
static const char *library_fault(const struct driver_report *driver,
                                 const struct driver_library *library)
{
    if (!library->object)
        return NULL;
    if (library->object->state != OBJECT_OK)
        return library->object->problem;
    if (library->stub)
        return "is a stub, made for linking only";
    if (library_fit(library, driver->platform, driver->module.version) != FIT_NONE)
        return NULL;
    if (!driver->module.version)
        return pool_printf("belongs to the Linux driver %s, which is of no use under WSL2",
                           library->version);
    return pool_printf("is %s, while the loaded kernel module is %s", library->version,
                       driver->module.version);
}

/* A finding that blames @library, and takes it out of the loader's way. */
static struct finding blame(struct doctor *doctor, const struct driver_library *library)
{
    struct driver_report report = *doctor->driver;
    const char *directory = path_parent(library->path);
    bool at_home = report.library.path && text_equal(directory, path_parent(report.library.path));

    report.library = *library;
    return (struct finding){
        .fix = (at_home ? remedy_reinstall : remedy_sideline)(doctor->call, &report),
        .paths = {library->path, library->real_path, doctor_configured_by(doctor, library)},
        .causes = {cause_directory(doctor, directory)},
    };
}

/* Numba and others open the bare name. Once that is open, it also serves for its soname. */
void find_other_link_target(struct doctor *doctor)
{
    const struct driver_report *driver = doctor->driver;
    struct driver_library link = library_open(&driver->tree, LIBCUDA_LINK);
    const char *fault = library_fault(driver, &link);

    if (!fault || text_equal(link.real_path, driver->library.real_path))
        return;

    struct finding finding = blame(doctor, &link);
    if (link.stub) {
        finding.id = "stub-driver";
    } else if (driver->platform == PLATFORM_WSL2 && link.object->state == OBJECT_OK) {
        finding.id = "wsl-native-driver";
        finding.fix = "# Uninstall the Linux driver's packages, such as libnvidia-compute-*.";
    } else {
        finding.id = "driver-link-astray";
        finding.severity = SEVERITY_WARNING;
    }
    doctor_report(doctor, finding, "Programs that open " LIBCUDA_LINK " get %s, which %s.%s",
                  link.path, fault,
                  library_is_usable(&driver->library)
                      ? pool_printf(" " LIBCUDA " is %s.", driver->library.path)
                      : "");
}

static bool linker_finds_driver(struct doctor *doctor)
{
    struct strings dirs = strings_split(call_getenv(doctor->call, "LIBRARY_PATH"), ":");
    struct strings defaults = loader_default_dirs(doctor->loader);

    ARRAY_PUSH(dirs, call_getenv(doctor->call, "TRITON_LIBCUDA_PATH"));
    ARRAY_PUSH(dirs, path_parent(doctor->driver->library.path));
    ARRAY_FOR_EACH (dir, defaults)
        ARRAY_PUSH(dirs, *dir);
    ARRAY_FOR_EACH (dir, dirs)
        if (*dir && **dir == '/' && view_is_file(doctor->view, path_join(*dir, LIBCUDA_LINK)))
            return true;
    return false;
}

/* Older Tritons link with -lcuda as they run, and newer ones name the soname. */
static bool triton_needs_link(struct doctor *doctor)
{
    const struct distribution *triton = doctor_distribution(doctor, "triton");

    return triton &&
           !doctor_file_mentions(
               doctor, path_join(path_parent(triton->path), "triton/backends/nvidia/driver.py"),
               "libraries = ['" LIBCUDA "']");
}

void find_missing_link(struct doctor *doctor)
{
    const struct driver_report *driver = doctor->driver;
    const char *path = driver->library.path;
    bool only_builds = driver->verdict.state == DRIVER_NO_GPU &&
                       library_is_usable(&driver->library) && !driver->library.compat;

    if (!(driver_is_usable(driver) || only_builds) || !path || linker_finds_driver(doctor))
        return;

    const char *link = path_join(path_parent(path), LIBCUDA_LINK);
    bool needed = !only_builds && triton_needs_link(doctor);
    doctor_report(
        doctor,
        (struct finding){
            .id = "driver-link-missing",
            .severity = needed ? SEVERITY_WARNING : SEVERITY_NOTE,
            .fix = pool_printf("sudo ln -sf " LIBCUDA " %s\n# Or put a toolkit's stubs in "
                               "LIBRARY_PATH, but never in LD_LIBRARY_PATH.",
                               shell_quote(link)),
            .paths = {link, path},
        },
        "Programs can load %s, but there is no " LIBCUDA_LINK ", so linking with -lcuda fails%s.",
        path, needed ? ", as Triton does when it runs" : "");
}

void find_nvml_fault(struct doctor *doctor)
{
    const struct driver_report *driver = doctor->driver;

    if (!driver_is_usable(driver))
        return;

    struct driver_library nvml = library_open(&driver->tree, LIBNVML);
    const char *fault = library_fault(driver, &nvml);
    if (!fault)
        return;

    struct finding finding = blame(doctor, &nvml);
    finding.id = "unusable-nvml";
    finding.severity = SEVERITY_WARNING;
    doctor_report(doctor, finding, "%s %s. CUDA works, but nvidia-smi, NCCL and vLLM need NVML.",
                  nvml.path, fault);
}

void find_missing_companions(struct doctor *doctor)
{
    const struct driver_report *driver = doctor->driver;
    const struct driver_library *cuda = &driver->library;

    if (!driver_is_usable(driver) || !cuda->path || driver->platform == PLATFORM_WSL2)
        return;

    struct driver_library jit = library_open(&driver->tree, LIBPTXJIT);
    bool differs = jit.version && cuda->version && version_compare(jit.version, cuda->version);
    if ((library_is_usable(&jit) && !differs) ||
        !doctor_file_mentions(doctor, cuda->real_path, "libnvidia-ptxjitcompiler"))
        return;

    const char *fact = !jit.object ? "the loader finds no " LIBPTXJIT
                       : differs
                           ? pool_printf("%s is %s, not %s", jit.path, jit.version, cuda->version)
                       : jit.stub ? pool_printf("%s is a stub", jit.path)
                                  : pool_printf("%s %s", jit.path, jit.object->problem);
    doctor_report(
        doctor,
        (struct finding){
            .id = "driver-companion-missing",
            .severity = SEVERITY_WARNING,
            .fix = platform_is_container(doctor->call)
                       ? "Add the host's " LIBPTXJIT " to the container's mounts or its CDI spec."
                       : remedy_reinstall(doctor->call, driver),
            .paths = {jit.object ? jit.path : path_join(path_parent(cuda->path), LIBPTXJIT)},
        },
        "The driver cannot compile PTX (error 221): %s.", fact);
}
