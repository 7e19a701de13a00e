"""`cudaq mounts`: which files and nodes it names, on each kind of machine."""
import json
import os
import socket
import subprocess

import pytest

from fakes import driver, elf
from fakes.containers import ALL_NAMES, add_library, add_mig_nodes, add_rest, add_wsl_store
from fakes.driver import LIBDIR, TWO_GPUS, VERSION, DriverTree, Gpu
from harness import DEADLINE, NOBODY, as_user, link, write

pytest_plugins = ["fakes.machine"]

DIRS = (LIBDIR, "/usr/lib64", "/usr/lib")
SHARED = ["/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/nvidia-uvm-tools"]
MIG_GPUS = (Gpu("0000:17:00.0", minor=2, mig=[(1, 0), (2, 0)]), Gpu("0000:3b:00.0", minor=0))


@pytest.fixture
def tree(tmp):
    return add_rest(DriverTree(tmp / "root", TWO_GPUS).install())


@pytest.fixture
def mounts(cudaq, tmp):
    return lambda *args, status=0: cudaq.json("mounts", *args, root=tmp / "root", status=status)


def bound(result):
    return {path: mount["host_path"] for mount in result["mounts"]
            for path in mount["container_paths"]}


def libraries(result):
    return {os.path.basename(mount["host_path"]).partition(".so")[0][3:]: mount
            for mount in result["mounts"] if mount["kind"] == "library"}


def nodes(result):
    return [node["container_path"] for node in result["device_nodes"]]


def warnings(result):
    return [warning["id"] for warning in result["warnings"]]


def make_socket(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    with socket.socket(socket.AF_UNIX) as made:
        made.bind(str(path))


def test_the_default(cudaq, tree, mounts):
    result = mounts()
    assert json.loads(cudaq("mounts", root=tree.root).stdout) == result
    assert (result["ok"], result["driver_version"], result["warnings"]) == (True, VERSION, [])
    assert libraries(result)["cuda"] == {
        "kind": "library", "host_path": f"{LIBDIR}/libcuda.so.{VERSION}", "soname": "libcuda.so.1",
        "capability": "compute", "writable": False,
        "container_paths": [f"{directory}/libcuda.so{ending}"
                            for ending in (".1", f".{VERSION}", "") for directory in DIRS]}
    assert {mount["capability"] for mount in libraries(result).values()} == {"compute", "utility"}
    assert {"nvidia-ml", "nvidia-ptxjitcompiler", "nvidia-nvvm", "nvidia-gpucomp"} < set(
        libraries(result))
    assert {mount["host_path"]: mount["kind"] for mount in result["mounts"]
            if mount["kind"] != "library"} == {
        "/usr/bin/nvidia-smi": "program", "/usr/bin/nvidia-cuda-mps-control": "program",
        f"/lib/firmware/nvidia/{VERSION}/gsp_ga10x.bin": "firmware",
        "/etc/OpenCL/vendors/nvidia.icd": "config"}
    assert nodes(result) == [*SHARED, "/dev/nvidia1", "/dev/nvidia0"]


def test_capabilities(tree, mounts):
    assert set(libraries(mounts("--capabilities=all"))) == ALL_NAMES and len(ALL_NAMES) == 27
    utility = mounts("--capabilities=utility", "--devices=0")
    assert set(libraries(utility)) == {"nvidia-ml", "nvidia-cfg"}
    assert nodes(utility) == ["/dev/nvidiactl", "/dev/nvidia1"]
    assert {"nvcuvid", "nvidia-encode", "cuda"} < set(libraries(mounts("--capabilities=video")))
    assert mounts("--capabilities=") == mounts("--capabilities= utility, compute") == mounts()
    assert warnings(mounts("--capabilities=compute,compat32")) == ["no-compat32"]


def test_graphics(tree, mounts):
    for name in ("dri/card1", "dri/renderD129", "dri/card2", "nvidia-modeset"):
        tree.make_node(name)
    for gpu, names in zip(TWO_GPUS, (["card2"], ["card1", "renderD129", "controlD65"])):
        for name in names:
            (tree / f"sys/bus/pci/devices/{gpu.bus_id}/drm/{name}").mkdir(parents=True)
    add_library(tree / LIBDIR, "nvidia-egl-gbm", "1.1.2")
    write(tree / "usr/share/glvnd/egl_vendor.d/10_nvidia.json",
          '{"ICD": {"library_path": "/opt/gl/libEGL_nvidia.so.0"}}')
    xorg = f"{LIBDIR}/nvidia/xorg"
    elf.library(tree / xorg / f"libglxserver_nvidia.so.{VERSION}")

    result = mounts("--capabilities=graphics", "--devices=1")
    assert nodes(result)[-4:] == ["/dev/nvidia-modeset", "/dev/nvidia0", "/dev/dri/card1",
                                  "/dev/dri/renderD129"]
    assert bound(result).items() >= {
        "/etc/vulkan/icd.d/nvidia_icd.json": "/usr/share/vulkan/icd.d/nvidia_icd.json",
        "/opt/gl/libEGL_nvidia.so.0": f"{LIBDIR}/libEGL_nvidia.so.{VERSION}",
        "/usr/lib64/libnvidia-egl-gbm.so.1": f"{LIBDIR}/libnvidia-egl-gbm.so.1.1.2",
        f"{LIBDIR}/gbm/nvidia-drm_gbm.so": f"{LIBDIR}/libnvidia-allocator.so.{VERSION}"}.items()
    assert f"{xorg}/libglxserver_nvidia.so" not in bound(result)
    assert f"{xorg}/libglxserver_nvidia.so" in bound(mounts("--capabilities=display"))


def test_only_sound_files_of_the_loaded_version(tree, mounts):
    before = mounts("--capabilities=all")
    directory = tree / LIBDIR
    for name in ("cuda", "nvidia-ml", "nvidia-gone"):
        elf.library(directory / f"lib{name}.so.590.44.01", f"lib{name}.so.1")
    write(tree / "lib/firmware/nvidia/590.44.01/gsp_ga10x.bin", "left over")
    link(directory / f"libnvidia-disguised.so.{VERSION}", "libnvidia-gone.so.590.44.01")
    link(directory / f"libnvidia-dead.so.{VERSION}", "nowhere")
    write(directory / f"libnvidia-empty.so.{VERSION}")
    add_library(tree / "usr/lib", "nvidia-small", bits=32)
    add_library(tree / "usr/lib", "cuda", bits=32)
    add_library(directory, "nvidia-gtk3")
    driver.stub(directory / f"libcuda-copy.so.{VERSION}")
    link(tree / "usr/bin/nvidia-debugdump", "nowhere")
    assert mounts("--capabilities=all") == before


def test_a_damaged_library_is_named(tree, mounts):
    write(tree / LIBDIR / f"libnvidia-nvvm.so.{VERSION}", "cut short")
    result = mounts()
    assert "nvidia-nvvm" not in libraries(result) and warnings(result) == ["library-left-out"]


@pytest.mark.parametrize("name, needless", [("nvidia-ml", "compute"), ("nvidia-nvvm", "utility")])
def test_a_library_that_an_upgrade_left_behind_is_named(tree, mounts, name, needless):
    tree.remove(f"{LIBDIR}/lib{name}.so*")
    add_library(tree / LIBDIR, name, "550.54.15", "4" if name == "nvidia-nvvm" else "1")
    result = mounts()
    assert name not in libraries(result)
    assert ["550.54.15" in item["message"] for item in result["warnings"]
            if item["id"] == "library-left-out"] == [True]
    assert "library-left-out" not in warnings(mounts("--capabilities", needless))


# Latin-1, and a character that the protocol spells as three bytes.
ODD_NAMES = pytest.mark.parametrize("odd", [os.fsdecode(b"caf\xe9"), "caf\uefe9"],
                                    ids=["latin-1", "private-use"])


def move_behind_a_link(tree, path, target):
    (tree / target).parent.mkdir(parents=True, exist_ok=True)
    (tree / path).rename(tree / target)
    link(tree / path, target)


@ODD_NAMES
def test_a_file_that_no_runtime_can_be_told_of_is_left_out(cudaq, tree, mounts, odd):
    expected = bound(mounts())
    del expected["/usr/bin/nvidia-smi"]
    move_behind_a_link(tree, "/usr/bin/nvidia-smi", f"/opt/{odd}/nvidia-smi")
    write(tree / "etc/OpenCL/vendors/nvidia.icd", os.fsencode(f"/{odd}/libnvidia-opencl.so.1"))

    result = mounts()
    assert bound(result) == expected and warnings(result) == ["path-not-utf8"] * 2
    for command in (["cdi"], ["mounts", "--format=oci"], ["mounts", "--format=docker"]):
        done = cudaq(*command, root=tree.root, status=0)
        assert "caf" not in done.stdout and "/nvidia-smi is not plain UTF-8" in done.stderr


@ODD_NAMES
@pytest.mark.parametrize("path, state", [(f"{LIBDIR}/libcuda.so.{VERSION}", "bad_library"),
                                         ("/dev/nvidiactl", "no_device"),
                                         ("/dev/nvidia0", "no_device")])
def test_no_container_works_without_such_a_libcuda_or_node(cudaq, tree, mounts, odd, path, state):
    name = os.path.basename(path)
    move_behind_a_link(tree, path, f"/opt/{odd}/{name}")
    result = mounts(status=1)
    assert (result["state"], result["mounts"], result["device_nodes"]) == (state, [], [])
    done = cudaq("cdi", root=tree.root, status=1)
    assert done.stdout == "" and f"/{name} is not plain UTF-8" in done.stderr


def test_an_unknown_library_is_included_with_what_it_needs(tree, mounts):
    add_library(tree / LIBDIR, "nvidia-future", abi="7", needed=[f"libnvidia-tls.so.{VERSION}"])
    found = libraries(mounts())
    assert found["nvidia-future"]["capability"] is None and "nvidia-tls" in found
    assert "/usr/lib/libnvidia-future.so.7" in found["nvidia-future"]["container_paths"]


@pytest.mark.parametrize("fault", ["leftover", "stub", "compat"])
def test_a_wrong_libcuda_first_on_the_host_is_not_the_containers(tree, mounts, fault):
    right = bound(mounts())
    if fault == "stub":
        driver.stub(tree / "opt/first/libcuda.so.1")
    elif fault == "compat":
        tree.install_compat("590.44.01", [580], "/opt/first")
    else:
        tree.install_libraries("550.54.15", "/opt/first")
    tree.write_cache("/opt/first", LIBDIR)
    result = mounts("--devices=1")
    assert bound(result) == right and nodes(result) == [*SHARED, "/dev/nvidia0"]
    assert warnings(result) == ([] if fault == "compat" else ["host-fault"])


@pytest.mark.parametrize("spoil, state", [
    (lambda tree: tree.upgrade("590.44.01"), "version_mismatch"),
    (lambda tree: tree.unload_module(), "no_module"),
    (lambda tree: tree.remove(f"{LIBDIR}/libcuda*"), "no_library"),
    (lambda tree: tree.remove("dev/nvidia-uvm"), "no_device"),
    (lambda tree: (write(tree / "usr/bin/nvidia-modprobe"), tree.remove("dev/nv*")), "no_device"),
])
def test_an_unusable_driver_gives_nothing(cudaq, tree, mounts, spoil, state):
    spoil(tree)
    result = mounts("--format=oci", status=1)
    assert (result["state"], result["mounts"], result["device_nodes"]) == (state, [], [])
    done = cudaq("mounts", "--format=docker", root=tree.root, status=1)
    assert done.stdout == "" and result["message"] in done.stderr
    assert mounts("--devices=void")["mounts"] == []


@pytest.mark.parametrize("devices, minors", [
    ("0", [1]), ("1", [0]), ("1,0,1", [1, 0]), ("all", [1, 0]), ("none", []),
    (TWO_GPUS[1].uuid, [0]), (TWO_GPUS[1].uuid.lower(), [0]), ("00000000:9F:00.0", [1]),
    ("nvidia.com/gpu=1", [0]), (TWO_GPUS[1].uuid[:12], [0]), ("ALL", [1, 0]),
])
def test_devices(tree, mounts, devices, minors):
    result = mounts("--devices", devices)
    assert nodes(result) == SHARED + [f"/dev/nvidia{minor}" for minor in minors]
    assert [device["minor"] for device in result["devices"]] == minors and result["mounts"]


@pytest.mark.parametrize("devices", ["", "void", " , ", "nvidia.com/gpu=void"])
def test_void_is_nothing_at_all(tree, mounts, devices):
    result = mounts("--devices", devices)
    assert result["mounts"] == result["device_nodes"] == result["env"] == []


@pytest.mark.parametrize("option", ["--devices=2", "--devices=0:0", "--devices=GPU-",
                                    "--devices=-1", "--devices=../null", "--capabilities=gpu",
                                    "--format=yaml", "--devices=none,0", "--devices=1,void"])
def test_wrong_words(cudaq, tree, option):
    done = cudaq("mounts", option, root=tree.root, status=2)
    assert f'"{option.partition("=")[2]}"' in done.stderr and not done.stdout


def test_a_gpu_without_its_node(cudaq, tree, mounts):
    tree.remove("dev/nvidia1")
    result = mounts()
    assert nodes(result) == [*SHARED, "/dev/nvidia0"] and warnings(result) == ["device-left-out"]
    result = mounts("--devices=1,0", status=1)
    assert (result["state"], result["devices"], result["mounts"]) == ("no_device", [], [])
    assert "/dev/nvidia1 is missing" in result["message"] and "nvidia-smi" in result["fix"]


def test_a_start_that_two_uuids_share(cudaq, tree):
    information = tree / f"proc/driver/nvidia/gpus/{TWO_GPUS[1].bus_id}/information"
    start, uuid = TWO_GPUS[0].uuid[:12], TWO_GPUS[1].uuid
    write(information, information.read_text().replace(uuid, start + uuid[12:]))
    assert "several UUIDs" in cudaq("mounts", "--devices", start, root=tree.root, status=2).stderr


def test_nvidia_smi_alone_needs_no_uvm(tree, mounts):
    tree.remove("dev/nvidia-uvm*")
    result = mounts("--capabilities=utility", "--devices=1")
    assert nodes(result) == ["/dev/nvidiactl", "/dev/nvidia0"]
    mounts("--capabilities=utility,video", status=1)


def test_gpus_whose_nodes_cannot_be_told_apart_go_only_together(cudaq, tree, mounts):
    tree.remove("proc/driver/nvidia/gpus")
    result = mounts()
    assert nodes(result) == [*SHARED, "/dev/nvidia0", "/dev/nvidia1"]
    assert warnings(result) == ["gpus-unnumbered"]
    spec = cudaq.json("cdi", root=tree.root)["spec"]
    assert [device["name"] for device in spec["devices"]] == ["all"]
    cudaq("mounts", "--devices=0", root=tree.root, status=2)


def test_mig(cudaq, machine):
    def granted(devices, *args):
        return nodes(cudaq.json("mounts", "--devices", devices, *args, wrapper=machine.wrapper))[3:]

    numbers = add_mig_nodes(machine.install(gpus=MIG_GPUS))
    first, second = ([f"/dev/nvidia-caps/nvidia-cap{numbers[f'gpu2/gi{gi}{ci}']}"
                      for ci in ("", "/ci0")] for gi in (1, 2))
    for name in ("0:1", MIG_GPUS[0].mig_uuid(1), f"MIG-{MIG_GPUS[0].uuid}/2/0", "0:gi2-ci0"):
        assert granted(name) == ["/dev/nvidia2", *second]
    assert granted("0:gi1-ci0", "--no-probe") == ["/dev/nvidia2", *first]
    assert granted("all") == ["/dev/nvidia2", *first, *second, "/dev/nvidia0"]
    spec = cudaq.json("cdi", wrapper=machine.wrapper)["spec"]
    assert [device["name"] for device in spec["devices"]] == [
        "0:0", MIG_GPUS[0].mig_uuid(0), "0:1", MIG_GPUS[0].mig_uuid(1), "1", MIG_GPUS[1].uuid,
        "all"]


def test_a_daemon_probes_before_it_judges_a_name(machine, start_daemon):
    add_mig_nodes(machine.install(gpus=MIG_GPUS))
    result = start_daemon(wrapper=machine.wrapper).call("mounts", devices="0:1")
    assert [device["uuid"] for device in result["devices"]] == [MIG_GPUS[0].mig_uuid(1)]


def test_sockets_are_writable_and_never_links(tree, mounts, as_root):
    make_socket(tree / "run/nvidia-persistenced/socket")
    make_socket(tree / "run/other.socket")
    link(tree / "run/nvidia-fabricmanager/socket", "../other.socket")
    mps = link(tree / "tmp/nvidia-mps", "../etc")

    def writable():
        return [mount["host_path"] for mount in mounts()["mounts"] if mount["writable"]]

    assert writable() == ["/run/nvidia-persistenced/socket"]
    mps.unlink()
    mps.mkdir()
    assert "/tmp/nvidia-mps" in writable()
    os.chown(mps, NOBODY, NOBODY)
    assert "/tmp/nvidia-mps" not in writable()


def test_a_driver_root_apart_from_the_device_root(cudaq, tmp, mounts):
    tree = DriverTree(tmp / "root", TWO_GPUS).install()
    inner = DriverTree(tree / "run/nvidia/driver", TWO_GPUS)
    add_rest(inner.upgrade(VERSION))
    link(inner / LIBDIR / "libcuda.so.1", f"{LIBDIR}/libcuda.so.{VERSION}")
    (tree / "host").mkdir()
    (tree / "dev").rename(tree / "host/dev")
    write(tree / "etc/cudaq/cudaqd.conf",
          "[driver]\ndriver_root = /run/nvidia/driver\ndevice_root = /host\n")

    result = mounts()
    assert all(path.startswith("/run/nvidia/driver/") for path in bound(result).values())
    assert {"/usr/lib/libcuda.so.1", "/usr/bin/nvidia-smi"} < set(bound(result))
    assert not any(path.startswith("/run") for path in bound(result))
    device = cudaq.json("cdi", root=tree.root)["spec"]["devices"][0]
    assert device["containerEdits"] == {
        "deviceNodes": [{"path": "/dev/nvidia1", "hostPath": "/host/dev/nvidia1"}]}


def test_a_driver_container_that_no_configuration_names(tree, mounts):
    usual = bound(mounts("--capabilities=all"))
    inside = tree / "run/nvidia/driver"
    inside.mkdir(parents=True)
    tree.remove("etc/ld.so.cache")
    for name in ("usr", "lib", "etc"):
        (tree / name).rename(inside / name)
    assert bound(mounts("--capabilities=all")) == {
        path: f"/run/nvidia/driver{source}" for path, source in usual.items()}


def test_a_prefix_of_its_own(tmp, mounts):
    prefix = "/usr/local/nvidia"
    tree = DriverTree(tmp / "root", libdir=f"{prefix}/lib64").install()
    write(tree / "usr/bin/nvidia-smi", "of another driver", 0o755)
    firmware = f"firmware/nvidia/{VERSION}/gsp.bin"
    files = {"/usr/bin/nvidia-smi": f"{prefix}/bin/nvidia-smi",
             "/usr/share/nvidia/nvoptix.bin": f"{prefix}/lib64/nvoptix.bin",
             f"/usr/lib/{firmware}": f"{prefix}/{firmware}"}
    for path in files.values():
        write(tree / path, "contents", 0o755)
    assert bound(mounts("--capabilities=all")).items() >= files.items()


@pytest.mark.parametrize("inf", ["nv_dispi", "oem12"])
def test_wsl2(tmp, mounts, inf):
    tree = DriverTree(tmp / "root")
    wsl, store = "/usr/lib/wsl/lib", f"/usr/lib/wsl/drivers/{inf}.inf_amd64_1a2b"
    tree.make_node("dxg")
    for name in ("libcuda.so.1", "libnvidia-ml.so.1", "libdxcore.so", "libnvcuvid.so.1"):
        elf.library(tree / wsl / name, name)
    write(tree / wsl / "nvidia-smi", "contents", 0o755)
    elf.library(tree / store / "libcuda.so.1.1")
    write(tree / "usr/lib/wsl/drivers/nvdimm.inf_amd64_3c4d/nvdimm.sys")

    result = mounts("--devices=0")
    assert nodes(result) == ["/dev/dxg"] and nodes(mounts("--devices=none")) == []
    assert set(bound(result).values()) == {store, *(f"{wsl}/{name}" for name in (
        "libcuda.so.1", "libnvidia-ml.so.1", "libdxcore.so", "nvidia-smi"))}
    assert bound(result)[store] == store and "/usr/lib/libdxcore.so" in bound(result)

    for name in ("cuda", "nvidia-ptxjitcompiler"):
        add_library(tree / LIBDIR, name, "510.47.03")
    shadowed = mounts("--devices=0")
    assert bound(shadowed) == bound(result) and warnings(shadowed) == ["host-fault"]


def directories(result):
    return [mount["host_path"] for mount in result["mounts"] if mount["kind"] == "directory"]


@pytest.mark.parametrize("name", ["nv_dispi.inf_0", "nv_dispi.inf_9", "oem12.inf_5"])
@pytest.mark.parametrize("other", ["560.94", "581.15", "591.44"])
def test_only_the_driver_store_in_use(tmp, mounts, name, other):
    tree = DriverTree(tmp / "root")
    add_wsl_store(tree, "nv_dispi.inf_5", other, installed=False)
    store = add_wsl_store(tree, name, "581.29")
    result = mounts()
    assert directories(result) == [store] and warnings(result) == []


def test_driver_stores_that_cannot_be_told_apart_go_together(tmp, mounts):
    tree = DriverTree(tmp / "root")
    add_wsl_store(tree, "nv_dispi.inf_1", "560.94")
    twins = [add_wsl_store(tree, name, "581.29") for name in ("nv_dispi.inf_2", "nvlt.inf_3")]
    result = mounts()
    assert directories(result) == twins and warnings(result) == ["several-stores"]


def test_tegra_rows_that_are_no_libraries(tmp, mounts):
    tree = DriverTree(tmp / "root")
    tree.make_node("nvmap")
    write(tree / "etc/nv_tegra_release", "# R36 (release), REVISION: 4.0\n")
    directory = tree / LIBDIR / "nvidia"
    elf.library(directory / "libcuda.so.1", "libcuda.so.1")
    elf.library(directory / "libsmall.so", bits=32)
    driver.stub(directory / "libstub.so")
    write(directory / "libempty.so")
    write(tree / "etc/nvidia-container-runtime/host-files-for-container.d/l4t.csv",
          "dev, /dev/nvmap\n" + "".join(f"lib, {LIBDIR}/nvidia/{path.name}\n"
                                        for path in directory.iterdir()))
    assert list(libraries(mounts())) == ["cuda"]


def test_tegra(tmp, mounts):
    tree = DriverTree(tmp / "root")
    nvidia = f"{LIBDIR}/nvidia"
    lists = tree / "etc/nvidia-container-runtime/host-files-for-container.d"
    write(tree / "etc/nv_tegra_release", "# R36\n")
    for name in ("nvmap", "nvgpu/igpu0/ctrl", "dri/renderD128", "mem"):
        tree.make_node(name)
    add_library(tree / nvidia, "cuda", "1.1")
    elf.library(tree / nvidia / "libnvrm_gpu.so", "libnvrm_gpu.so")
    elf.library(tree / LIBDIR / "gstreamer-1.0/libgstnv.so", "libgstnv.so")
    write(tree / "lib/firmware/tegra23x/nvhost.fw", "contents")
    write(lists / "devices.csv", "dev, /dev/nvmap\ndev, /dev/dri/render*\ndev, /dev/absent\n"
                                 "dev, /dev/../etc/nv_tegra_release\n")
    write(lists / "drivers.csv",
          f"lib, {nvidia}/libcuda.so.1.1\nsym, {nvidia}/libcuda.so.1\r\n"
          f"lib,{nvidia}/libnvrm_gpu.so\n"
          f"lib, {LIBDIR}/gstreamer-1.0/libgstnv.so\ndir, /lib/firmware/tegra23x\n"
          f"lib, {nvidia}/libabsent.so\n\n# remark\nnonsense\ndir, /\n")

    result = mounts()
    assert set(nodes(result)) == {"/dev/nvmap", "/dev/nvgpu/igpu0/ctrl", "/dev/dri/renderD128"}
    assert set(bound(result).values()) == {
        f"{nvidia}/libcuda.so.1.1", f"{nvidia}/libnvrm_gpu.so", "/lib/firmware/tegra23x",
        f"{LIBDIR}/gstreamer-1.0/libgstnv.so"}
    assert {"/usr/lib/libcuda.so.1", f"{nvidia}/libcuda.so.1", "/usr/lib/libnvrm_gpu.so"} < set(
        bound(result))
    assert "/usr/lib/libgstnv.so" not in bound(result)


def test_the_callers_variables_play_no_part(cudaq, machine):
    machine.install()
    machine.remove(f"{LIBDIR}/libcuda*")
    machine.install_libraries(VERSION, "/opt/mine")
    result = cudaq.json("mounts", wrapper=machine.wrapper, env={"LD_LIBRARY_PATH": "/opt/mine"})
    assert (result["state"], result["mounts"]) == ("no_library", [])


def test_a_failed_probe_is_a_no_unless_files_are_enough(cudaq, machine):
    machine.install(cuInit=999)
    assert cudaq.json("mounts", wrapper=machine.wrapper, status=1)["state"] == "init_failed"
    cudaq("mounts", "--no-probe", wrapper=machine.wrapper, status=0)
    write(machine / "etc/cudaq/cudaqd.conf", "[driver]\nprobe = off\n")
    assert cudaq.json("cdi", wrapper=machine.wrapper, status=0)["state"] == "not_probed"


def test_the_daemon_serves_everyone_from_its_cache(cudaq, machine, start_daemon):
    add_rest(machine.install(gpus=TWO_GPUS))
    daemon = start_daemon(wrapper=machine.wrapper)
    alone = cudaq.json("mounts", "--format=oci", wrapper=machine.wrapper)
    assert cudaq.json("mounts", "--format=oci", daemon=daemon,
                      wrapper=machine.wrapper + as_user(NOBODY)) == alone
    assert daemon.call("mounts", format="oci") == alone and daemon.status()["probes"] == 1

    add_library(machine / LIBDIR, "nvidia-future")
    assert "nvidia-future" in libraries(daemon.call("mounts", format="oci"))


def test_a_daemon_that_may_not_open_the_nodes_still_serves_runtimes(machine, start_daemon):
    machine.install(gpus=TWO_GPUS)
    (machine / "dev/nvidiactl").chmod(0o600)
    result = start_daemon(wrapper=machine.wrapper + as_user(NOBODY)).call("mounts", devices="1")
    assert nodes(result) == [*SHARED, "/dev/nvidia0"] and warnings(result) == ["host-fault"]


CALLER = r"""
#include <cudaq-client.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **words)
{
    struct cudaq_client *client;
    char *result = NULL;

    if (count != 3 || cudaq_client_new(&client) || cudaq_client_set_root(client, words[1]))
        return 3;

    int r = cudaq_client_mounts(client, words[2], NULL, "oci", &result);
    puts(r ? cudaq_client_error(client) : result);
    free(result);
    cudaq_client_free(client);
    return r != 0;
}
"""


def test_the_client_call(cudaq, tree, mounts, tmp):
    flags = [f"-I{cudaq.prefix}/include", f"-L{cudaq.libdir}", f"-Wl,-rpath,{cudaq.libdir}",
             "-lcudaq-client", *["-fsanitize=address,undefined"] * cudaq.sanitized]
    program = elf.compile_program(tmp / "caller", CALLER, flags)

    def call(devices):
        return subprocess.run([program, tree.root, devices], capture_output=True, text=True,
                              env={}, timeout=DEADLINE)

    assert json.loads(call("1").stdout) == mounts("--devices=1", "--format=oci")
    refused = call('"9')
    assert refused.returncode == 1 and 'no device ""9"' in refused.stdout
