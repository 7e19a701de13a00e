"""The next boot with Debian's own kernels, driver, DKMS and GRUB.

They are installed on the throw-away overlay of a fake machine. Only its GPU, the loaded module and
the program with which GRUB's scripts look at disks are fakes.
"""
import re
import shutil

import pytest

from fakes.machine import Machine
from harness import DEADLINE, write
from harness.debian import PATH, output_of

# The driver need not build for a kernel that is newer than the point release which it came with.
KERNELS = ["linux-image-amd64", "linux-headers-amd64", "linux-image-cloud-amd64"]
PACKAGES = ["nvidia-open-kernel-dkms", "libcuda1", "grub2-common", "grub-emu", "xz-utils"]

GRUB_PROBE = """#!/bin/sh
case "$*" in
*=device*) echo /dev/null ;;
*=fs_uuid*) echo 1234 ;;
*=fs|*"=fs "*) echo ext2 ;;
esac
"""

# GRUB as a program cannot start a kernel, and has no disks to search or to write to.
EMULATION = """
function linux { echo "BOOTS $1 "; halt; }
function search { true; }
function save_env { true; }
function insmod { true; }
"""


class Host(Machine):
    def sh(self, script):
        return output_of(*self.wrapper, "sh", "-ec", script, timeout=3600,
                         env={"PATH": PATH, "DEBIAN_FRONTEND": "noninteractive"}).strip()

    def install_packages(self):
        release = output_of("sh", "-c", ". /etc/os-release; echo $VERSION_CODENAME").strip()
        source = output_of("apt-get", "indextargets", "--no-release-info", "--format",
                           "$(REPO_URI)", f"Release: {release}").split()[0]
        write(self / "etc/apt/sources.list.d/driver.list",
              "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] "
              f"{source} {release} contrib non-free non-free-firmware\n")
        write(self / "usr/sbin/policy-rc.d", "#!/bin/sh\nexit 101\n", mode=0o755)
        for name, text in (("grub-probe", GRUB_PROBE), ("update-initramfs", "#!/bin/sh\n")):
            self.sh(f"dpkg-divert --no-rename /usr/sbin/{name}")
            write(self / "usr/sbin" / name, text, mode=0o755)
        self.sh("ldconfig; apt-get update; apt-get install -y --no-install-recommends "
                + " ".join([*PACKAGES, *(f"{name}/{release}" for name in KERNELS)]))

    def run_debians_kernel(self):
        self.other, self.kernel = sorted(self.sh("ls /lib/modules").split(), key=len, reverse=True)
        self.module = self.sh(f"modinfo -k {self.kernel} -n nvidia-current-open")
        self.disk_version = self.sh(f"modinfo -F version {self.module}")
        write(self / "run/osrelease", self.kernel + "\n")
        self.run("mount", "--bind", "/run/osrelease", "/proc/sys/kernel/osrelease")
        self.reboot()

    def configure_grub(self, default, *variables):
        """Returns the kernel that GRUB itself then chooses."""
        write(self / "etc/default/grub",
              f"GRUB_DEFAULT='{default}'\nGRUB_TIMEOUT=0\nGRUB_TERMINAL=console\n")
        self.sh("mkdir -p /boot/grub /run/grub; grub-mkconfig -o /boot/grub/grub.cfg; "
                "grub-editenv - create; grub-editenv - set a=b "
                + " ".join(f"'{variable}'" for variable in variables))
        shutil.copy(self / "boot/grub/grubenv", self / "run/grub")
        write(self / "run/grub/grub.cfg", EMULATION + (self / "boot/grub/grub.cfg").read_text())
        shown = output_of(*self.wrapper, "grub-emu", "-r", "host", "-d", "/run/grub",
                          timeout=DEADLINE, errors="replace", status=None)
        return re.search(r"BOOTS \S*/vmlinuz-(\S+) ", shown)[1]


@pytest.fixture(scope="module")
def host(session_tmp):
    made = Host(session_tmp / "debian")
    try:
        made.install_packages()
        made.run_debians_kernel()
        yield made
    finally:
        made.close()


@pytest.fixture
def judge(cudaq, host):
    def judge(verdict, cause=None):
        result = cudaq.json("check", "--reboot", wrapper=host.wrapper,
                            status=int(verdict == "fails"))["driver"]["next_boot"]
        print(result["message"], result["fix"], sep="\n")
        assert (result["verdict"], result["cause"]) == (verdict, cause)
        return result

    return judge


@pytest.fixture
def pinned(host):
    """The default is the kernel that has the module."""
    assert host.configure_grub(f"1>gnulinux-{host.kernel}-advanced-1234") == host.kernel


def test_the_kernel_is_the_one_that_grub_chooses(host, judge):
    def title(kernel):
        return f"Advanced options for GNU/Linux>GNU/Linux, with Linux {kernel}"

    chosen = set()
    for settings in (("0",), ("1",), ("1>2",), ("saved",), (title(host.kernel),),
                     ("saved", f"saved_entry={title(host.other)}"), ("0", "saved_entry=1>2"),
                     ("0", "next_entry=1>3"), ("1>2", "next_entry=gnulinux-simple-1234")):
        kernel = host.configure_grub(*settings)
        told = judge("ok") if kernel == host.kernel else judge("fails", "next-kernel-lacks-module")
        assert (told["kernel"], told["boot_loader"]) == (kernel, "grub"), settings
        assert kernel == host.kernel or f"apt install linux-headers-{kernel}" in told["fix"]
        chosen.add(kernel)
    assert chosen == {host.kernel, host.other}


def test_version_and_firmware(host, pinned, judge):
    assert judge("ok")["module_version"] == host.disk_version
    needed = next(name for name in host.sh(f"modinfo -F firmware {host.module}").split()
                  if "ga10x" in name)
    host.sh(f"mv /lib/firmware/{needed} /run/firmware")
    assert needed in judge("fails", "next-firmware-missing")["message"]
    host.sh(f"mv /run/firmware /lib/firmware/{needed}")


def test_the_signature_that_dkms_makes(host, pinned, judge):
    signer = host.sh(f"modinfo -F signer {host.module}")
    write(host / "sys/module/module/parameters/sig_enforce", "Y\n")
    assert signer and judge("ok")["not_judged"] == []
    host.load_module("535.54.03")
    assert signer in judge("unknown")["not_judged"][0]
    host.sh(f"cp {host.module} /run/module; strip -g {host.module}")
    judge("fails", "next-module-unsigned")
    host.sh(f"mv /run/module {host.module}; rm /sys/module/module/parameters/sig_enforce")
    host.reboot()


def test_compressed_modules(host, pinned, judge):
    """The main module is then too slow to unpack, and a smaller one speaks for it."""
    modules = host.module.replace(".ko", "*.ko")
    host.sh(f"xz -0 {modules}; depmod {host.kernel}")
    assert judge("ok")["module_version"] == host.disk_version
    host.sh("mv /lib/firmware/nvidia /run/firmware")
    judge("fails", "next-firmware-missing")
    host.sh(f"mv /run/firmware /lib/firmware/nvidia; unxz {modules}.xz; depmod {host.kernel}")


def test_a_build_that_fails(host, pinned, judge):
    """This leaves the host without its module, so it comes last."""
    name = f"nvidia-current-open/{host.disk_version}"
    write(host / f"usr/src/{name.replace('/', '-')}/Makefile", "$(error This build fails)\n")
    host.sh(f"dkms remove {name} -k {host.kernel}; dkms add {name} || true")
    host.sh(f"! dkms install {name} -k {host.kernel}")
    told = judge("fails", "next-kernel-lacks-module")
    assert "DKMS failed" in told["message"]
    assert f"/var/lib/dkms/{name}/build/make.log" in told["fix"]
