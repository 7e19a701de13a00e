/* Faults of the bus, the module and the device nodes. */
#include <errno.h>
#include <sys/sysmacros.h>

#include "common/text.h"
#include "driver/remedy.h"
#include "driver/rules.h"

#define SECURE_BOOT_FILE "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"

static const char *rival_driver(const struct pci_bus *bus)
{
    static const char *const rivals[] = {"nouveau", "nova_core", "NovaCore", "nvidiafb"};

    for (size_t i = 0; i < LENGTH(rivals); i++)
        if (pci_count(bus, rivals[i]))
            return text_equal(rivals[i], "NovaCore") ? "nova_core" : rivals[i];
    return NULL;
}

const struct driver_verdict *rule_gpus_taken(struct call *call, const struct driver_report *report)
{
    const struct pci_bus *bus = &report->bus;
    const char *rival = rival_driver(bus);

    if (bus->gpus.count && pci_count_reserved(bus) == bus->gpus.count)
        return verdict_new(DRIVER_NO_GPU, "gpus-reserved", NULL, NULL,
                           "Every NVIDIA GPU here is set aside for virtual machines (%s).",
                           bus->gpus.items[0].driver);
    if (!pci_all_taken(bus) && !(rival && !report->module.loaded))
        return NULL;
    if (!rival)
        return verdict_new(DRIVER_NO_MODULE, "other-driver", NULL, "lspci -k -d 10de:",
                           "The GPU is held by %s, not by NVIDIA's kernel module.",
                           bus->gpus.items[0].driver);

    const char *install =
        report->disk.newest.path ? "" : pool_printf("%s\n", remedy_install(call, report));
    const char *fix =
        pool_printf("%secho 'blacklist %s' | sudo tee /etc/modprobe.d/blacklist-%s.conf\n"
                    "sudo update-initramfs -u || sudo dracut --force\n"
                    "sudo reboot",
                    install, rival, rival);
    return verdict_new(
        DRIVER_NO_MODULE, "other-driver", NULL, fix,
        "The GPU is held by %s, which cannot run CUDA, not by NVIDIA's kernel module.", rival);
}

/* The variable is four bytes of attributes and then its value. */
static bool secure_boot_is_on(struct view *view)
{
    char *bytes;
    size_t size;

    return view_read(view, SECURE_BOOT_FILE, 64, &bytes, &size) == 0 && size == 5 && bytes[4] == 1;
}

static const struct driver_verdict *module_not_loaded(struct call *call,
                                                      const struct driver_report *report)
{
    const char *path = pool_printf("%s%s", report->tree.prefix, report->disk.running.path);

    if (secure_boot_is_on(call->view))
        return verdict_new(
            DRIVER_NO_MODULE, "module-not-loaded", path,
            "sudo modprobe nvidia\n# If its key is rejected, enrol that with mokutil --import, and "
            "reboot.",
            "NVIDIA's kernel module is installed but not loaded. Secure Boot is on, and "
            "refuses a module whose key it does not know.");
    return verdict_new(DRIVER_NO_MODULE, "module-not-loaded", path,
                       "sudo modprobe nvidia || " REMEDY_KERNEL_LOG,
                       "NVIDIA's kernel module is installed but not loaded.");
}

const struct driver_verdict *rule_module_missing(struct call *call,
                                                 const struct driver_report *report)
{
    const struct disk_modules *disk = &report->disk;

    if (report->module.loaded || report->platform != PLATFORM_LINUX || !gpu_is_likely(report) ||
        pci_count(&report->bus, "nvidia"))
        return NULL;
    /* A sandbox can hide the bus and the module and yet serve. A --root cannot prove that. */
    if (!report->bus.gpus.count && !probe_found_no_gpu(report) && !call->root)
        return NULL;

    if (disk->running.path)
        return module_not_loaded(call, report);
    if (disk->newest.path)
        return verdict_new(
            DRIVER_NO_MODULE, "module-for-next-kernel", NULL, "sudo reboot",
            "NVIDIA's kernel module is installed for kernel %s, but not for the running one.",
            disk->newest.kernel);
    if (!disk->running.kernel && platform_is_container(call))
        return verdict_new(
            DRIVER_NO_MODULE, "module-not-loaded", NULL, "# On the host:\nsudo modprobe nvidia",
            "There is an NVIDIA GPU, but the host has not loaded NVIDIA's kernel module.");
    if (library_is_usable(&report->library) && !report->library.compat)
        return verdict_new(
            DRIVER_NO_MODULE, "module-not-built", NULL,
            "sudo dkms autoinstall; sudo modprobe nvidia",
            "The driver's libraries are installed, but its kernel module is not loaded, "
            "and none was found for the running kernel.");
    return verdict_new(DRIVER_NO_MODULE, "not-installed", NULL, remedy_install(call, report),
                       "There is an NVIDIA GPU, but NVIDIA's driver is not installed.");
}

const struct driver_verdict *rule_no_gpu(struct call *call, const struct driver_report *report)
{
    const char *visible = visible_devices(call, report);

    if (gpu_is_likely(report) || (probe_failed(report) && !probe_found_no_gpu(report)))
        return NULL;
    if (visible && probe_found_no_gpu(report) &&
        !(report->bus.visible && visible_devices_select_a_gpu(report, visible)))
        return verdict_new(DRIVER_NO_GPU, "no-gpu", NULL, "unset CUDA_VISIBLE_DEVICES",
                           "No NVIDIA GPU was found, with CUDA_VISIBLE_DEVICES set to %s.",
                           shell_quote(visible));
    return verdict_new(DRIVER_NO_GPU, "no-gpu", NULL, NULL, "%s",
                       report->bus.visible ? "This machine has no NVIDIA GPU."
                                           : "There is no NVIDIA GPU in sight: neither a PCI bus "
                                             "nor NVIDIA's kernel module shows.");
}

const struct driver_verdict *rule_nodes_refused(struct call *call,
                                                const struct driver_report *report)
{
    const struct device_node *node = nodes_find_refused(&report->nodes);

    /* A daemon told never to probe needs no access, and its lack says nothing of others'. */
    if (!node || (call->in_daemon && !probe_failed(report)))
        return NULL;
    return verdict_new(
        DRIVER_NO_ACCESS, "node-refused", node->path, remedy_access(call, node),
        "%s may not open %s (%s).", call->in_daemon ? "The daemon's user" : "This user", node->path,
        node->refusal == EPERM
            ? "forbidden by a device cgroup"
            : pool_printf("mode %04o, owner %u, group %u", node->stat.st_mode & 07777U,
                          (unsigned)node->stat.st_uid, (unsigned)node->stat.st_gid));
}

static const char *remedy_nodes(struct call *call, const struct driver_report *report,
                                const char *command)
{
    return platform_is_container(call) && !*report->tree.prefix ? remedy_install(call, report)
                                                                : command;
}

static const struct driver_verdict *uvm_major_wrong(struct call *call,
                                                    const struct device_node *node)
{
    const char *fix =
        platform_is_container(call)
            ? "# On the host, generate the CDI spec again. Then make the container anew."
            : pool_printf("sudo rm %s && sudo nvidia-modprobe -u -c 0", shell_quote(node->path));

    return verdict_new(DRIVER_NO_DEVICE, "uvm-major-wrong", node->path, fix,
                       "%s has major number %u, but the kernel now gives nvidia-uvm %d.",
                       node->path, major(node->stat.st_rdev), node->true_major);
}

const struct driver_verdict *rule_nodes_missing(struct call *call,
                                                const struct driver_report *report)
{
    const struct device_node *uvm = nodes_find(&report->nodes, NODE_UVM);
    const char *dir = platform_device_dir(call);

    if (report->platform != PLATFORM_LINUX || !report->nodes.visible || !gpu_is_likely(report))
        return NULL;
    if (uvm && uvm->true_major)
        return uvm_major_wrong(call, uvm);
    /* Nodes are made on first use where this program is installed, so only a failure counts. */
    if (!probe_failed(report) && view_exists(call->view, "/usr/bin/nvidia-modprobe"))
        return NULL;

    bool has_control = nodes_find(&report->nodes, NODE_CONTROL);
    if (!has_control || !nodes_find(&report->nodes, NODE_GPU)) {
        const char *path = path_join(dir, has_control ? "nvidia0" : "nvidiactl");
        return verdict_new(
            DRIVER_NO_DEVICE, "nodes-missing", path,
            remedy_nodes(call, report, "sudo nvidia-smi -L && sudo nvidia-modprobe -u -c 0"),
            "The device node %s is missing%s.", path,
            has_control ? ", as is every other GPU's" : "");
    }
    if (uvm)
        return NULL;

    const char *path = path_join(dir, "nvidia-uvm");
    return verdict_new(DRIVER_NO_DEVICE, "uvm-missing", path,
                       remedy_nodes(call, report, "sudo nvidia-modprobe -u -c 0"),
                       "%s is missing%s. CUDA needs it, although nvidia-smi does not.", path,
                       report->module.uvm_loaded ? "" : ", and nvidia_uvm is not loaded");
}
