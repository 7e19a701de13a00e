#include "advice/driver.h"

#include <errno.h>
#include <pwd.h>

#include "advice/command.h"
#include "advice/containers.h"
#include "advice/files.h"
#include "advice/variables.h"
#include "proto/protocol.h"

#define APT_REINSTALL "apt install --reinstall \"$(dpkg -S \"$1\" | cut -d: -f1)\""
#define DNF_REINSTALL "dnf reinstall \"$(rpm -qf \"$1\")\""

static const struct distribution_row {
    const char *id;
    const char *install;
    const char *reinstall;  /* A script that reinstalls the package of the file $1. */
    const char *repository; /* Where the packages are, if the distribution has none. */
} distributions[] = {
    {"ubuntu", "ubuntu-drivers install", APT_REINSTALL},
    {"debian", "apt install nvidia-driver libcuda1", APT_REINSTALL},
    {"rhel", "dnf install nvidia-open", DNF_REINSTALL, "the CUDA repository of NVIDIA"},
    {"fedora", "dnf install akmod-nvidia xorg-x11-drv-nvidia-cuda", DNF_REINSTALL, "RPM Fusion"},
    {"suse", "zypper install nvidia-open",
     "zypper install --force \"$(rpm -qf --qf %{NAME} \"$1\")\"", "the CUDA repository of NVIDIA"},
    {"arch", "pacman -S nvidia-open nvidia-utils", "pacman -S \"$(pacman -Qqo \"$1\")\""},
};

/* Each need is met by its steps in order. A script holds no text from outside. */
static const struct step_row {
    enum host_need need;
    enum runner runner;
    const char *words; /* Beside a script, the program that it needs. */
    const char *script;
} steps[] = {
    {NEED_KERNEL_LOG, AS_ROOT, "dmesg", "dmesg | grep -e NVRM -e nvidia"},
    {NEED_BUS_LISTED, AS_USER, "lspci -k -d 10de:"},
    {NEED_GPU_USERS_LISTED, AS_USER,
     "nvidia-smi --query-compute-apps=gpu_bus_id,pid,name,used_memory --format=csv"},
    {NEED_DISK_VERSION_SHOWN, AS_USER, "modinfo -F version nvidia"},
    {NEED_MODULE_LOADED, ON_HOST, "modprobe nvidia"},
    {NEED_NODES, ON_HOST, "nvidia-smi -L"},
    {NEED_NODES, ON_HOST, "nvidia-modprobe -u -c 0"},
    {NEED_UVM_NODE, ON_HOST, "nvidia-modprobe -u -c 0"},
    {NEED_UVM_RELOADED, ON_HOST, "modprobe -r nvidia_uvm"},
    {NEED_UVM_RELOADED, ON_HOST, "modprobe nvidia_uvm"},
    {NEED_HMM_OFF, ON_HOST,
     .script = "echo options nvidia_uvm uvm_disable_hmm=1 >/etc/modprobe.d/nvidia-uvm-hmm.conf"},
    {NEED_FABRIC_MANAGER, ON_HOST, "systemctl enable --now nvidia-fabricmanager"},
    {NEED_MPS, AS_ROOT, "nvidia-cuda-mps-control", "echo quit | nvidia-cuda-mps-control"},
    {NEED_MPS, AS_ROOT, "nvidia-cuda-mps-control -d"},
    {NEED_LICENCE, ON_HOST, "systemctl restart nvidia-gridd"},
    {NEED_WRITABLE_PROC, AS_ROOT, "mount -o remount,rw /proc"},
};

static struct fix step_command(const struct subject *subject, const struct step_row *step)
{
    if (!step->script)
        return command_new(subject, step->runner, strings_split(step->words, " "));
    if (step->words && !command_find(subject, step->runner, step->words))
        return fix_manual("Install %s, and then run as root: %s", step->words, step->script);
    return COMMAND(subject, step->runner, "sh", "-c", step->script);
}

struct fix advise_host(const struct subject *subject, enum host_need need)
{
    struct fix fix = {0};

    for (const struct step_row *step = steps; step < steps + LENGTH(steps); step++)
        if (step->need == need)
            fix = fix_then(fix, step_command(subject, step));
    return fix;
}

/* Only NVIDIA's .run installer brings nvidia-uninstall, and it may not have told DKMS. */
static bool needs_run_installer(const struct subject *subject)
{
    return view_exists(subject->view, "/usr/bin/nvidia-uninstall") &&
           !(command_find(subject, AS_ROOT, "dkms") &&
             view_is_directory(subject->view, "/var/lib/dkms/nvidia"));
}

struct fix advise_module_built(const struct subject *subject, const char *kernel)
{
    if (needs_run_installer(subject))
        return fix_manual("Run the .run installer of this driver again as root%s. It needs the "
                          "headers of that kernel.",
                          kernel ? pool_printf(", with --kernel-name=%s", kernel)
                                 : ", to build the module for the running kernel");
    if (!command_find(subject, AS_ROOT, "dkms"))
        return fix_manual("Install the NVIDIA module for %s from this distribution.",
                          kernel ?: "the running kernel");
    return kernel ? COMMAND(subject, ON_HOST, "dkms", "autoinstall", "-k", kernel)
                  : COMMAND(subject, ON_HOST, "dkms", "autoinstall");
}

struct fix advise_module_banned(const struct subject *subject, const char *name)
{
    static const char *const builders[][2] = {
        {"update-initramfs", "-u"}, {"dracut", "--force"}, {"mkinitcpio", "-P"}};
    const char *script =
        pool_printf("echo blacklist %s >/etc/modprobe.d/blacklist-%s.conf", name, name);
    struct fix initramfs = {0};

    for (size_t i = 0; i < LENGTH(builders) && !initramfs.count; i++)
        if (command_find(subject, AS_ROOT, builders[i][0]))
            initramfs = COMMAND(subject, ON_HOST, builders[i][0], builders[i][1]);
    return fix_then(fix_then(COMMAND(subject, ON_HOST, "sh", "-c", script), initramfs),
                    fix_manual("Reboot."));
}

struct fix advise_mig(const struct subject *subject, int index)
{
    return fix_then(
        fix_manual("Make MIG instances on it, or else turn MIG off:"),
        COMMAND(subject, ON_HOST, "nvidia-smi", "-i", pool_printf("%d", index), "-mig", "0"));
}

/* Ending a process loses someone's work, so that is never a command to paste. */
struct fix advise_gpu_available(const struct subject *subject, const struct gpu_usage *usage)
{
    const char *bus_id = usage->gpu->bus_id;

    if (usage->obstacle != GPU_PROHIBITED)
        return fix_then(
            fix_manual("Wait for the processes that use it, or end them. To list them:"),
            advise_host(subject, NEED_GPU_USERS_LISTED));
    if (!bus_id)
        return fix_manual("Set its compute mode to DEFAULT with nvidia-smi.");
    return COMMAND(subject, ON_HOST, "nvidia-smi", "-i", bus_id, "-c", "DEFAULT");
}

struct fix advise_gpus_back(const struct subject *subject, const struct driver_report *report)
{
    bool has_left = !report->lost.count;

    ARRAY_FOR_EACH (gpu, report->lost)
        has_left |= gpu->loss == LOSS_OFF_BUS || gpu->loss == LOSS_REMOVED;
    return fix_then(advise_host(subject, NEED_KERNEL_LOG),
                    has_left
                        ? fix_manual("Power the machine off and on. If the GPU is lost again, "
                                     "check its power, its cooling and its seat.")
                        : fix_manual("Reboot. If the GPU is still missing, have it serviced."));
}

struct fix advise_beyond_log(const struct subject *subject, struct fix fix)
{
    const char *reading = fix_text(advise_host(subject, NEED_KERNEL_LOG));
    struct fix rest = {0};

    ARRAY_FOR_EACH (action, fix)
        if (!text_equal(fix_text(fix_of(*action)), reading))
            ARRAY_PUSH(rest, *action);
    return rest.count ? rest
                      : fix_manual("Reboot. If that line comes again, have the GPU serviced.");
}

/* A reset ends the work of whoever uses the GPU, so that is never a command to paste. */
struct fix advise_after_xid(const struct logged_xid *xid)
{
    switch (xid->recovered ? XID_NOTHING : xid->need) {
    case XID_RESET:
        return fix_manual("Unless that has been done, end the programs on that GPU and run as "
                          "root: nvidia-smi --gpu-reset -i %s",
                          xid->last.bus_id);
    case XID_REBOOT:
        return fix_manual("Power the machine off and on. If it recurs, have the GPU serviced.");
    case XID_SERVICE:
        return fix_manual("Take the GPU out of use, and have its cables and links checked.");
    case XID_UNKNOWN:
        return fix_manual("If it recurs, send the output of nvidia-bug-report.sh to the vendor.");
    default:
        return fix_manual("Nothing, unless a program of yours failed then.");
    }
}

/* Setting a GPU ready says that it is trusted, so that is never a command to paste. */
struct fix advise_confidential_gpus(void)
{
    return fix_manual("In a confidential virtual machine, nvidia-smi conf-compute -grs tells "
                      "whether the GPUs are ready. If they are not, attest them, and then run as "
                      "root: nvidia-smi conf-compute -srs 1");
}

/* Goes by ID, and then by each of ID_LIKE. */
static const struct distribution_row *distribution_find(const struct subject *subject)
{
    struct strings names =
        strings_concat(STRINGS(subject_os_release(subject, "ID")),
                       strings_split(subject_os_release(subject, "ID_LIKE"), " "));

    ARRAY_FOR_EACH (name, names)
        for (size_t i = 0; i < LENGTH(distributions); i++)
            if (text_equal(*name, distributions[i].id))
                return &distributions[i];
    return NULL;
}

struct fix advise_driver(const struct subject *subject, const struct driver_report *report)
{
    const struct distribution_row *row = distribution_find(subject);
    const struct generation *oldest = support_needed(report).oldest;

    if (*report->tree.prefix)
        return fix_manual("Start the driver container, or correct driver_root in cudaqd.conf.");
    if (subject_is_container(subject))
        return advise_gpus_given(subject);
    if (report->platform == PLATFORM_WSL2)
        return fix_manual("Install the NVIDIA driver in Windows, not in Linux, and restart WSL.");
    if (report->platform == PLATFORM_JETSON)
        return COMMAND(subject, AS_ROOT, "apt", "install", "--reinstall", "nvidia-l4t-cuda");
    if (oldest && oldest->last_branch)
        return advise_last_branch(subject, oldest);
    if (!row)
        return fix_manual("Install the NVIDIA driver from this distribution, or from "
                          "https://www.nvidia.com/drivers");
    return fix_then(row->repository ? fix_manual("This needs %s.", row->repository) : NO_FIX,
                    command_new(subject, AS_ROOT, strings_split(row->install, " ")));
}

struct fix advise_driver_restored(const struct subject *subject, const struct driver_report *report,
                                  const struct driver_library *library)
{
    const struct distribution_row *row = distribution_find(subject);

    if (!row || !library->real_path || *report->tree.prefix || report->platform != PLATFORM_LINUX ||
        subject_is_container(subject))
        return advise_driver(subject, report);
    return COMMAND(subject, AS_ROOT, "sh", "-c", row->reinstall, "sh", library->real_path);
}

struct fix advise_placeholder_gone(void)
{
    return fix_manual("Start the container with GPUs, whose driver is then mounted over it. To be "
                      "rid of it, build the image under runc, not under the NVIDIA runtime.");
}

static const char *group_name(struct view *view, gid_t group)
{
    const char *number = pool_printf("%u", (unsigned)group);

    ARRAY_FOR_EACH (line, strings_split(view_read_text(view, "/etc/group"), "\n")) {
        struct strings fields = strings_split(*line, ":");
        if (fields.count > 2 && text_equal(fields.items[2], number))
            return fields.items[0];
    }
    return number;
}

struct fix advise_node_access(const struct subject *subject, const struct device_node *node)
{
    const mode_t group_rights = S_IRGRP | S_IWGRP;

    if (node->refusal == EPERM)
        return fix_manual("Ask the scheduler for a GPU, start the container anew, or add "
                          "DeviceAllow= to the service.");
    if (node->stat.st_gid == 0 || (node->stat.st_mode & group_rights) != group_rights)
        return advise_mode(subject, node->path, "a+rw");

    const char *group = group_name(subject->view, node->stat.st_gid);
    if (subject->in_daemon)
        return fix_then(COMMAND(subject, AS_ROOT, "usermod", "-aG", group, PROTOCOL_USER),
                        COMMAND(subject, AS_ROOT, "systemctl", "restart", "cudaqd"));

    const struct passwd *user = getpwuid(getuid());
    if (!user)
        return fix_manual("Run as a member of the group %s.", group);
    return fix_then(COMMAND(subject, AS_ROOT, "usermod", "-aG", group, pool_strdup(user->pw_name)),
                    fix_manual("Then log in again."));
}

struct fix advise_one_version(const struct subject *subject, const struct driver_report *report)
{
    return fix_then(fix_manual("Install the module and the libraries at one version:"),
                    advise_driver(subject, report));
}

struct fix advise_windows_driver(const struct subject *subject)
{
    return fix_then(fix_manual("Uninstall the packages of the Linux driver, such as "
                               "libnvidia-compute. Until then:"),
                    advise_library_dir(subject, WSL_LIBRARY_DIR));
}

struct fix advise_companion(const struct subject *subject, const struct driver_report *report,
                            const char *name)
{
    if (subject_is_container(subject))
        return fix_manual("Add %s of the host to the mounts of the container, or to its CDI spec.",
                          name);
    return advise_driver_restored(subject, report, &report->library);
}
