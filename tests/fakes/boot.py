"""The boot loaders' files of a DriverTree, laid out as the distributions' tools write them.

    Grub(tree).write(NEW, OLD, default="saved").set(saved_entry="1>2")

Kernels are given newest first, as the menus list them.
"""
import os

from harness import write

MACHINE_ID = "5f1c0a77d3b84c2e9e6f0b1a2c3d4e5f"
DISK = "0b6f7c52-1d2e-4a3b-8c9d-0e1f2a3b4c5d"
EFI_GLOBAL = "8be4df61-93ca-11d2-aa0d-00e098032b8c"
EFI_LOADER = "4a67b082-0a4c-41cf-b6c7-440b29bb8c4f"

CHOICE = """
if [ "${next_entry}" ] ; then
   set default="${next_entry}"
   set next_entry=
   save_env next_entry
else
   set default="@DEFAULT@"
fi
if [ x"${feature_menuentry_id}" = xy ]; then
  menuentry_id_option="--id"
else
  menuentry_id_option=""
fi
function savedefault {
  if [ -z "${boot_once}" ]; then
    saved_entry="${chosen}"
  fi
}
if loadfont unicode ; then set gfxmode=auto; fi
"""

FIRMWARE_ENTRY = """
if [ "$grub_platform" = "efi" ]; then
  menuentry 'UEFI Firmware Settings' $menuentry_id_option 'uefi-firmware' { fwsetup; }
fi
if [ -f ${config_directory}/custom.cfg ]; then
  source ${config_directory}/custom.cfg
elif [ -z "${config_directory}" -a -f $prefix/custom.cfg ]; then
  source $prefix/custom.cfg
fi
"""


def set_variable(tree, name, value, guid=EFI_LOADER):
    """An EFI variable. Text is stored as UTF-16."""
    data = value if isinstance(value, bytes) else (value + "\0").encode("utf-16-le")
    write(tree / f"sys/firmware/efi/efivars/{name}-{guid}", b"\7\0\0\0" + data)


class Grub:
    """Debian's layout, whose menu is all in grub.cfg."""
    directory = "boot/grub"
    head = "if [ -s $prefix/grubenv ]; then\n  load_env\nfi\n"

    def __init__(self, tree):
        self.tree = tree

    @staticmethod
    def entry(title, name, kernel, options):
        return (f"menuentry '{title}' --class debian --class os $menuentry_id_option '{name}' {{\n"
                f"\tsearch --no-floppy --fs-uuid --set=root {DISK}\n"
                f"\tlinux\t/boot/vmlinuz-{kernel} root=UUID={DISK} ro {options}\n"
                f"\tinitrd\t/boot/initrd.img-{kernel}\n}}\n")

    def menu(self, kernels, options):
        older = "".join(
            self.entry(f"Debian, with Linux {kernel}{words}", f"gnulinux-{kernel}-{kind}", kernel,
                       options)
            for kernel in kernels
            for kind, words in (("advanced", ""), ("recovery", " (recovery)")))
        return (self.entry("Debian", "gnulinux-simple", kernels[0], options)
                + f"submenu 'Advanced options' $menuentry_id_option 'advanced' {{\n{older}}}\n")

    def write(self, *kernels, default="0", options="quiet"):
        choice = CHOICE.replace("@DEFAULT@", "${saved_entry}" if default == "saved" else default)
        write(self.tree / self.directory / "grub.cfg",
              self.head + choice + self.menu(kernels, options) + FIRMWARE_ENTRY)
        return self

    def set(self, **variables):
        text = "# GRUB Environment Block\n" + "".join(f"{k}={v}\n" for k, v in variables.items())
        write(self.tree / self.directory / "grubenv", text.ljust(1024, "#"))
        return self


class RedHat(Grub):
    """RHEL's layout, whose entries are files of the Boot Loader Specification."""
    directory = "boot/grub2"
    head = ("if [ -f ${config_directory}/grubenv ]; then\n"
            "  load_env -f ${config_directory}/grubenv\n"
            "elif [ -s $prefix/grubenv ]; then\n  load_env\nfi\n")

    def menu(self, kernels, options):
        self.tree.remove("boot/loader/entries/*")
        for kernel in (*kernels, "0-rescue"):
            write(self.tree / f"boot/loader/entries/{MACHINE_ID}-{kernel}.conf",
                  f"title RHEL ({kernel})\nversion {kernel}\nlinux /vmlinuz-{kernel}\n"
                  f"initrd /initramfs-{kernel}.img $tuned_initrd\n"
                  "options $kernelopts $tuned_params\ngrub_users $grub_users\n")
        return (f'if [ -z "${{kernelopts}}" ]; then\n  set kernelopts="ro {options}"\nfi\n'
                "insmod blscfg\nblscfg\n")

    def write(self, *kernels, default="saved", options="quiet"):
        """As kernel-install does, this makes the newest kernel the saved one."""
        super().write(*kernels, default=default, options=options)
        return self.set(saved_entry=f"{MACHINE_ID}-{kernels[0]}", boot_success=1)


class SystemdBoot:
    def __init__(self, tree, partition="efi"):
        self.tree, self.partition = tree, partition
        set_variable(tree, "LoaderInfo", "systemd-boot 252.39")

    def add(self, kernel, counter=""):
        write(self.tree / self.partition / f"loader/entries/{MACHINE_ID}-{kernel}{counter}.conf",
              f"title Debian\nversion {kernel}\nmachine-id {MACHINE_ID}\nsort-key debian\n"
              f"linux /{MACHINE_ID}/{kernel}/linux\ninitrd /{MACHINE_ID}/{kernel}/initrd\n")

    def write(self, *kernels, default=None):
        write(self.tree / self.partition / "loader/loader.conf",
              "#default nothing\ntimeout 3\n" + (f"default {default}\n" if default else ""))
        for kernel in kernels:
            self.add(kernel)
        return self


def add_dkms(tree, version, headers_of=(), failed_for=None):
    """DKMS has the driver's sources, and has failed to build them for the kernel `failed_for`."""
    (tree / f"var/lib/dkms/nvidia/{version}").mkdir(parents=True, exist_ok=True)
    for kernel in headers_of:
        (tree / f"lib/modules/{kernel}/build").mkdir(parents=True, exist_ok=True)
    if failed_for:
        write(tree / f"var/lib/dkms/nvidia/{version}/build/make.log",
              f"DKMS make.log for nvidia-{version} for kernel {failed_for} (x86_64)\nerror\n")


def add_initramfs(tree, kernel, seconds=None):
    """Debian's initramfs for `kernel`, last written at `seconds` since 1970."""
    path = write(tree / f"boot/initrd.img-{kernel}")
    if seconds:
        os.utime(path, (seconds, seconds))
