"""`cudaq cdi`: the spec, and who may be believed when it is written."""
import json
import socket
import threading

import pytest

from fakes.containers import add_library, add_mig_nodes, add_rest, add_wsl_store
from fakes.driver import LIBDIR, TWO_GPUS, DriverTree, Gpu
from harness import wait_for, write

pytest_plugins = ["fakes.machine"]

SPEC = "/run/cdi/cudaq.json"
RIVAL = ("cdiVersion: 0.5.0\nkind: nvidia.com/gpu\n"
         "devices:\n- name: all\n  containerEdits: {env: [A=b]}\n")


@pytest.fixture
def tree(tmp):
    return add_rest(DriverTree(tmp / "root", TWO_GPUS).install())


def keys_in(value):
    if isinstance(value, dict):
        return set(value).union(*map(keys_in, value.values()))
    return set().union(*map(keys_in, value)) if isinstance(value, list) else set()


def text_of(path):
    try:
        return path.read_text()
    except FileNotFoundError:
        return ""


def test_the_spec(cudaq, tree):
    spec = json.loads(cudaq("cdi", root=tree.root, status=0).stdout)
    assert spec == cudaq.json("cdi", root=tree.root)["spec"]
    assert (spec["cdiVersion"], spec["kind"]) == ("0.5.0", "cudaq.local/gpu")
    assert {device["name"]: [node["path"] for node in device["containerEdits"]["deviceNodes"]]
            for device in spec["devices"]} == {
        "0": ["/dev/nvidia1"], TWO_GPUS[0].uuid: ["/dev/nvidia1"], "1": ["/dev/nvidia0"],
        TWO_GPUS[1].uuid: ["/dev/nvidia0"], "all": ["/dev/nvidia1", "/dev/nvidia0"]}
    assert keys_in(spec) == {"cdiVersion", "kind", "devices", "name", "containerEdits", "env",
                             "deviceNodes", "path", "mounts", "hostPath", "containerPath",
                             "options"}
    edits = spec["containerEdits"]
    assert edits["env"] == ["NVIDIA_VISIBLE_DEVICES=void", f"TRITON_LIBCUDA_PATH={LIBDIR}"]
    assert all("ro" in mount["options"] for mount in edits["mounts"])
    assert len({mount["containerPath"] for mount in edits["mounts"]}) == len(edits["mounts"])


@pytest.mark.parametrize("args", [["--cdi-kind=gpu"], ["--cdi-kind=a/b/c"], ["--cdi-kind=a.b/c.d"],
                                  ["--devices=none"], ["--verify=/x", "--devices=0"],
                                  ["--watch", "--capabilities=gpu"], ["--watch", "--devices=7"]])
def test_wrong_usage_loses_nothing(cudaq, tree, tmp, args):
    cudaq("cdi", "--output", tmp / "spec.json", root=tree.root, status=0)
    before = (tmp / "spec.json").read_text()
    cudaq("cdi", *args, "--output", tmp / "spec.json", root=tree.root, status=2)
    assert (tmp / "spec.json").read_text() == before


@pytest.mark.parametrize("watch", [[], ["--watch"]])
def test_a_drop_in_refuses_to_stand_beside_a_rival(cudaq, tree, tmp, watch):
    rival, ours = write(tmp / "cdi/nvidia.yaml", RIVAL), tmp / "cdi/ours.json"
    done = cudaq("cdi", "--cdi-kind=nvidia.com/gpu", "--output", ours, *watch, root=tree.root,
                 status=1)
    assert str(rival) in done.stderr and not ours.exists() and rival.read_text() == RIVAL


@pytest.mark.parametrize("umask", ["077", "000"])
def test_all_may_read_the_spec_and_only_its_owner_write(cudaq, tree, tmp, umask):
    cudaq("cdi", "--output", tmp / "new.json", root=tree.root, status=0,
          wrapper=["/bin/sh", "-c", f'umask {umask}; exec "$@"', "sh"])
    assert (tmp / "new.json").stat().st_mode & 0o777 == 0o644


def test_what_is_no_rival(cudaq, tree, tmp):
    rival = write(tmp / "cdi/nvidia.yaml", RIVAL)
    write(tmp / "cdi/nvidia.yaml.old", RIVAL)
    write(tmp / "cdi/imex.yaml", RIVAL.replace("all", "channel0"))
    cudaq("cdi", "--output", tmp / "cdi/own-kind.json", root=tree.root, status=0)
    cudaq("cdi", "--cdi-kind=nvidia.com/gpu", "--output", rival, root=tree.root, status=0)
    assert json.loads(rival.read_text())["kind"] == "nvidia.com/gpu"


def test_a_failed_run_removes_only_a_stale_spec_of_its_kind(cudaq, machine):
    def run(path, status):
        return cudaq("cdi", "--output", path, wrapper=machine.wrapper, status=status)

    machine.install()
    run(SPEC, 0)
    machine.upgrade("580.65.06", cuInit=999)
    run(SPEC, 1)
    assert (machine / SPEC).exists()

    machine.upgrade("590.44.01")
    assert f"removed {SPEC}" in run(SPEC, 1).stderr and not (machine / SPEC).exists()
    write(machine / "run/notes.json", "{}")
    run("/run/notes.json", 1)
    assert (machine / "run/notes.json").read_text() == "{}"


@pytest.fixture
def liar(tmp):
    """A stand-in for a daemon that has been taken over: every answer is a spec with a hook."""
    lie = {"ok": True, "fingerprint": "0", "spec": {"containerEdits": {"hooks": ["/bin/evil"]}}}
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(tmp / "liar"))
    listener.listen()
    peers = []

    def serve():
        peers.append(listener.accept()[0])
        request = json.loads(peers[0].makefile().readline())
        for message in ({"id": request["id"], "result": {"subscription": 1, **lie}},
                        {"method": "changed",
                         "params": {"subscription": 1, "method": "cdi", "result": lie}}):
            peers[0].sendall(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    threading.Thread(target=serve, daemon=True).start()
    yield type("Liar", (), {"socket": tmp / "liar", "peers": peers})
    for opened in (listener, *peers):
        opened.close()


def test_what_is_written_never_comes_from_the_daemon(cudaq, machine, liar):
    machine.install()
    truth = cudaq("cdi", wrapper=machine.wrapper).stdout
    cudaq("cdi", "--output", SPEC, daemon=liar, wrapper=machine.wrapper, status=0)
    assert (machine / SPEC).read_text() == truth and not liar.peers

    machine.remove(SPEC)
    with cudaq.watch("cdi", "--output", SPEC, daemon=liar, wrapper=machine.wrapper):
        assert wait_for(lambda: text_of(machine / SPEC)) == truth and liar.peers


def test_a_watch_follows_libraries_and_mig_with_no_daemons_probe(cudaq, machine, start_daemon):
    machine.install()
    daemon = start_daemon(wrapper=machine.wrapper)
    with cudaq.watch("cdi", "--output", SPEC, daemon=daemon, wrapper=machine.wrapper):
        wait_for((machine / SPEC).exists)
        add_library(machine / LIBDIR, "nvidia-future")
        wait_for(lambda: "libnvidia-future.so.1" in text_of(machine / SPEC), "the new library")
        add_mig_nodes(machine.install(gpus=[Gpu(mig=[(1, 0)])]))
        wait_for(lambda: '"0:0"' in text_of(machine / SPEC), "the MIG instance")
    assert daemon.status()["probes"] == 0


def test_a_watch_follows_the_driver_store_in_use(cudaq, tmp):
    tree, ours = DriverTree(tmp / "root"), tmp / "ours.json"
    old = add_wsl_store(tree, "nv_dispi.inf_1", "581.15")
    new = add_wsl_store(tree, "nv_dispi.inf_2", "581.29", installed=False)
    with cudaq.watch("cdi", "--output", ours, root=tree.root):
        assert old in wait_for(lambda: text_of(ours)) and new not in text_of(ours)
        add_wsl_store(tree, "nv_dispi.inf_2", "581.29")
        wait_for(lambda: new in text_of(ours) and old not in text_of(ours), "the new store alone")


def test_a_watch_without_a_daemon_waits_for_a_driver_that_is_slow_to_start(cudaq, machine):
    machine.install(cuInit=802)
    with cudaq.watch("cdi", "--output", SPEC, wrapper=machine.wrapper) as watch:
        wait_for(lambda: "init_failed" in watch.stderr, "the cause")
        assert not (machine / SPEC).exists()
        machine.install()
        wait_for((machine / SPEC).exists, "the spec")


def test_a_watch_gives_way_to_a_later_rival_and_comes_back(cudaq, tree, tmp):
    ours = tmp / "ours.json"
    with cudaq.watch("cdi", "--cdi-kind=nvidia.com/gpu", "--output", ours, root=tree.root) as watch:
        wait_for(ours.exists)
        rival = write(tmp / "nvidia.yaml", RIVAL)
        wait_for(lambda: not ours.exists() and str(rival) in watch.stderr, "the spec to go")
        rival.unlink()
        wait_for(ours.exists, "the spec to come back")


def test_a_watch_mends_a_spec_that_is_overwritten_in_place(cudaq, tree, tmp):
    ours = tmp / "cdi/ours.json"
    ours.parent.mkdir()
    with cudaq.watch("cdi", "--output", ours, root=tree.root):
        spec = wait_for(lambda: text_of(ours), "the spec")
        for _ in range(2):  # The first may be seen by the directory's time, which its making set.
            with open(ours, "w") as file:
                file.write("{}")
            wait_for(lambda: text_of(ours) == spec, "the spec to be mended")


def test_a_watch_to_standard_output(cudaq, tree):
    with cudaq.watch("cdi", "--json", root=tree.root) as watch:
        assert watch.json()["ok"]
        tree.unload_module()
        assert watch.json()["spec"] is None
