"""`check --reboot`, and the verdict on the next boot in `driver`, the doctor and the metrics."""
import os
import time

import pytest

from fakes import boot, driver
from fakes.boot import MACHINE_ID, Grub, RedHat, SystemdBoot
from fakes.driver import LIBDIR, VERSION, DriverTree, Gpu
from harness import NOBODY, as_user, link, write
from harness.monitoring import check_metrics

pytest_plugins = ["fakes.machine"]

OLD, NEW = "6.1.0-9-amd64", "6.1.0-10-amd64"
NEWER = "580.95.05"
LACKS = "next-kernel-lacks-module"


@pytest.fixture
def tree(tmp):
    return DriverTree(tmp / "root", kernel=OLD).install()


@pytest.fixture
def upgraded(tree):
    """The running kernel has the module, and a newer one has none."""
    tree.install_disk_module(None, kernel=NEW)
    return tree


@pytest.fixture
def judge(cudaq, tree):
    """Returns `next_boot`, which must have this verdict and cause, and agree with the checks."""

    def judge(verdict, cause=None):
        result = cudaq.json("check", "--reboot", root=tree.root, status=int(verdict == "fails"))
        told, first = result["driver"]["next_boot"], result["checks"][0]
        assert (told["verdict"], told["cause"]) == (verdict, cause), told
        assert first["status"] == {"ok": "pass", "fails": "fail"}.get(verdict, "warning")
        assert first["finding"] == (cause or {"ok": "met"}.get(verdict, "next-boot-unknown"))
        assert first["message"].startswith(told["message"]) and bool(told["fix"]) == bool(cause)
        return told

    return judge


@pytest.fixture
def boots(judge):
    """In `upgraded`, the boot loader must be known to start `kernel`."""

    def boots(kernel, loader="grub"):
        told = judge("ok") if kernel == OLD else judge("fails", LACKS)
        assert (told["kernel"], told["boot_loader"], told["not_judged"]) == (kernel, loader, [])

    return boots


@pytest.fixture
def guesses(judge):
    def guesses(reason):
        told = judge("fails", LACKS)
        assert told["boot_loader"] is None and "is a guess" in told["message"]
        assert reason in told["message"] and reason in told["not_judged"][0]

    return guesses


@pytest.mark.parametrize("default, variables, kernel", [
    ("0", {}, NEW), ("0", {"saved_entry": "1>2"}, NEW), ("saved", {}, NEW), ("1", {}, NEW),
    ("1>2", {}, OLD), ("saved", {"saved_entry": f"advanced>gnulinux-{OLD}-advanced"}, OLD),
    (f"Advanced options>Debian, with Linux {OLD}", {}, OLD),
    ("0", {"next_entry": "1>3"}, OLD), ("1>2", {"next_entry": "Debian"}, NEW),
    ("1>2", {"next_entry": ""}, OLD)])
def test_grub_as_in_debian(upgraded, boots, default, variables, kernel):
    Grub(upgraded).write(NEW, OLD, default=default).set(**variables)
    boots(kernel)


def test_grub_follows_custom_cfg_and_a_link(upgraded, boots):
    Grub(upgraded).write(NEW, OLD)
    link(upgraded / "boot/vmlinuz.old", write(upgraded / f"boot/vmlinuz-{OLD}").name)
    write(upgraded / "boot/grub/custom.cfg",
          "menuentry Mine --id=mine {\n linux ($root)/vmlinuz.old\n}\ndefault=mine\n")
    boots(OLD)


def test_grub_as_in_rhel(upgraded, boots):
    grub = RedHat(upgraded).write(NEW, OLD)
    boots(NEW)
    for variables, kernel in (({"saved_entry": f"{MACHINE_ID}-{OLD}"}, OLD), ({}, NEW),
                              ({"saved_entry": 1}, OLD), ({"saved_entry": f"RHEL ({OLD})"}, OLD),
                              ({"saved_entry": 1, "next_entry": 0}, NEW)):
        grub.set(**variables)
        boots(kernel)
    grub.set(saved_entry=1).tree.remove("boot/grub2/grub.cfg")
    boots(OLD)


def test_systemd_boot(upgraded, boots):
    loader = SystemdBoot(upgraded).write(NEW, OLD)
    Grub(upgraded).write(OLD)
    boots(NEW, "systemd-boot")
    loader.write(default=f"*-{OLD.upper()}.conf")
    boots(OLD, "systemd-boot")
    boot.set_variable(upgraded, "LoaderEntryDefault", f"{MACHINE_ID}-{NEW}.conf")
    boots(NEW, "systemd-boot")
    boot.set_variable(upgraded, "LoaderEntryOneShot", f"{MACHINE_ID}-{OLD}.conf")
    boots(OLD, "systemd-boot")


def test_systemd_boot_with_counters_saved_entries_and_unified_images(upgraded, boots):
    loader = SystemdBoot(upgraded, "boot").write(OLD)
    loader.add(NEW, "+0-3")
    boots(OLD, "systemd-boot")
    loader.write(default="@saved")
    boot.set_variable(upgraded, "LoaderEntryLastBooted", f"{MACHINE_ID}-{NEW}.conf")
    boots(NEW, "systemd-boot")
    upgraded.remove("boot/loader")
    for name in (f"debian-{OLD}.efi", f"debian-{NEW}+3.efi"):
        write(upgraded / "boot/EFI/Linux" / name)
    boots(NEW, "systemd-boot")


def test_an_image_that_is_named_after_its_package(upgraded, boots):
    for kernel, package in ((OLD, "linux-lts"), (NEW, "linux")):
        write(upgraded / f"lib/modules/{kernel}/pkgbase", package + "\n")
    Grub(upgraded).write("linux-lts", "linux")
    boots(OLD)


OBSTACLES = {
    "neither GRUB nor": lambda tree: tree.remove("boot"),
    "selects no certain entry": lambda tree: Grub(tree).write(NEW, OLD, default="gone"),
    "default, 2, selects": lambda tree: Grub(tree).write(NEW, OLD, default="2"),
    "in no entry": lambda tree: Grub(tree).write(NEW),
    "kexec": lambda tree: write(tree / "sys/kernel/kexec_loaded", "1\n"),
    "BootNext": lambda tree: boot.set_variable(tree, "BootNext", b"\2\0", boot.EFI_GLOBAL),
    "rEFInd": lambda tree: boot.set_variable(tree, "LoaderInfo", "rEFInd"),
    "as it runs": lambda tree: write(tree / "boot/grub/custom.cfg",
                                     "if keystatus --shift; then default=1; fi"),
    "malformed": lambda tree: write(tree / "boot/grub/custom.cfg", "menuentry 'open {"),
    "Windows, starts no kernel": lambda tree: write(
        tree / "boot/grub/custom.cfg", "menuentry Windows { chainloader +1 }; default=Windows"),
    "File too large": lambda tree: write(tree / "boot/grub/grub.cfg", "#" * (1 << 20) + "\n"),
}


@pytest.mark.parametrize("reason", OBSTACLES)
def test_a_guess_is_called_one(upgraded, guesses, reason):
    Grub(upgraded).write(NEW, OLD, default="1>2")
    OBSTACLES[reason](upgraded)
    guesses(reason)


def test_a_guess_is_no_all_clear_unless_there_is_one_kernel(tree, judge):
    judge("ok")
    tree.install_disk_module(VERSION, kernel=NEW)
    assert judge("unknown")["kernel"] == NEW


@pytest.mark.parametrize("path, words", [(".dockerenv", "container"),
                                         ("run/ostree-booted", "ostree")])
def test_files_that_are_not_those_of_the_next_boot(upgraded, judge, path, words):
    write(upgraded / path)
    assert words in judge("unknown")["message"]


def test_the_present_mismatch_does_not_count_unless_more_is_asked(cudaq, tree, judge):
    tree.upgrade(NEWER)
    assert judge("ok")["module_version"] == NEWER
    checks = cudaq.json("check", "--reboot", "--gpus", 1, root=tree.root, status=1)["checks"]
    assert {check["id"]: check["status"] for check in checks} == {
        "driver": "fail", "gpus": "fail", "reboot": "pass"}


def test_a_pinned_kernel_decides_whether_a_reboot_cures_a_mismatch(cudaq, tree, judge):
    tree.install_libraries(NEWER)
    tree.install_disk_module(NEWER, kernel=NEW)
    Grub(tree).write(NEW, OLD, default="1>2")
    assert NEWER in judge("fails", "next-module-differs")["message"]
    assert cudaq.json("driver", root=tree.root)["cause"] == "versions-differ"
    Grub(tree).write(NEW, OLD)
    assert cudaq.json("driver", root=tree.root)["cause"] == "reboot-needed"


def test_a_module_that_was_deleted_under_the_loaded_one(cudaq, tree, judge):
    tree.remove(f"lib/modules/{OLD}/updates")
    assert "nvidia.ko.xz is missing" in judge("fails", LACKS)["message"]
    assert check_metrics(cudaq("metrics", root=tree.root).stdout).items() >= {
        "cudaq_next_kernel_lacks_module": 1,
        f'cudaq_next_boot_info{{verdict="fails",cause="{LACKS}",kernel="{OLD}",boot_loader=""}}': 1,
    }.items()
    text = cudaq("driver", root=tree.root, status=0).stdout
    assert "would lose the GPUs" in text and "Before you reboot:" in text

    tree.install_disk_module(None)
    assert "not from /lib/modules" in judge("unknown")["message"]
    boot.add_dkms(tree, VERSION)
    judge("fails", LACKS)


def test_a_module_that_is_incomplete(tree, judge):
    write(tree / f"lib/modules/{OLD}/modules.dep", "updates/dkms/nvidia.ko.xz:\n")
    assert "nvidia-uvm" in judge("fails", LACKS)["message"]
    tree.install_disk_module(VERSION)
    tree.remove(f"lib/modules/{OLD}/updates/dkms/nvidia-uvm.ko")
    assert "nvidia-uvm" in judge("fails", LACKS)["message"]
    tree.install_disk_module(VERSION)
    tree.remove(f"lib/modules/{OLD}/modules.dep")
    assert judge("fails", LACKS)["fix"] == f"sudo depmod {OLD}"
    tree.install_disk_module(VERSION)
    write(tree / f"lib/modules/{OLD}/updates/dkms/nvidia.ko.xz")
    assert "empty" in judge("fails", LACKS)["message"]
    write(tree / f"lib/modules/{OLD}/updates/dkms/nvidia.ko.xz", "rubbish")
    assert "cannot be read" in judge("unknown")["message"]


@pytest.mark.parametrize("version, fits", [("535.183.01", True), ("550.54.14", False),
                                           (NEWER, False)])
def test_a_compat_library_must_fit_the_next_module(tree, judge, version, fits):
    compat = tree.install("535.54.03").install_compat("570.86.15", [535])
    tree.upgrade(version).write_cache(compat, LIBDIR)
    told = judge("ok") if fits else judge("fails", "next-module-differs")
    assert (compat in told["message"]) != fits


def test_a_library_that_no_reboot_mends(tree, judge):
    library = tree / f"{LIBDIR}/libcuda.so.{VERSION}"
    for size in (100, 0):
        os.truncate(library, size)
        judge("fails", "damaged-driver")
    driver.stub(tree.install() / "opt/stubs/libcuda.so.1")
    tree.write_cache("/opt/stubs", LIBDIR)
    judge("at_risk", "stub-driver")


def test_debian_chooses_among_the_modules_of_several_drivers(tree, judge):
    for name, version in (("nvidia-current", NEWER), ("nvidia-tesla-580", VERSION)):
        driver.kernel_module(tree / f"lib/modules/{OLD}/updates/{name}.ko", version)
    write(tree / f"lib/modules/{OLD}/updates/nvidia-tesla-580-uvm.ko", "module")
    write(tree / f"lib/modules/{OLD}/modules.dep", "updates/nvidia-current.ko:\n"
          "updates/nvidia-tesla-580-uvm.ko: updates/nvidia-tesla-580.ko\n")
    judge("fails", "next-module-differs")
    write(tree / "etc/modprobe.d/nvidia.conf",
          "install nvidia modprobe -i nvidia-tesla-580 $CMDLINE_OPTS\n")
    judge("ok")


def test_why_dkms_has_built_nothing(upgraded, judge):
    write(upgraded / "etc/debian_version")
    boot.add_dkms(upgraded, VERSION)
    assert judge("fails", LACKS)["fix"].splitlines() == [
        f"sudo apt install linux-headers-{NEW}", f"sudo dkms autoinstall -k {NEW}"]
    boot.add_dkms(upgraded, VERSION, [NEW], failed_for=OLD)
    assert "make.log" not in judge("fails", LACKS)["fix"]
    boot.add_dkms(upgraded, VERSION, failed_for=NEW)
    assert f"{VERSION}/build/make.log" in judge("fails", LACKS)["fix"]


def test_a_driver_upgrade_whose_build_fails_is_not_cured_by_a_reboot(cudaq, tree, judge):
    tree.install_libraries(NEWER)
    tree.install_disk_module(None)
    boot.add_dkms(tree, NEWER, [OLD], failed_for=OLD)
    fix = judge("fails", LACKS)["fix"]
    assert "make.log" in fix and cudaq.json("driver", root=tree.root)["fix"] == f"{fix}\n# Reboot."


def test_ubuntus_modules_come_in_a_package_for_each_kernel(upgraded, judge):
    write(upgraded / f"lib/modules/{OLD}/modules.dep", "kernel/nvidia-580srv-open/nvidia.ko:\n")
    assert judge("fails", LACKS)["fix"] == (
        f"sudo apt install linux-modules-nvidia-580-server-open-{NEW}")


def test_akmods_may_build_during_the_boot(upgraded, judge):
    for path in ("usr/src/akmods/nvidia-kmod.latest", f"lib/modules/{NEW}/build/Makefile",
                 "etc/systemd/system/multi-user.target.wants/akmods.service"):
        write(upgraded / path)
    assert judge("at_risk", LACKS)["fix"] == f"sudo akmods --force --kernels {NEW}"
    write(upgraded / f"var/cache/akmods/nvidia/{VERSION}-1-for-{NEW}.failed.log")
    assert "akmods failed" in judge("fails", LACKS)["message"]


@pytest.mark.parametrize("device, needed", [(0x2335, "gsp_ga10x.bin"), (0x20b0, "gsp_tu10x.bin")])
def test_firmware(tree, judge, device, needed):
    names = [f"nvidia/{VERSION}/gsp_{chip}.bin" for chip in ("ga10x", "tu10x")]
    tree.install(gpus=[Gpu(device_id=device)]).install_disk_module(VERSION, firmware=names)
    write(tree / "lib/firmware" / next(name for name in names if needed not in name))
    assert needed in judge("fails", "next-firmware-missing")["message"]
    write(tree / f"lib/firmware/nvidia/{VERSION}/{needed}.zst")
    judge("ok")
    tree.remove("lib/firmware")
    tree.install_disk_module(VERSION, firmware=names, license="NVIDIA")
    judge("ok")


@pytest.mark.parametrize("enforce", [
    lambda tree: write(tree / "sys/module/module/parameters/sig_enforce", "Y\n"),
    lambda tree: write(tree / "sys/kernel/security/lockdown", "none [integrity] confidentiality\n"),
    lambda tree: Grub(tree).write(OLD, options="module.sig_enforce=1"),
    lambda tree: Grub(tree).write(OLD, options="quiet lockdown=integrity"),
    lambda tree: boot.set_variable(tree, "SecureBoot", b"\1", boot.EFI_GLOBAL)])
def test_an_unsigned_module_where_signatures_are_demanded(tree, judge, enforce):
    enforce(tree.upgrade(NEWER))
    judge("fails", "next-module-unsigned")


def test_secure_boot_without_lockdown_demands_none(tree, judge):
    boot.set_variable(tree.upgrade(NEWER), "SecureBoot", b"\1", boot.EFI_GLOBAL)
    write(tree / "sys/kernel/security/lockdown", "[none] integrity confidentiality\n")
    judge("ok")


def test_a_signer_is_trusted_only_if_the_loaded_module_has_it(tree, judge):
    write(tree / "sys/module/module/parameters/sig_enforce", "Y\n")
    Grub(tree).write(NEW, OLD)
    tree.install_disk_module(VERSION, signer="Ours")
    tree.install_disk_module(VERSION, kernel=NEW, signer="Ours")
    assert judge("ok")["not_judged"] == []
    tree.install_disk_module(VERSION, kernel=NEW, signer="Theirs")
    assert "Theirs" in judge("unknown")["not_judged"][0]


def test_fabric_manager(tree, judge):
    tree.add_pci_device("0000:07:00.0", pci_class="0x068000")
    write(tree / "bin/sh")
    assert "not installed" in judge("at_risk", "next-fabric-manager-differs")["message"]
    program = write(tree / "usr/bin/nv-fabricmanager", b"\0version\x00127.0.0.1\0", mode=0o755)
    assert judge("unknown")["not_judged"] == ["the version of Fabric Manager"]
    write(program, f"\0%s 1.2\0{VERSION}\0".encode())
    judge("ok")
    tree.upgrade(NEWER)
    assert NEWER in judge("fails", "next-fabric-manager-differs")["fix"]
    write(tree / "var/lib/dpkg/status", "".join(
        f"Package: nvidia-fabricmanager-{name}\nStatus: {status}\nVersion: {version}-1\n\n"
        for name, status, version in (("570", "deinstall ok config-files", "570.86.15"),
                                      ("dev-580", "install ok installed", VERSION),
                                      ("580", "install ok installed", NEWER))))
    judge("ok")


@pytest.mark.parametrize("device", [0x2901, 0x3182])
def test_fabric_manager_where_the_switches_are_on_no_bus(tree, judge, device):
    gpus = [Gpu(f"0000:1{n}:00.0", n, device_id=device) for n in range(2)]
    tree.install(gpus=gpus)
    assert judge("unknown")["not_judged"] == ["the version of Fabric Manager"]
    write(tree / "usr/bin/nv-fabricmanager", f"\0{VERSION}\0".encode(), mode=0o755)
    judge("ok")
    tree.upgrade(NEWER)
    judge("fails", "next-fabric-manager-differs")
    tree.remove(f"sys/bus/pci/devices/{gpus[1].bus_id}")
    judge("ok")


def test_an_initramfs_that_is_older_than_the_module(tree, judge):
    Grub(tree).write(OLD)
    boot.add_initramfs(tree, OLD, seconds=1)
    assert judge("ok")["not_judged"] == []
    tree.upgrade(NEWER)
    write(tree / "etc/dracut.conf.d/a.conf",
          'omit_drivers+=" nvidia "\n# add_drivers+=" nvidia "\n')
    assert "initramfs" in judge("ok")["not_judged"][0]
    write(tree / "etc/initramfs-tools/modules", "nvidia-drm\n")
    assert judge("at_risk", "next-initramfs-stale")["fix"] == f"sudo update-initramfs -u -k {OLD}"
    boot.add_initramfs(tree, OLD, seconds=time.time() + 60)
    assert judge("ok")["not_judged"] == []


def test_a_reboot_that_has_already_failed_to_load_the_new_module(cudaq, tree, judge):
    Grub(tree.upgrade(NEWER)).write(OLD)
    boot.add_initramfs(tree, OLD)
    write(tree / "proc/stat", f"cpu 1 2\nbtime {int(time.time()) + 60}\nprocesses 3\n")
    assert "since the last boot" in judge("at_risk", "next-initramfs-stale")["message"]
    now = cudaq.json("driver", root=tree.root)
    assert "will cure" not in now["message"] and "update-initramfs" in now["fix"]


@pytest.mark.parametrize("layout", [Grub, RedHat])
def test_kernel_options(tree, judge, layout):
    index = tree / f"lib/modules/{OLD}/modules.dep"
    write(index, index.read_text() + "kernel/drivers/gpu/drm/nouveau/nouveau.ko:\n")
    write(tree / "proc/cmdline", "ro modprobe.blacklist=a,nouveau\n")
    layout(tree).write(OLD, options="rd.driver.blacklist=nouveau module_blacklist=nvidiafb")
    judge("ok")
    for name in ("nvidia", "nvidia_uvm"):
        layout(tree).write(OLD, options=f"module_blacklist=nouveau,{name}")
        judge("fails", "next-options-unfit")
    layout(tree).write(OLD)
    judge("at_risk", "next-options-unfit")
    write(tree / "etc/modprobe.d/a.conf", "blacklist nouveau\n")
    judge("ok")


def test_settings_of_modprobe(tree, judge):
    settings = write(tree / "lib/modprobe.d/a.conf",
                     "blacklist nvidia\nalias nvidia nvidia-current\ninstall nvidiafb /bin/false\n"
                     "# alias nvidia off\ninstall nvidia true && modprobe -i nvidia\n")
    judge("ok")
    for line in ("alias nvidia off", "install  nvidia-uvm\t/bin/false # policy"):
        write(settings, line + "\n")
        assert "/lib/modprobe.d/a.conf" in judge("at_risk", "next-options-unfit")["message"]
    link(tree / "etc/modprobe.d/a.conf", "/dev/null")
    judge("ok")


def test_a_module_that_drops_a_gpu(tree, judge):
    tree.install(gpus=[Gpu(device_id=0x1db4)]).load_module(VERSION, "proprietary")
    tree.install_disk_module(VERSION, firmware=[f"nvidia/{VERSION}/gsp_tu10x.bin"])
    assert "open module" in judge("fails", "next-module-drops-gpu")["message"]
    tree.install_disk_module(VERSION, license="NVIDIA")
    judge("ok")
    tree.upgrade("590.44.01")
    assert "Volta" in judge("fails", "next-module-drops-gpu")["message"]


def test_a_host_with_no_gpu_for_cuda_may_reboot(cudaq, upgraded):
    upgraded.unload_module()
    upgraded.plug_gpus("vfio-pci")
    assert cudaq.json("check", "--reboot", root=upgraded.root, status=0)["driver"][
        "next_boot"] is None


def test_a_callers_own_libcuda_does_not_count(cudaq, machine):
    machine.install()
    driver.libcuda(machine / "opt/old/libcuda.so.535.54.03")
    link(machine / "opt/old/libcuda.so.1", "libcuda.so.535.54.03")
    result = cudaq.json("check", wrapper=machine.wrapper, env={"LD_LIBRARY_PATH": "/opt/old"})
    assert (result["ok"], result["driver"]["next_boot"]["verdict"]) == (False, "ok")


def test_the_daemon_follows_what_it_may_read_and_still_caches(start_daemon, machine):
    running = os.uname().release
    machine.install().install_disk_module(None, kernel="99.0.0")
    grub = Grub(machine).write("99.0.0", running, default="saved").set()
    daemon = start_daemon(wrapper=machine.wrapper + as_user(NOBODY))
    assert daemon.call("driver")["next_boot"]["verdict"] == "fails"
    grub.set(saved_entry="1>2")
    assert daemon.call("driver")["next_boot"]["verdict"] == "ok"

    (machine / "boot/grub").chmod(0o700)
    assert "may not read /boot/grub" in daemon.call("driver")["next_boot"]["message"]
    before = daemon.status()["cache_hits"]
    for _ in range(3):
        daemon.call("driver")
    assert daemon.status()["cache_hits"] > before


def test_a_refusal_in_boot_is_not_one_in_an_image(cudaq, machine):
    Grub(machine.install()).write(machine.kernel)
    (machine / "boot/grub").chmod(0o700)
    write(machine / "srv/image/etc/os-release", "ID=debian\n")
    checks = cudaq.json("check", "--image", "/srv/image",
                        wrapper=machine.wrapper + as_user(NOBODY))["checks"]
    assert checks and "/boot" not in str(checks)
