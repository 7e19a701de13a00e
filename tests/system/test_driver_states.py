"""Every state of `cudaq driver` on a fake machine, really probed, with a daemon and without."""
import subprocess
from unittest.mock import ANY

import pytest

from fakes import driver, elf
from fakes.driver import LIBDIR, TWO_GPUS, VERSION, Gpu
from harness import NOBODY, as_user, link, write

pytest_plugins = ["fakes.machine"]

LIBCUDA = f"{LIBDIR}/libcuda.so.1"
REAL_LIBCUDA = f"{LIBDIR}/libcuda.so.{VERSION}"


@pytest.fixture(params=["alone", "daemon"])
def ask(request, cudaq, start_daemon, machine):
    """Asks for the driver's state, which must be `state`, and checks what holds for all states."""

    def ask(state, cause=None, config="", user=None):
        wrapper = machine.wrapper + (as_user(user) if user else [])
        write(machine / "etc/cudaq/cudaqd.conf", config)
        daemon = start_daemon(wrapper=wrapper, config=config) if request.param == "daemon" else None
        healthy = state in ("ok", "not_probed")
        result = cudaq.json("driver", daemon=daemon, wrapper=wrapper, status=0 if healthy else 1)
        assert (result["state"], result["cause"]) == (state, cause), result
        assert (result["message"] is None) == (cause is None)
        if not healthy:
            assert result["devices"] == []
        if not healthy and state != "no_gpu":
            subprocess.run(["sh", "-n", "-c", result["fix"]], check=True)
        return result

    ask.through_daemon = request.param == "daemon"
    return ask


def test_healthy(ask, machine):
    machine.install(gpus=TWO_GPUS[::-1])
    assert ask("ok") == {
        "state": "ok", "platform": "linux", "kernel_version": VERSION, "flavor": "open",
        "disk_version": VERSION, "next_kernel": None, "reboot_pending": False,
        "library_version": VERSION, "library_path": LIBCUDA, "library_real_path": REAL_LIBCUDA,
        "forward_compatible": False, "cuda_version": "13.0",
        "devices": [{"index": index, "uuid": gpu.uuid, "name": "NVIDIA H200", "brand": "nvidia",
                     "pci_bus_id": gpu.bus_id, "minor": gpu.minor, "compute_capability": "9.0",
                     "memory_bytes": 150109880320, "mig": None}
                    for index, gpu in enumerate(TWO_GPUS)],
        "pci_gpus": [{"pci_bus_id": gpu.bus_id, "device_id": "0x2335", "driver": "nvidia",
                      "set_aside": None} for gpu in TWO_GPUS],
        "lost_gpus": [], "kernel_log": None,
        "next_boot": {"verdict": "ok", "kernel": machine.kernel, "boot_loader": None,
                      "module_version": VERSION, "cause": None, "message": ANY, "fix": None,
                      "actions": [], "not_judged": []},
        "probe": {"outcome": "ok", "call": None, "code": None, "error": None, "signal": None,
                  "output": None},
        "cause": None, "message": None, "fix": None, "actions": []}


def test_no_gpu(ask):
    result = ask("no_gpu", "no-gpu")
    assert result["fix"] is None and result["probe"] is None


def test_libraries_without_a_gpu_still_tell_their_versions(ask, machine):
    machine.install_libraries("595.45.04")
    machine.make_node("nvidiactl")
    result = ask("no_gpu", "no-gpu")
    assert (result["library_version"], result["cuda_version"]) == ("595.45.04", "13.2")


def test_no_module(ask, machine):
    machine.install().unload_module()
    result = ask("no_module", "module-not-loaded")
    assert (result["kernel_version"], result["disk_version"]) == (None, VERSION)
    assert "modprobe nvidia" in result["fix"]


def test_no_library(ask, machine):
    machine.install().remove(f"{LIBDIR}/libcuda.*")
    result = ask("no_library", "library-missing")
    assert result["kernel_version"] == VERSION and "apt install" in result["fix"]


def test_empty_library(ask, machine):
    write(machine.install() / REAL_LIBCUDA)
    result = ask("bad_library", "library-empty")
    assert result["library_version"] == VERSION and result["probe"] is None


def test_library_that_cannot_be_loaded(ask, machine):
    elf.library(machine.install() / REAL_LIBCUDA, "libcuda.so.1", needed=["libgone.so.7"])
    result = ask("bad_library", "library-unloadable")
    assert result["probe"]["outcome"] == "load_failed" and "libgone.so.7" in result["message"]


@pytest.mark.parametrize("symbol", ["cuInit", "cuDriverGetVersion", "cuDeviceGetCount"])
def test_missing_symbol(ask, machine, symbol):
    machine.install(missing=[symbol])
    probe = ask("bad_library", "library-unloadable")["probe"]
    assert (probe["outcome"], probe["call"]) == ("missing_symbol", symbol)


def test_missing_optional_symbols_give_nulls(ask, machine):
    machine.install(nvml=False, missing=["cuDeviceGet", "cuDeviceGetName", "cuDeviceGetUuid",
                                         "cuDeviceGetPCIBusId", "cuDeviceGetAttribute",
                                         "cuDeviceTotalMem_v2", "cuGetErrorName"])
    [device] = ask("ok")["devices"]
    assert device.pop("index") == 0 and set(device.values()) == {None}


def test_stand_in_with_only_the_older_names(ask, machine):
    elf.compile_library(machine / LIBCUDA, """
        int cuInit(unsigned flags) { return 0; }
        int cuDriverGetVersion(int *level) { *level = 12040; return 0; }
        int cuDeviceGetCount(int *count) { *count = 1; return 0; }
        int cuDeviceTotalMem(unsigned long *bytes, int device) { *bytes = 1UL << 33; return 0; }
        int cuDeviceComputeCapability(int *a, int *b, int device) { *a = 8; *b = 6; return 0; }
        """)
    [device] = ask("ok")["devices"]
    assert (device["memory_bytes"], device["compute_capability"]) == (1 << 33, "8.6")


def test_minus_one_is_a_result_and_not_a_missing_symbol(ask, machine):
    machine.install(cuInit=-1)
    assert ask("init_failed", "init-refused")["probe"]["code"] == -1
    elf.compile_library(machine / REAL_LIBCUDA, """
        int cuInit(unsigned flags) { return -1; }
        int cuDriverGetVersion(int *level) { return -1; }
        """, "libcuda.so.1", ["-O1"])
    assert ask("stub_library", "stub-library")["probe"]["outcome"] == "refused"


@pytest.mark.parametrize("directory, config", [
    (f"{LIBDIR}/tegra", ""), (f"/srv/driver{LIBDIR}", "[driver]\ndriver_root = /srv/driver\n")])
def test_library_off_the_loaders_path_gets_its_neighbours(ask, machine, directory, config):
    place = machine / directory
    elf.library(place / "libnvos.so", "libnvos.so")
    elf.library(place / "libnvrm.so", "libnvrm.so", needed=["libnvos.so"])
    write(place / "libc.so.6", "another system's")
    elf.library(place / "libcuda.so.1", "libcuda.so.1", needed=["libnvrm.so", "libc.so.6"],
                exports={"cuDriverGetVersion": 0, "cuInit": 100})
    assert ask("no_gpu", "no-gpu", config=config)["probe"]["code"] == 100


def test_container_is_sent_to_the_host_for_the_kernels_faults(ask, machine):
    write(machine.install(cuInit=999) / ".dockerenv")
    assert ask("init_failed", "uvm-broken")["fix"].startswith(
        "# On the host, run as root: modprobe")


def test_stub(ask, machine):
    machine.install()
    link(machine / "opt/stubs/libcuda.so.1", driver.stub(machine / "opt/stubs/libcuda.so").name)
    write(machine / "etc/ld.so.conf.d/00-stubs.conf", "# For linking\n/opt/stubs/\n")
    machine.write_cache("/opt/stubs", LIBDIR)
    result = ask("stub_library", "stub-library")
    assert result["probe"]["error"] == "CUDA_ERROR_STUB_LIBRARY" and LIBCUDA in result["message"]
    assert result["actions"] == [
        {"kind": "run", "argv": ["rm", "/etc/ld.so.conf.d/00-stubs.conf"], "root": True},
        {"kind": "run", "argv": ["ldconfig"], "root": True}]


def test_mismatch_needs_no_probe(ask, machine):
    machine.install("570.124.04").upgrade("570.124.06", load="crash")
    result = ask("version_mismatch", "reboot-needed")
    assert [result[key] for key in ("kernel_version", "library_version", "disk_version",
                                    "cuda_version", "reboot_pending", "probe", "fix")] == [
        "570.124.04", "570.124.06", "570.124.06", "12.8", True, None, "# Reboot."]


def test_mismatch_of_a_future_driver_asks_only_for_its_level(ask, machine):
    machine.install().upgrade("700.10", level=15010, cuInit="crash")
    assert ask("version_mismatch", "reboot-needed")["cuda_version"] == "15.1"


def test_mismatch_that_only_the_driver_knows(ask, machine):
    machine.install().remove(f"{LIBDIR}/libcuda.*")
    driver.libcuda(machine / LIBCUDA, cuInit=803)
    result = ask("version_mismatch", "versions-differ")
    assert result["library_version"] is None and result["probe"]["code"] == 803


def test_forward_compatibility_is_no_mismatch(ask, machine):
    machine.install("535.183.01")
    machine.write_cache(machine.install_compat("595.45.04", [535, 570]), LIBDIR)
    result = ask("ok")
    assert result["forward_compatible"] and result["cuda_version"] == "13.2"


def test_forward_compatibility_on_a_geforce(ask, machine):
    machine.install("535.183.01")
    machine.write_cache(machine.install_compat("595.45.04", [535], cuInit=804), LIBDIR)
    assert "data-center" in ask("version_mismatch", "compat-unfit")["message"]


@pytest.mark.parametrize("node, cause, code", [
    ("nvidiactl", "nodes-missing", 100), ("nvidia0", "nodes-missing", 100),
    ("nvidia-uvm", "uvm-missing", 999)])
def test_no_device(ask, machine, node, cause, code):
    machine.install().remove(f"dev/{node}")
    result = ask("no_device", cause)
    assert f"/dev/{node} " in result["message"] and result["probe"]["code"] == code


def test_uvm_node_with_an_old_major(ask, machine, tmp):
    machine.install(cuInit=999)
    devices = write(tmp / "devices", "Character devices:\n195 nvidia\n509 nvidia-uvm\n")
    machine.run("mount", "--bind", devices, "/proc/devices")
    assert "509" in ask("no_device", "uvm-major-wrong")["message"]


@pytest.mark.parametrize("node", ["nvidiactl", "nvidia0", "nvidia-uvm"])
def test_no_access(ask, machine, node):
    machine.install().run("sh", "-c", f"chgrp video /dev/{node}; chmod 660 /dev/{node}")
    result = ask("no_access", "node-refused", user=NOBODY)
    assert f"/dev/{node} " in result["message"]
    assert ("video cudaq" if ask.through_daemon else "video nobody") in result["fix"]


@pytest.mark.parametrize("code, cause, fix", [
    (3, "uvm-hmm", "uvm_disable_hmm=1"), (304, "sandbox", "/proc"),
    (999, "uvm-broken", "nvidia_uvm"), (802, "fabric-not-ready", "fabricmanager"),
    (12345, "init-refused", "dmesg")])
def test_init_failed(ask, machine, code, cause, fix):
    machine.install(cuInit=code)
    result = ask("init_failed", cause)
    assert fix in result["fix"] and f"cuInit returned {code}" in result["message"]
    assert (result["probe"]["outcome"], result["cuda_version"]) == ("refused", "13.0")


@pytest.mark.parametrize("where, call", [("load", "dlopen"), ("cuInit", "cuInit"),
                                         ("cuDeviceGetName", "cuDeviceGetName")])
def test_crash(ask, machine, where, call):
    machine.install(**{where: "crash"})
    result = ask("probe_crashed", "driver-crashed")
    assert result["probe"] == {"outcome": "crashed", "call": call, "code": None, "error": "SIGSEGV",
                               "signal": 11, "output": "last words"}
    assert (result["kernel_version"], result["cuda_version"]) == (VERSION, "13.0")


def test_library_that_exits_with_success(ask, machine):
    machine.install(cuInit="exit")
    assert ask("probe_crashed", "driver-crashed")["probe"]["signal"] is None


def test_hang(ask, machine):
    machine.install(cuInit="hang")
    result = ask("probe_timeout", "driver-hung", config="[driver]\nprobe_timeout = 1\n")
    assert (result["probe"]["outcome"], result["cuda_version"]) == ("timed_out", "13.0")


@pytest.mark.parametrize("code, state, cause", [(0, "ok", None),
                                                (999, "init_failed", "uvm-broken")])
def test_rubbish_changes_nothing(ask, machine, code, state, cause):
    machine.install(load="rubbish", cuDriverGetVersion="rubbish", cuInit=code)
    assert "rubbish" in ask(state, cause)["probe"]["output"]


def test_our_own_failure_is_not_the_drivers(ask, cudaq, machine):
    machine.install().run("mount", "--bind", "/dev/null", next(cudaq.prefix.glob("**/cudaq-probe")))
    probe = ask("not_probed", "probe-not-started")["probe"]
    assert (probe["outcome"], probe["error"]) == ("not_started", "Permission denied")


def test_probe_off(ask, machine):
    machine.install(load="crash")
    result = ask("not_probed", "not-probed", config="[driver]\nprobe = off\n")
    assert result["probe"] is None and result["devices"][0]["uuid"] == Gpu().uuid


def test_mig(ask, machine):
    split = Gpu("0000:5e:00.0", minor=1, mig=[(7, 0), (8, 0)])
    machine.install(gpus=[Gpu(), split])
    whole, parted = ask("ok")["devices"]
    assert whole["mig"] is None and parted["uuid"] == split.uuid
    assert [(mig["index"], mig["uuid"], mig["gpu_instance"], mig["compute_instance"])
            for mig in parted["mig"]] == [(0, split.mig_uuid(0), 7, 0),
                                          (1, split.mig_uuid(1), 8, 0)]


def test_mig_without_instances(ask, machine):
    machine.install(gpus=[Gpu(mig=[])])
    assert "-mig 0" in ask("no_device", "mig-empty")["fix"]


@pytest.mark.parametrize("nvml", [False, {"nvmlInit_v2": 18}, {"missing": ["nvmlInit_v2"]}])
def test_nvml_is_optional(ask, machine, nvml):
    machine.install(gpus=TWO_GPUS, nvml=nvml)
    assert [device["minor"] for device in ask("ok")["devices"]] == [1, 0]


@pytest.mark.parametrize("step", ["load", "nvmlInit_v2"])
def test_crash_in_nvml_is_no_fault_of_cuda(ask, cudaq, machine, step):
    machine.install(gpus=TWO_GPUS, nvml={step: "crash"})
    result = ask("ok", "nvml-crashed")
    assert [device["minor"] for device in result["devices"]] == [1, 0]
    assert result["probe"]["outcome"] == "crashed" and "libnvidia-ml.so" in result["message"]
    assert cudaq.json("cdi", wrapper=machine.wrapper, status=0)


def test_hang_in_nvml_is_a_hung_driver(ask, machine):
    machine.install(nvml={"nvmlInit_v2": "hang"})
    result = ask("probe_timeout", "driver-hung", config="[driver]\nprobe_timeout = 2\n")
    assert result["probe"]["call"] == "nvmlInit_v2"


def test_wsl2(ask, machine):
    machine.make_node("dxg")
    driver.libcuda(machine / "usr/lib/wsl/lib/libcuda.so.1")
    driver.libnvml(machine / "usr/lib/wsl/lib/libnvidia-ml.so.1", version="581.29")
    result = ask("ok")
    assert (result["platform"], result["kernel_version"]) == ("wsl2", "581.29")


def test_jetson(ask, machine):
    write(machine / "etc/nv_tegra_release", "# R36 (release)\n")
    machine.load_module("540.4.0")
    library = driver.libcuda(machine / LIBDIR / "nvidia/libcuda.so.1.1", level=12060)
    link(library.with_name("libcuda.so.1"), library.name)
    result = ask("ok")
    assert [result[key] for key in ("platform", "library_version", "cuda_version")] == [
        "jetson", None, "12.6"]


def test_sandbox_without_kernel_files(ask, machine):
    machine.remove("sys/*")
    machine.install_libraries(VERSION, opens_nodes=0)
    assert ask("ok")["kernel_version"] == VERSION


def test_driver_root(ask, machine):
    machine.install().remove(f"{LIBDIR}/libcuda.*", "lib/modules")
    container = driver.DriverTree(machine / "srv/driver", kernel=machine.kernel).upgrade(VERSION)
    link(container / LIBCUDA, REAL_LIBCUDA)
    result = ask("ok", config="[driver]\ndriver_root = /srv/driver\n")
    assert result["library_real_path"] == "/srv/driver" + REAL_LIBCUDA
    assert result["disk_version"] == VERSION


def test_driver_root_not_yet_there(ask, machine):
    machine.install()
    ask("no_library", "driver-root-missing", config="[driver]\ndriver_root = /srv/driver\n")
