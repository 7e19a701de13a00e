#include "advice/boot.h"

#include <string.h>

#include "advice/command.h"
#include "advice/driver.h"

static struct fix advise_headers(const struct subject *subject, const char *kernel)
{
    if (view_exists(subject->view, "/etc/debian_version"))
        return COMMAND(subject, ON_HOST, "apt", "install", pool_printf("linux-headers-%s", kernel));
    if (view_exists(subject->view, "/etc/redhat-release"))
        return COMMAND(subject, ON_HOST, "dnf", "install",
                       pool_printf("kernel-devel-uname-r = %s", kernel));
    return fix_manual("Install the headers of the kernel %s.", kernel);
}

/* Ubuntu's package linux-modules-nvidia-535-server-open-KERNEL fills kernel/nvidia-535srv-open. */
static const char *prebuilt_package(const struct driver_report *report)
{
    const char *path = report->disk.running.listed;
    const char *dir = path && path_strip(path, "kernel/nvidia-[0-9]*/nvidia.ko*")
                          ? path_name(path_parent(path))
                          : NULL;
    const char *server = dir ? strstr(dir, "srv") : NULL;

    if (server)
        dir = pool_printf("%.*s-server%s", (int)(server - dir), dir, server + strlen("srv"));
    return dir ? pool_printf("linux-modules-%s-%s", dir, report->boot.kernel) : NULL;
}

struct fix advise_module_for_boot(const struct driver_report *report,
                                  const struct module_builder *builder)
{
    const struct subject *subject = report->subject;
    const char *kernel = report->boot.kernel, *package = prebuilt_package(report);
    struct fix fix = {0};

    if (package && !builder->name)
        return COMMAND(subject, ON_HOST, "apt", "install", package);
    if (builder->name && !builder->has_headers)
        fix = advise_headers(subject, kernel);
    else if (builder->failure_log)
        fix = fix_manual("Mend what %s reports. A new kernel often needs a newer driver. Then:",
                         builder->failure_log);
    if (text_equal(builder->name, "akmods"))
        return fix_then(fix, COMMAND(subject, ON_HOST, "akmods", "--force", "--kernels", kernel));
    return fix_then(fix, advise_module_built(subject, kernel));
}

struct fix advise_modules_indexed(const struct subject *subject, const char *kernel)
{
    return COMMAND(subject, ON_HOST, "depmod", kernel);
}

struct fix advise_initramfs_current(const struct subject *subject, const char *kernel)
{
    if (command_find(subject, AS_ROOT, "update-initramfs"))
        return COMMAND(subject, ON_HOST, "update-initramfs", "-u", "-k", kernel);
    if (command_find(subject, AS_ROOT, "dracut"))
        return COMMAND(subject, ON_HOST, "dracut", "--force", "--kver", kernel);
    if (command_find(subject, AS_ROOT, "mkinitcpio"))
        return COMMAND(subject, ON_HOST, "mkinitcpio", "-P");
    return fix_manual("Make the initramfs of the kernel %s again.", kernel);
}

struct fix advise_module_signed(const struct driver_report *report)
{
    static const char *const keys[] = {"/var/lib/shim-signed/mok/MOK.der", "/var/lib/dkms/mok.pub",
                                       "/etc/pki/akmods/certs/public_key.der"};
    struct fix fix = fix_manual("Install a signed module for %s, or build and sign it with a key "
                                "that is enrolled. mokutil --list-enrolled shows those.",
                                report->boot.kernel);

    for (size_t i = 0; i < LENGTH(keys); i++)
        if (view_exists(report->boot.files.unwatched, keys[i]))
            return fix_then(fix,
                            COMMAND(report->subject, ON_HOST, "mokutil", "--test-key", keys[i]));
    return fix;
}

struct fix advise_firmware(const char *version)
{
    return fix_manual(
        "Install the firmware of the driver %s. Its package is firmware-nvidia-gsp in "
        "Debian, nvidia-firmware in Ubuntu and nvidia-kmod-common in RHEL.",
        version);
}
