/* Faults of the bus, the module and the device nodes. */
#include <errno.h>
#include <sys/sysmacros.h>

#include "advice/driver.h"
#include "advice/files.h"
#include "advice/variables.h"
#include "diagnose/verdict-rules.h"
#include "diagnose/visible.h"

static const char *rival_driver(const struct pci_bus *bus)
{
    static const char *const rivals[] = {"nouveau", "nova_core", "NovaCore", "nvidiafb"};

    for (size_t i = 0; i < LENGTH(rivals); i++)
        if (pci_count(bus, rivals[i]))
            return text_equal(rivals[i], "NovaCore") ? "nova_core" : rivals[i];
    return NULL;
}

struct finding *rule_gpus_taken(struct subject *subject, const struct driver_report *report)
{
    const struct pci_bus *bus = &report->bus;
    const char *rival = rival_driver(bus);

    if (bus->gpus.count && pci_count_aside(bus) == bus->gpus.count && !report->lost.count)
        return bus->gpus.items[0].aside == ASIDE_EXCLUDED
                   ? finding_new((struct finding){ID_GPUS_RESERVED},
                                 "Every NVIDIA GPU here is excluded from the driver on purpose.")
                   : finding_new((struct finding){ID_GPUS_RESERVED},
                                 "Every NVIDIA GPU here is set aside for virtual machines (%s).",
                                 bus->gpus.items[0].driver ?: "no driver is bound");
    if (pci_count_aside(bus) == bus->gpus.count)
        return NULL;
    if (!pci_all_taken(bus) && !(rival && !report->module.loaded))
        return NULL;
    if (!rival)
        return finding_new((struct finding){ID_OTHER_DRIVER, advise_host(subject, NEED_BUS_LISTED)},
                           "The GPU is held by %s, not by NVIDIA's kernel module.",
                           bus->gpus.items[0].driver);

    struct fix fix = fix_then(report->disk.next.path ? NO_FIX : advise_driver(subject, report),
                              advise_module_banned(subject, rival));

    return finding_new((struct finding){ID_OTHER_DRIVER, fix},
                       "The GPU is held by %s, which cannot run CUDA.", rival);
}

static struct finding *module_not_loaded(struct subject *subject,
                                         const struct driver_report *report)
{
    const char *path = pool_printf("%s%s", report->tree.prefix, report->disk.running.path);
    bool secure = boot_files_secure_boot(&report->boot.files);
    struct fix fix = fix_then(
        advise_host(subject, NEED_MODULE_LOADED),
        secure ? fix_manual("If its key is rejected, enrol that with mokutil --import, and reboot.")
               : fix_manual("If that fails, the kernel log says why."));

    return finding_new((struct finding){ID_MODULE_NOT_LOADED, fix, {path}},
                       "NVIDIA's kernel module is installed but not loaded.%s",
                       secure ? " Secure Boot is on, and refuses a module with an unknown key."
                              : "");
}

struct finding *rule_module_missing(struct subject *subject, const struct driver_report *report)
{
    const struct disk_modules *disk = &report->disk;

    if (report->module.loaded || report->platform != PLATFORM_LINUX || !gpu_is_likely(report) ||
        pci_count(&report->bus, "nvidia"))
        return NULL;

    /* A sandbox can hide the bus and the module and still serve, so only a failed probe counts. */
    if (!report->bus.gpus.count && !probe_found_no_gpu(report) && !subject->root)
        return NULL;

    if (disk->running.path)
        return module_not_loaded(subject, report);
    if (disk->next.path)
        return finding_new(
            (struct finding){ID_MODULE_FOR_NEXT_KERNEL, fix_manual("Reboot.")},
            "NVIDIA's kernel module is installed for kernel %s, but not for the running one.",
            disk->next.kernel);

    struct fix load = advise_host(subject, NEED_MODULE_LOADED);

    if (!disk->running.kernel && subject_is_container(subject))
        return finding_new(
            (struct finding){ID_MODULE_NOT_LOADED, load},
            "There is an NVIDIA GPU, but the host has not loaded NVIDIA's kernel module.");
    if (library_is_usable(&report->library) && !report->library.compat)
        return finding_new(
            (struct finding){ID_MODULE_NOT_BUILT,
                             fix_then(advise_module_built(subject, NULL), load)},
            "The driver's libraries are installed, but the running kernel has no module.");
    return finding_new((struct finding){ID_DRIVER_NOT_INSTALLED, advise_driver(subject, report)},
                       "There is an NVIDIA GPU, but NVIDIA's driver is not installed.");
}

struct finding *rule_no_gpu(struct subject *subject, const struct driver_report *report)
{
    const char *visible = report->of_caller ? subject_getenv(subject, VISIBLE_DEVICES) : NULL;

    if (gpu_is_likely(report) || (probe_failed(report) && !probe_found_no_gpu(report)))
        return NULL;

    if (report->platform == PLATFORM_WSL2)
        return finding_new((struct finding){ID_NO_GPU},
                           "Windows passes on no NVIDIA GPU. If this machine has one, its driver "
                           "must be installed in Windows, not in Linux.");

    /* With no bus in sight, any value of the variable may be what hides the GPUs. */
    if (visible && probe_found_no_gpu(report) &&
        (!report->bus.visible || visible_devices_fault(subject, report)))
        return finding_new(
            (struct finding){ID_NO_GPU, advise_variable(subject, VISIBLE_DEVICES, NULL)},
            "No NVIDIA GPU was found, with " VISIBLE_DEVICES " set to %s.", shell_quote(visible));
    return finding_new((struct finding){ID_NO_GPU}, "%s",
                       report->bus.visible ? "This machine has no NVIDIA GPU."
                                           : "There is no NVIDIA GPU in sight: neither a PCI bus "
                                             "nor NVIDIA's kernel module shows.");
}

struct finding *rule_nodes_refused(struct subject *subject, const struct driver_report *report)
{
    const struct device_node *node = nodes_find_refused(&report->nodes);

    /* A daemon that never probes needs no access, and other users may well have it. */
    if (!node || (subject->in_daemon && !probe_failed(report)))
        return NULL;
    return finding_new(
        (struct finding){ID_NODE_REFUSED, advise_node_access(subject, node), {node->path}},
        "%s may not open %s (%s).", subject->in_daemon ? "The daemon's user" : "This user",
        node->path,
        node->refusal == EPERM
            ? "forbidden by a device cgroup"
            : pool_printf("mode %04o, owner %u, group %u", node->stat.st_mode & 07777U,
                          (unsigned)node->stat.st_uid, (unsigned)node->stat.st_gid));
}

static struct fix advise_nodes(struct subject *subject, const struct driver_report *report,
                               enum host_need need)
{
    return subject_is_container(subject) && !*report->tree.prefix ? advise_driver(subject, report)
                                                                  : advise_host(subject, need);
}

static struct finding *uvm_major_wrong(struct subject *subject, const struct device_node *node)
{
    struct fix fix =
        subject_is_container(subject)
            ? fix_manual("On the host, generate the CDI spec again. Then make the container anew.")
            : fix_then(advise_file_gone(subject, node->path), advise_host(subject, NEED_UVM_NODE));

    return finding_new((struct finding){ID_UVM_MAJOR_WRONG, fix, {node->path}},
                       "%s has major number %u, but the kernel now gives nvidia-uvm %d.",
                       node->path, major(node->stat.st_rdev), node->true_major);
}

struct finding *rule_nodes_missing(struct subject *subject, const struct driver_report *report)
{
    const struct device_node *uvm = nodes_find(&report->nodes, NODE_UVM);
    bool has_control = nodes_find(&report->nodes, NODE_CONTROL);
    const char *dir = platform_device_dir(subject);

    if (report->platform != PLATFORM_LINUX || !report->nodes.visible || !gpu_is_likely(report))
        return NULL;
    if (uvm && uvm->true_major)
        return uvm_major_wrong(subject, uvm);

    /* nvidia-modprobe makes the nodes on first use, so with it only a failed probe counts. */
    if (!probe_failed(report) && view_exists(subject->view, "/usr/bin/nvidia-modprobe"))
        return NULL;

    if (!has_control || !nodes_find(&report->nodes, NODE_GPU)) {
        const char *path = path_join(dir, has_control ? "nvidia0" : "nvidiactl");

        return finding_new(
            (struct finding){ID_NODES_MISSING, advise_nodes(subject, report, NEED_NODES), {path}},
            "The device node %s is missing%s.", path,
            has_control ? ", as is every other GPU's" : "");
    }
    if (uvm)
        return NULL;

    const char *path = path_join(dir, "nvidia-uvm");

    return finding_new(
        (struct finding){ID_UVM_MISSING, advise_nodes(subject, report, NEED_UVM_NODE), {path}},
        "%s is missing%s. CUDA needs it, although nvidia-smi does not.", path,
        report->module.uvm_loaded ? "" : ", and nvidia_uvm is not loaded");
}
