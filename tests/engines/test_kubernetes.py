"""A kubelet's pod on containerd, with the lines that `cudaq runtime containerd` prints."""
import json

import pytest
import yaml

from fakes.bundles import (ACCEPTS_MOUNTS, COMPAT_LEVEL, GPU_1, HARDENED, HOST_LEVEL, SETTINGS,
                           SHARED)
from fakes.driver import TWO_GPUS
from harness import REPOSITORY, wait_for, write

SOCKET = "/run/own-containerd.sock"
UUID = TWO_GPUS[1].uuid

# The box has no controllers for processor time and memory, so their settings are dropped.
RUNC = r"""#!/bin/sh
for word; do
    if [ "$last" = --bundle ]; then
        jq '.linux.resources |= {devices}' "$word/config.json" >"$word/edited"
        mv "$word/edited" "$word/config.json"
    fi
    last=$word
done
exec runc "$@"
"""

KUBELET = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",
    "staticPodPath": "/run/pods", "containerRuntimeEndpoint": f"unix://{SOCKET}",
    "cgroupDriver": "cgroupfs", "cgroupsPerQOS": False, "enforceNodeAllocatable": [],
    "enableServer": False, "healthzPort": 0, "failSwapOn": False, "makeIPTablesUtilChains": False,
    "volumePluginDir": "/run/volumes", "localStorageCapacityIsolation": False,
    "authentication": {"webhook": {"enabled": False}}, "authorization": {"mode": "AlwaysAllow"},
}


def start_containerd(box, archives, version):
    plugin = "io.containerd.grpc.v1.cri" if version == 2 else "io.containerd.cri.v1.runtime"
    sandbox = ('sandbox_image = "localhost/plain:1"\nenable_cdi = true' if version == 2 else
               '[plugins."io.containerd.cri.v1.images".pinned_images]\nsandbox="localhost/plain:1"')
    path = write(box / "etc/containerd/config.toml",
                 f'version = {version}\n[plugins."{plugin}"]\nrestrict_oom_score_adj = true\n'
                 f"{sandbox}\n")
    write(path, path.read_text() + box.run("cudaq", "runtime", "containerd", "--default").stdout)
    box.env.update(CONTAINERD_ADDRESS=SOCKET, CONTAINERD_NAMESPACE="k8s.io")
    box.start("containerd", "--address", SOCKET, ready=["test", "-S", SOCKET])
    for archive in archives.values():
        box.run("ctr", "image", "import", archive)


def start_kubelet(box, engines, strategy):
    for name in ("vm/overcommit_memory", "vm/panic_on_oom", "kernel/panic", "kernel/panic_on_oops"):
        box.run("sh", "-ec", f"copy=$(mktemp -p /run); cat /proc/sys/{name} >$copy; "
                             f"mount --bind $copy /proc/sys/{name}")
    (box / "run/pods").mkdir()
    write(box / "dev/kmsg")
    write(box / "run/kubelet.json", json.dumps(KUBELET))
    plugins = "/var/lib/kubelet/device-plugins"
    box.start(engines / "conda/bin/kubelet", "--config=/run/kubelet.json",
              ready=["test", "-S", f"{plugins}/kubelet.sock"])
    box.start("env", f"PYTHONPATH={engines}/python", "/usr/bin/python3",
              REPOSITORY / "tests/fakes/device_plugin.py", strategy, UUID,
              ready=["grep", UUID, f"{plugins}/kubelet_internal_checkpoint"])


def run_pod(box, name, image, **container):
    """Returns the first line that its container prints."""
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name},
           "spec": {"hostNetwork": True, "restartPolicy": "Never", "containers": [{
               "name": "main", "image": f"localhost/{image}:1", "imagePullPolicy": "Never",
               "command": ["/bin/report"], **container}]}}
    write(box / "run/pod.json", json.dumps(pod)).rename(box / f"run/pods/{name}.json")
    return wait_for(lambda: "".join(path.read_text() for path in (box / "var/log/pods").glob(
        f"*_{name}-*/main/0.log")), f"the pod {name}").split(" ", 3)[3]


@pytest.fixture
def cluster(cudaq, node, open_box, engines, archives):
    def start(suite, strategy, settings=""):
        write(node / "usr/local/bin/lean-runc", RUNC, 0o755)
        write(node / SETTINGS, f"runtimes = lean-runc\n{settings}")
        if strategy.startswith("cdi") and suite != "bookworm":
            cudaq("cdi", "--cdi-kind=k8s.device-plugin.nvidia.com/gpu",
                  "--output=/run/cdi/k8s.json", wrapper=node.wrapper, status=0)
        box = open_box(suite)
        start_containerd(box, archives, 3 if suite == "sid" else 2)
        start_kubelet(box, engines, strategy)
        return box
    return start


@pytest.mark.parametrize("suite, strategy", [
    (suite, strategy) for suite in ("bookworm", "trixie", "sid")
    for strategy in ("envvar", "volume-mounts", "cdi-annotations", "cdi-cri")
    if (suite, strategy) != ("bookworm", "cdi-cri")])  # containerd 1.6 drops that field.
def test_an_assigned_gpu(cluster, suite, strategy):
    box = cluster(suite, strategy)
    report = json.loads(run_pod(
        box, "job", "compat", resources={"limits": {"nvidia.com/gpu": 1}},
        securityContext={"runAsUser": 1000, "readOnlyRootFilesystem": True}))
    by_engine = strategy.startswith("cdi") and suite != "bookworm"
    assert (report["uid"], report["nodes"], report["level"]) == (
        1000, SHARED | GPU_1, HOST_LEVEL if by_engine else COMPAT_LEVEL)


def test_a_pod_cannot_grant_itself_gpus(cluster):
    box = cluster("trixie", "volume-mounts", HARDENED + ACCEPTS_MOUNTS)
    greedy = [{"name": "NVIDIA_VISIBLE_DEVICES", "value": "all"}]
    assert "cannot open shared object" in run_pod(box, "none", "plain", env=greedy)
    assert json.loads(run_pod(box, "one", "plain", env=greedy, resources={
        "limits": {"nvidia.com/gpu": 1}}))["nodes"] == SHARED | GPU_1


def test_the_runtime_class_is_the_one_that_is_printed(cudaq):
    assert yaml.safe_load(cudaq("runtime", "kubernetes").stdout) == yaml.safe_load(
        (cudaq.prefix / "share/cudaq/runtimeclass.yaml").read_text())
