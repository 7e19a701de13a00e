"""Real containers on a fake driver: podman with the spec and the flags, crun with OCI entries."""
import json
import os
import shlex
import shutil
import subprocess

import pytest

from fakes import containers, elf
from fakes.containers import STYLES, Runtimes, make_image, report_of
from fakes.driver import LIBDIR, TWO_GPUS
from harness import DEADLINE, NOBODY, REPOSITORY, link, wait_for, write

pytest_plugins = ["fakes.machine"]

SPEC = "/run/cdi/cudaq.json"

# The nodes are other names for /dev/null, 3, except that of GPU 1, which is /dev/zero, 5.
SHARED = {"nvidiactl": 3, "nvidia-uvm": 3, "nvidia-uvm-tools": 3}
GPU_0, GPU_1 = {"nvidia1": 3}, {"nvidia0": 5}


@pytest.fixture
def runtimes(machine):
    machine.make_node("nvidia0", 5)
    containers.add_rest(machine.install(gpus=TWO_GPUS))
    return Runtimes(machine)


@pytest.fixture
def run(cudaq, machine):
    return lambda *args: cudaq(*args, wrapper=machine.wrapper, status=0).stdout


@pytest.mark.parametrize("style", STYLES)
def test_podman_with_the_spec(runtimes, run, tmp, style):
    run("cdi", "--output", SPEC)
    done = runtimes.podman(make_image(tmp / "image", style), "--device=cudaq.local/gpu=1",
                           "--read-only", "--user=1000", "--env=LD_LIBRARY_PATH=/mine")
    assert report_of(done) == {"level": 13000, "uid": 1000, "library_path": "/mine", "triton": 1,
                               "nodes": SHARED | GPU_1}


def test_rootless_podman_with_the_spec(runtimes, run, tmp):
    run("cdi", "--output", SPEC)
    image = make_image(tmp / "image")
    report = report_of(runtimes.podman(image, "--device=cudaq.local/gpu=1", user=NOBODY))
    assert (report["level"], report["nodes"]) == (13000, SHARED | GPU_1)
    assert (image / "usr/lib/libcuda.so.1").stat().st_uid == NOBODY  # Who made the mount point.


@pytest.mark.parametrize("style", STYLES)
def test_crun_with_the_oci_entries(runtimes, run, tmp, style):
    oci = json.loads(run("mounts", "--devices=1", "--format=oci"))
    assert report_of(runtimes.crun(make_image(tmp / "image", style), oci, uid=1000)) == {
        "level": 13000, "uid": 1000, "library_path": "", "triton": 1, "nodes": SHARED | GPU_1}


@pytest.mark.parametrize("style, needed", [("rhel", "/usr/lib64"), ("musl", "/usr/lib")])
def test_the_image_styles_really_differ(runtimes, run, tmp, style, needed):
    oci = json.loads(run("mounts", "--format=oci"))
    oci["mounts"] = [mount for mount in oci["mounts"]
                     if mount["destination"].rpartition("/")[0] != needed]
    done = runtimes.crun(make_image(tmp / "image", style), oci)
    assert done.returncode == 1 and "libcuda.so.1" in done.stdout, done


@pytest.mark.parametrize("name, nodes", [(TWO_GPUS[0].uuid, GPU_0), ("all", GPU_0 | GPU_1)])
def test_drop_in_by_uuid_and_all(runtimes, run, tmp, name, nodes):
    run("cdi", "--cdi-kind=nvidia.com/gpu", "--capabilities=all", "--output", "/etc/cdi/gpu.json")
    done = runtimes.podman(make_image(tmp / "image"), f"--device=nvidia.com/gpu={name}")
    assert report_of(done)["nodes"] == SHARED | nodes


def test_podman_with_the_run_flags(runtimes, run, machine, tmp):
    odd = machine / "opt/it's a,dir"
    odd.mkdir()
    (machine / "usr/bin/nvidia-smi").rename(odd / "nvidia-smi")
    (machine / "usr/bin/nvidia-smi").symlink_to("../../opt/it's a,dir/nvidia-smi")
    flags = shlex.split(run("mounts", "--devices=0", "--format=docker"))
    assert report_of(runtimes.podman(make_image(tmp / "image"), *flags))["nodes"] == SHARED | GPU_0


def test_podman_with_paths_that_are_not_ascii(runtimes, run, machine, tmp):
    for name, directory in [("nvidia-smi", "caf\u00e9"),
                            ("nvidia-cuda-mps-control", os.fsdecode(b"caf\xe9"))]:
        write(machine / "opt" / directory / name, "#!/bin/sh\n", 0o755)
        link(machine / "usr/bin" / name, f"/opt/{directory}/{name}")
    run("cdi", "--output", SPEC)
    image = make_image(tmp / "image")
    assert report_of(runtimes.podman(image, "--device=cudaq.local/gpu=1"))["level"] == 13000
    # Mount points stay behind in the image.
    assert [path.name for path in (image / "usr/bin").iterdir()] == ["nvidia-smi"]


def test_the_manuals_runtime_that_asks_the_socket(runtimes, machine, start_daemon, tmp):
    if not (shutil.which("socat") and shutil.which("jq")):
        pytest.skip("needs socat and jq")
    daemon = start_daemon(wrapper=machine.wrapper)
    manual = (REPOSITORY / "docs/containers.md").read_text()
    recipe = manual[manual.index("echo '{"):manual.index("crun run job")]
    write(tmp / "template.json", "{}")
    subprocess.run(["sh", "-ec", recipe.replace("/run/cudaq/socket", str(daemon.socket))], cwd=tmp,
                   check=True, timeout=DEADLINE)
    oci = json.loads((tmp / "config.json").read_text())
    assert report_of(runtimes.crun(make_image(tmp / "image"), oci))["nodes"] == SHARED | GPU_1


def test_a_node_may_change_its_number_under_a_spec(runtimes, run, machine, tmp):
    run("cdi", "--output", SPEC)
    machine.remove("dev/nvidia-uvm")
    machine.make_node("nvidia-uvm", 7)
    done = runtimes.podman(make_image(tmp / "image"), "--device=cudaq.local/gpu=0")
    assert report_of(done)["nodes"]["nvidia-uvm"] == 7


def test_linking_with_lcuda(runtimes, run, tmp):
    """With the host's real linker, which is given no directories but the image's."""
    image = make_image(tmp / "image")
    elf.compile_library(tmp / "user.o", "int cuInit(int); int use(void) { return cuInit(0); }",
                        flags=["-c"])
    run("cdi", "--output", SPEC)
    linker = f"/host/usr/bin/{elf.NATIVE}-linux-gnu-ld.bfd"
    done = runtimes.podman(
        image, "--device=cudaq.local/gpu=0", "--volume=/usr:/host/usr:ro", f"--volume={tmp}:/work",
        f"--env=LD_LIBRARY_PATH=/host{LIBDIR}",
        command=[linker, "-shared", "--no-undefined", "-o", "/work/user.so", "/work/user.o",
                 "-lcuda"])
    assert done.returncode == 0, done
    assert b"libcuda.so.1\0" in (tmp / "user.so").read_bytes()


def test_the_next_container_gets_the_upgraded_driver(cudaq, runtimes, machine, start_daemon, tmp):
    def level():
        image = make_image(tmp / f"image-{machine.disk_version}")
        return report_of(runtimes.podman(image, "--device=cudaq.local/gpu=0"))["level"]

    spec = machine / SPEC
    daemon = start_daemon(wrapper=machine.wrapper)
    with cudaq.watch("cdi", "--output", SPEC, daemon=daemon, wrapper=machine.wrapper) as watch:
        wait_for(spec.exists, "the spec")
        assert level() == 13000

        machine.upgrade("590.44.01")
        wait_for(lambda: "a reboot will cure it" in watch.stderr, "the log to say why")
        wait_for(lambda: not spec.exists(), "the spec to go")

        machine.reboot()
        wait_for(spec.exists, "the new spec")
        assert level() == 13010
        assert "580.65.06" not in spec.read_text()
