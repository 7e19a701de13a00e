"""Docker 20.10, 26 and 28, with the lines that `cudaq runtime docker` prints."""
import json

import pytest

from fakes.bundles import (COMPAT_LEVEL, GPU_0, GPU_1, HOST_LEVEL, KIT, SHARED, install_driver)
from fakes.containers import report_of
from harness import link, write

RUN = ["docker", "run", "--pull=never", "--network=none"]

pytestmark = pytest.mark.parametrize("suite", ["bookworm", "trixie", "sid"])


@pytest.fixture
def docker(cudaq, open_box, archives, suite):
    def start(*options, hook=True, **settings):
        box = open_box(suite)
        box.env["DOCKER_HOST"] = "unix:///run/own-docker.sock"
        if hook:
            name = "nvidia-container-runtime-hook"
            link(box / "usr/bin" / name, cudaq.prefix / "libexec/cudaq" / name)
        lines = json.loads(cudaq("runtime", "docker", *options, status=0).stdout)
        write(box / "etc/docker/daemon.json", json.dumps(lines | settings))
        box.start("dockerd", "-H", box.env["DOCKER_HOST"], "--iptables=false", "--bridge=none",
                  "--ip-forward=false", "--exec-opt=native.cgroupdriver=cgroupfs",
                  *["--ip6tables=false"] * (suite != "bookworm"), ready=["docker", "info"])
        for archive in archives.values():
            box.run("docker", "load", "-qi", archive)
        return box
    return start


def run(box, *flags, image="plain"):
    return box.run(*RUN, "--rm", *flags, f"localhost/{image}:1", "/bin/report", check=False)


def outcome(box, *flags, **options):
    report = report_of(run(box, *flags, **options))
    return report["level"], report["nodes"]


def test_runtime(docker, node):
    box = docker(hook=False)
    assert "cannot open shared object" in run(box).stdout
    flags = ["--runtime=cudaq", "--read-only", "--user=1000", "-eNVIDIA_VISIBLE_DEVICES=1"]
    assert outcome(box, *flags) == outcome(box, *flags, image="stale") == (HOST_LEVEL,
                                                                           SHARED | GPU_1)
    assert outcome(box, *flags, image="compat") == (COMPAT_LEVEL, SHARED | GPU_1)
    assert outcome(box, "--runtime=cudaq") == (HOST_LEVEL, SHARED | GPU_0 | GPU_1)
    assert "cuda is 12.8." in run(box, *flags, "-eNVIDIA_REQUIRE_CUDA=cuda>=13").stderr

    node.upgrade("580.65.06")
    assert "cudaq-runtime cannot give this container a GPU" in run(box, *flags).stderr
    box.run(*RUN, "--rm", *flags, "-eNVIDIA_VISIBLE_DEVICES=", "localhost/plain:1", "sh", "-c", ":")


def test_gpus(docker):
    box = docker("--default")
    assert outcome(box, "--gpus=all") == outcome(box, "--gpus=2") == (HOST_LEVEL,
                                                                      SHARED | GPU_0 | GPU_1)
    assert outcome(box, "--gpus=device=1", "--read-only", image="compat") == (COMPAT_LEVEL,
                                                                              SHARED | GPU_1)
    box.run(*RUN, "--rm", '--gpus=all,"capabilities=compute,video"', "localhost/plain:1",
            "sh", "-c", f"test -s {KIT}/lib/libnvcuvid.so.1")
    assert "needs cudaq-runtime" in run(box, "--gpus=all", "--runtime=runc").stderr


def test_device(cudaq, docker, node, suite):
    if suite == "bookworm":
        pytest.skip("Docker 20.10 knows no CDI")
    cudaq("cdi", "--output=/run/cdi/cudaq.json", wrapper=node.wrapper, status=0)
    box = docker("--default", features={"cdi": True})
    for runtime in ("runc", "cudaq"):
        assert outcome(box, f"--runtime={runtime}", "--device=cudaq.local/gpu=1") == (
            HOST_LEVEL, SHARED | GPU_1)


def test_exec_restart_commit_and_save(docker, node):
    box = docker("--default")
    box.run(*RUN, "-d", "--name=job", "--gpus=device=0", "localhost/compat:1")
    assert f"{KIT}/lib/libcuda.so.1" in box.run("docker", "exec", "job", "ldconfig", "-p").stdout
    assert box.run("docker", "exec", "job", "ldconfig").stderr == ""
    assert report_of(box.run("docker", "exec", "job", "report"))["level"] == COMPAT_LEVEL
    box.run("docker", "exec", "job", "nvidia-smi")
    box.run("docker", "commit", "job", "localhost/committed:1")

    pid = box.run("docker", "inspect", "-f{{.State.Pid}}", "job").stdout.strip()
    assert box.run("cudaq", "where", "cuda", f"--pid={pid}").stdout == f"{KIT}/lib/libcuda.so.1\n"
    result = json.loads(box.run("cudaq", "check", "--json", "--image=localhost/committed:1").stdout)
    assert result["driver"]["cuda_version"] == "13.0"

    install_driver(node, "590.44.01")
    box.run("docker", "restart", "-t0", "job")
    assert report_of(box.run("docker", "exec", "job", "report"))["level"] == 13010
    assert outcome(box, "--gpus=all", image="committed")[0] == 13010


def test_a_user_namespace(docker, node):
    for name in ("subuid", "subgid"):
        write(node / "etc" / name, "nobody:100000:65536\nnogroup:100000:65536\n")
    box = docker("--default", **{"userns-remap": "nobody:nogroup"})
    done = box.run(*RUN, "--rm", "--gpus=device=1", "localhost/compat:1", "sh", "-c",
                   "ldconfig && report")
    assert (report_of(done)["level"], report_of(done)["nodes"]) == (COMPAT_LEVEL, SHARED | GPU_1)
