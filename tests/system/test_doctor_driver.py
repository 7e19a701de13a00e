"""Faults of the driver, the kernel and containers. Each test ends with its fix, and silence."""
import json
import os
import stat

import pytest

from fakes import driver, elf, glibc, layouts
from fakes.driver import LIBDIR, TWO_GPUS, VERSION
from harness import NOBODY, as_user, link, write
from harness.doctor import Doctor

pytest_plugins = ["fakes.machine", "fakes.patient"]

LIBCUDA = f"{LIBDIR}/libcuda.so.1"
REAL_LIBCUDA = f"{LIBCUDA[:-1]}{VERSION}"
MOUNTED = "/usr/local/nvidia/lib64"


def mount_driver(machine, directory=MOUNTED):
    """Moves the driver to where a provider mounts it, which the cache does not know."""
    machine.remove(f"{LIBDIR}/libcuda.*", f"{LIBDIR}/libnvidia-*")
    machine.write_cache()
    return machine.install_libraries(VERSION, directory)


def write_spec(machine, *mounts, path="/etc/cdi/nvidia.yaml", version="0.5.0", node=None, **edits):
    edits.update(deviceNodes=[node or {"path": "/dev/nvidiactl"}],
                 mounts=[{"hostPath": mount, "containerPath": mount} for mount in mounts])
    write(machine / path, json.dumps({"cdiVersion": version, "kind": "nvidia.com/gpu",
                                      "devices": [{"name": "all", "containerEdits": edits}]}))
    return path


def set_uvm_major(machine, tmp, major):
    devices = write(tmp / "devices", f"Character devices:\n195 nvidia\n{major} nvidia-uvm\n")
    machine.run("mount", "--bind", devices, "/proc/devices")


@pytest.mark.parametrize("name, severity", [("libcuda.so", "warning"), ("libcuda.so.1", "error")])
def test_stub_first(doctor, tmp, name, severity):
    stubs = driver.stub(tmp / "cuda stubs/libcuda.so").parent
    driver.stub(stubs / name)
    elf.library(stubs / "libnvidia-ml.so.1", "libnvidia-ml.so.1", data=b"is a stub library")
    elf.library(stubs / "libnvrtc.so", "libnvrtc.so.13", exports={"nvrtcVersion": 11})
    doctor.env["LD_LIBRARY_PATH"] = f"/opt/lib:{stubs}"
    finding = doctor.finds(severity, "stub-driver", stubs / name, says=[LIBCUDA])
    assert len(finding["paths"]) == 1
    doctor.follow(finding)
    assert doctor.env == {"LD_LIBRARY_PATH": "/opt/lib"}
    doctor.is_silent()


def test_stub_fails_numba(doctor, site, tmp):
    doctor.env["LD_LIBRARY_PATH"] = driver.stub(tmp / "stubs/libcuda.so").parent
    assert "numba" not in doctor.finds("warning", "stub-driver")["message"]
    layouts.record_wheel(site, "numba", "0.61.0", [])
    doctor.follow(doctor.finds("warning", "stub-driver", says=["numba"]))
    doctor.is_silent()


def test_stub_on_a_machine_that_only_builds(doctor, machine, tmp):
    machine.remove("sys/module/nvidia*", "proc/driver/nvidia", "dev/nvidia*", f"{LIBDIR}/libcuda.*",
                   "sys/bus/pci/devices/0000:3b*")
    doctor.env["LD_LIBRARY_PATH"] = driver.stub(tmp / "stubs/libcuda.so.1").parent
    doctor.follow(doctor.finds("warning", "stub-driver"))
    doctor.is_silent("no-gpu")


def test_zero_byte_driver(doctor, machine, tmp):
    write(tmp / "lib/libcuda.so.418.56")
    link(tmp / "lib/libcuda.so.1", "libcuda.so.418.56")
    link(tmp / "lib/libcuda.so", "libcuda.so.1")
    doctor.env["LD_LIBRARY_PATH"] = tmp / "lib"
    finding = doctor.finds("error", "empty-driver", tmp / "lib/libcuda.so.1", says=["placeholder"])
    assert str(tmp / "lib/libcuda.so.418.56") in finding["paths"]
    doctor.follow(finding)
    doctor.is_silent()


def test_compat_older_than_host(doctor, machine):
    compat = machine.install_compat("575.57.08", [535, 570], "/usr/local/cuda/compat")
    write(machine / "etc/ld.so.conf.d/00-cuda-compat.conf", compat)
    machine.write_cache(compat, LIBDIR)
    finding = doctor.finds("error", "compat-unfit", f"{compat}/libcuda.so.1",
                           says=["575.57.08", VERSION],
                           fix="rm /etc/ld.so.conf.d/00-cuda-compat.conf")
    assert finding["paths"][-1] == "/etc/ld.so.conf.d/00-cuda-compat.conf"
    machine.remove("etc/ld.so.conf.d/*")
    machine.write_cache(LIBDIR)
    doctor.is_silent()


def make_wsl(machine, **behaviour):
    machine.remove("sys/module/nvidia*", "proc/driver/nvidia", "dev/nvidia*", "lib/modules",
                   "sys/bus/pci/devices/0000:3b*", f"{LIBDIR}/libcuda.*", f"{LIBDIR}/libnvidia-*")
    machine.make_node("dxg")
    for name in ("libcuda.so.1", "libcuda.so"):
        driver.libcuda(machine / "usr/lib/wsl/lib" / name, **behaviour)
    machine.write_cache("/usr/lib/wsl/lib")


def test_wsl_native_driver(doctor, machine):
    make_wsl(machine)
    driver.libcuda(machine / LIBDIR / "libcuda.so.510.47.03")
    link(machine / LIBCUDA, "libcuda.so.510.47.03")
    link(machine / LIBDIR / "libcuda.so", "libcuda.so.1")
    elf.ld_so_cache(machine / "etc/ld.so.cache", [("libcuda.so.1", "/usr/lib/wsl/lib/libcuda.so.1"),
                                                  ("libcuda.so", f"{LIBDIR}/libcuda.so")])
    doctor.finds("warning", "wsl-native-driver", f"{LIBDIR}/libcuda.so",
                 says=["510.47.03", "/usr/lib/wsl/lib/libcuda.so.1"], fix="libnvidia-compute")
    make_wsl(machine)
    doctor.is_silent()


def test_link_to_a_leftover_driver(doctor, machine):
    driver.libcuda(machine / LIBDIR / "libcuda.so.550.90.07")
    link(machine / LIBDIR / "libcuda.so", "libcuda.so.550.90.07")
    doctor.finds("warning", "driver-link-astray", f"{LIBDIR}/libcuda.so", says=["550.90.07"])
    link(machine / LIBDIR / "libcuda.so", "libcuda.so.1")
    doctor.is_silent()


@pytest.mark.parametrize("severity, on_path", [("warning", True), ("error", False)])
def test_stale_ldcache(doctor, machine, severity, on_path):
    path = mount_driver(machine)
    write(machine / "etc/ld.so.conf.d/nvidia.conf", f"# The provider's\n{MOUNTED}/\n")
    doctor.env["LD_LIBRARY_PATH"] = MOUNTED if on_path else ""
    finding = doctor.finds(severity, "stale-ld-cache", path, says=["nvidia.conf"], fix="ldconfig")
    if on_path:
        doctor.follow(finding)
    else:
        machine.write_cache(MOUNTED)
    doctor.is_silent()


def test_toolkit_installed_without_ldconfig(doctor, machine):
    toolkit = layouts.toolkit(machine / "usr/local/cuda", 13, runpath="$ORIGIN")
    write(machine / "etc/ld.so.conf.d/cuda.conf", "/usr/local/cuda/lib64")
    doctor.finds("warning", "stale-ld-cache", "/usr/local/cuda/lib64/libcudart.so.13")
    layouts.ldconfig(machine.root, toolkit / "lib64")
    doctor.is_silent()


def test_mount_off_path(doctor, machine):
    path = mount_driver(machine)
    doctor.env.update(LD_LIBRARY_PATH="/usr/local/cuda/lib64", NVIDIA_VISIBLE_DEVICES="all")
    doctor.follow(doctor.finds("error", "driver-off-path", path))
    doctor.is_silent()


def test_no_dev_symlink(doctor, machine, site):
    machine.remove(f"{LIBDIR}/libcuda.so")
    write(machine / "usr/share/man/man7/libcuda.7")
    doctor.finds("note", "driver-link-missing", f"{LIBDIR}/libcuda.so")
    layouts.record_wheel(site, "triton", "3.0.0", [])
    doctor.env["PATH"] = "/usr/bin"
    doctor.finds("warning", "driver-link-missing", says=["-lcuda", "Triton", LIBCUDA], fix="ln -s")
    write(site / "triton/backends/nvidia/driver.py", "libraries = ['libcuda.so.1']\n")
    doctor.finds("note", "driver-link-missing")
    link(machine / LIBDIR / "libcuda.so", "libcuda.so.1")
    doctor.is_silent()


@pytest.mark.parametrize("bus_shows_gpu", [True, False])
def test_runtime_not_injecting(doctor, machine, bus_shows_gpu):
    machine.remove("dev/nvidia*", f"{LIBDIR}/libcuda.*", f"{LIBDIR}/libnvidia-*",
                   *([] if bus_shows_gpu else ["sys/*", "proc/driver/nvidia"]))
    doctor.env["NVIDIA_VISIBLE_DEVICES"] = "all"
    finding = doctor.finds("error", "driver-not-injected", says=["nothing was injected"],
                           fix="default-runtime")
    assert "install" not in finding["fix"]
    machine.install()
    doctor.is_silent()


def test_companion_missing_from_a_spec(doctor, machine):
    companion = f"{LIBDIR}/libnvidia-nvvm70.so.4"
    elf.library(machine / companion, "libnvidia-nvvm70.so.4")
    doctor.finds("warning", "cdi-companion-missing", companion,
                 says=[write_spec(machine, REAL_LIBCUDA)])
    write_spec(machine, REAL_LIBCUDA, companion)
    doctor.is_silent()


def test_companion_missing_beside_the_driver(doctor, machine):
    jit = "libnvidia-ptxjitcompiler.so.1"
    with open(machine / REAL_LIBCUDA, "ab") as file:
        file.write(bytes(65536 - 10 - file.tell() % 65536) + jit.encode())
    doctor.finds("warning", "driver-companion-missing", says=[jit, "221"])
    for version in ("550.90.07", VERSION):
        file = elf.library(machine / LIBDIR / f"{jit[:-1]}{version}", jit)
        link(file.with_name(jit), file.name)
        if version != VERSION:
            doctor.finds("warning", "driver-companion-missing", says=[version])
    doctor.is_silent()


def test_companion_missing_under_wsl(doctor, machine):
    store = "/usr/lib/wsl/drivers/nv_dispi.inf_amd64_1"
    for name in ("libcuda.so.1.1", "libnvdxgdmal.so.1"):
        write(machine / "usr/lib/wsl/drivers/nv_dispi.inf_amd64_0" / name)
    write(machine / store / "libcuda.so.1.1")
    for directory in (store, "usr/lib/wsl/lib"):
        write(machine / directory / "nvidia-smi", "of the driver in use")
    make_wsl(machine, cuInit=500)
    doctor.finds("error", "driver-companion-missing", f"{store}/libnvdxgdmal.so.1")
    make_wsl(machine)
    doctor.is_silent()


@pytest.mark.parametrize("loader_tells", [True, False])
def test_host_lib_newer_glibc(cudaq, tree, loader_tells):
    doctor, name = Doctor(cudaq, root=tree.root), "libGLdispatch.so.0"
    tree.remove("lib64", "lib/*-gnu")
    elf.library(tree / glibc.install(tree.root, "2.31") / name, name)
    if not loader_tells:
        tree.remove("lib/*-gnu/ld-*")
    bound = elf.library(tree / ".singularity.d/libs" / name, name, ["libc.so.6"],
                        imports=["since_2_34@GLIBC_2.34@libc.so.6"])
    doctor.env["LD_LIBRARY_PATH"] = "/.singularity.d/libs"
    doctor.finds("error", "glibc-too-old", f"/.singularity.d/libs/{name}", says=["2.34", "2.31"],
                 fix="nvliblist.conf")
    bound.unlink()
    doctor.is_silent()


def test_musl_ignores_the_cache(cudaq, tmp):
    tree = driver.DriverTree(tmp / "root").install()
    elf.library(tree / f"lib/ld-musl-{elf.NATIVE}.so.1", f"libc.musl-{elf.NATIVE}.so.1")
    doctor = Doctor(cudaq, root=tree.root)
    doctor.follow(doctor.finds("error", "musl-ignores-cache", LIBCUDA))
    doctor.is_silent()


@pytest.mark.parametrize("value", ["", "2", "-1", "GPU-0000", "all"])
def test_visible_devices_hide_all(doctor, machine, value):
    machine.install(gpus=TWO_GPUS)
    doctor.env["CUDA_VISIBLE_DEVICES"] = value
    doctor.follow(doctor.finds("error", "gpus-hidden", says=["CUDA_VISIBLE_DEVICES"]))
    doctor.is_silent()


def test_visible_devices_hide_some(doctor, machine):
    machine.install(gpus=TWO_GPUS)
    doctor.env["CUDA_VISIBLE_DEVICES"] = "1,7,0"
    doctor.follow(doctor.finds("warning", "some-gpus-hidden", says=["7 names no"]))
    assert doctor.env == {"CUDA_VISIBLE_DEVICES": "1"}
    for value in ("1", "1,0", "0,", TWO_GPUS[1].uuid, TWO_GPUS[0].uuid[:12]):
        doctor.env["CUDA_VISIBLE_DEVICES"] = value
        doctor.is_silent()


def test_visible_devices_where_no_gpu_shows(doctor, machine):
    machine.remove("sys/module/nvidia*", "proc/driver/nvidia", "dev/nvidia*",
                   "sys/bus/pci/devices/0000:3b*")
    doctor.env["CUDA_VISIBLE_DEVICES"] = "0"
    doctor.is_silent("no-gpu")
    machine.remove("sys/*")
    doctor.finds("error", "gpus-hidden")


def test_visible_devices_without_a_probe(cudaq, tree):
    doctor = Doctor(cudaq, root=tree.root)
    doctor.env["CUDA_VISIBLE_DEVICES"] = "1"
    doctor.finds("error", "gpus-hidden")
    for value in ("0", driver.Gpu().uuid, driver.Gpu().mig_uuid(0)):
        doctor.env["CUDA_VISIBLE_DEVICES"] = value
        doctor.is_silent()


def test_kernel_user_mismatch(doctor, machine):
    machine.install("550.90.07").upgrade("550.107.02")
    doctor.finds("error", "reboot-needed", LIBCUDA, says=["550.90.07", "550.107.02"], fix="Reboot")
    machine.install_disk_module("550.90.07")
    assert "reboot" not in doctor.finds("error", "driver-versions-differ")["fix"]
    machine.upgrade("550.107.02").reboot()
    doctor.is_silent()


def test_nvml_of_another_version(doctor, machine):
    old = driver.libnvml(machine / LIBDIR / "libnvidia-ml.so.550.90.07")
    link(old.with_name("libnvidia-ml.so.1"), old.name)
    doctor.finds("warning", "unusable-nvml", f"{LIBDIR}/libnvidia-ml.so.1", says=["550.90.07"])
    machine.install()
    doctor.is_silent()


def test_what_the_next_boot_would_break(doctor, machine):
    machine.install_disk_module("590.44.01")
    doctor.finds("warning", "next-module-differs", says=["590.44.01", VERSION])
    machine.install_disk_module(VERSION)
    machine.install_disk_module(None, kernel="99.0.0")
    doctor.finds("warning", "next-kernel-lacks-module", fix="99.0.0")
    machine.install_disk_module(VERSION, kernel="99.0.0")
    doctor.is_silent()


def test_uvm_missing(doctor, machine):
    machine.remove("dev/nvidia-uvm*", "sys/module/nvidia_uvm")
    doctor.finds("error", "uvm-missing", "/dev/nvidia-uvm", fix="nvidia-modprobe -u -c 0")
    machine.reboot()
    doctor.is_silent()


def test_uvm_major_wrong_in_a_node(doctor, machine, tmp):
    set_uvm_major(machine, tmp, 509)
    machine.install(cuInit=999)
    doctor.finds("error", "uvm-major-wrong", "/dev/nvidia-uvm", says=["509"])
    set_uvm_major(machine, tmp, 1)
    machine.install()
    doctor.is_silent()


@pytest.mark.parametrize("real_node", [True, False])
def test_uvm_major_wrong_in_a_spec(as_root, cudaq, tree, real_node):
    doctor = Doctor(cudaq, root=tree.root)
    write(tree / "proc/devices", "Character devices:\n509 nvidia-uvm\n")
    if real_node:
        tree.remove("dev/nvidia-uvm")
        os.mknod(tree / "dev/nvidia-uvm", stat.S_IFCHR, os.makedev(509, 0))
    spec = write_spec(tree, node={"path": "/dev/nvidia-uvm", "major": 510})
    doctor.finds("error", "cdi-wrong-major", spec, says=["509", "510"])
    write_spec(tree, node={"path": "/dev/nvidia-uvm", "major": 509})
    doctor.is_silent()


@pytest.mark.parametrize("code, name, fix", [
    (3, "uvm-hmm", "uvm_disable_hmm=1"), (999, "uvm-broken", "modprobe -r nvidia_uvm"),
    (802, "fabric-not-ready", "fabricmanager"), ("crash", "driver-crashed", "dmesg")])
def test_what_only_the_probe_shows(doctor, machine, code, name, fix):
    machine.install(cuInit=code)
    doctor.finds("error", name, fix=fix)
    machine.install()
    doctor.is_silent()


def test_sandbox_blocks_cuinit(doctor, machine):
    machine.install(cuInit=304).run("mount", "-o", "remount,bind,ro", "/proc")
    doctor.finds("error", "sandbox", says=["/proc/self/task"])
    machine.install().run("mount", "-o", "remount,bind,rw", "/proc")
    doctor.is_silent()


def test_jetson_device_permission(doctor, machine):
    write(machine / "etc/nv_tegra_release", "# R35 (release)\n")
    machine.make_node("nvmap")
    machine.make_node("nvhost-gpu")
    machine.install(cuInit=100).run("sh", "-c", "chgrp video /dev/nvmap; chmod 660 /dev/nvmap")
    doctor.options["wrapper"] = machine.wrapper + as_user(NOBODY)
    doctor.finds("error", "node-refused", "/dev/nvmap", fix="usermod -aG video")
    doctor.options["wrapper"] = machine.wrapper + as_user(NOBODY)[:-1] + ["--groups=video"]
    machine.install()
    doctor.is_silent()


def test_secure_boot(doctor, machine):
    write(machine / "sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c",
          b"\6\0\0\0\1")
    machine.unload_module()
    doctor.finds("error", "module-not-loaded", says=["Secure Boot"], fix="mokutil")
    machine.reboot()
    doctor.is_silent()


def test_blackwell_on_the_proprietary_module(doctor, machine):
    machine.install(cuInit=100).load_module(VERSION, flavor="proprietary")
    doctor.finds("error", "no-usable-gpu", says=["open module"])
    machine.install()
    doctor.is_silent()


def test_cdi_stale(doctor, machine):
    old, new = (f"/usr/lib/libnvidia-egl-wayland.so.1.1.{number}" for number in (13, 16))
    elf.library(machine / new)
    spec = write_spec(machine, old)
    assert old in doctor.finds("error", "cdi-stale", spec, says=[old])["paths"]
    write_spec(machine, new, path="/run/cdi/nvidia.yaml")
    doctor.is_silent("cdi-stale")
    write_spec(machine, new)
    doctor.is_silent()


@pytest.mark.parametrize("path", ["/etc/cdi/nvidia.yaml", "/run/cdi/nvidia.yaml"])
def test_cdi_too_new(cudaq, tree, path):
    doctor = Doctor(cudaq, root=tree.root)
    layouts.program(tree / "usr/bin/podman")
    write(tree / "var/lib/dpkg/status",
          "Package: podman\nStatus: install ok installed\nVersion: 4.9.3+ds1-1\n")
    write_spec(tree, path=path, version="0.7.0", additionalGids=[44])
    doctor.finds("error", "cdi-too-new", path, says=["additionalGids", "4.9.3"])
    write_spec(tree, path=path)
    doctor.is_silent()


def test_another_vendors_spec_is_none_of_ours(doctor, machine):
    spec = machine / write_spec(machine, "/gone", path="/etc/cdi/other.json")
    write(spec, spec.read_text().replace("nvidia.com", "example.com"))
    doctor.is_silent()
