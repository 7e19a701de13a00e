"""--pid: a running container, judged from its host."""
import contextlib
import os
import pathlib
import subprocess

import pytest

from fakes import driver
from fakes.bundles import COMPAT, KIT, Bundle, add_compat, add_shell, add_toolkit
from harness import DEADLINE, NOBODY, as_user, wait_for, write

pytest_plugins = ["fakes.machine", "fakes.bundles"]

# Sets up the mounts of a bundle as a runtime would, and then waits in it as this pid.
ENTER = """
import json, os, subprocess, sys
config = json.load(open(sys.argv[1]))
root = config["root"]["path"]
def bind(source, target):
    target = root + target
    os.makedirs(os.path.dirname(target), exist_ok=True)
    if not os.path.exists(target):
        os.mkdir(target) if os.path.isdir(source) else open(target, "w").close()
    subprocess.run(["/usr/bin/mount", "--rbind", source, target], check=True)
for path in ["/proc", "/sys", *(device["path"] for device in config["linux"].get("devices", []))]:
    bind(path, path)
for mount in config["mounts"]:
    if mount["type"] == "bind":
        bind(mount["source"], mount["destination"])
open(root + "/.dockerenv", "w").close()
os.chroot(root)
os.chdir("/")
os.execve("/bin/sh", ["sh", "-c", "echo; read _"],
          dict(text.split("=", 1) for text in config["process"]["env"]))
"""

# A program for the cgroup: it refuses the devices whose minor number is 3, and admits all others.
REFUSE = r"""
#include <fcntl.h>
#include <linux/bpf.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    struct bpf_insn code[] = {{BPF_LDX | BPF_W | BPF_MEM, 2, 1, 8, 0},
                              {BPF_ALU64 | BPF_MOV | BPF_K, 0, 0, 0, 1},
                              {BPF_JMP | BPF_JNE | BPF_K, 2, 0, 1, 3},
                              {BPF_ALU64 | BPF_MOV | BPF_K, 0, 0, 0, 0}, {BPF_JMP | BPF_EXIT}};
    static union bpf_attr load = {.prog_type = BPF_PROG_TYPE_CGROUP_DEVICE, .insn_cnt = 5}, attach;

    load.insns = (unsigned long)code;
    load.license = (unsigned long)"MIT";
    attach.attach_bpf_fd = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load));
    attach.target_fd = open(argv[1], O_RDONLY);
    attach.attach_type = BPF_CGROUP_DEVICE;
    return syscall(SYS_bpf, BPF_PROG_ATTACH, &attach, sizeof(attach)) != 0;
}
"""


@contextlib.contextmanager
def running(machine, bundle):
    """Yields the pid. The fake /proc/driver and /sys are bound in, which a runtime would not do."""
    with subprocess.Popen([*machine.wrapper, "unshare", "--mount", "/usr/bin/python3", "-c", ENTER,
                           bundle.path / "config.json"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        yield process.pid


def faults(cudaq, machine, pid):
    result = cudaq.json("doctor", f"--pid={pid}", wrapper=machine.wrapper)
    return {item["id"]: item for item in result["findings"] if item["severity"] != "note"}


@pytest.fixture
def bundle(runtime, image):
    made = Bundle(add_toolkit(add_shell(image), 12), "NVIDIA_VISIBLE_DEVICES=0")
    assert runtime.nodes(made)
    return made


def test_a_healthy_container(cudaq, machine, bundle):
    with running(machine, bundle) as pid:
        result = cudaq.json("doctor", f"--pid={pid}", wrapper=machine.wrapper, status=0)
        assert {item["severity"] for item in result["findings"]} <= {"note"}
        assert [gpu["minor"] for gpu in result["driver"]["devices"]] == [1]
        assert cudaq("where", "cuda", "cublas", f"--pid={pid}",
                     wrapper=machine.wrapper).stdout.split() == [
            f"{KIT}/lib/libcuda.so.1", "/usr/local/cuda/lib64/libcublas.so.12"]
        assert "as root" in cudaq("list", f"--pid={pid}", status=3,
                                  wrapper=machine.wrapper + as_user(NOBODY)).stderr


def test_its_own_variables_count(cudaq, machine, bundle):
    driver.stub(bundle.image / "stubs/libcuda.so.1")
    bundle.config = bundle.read()
    bundle.config["process"]["env"].append("LD_LIBRARY_PATH=/stubs")
    with running(machine, bundle.save()) as pid:
        assert "Start the container" in faults(cudaq, machine, pid)["stub-driver"]["fix"]


def test_a_library_that_is_covered_counts_as_the_hosts(cudaq, runtime, machine, image):
    add_compat(add_shell(image), "550.54.15", level=12040)
    bundle = Bundle(image, ["NVIDIA_VISIBLE_DEVICES=0", f"LD_LIBRARY_PATH={COMPAT}"])
    assert runtime.nodes(bundle)
    with running(machine, bundle) as pid:
        assert faults(cudaq, machine, pid) == {}


def test_a_fix_names_the_kind_that_is_installed(cudaq, runtime, machine, image):
    with running(machine, Bundle(add_shell(image), "NVIDIA_VISIBLE_DEVICES=all")) as pid:
        assert "nvidia.com/gpu=all" in faults(cudaq, machine, pid)["driver-not-injected"]["fix"]
        cudaq("cdi", "--output=/run/cdi/cudaq.json", wrapper=machine.wrapper, status=0)
        fix = faults(cudaq, machine, pid)["driver-not-injected"]["fix"]
        assert "cudaq.local/gpu=all" in fix and "nvidia.com" not in fix


def test_access_that_a_cgroup_has_taken_back(cudaq, machine, bundle, tmp):
    subprocess.run(["gcc", "-xc", "-", "-o", tmp / "refuse"], input=REFUSE.encode(), check=True)
    (machine / "sys/fs/cgroup").mkdir(parents=True)
    machine.run("mount", "-t", "cgroup2", "none", "/sys/fs/cgroup")
    own = pathlib.Path("/proc/self/cgroup").read_text().rpartition("0::")[2].strip()
    inside = f"/sys/fs/cgroup/{own}/cudaq-test-{os.getpid()}"
    cgroup = machine / inside
    cgroup.mkdir()
    try:
        with running(machine, bundle) as pid:
            write(cgroup / "cgroup.procs", str(pid))
            assert faults(cudaq, machine, pid) == {}
            machine.run(tmp / "refuse", inside)
            found = faults(cudaq, machine, pid)
            assert list(found) == ["gpu-access-revoked"]
            assert "/dev/nvidiactl" in found["gpu-access-revoked"]["paths"]
    finally:
        wait_for(lambda: not (cgroup / "cgroup.procs").read_text(), seconds=DEADLINE)
        cgroup.rmdir()


@pytest.mark.parametrize("args", [["--pid=0"], ["--pid=2147483647"], ["--pid=1", "--image=/"],
                                  ["--pid=1", "--fix"], ["--image=/", "--", "true"]])
def test_wrong_usage(cudaq, args):
    cudaq("doctor", *args, status=2)


def test_the_daemon_looks_into_neither(daemon):
    for params in ({"pid": 1}, {"image": "/"}):
        assert daemon.request("list", **params)["error"]["code"] == -32003
