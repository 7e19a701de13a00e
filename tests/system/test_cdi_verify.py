"""`cudaq cdi --verify`, on specs as other vendors write them."""
import json
import os
import stat

import pytest

from fakes import elf
from fakes.containers import Runtimes, add_rest, add_wsl_store, make_image
from fakes.driver import LIBDIR, TWO_GPUS, VERSION, DriverTree
from harness import write

pytest_plugins = ["fakes.machine"]

PATH = "/etc/cdi/nvidia.yaml"
WAYLAND = f"{LIBDIR}/libnvidia-egl-wayland.so.1.1.13"
SPEC = f"""---
cdiVersion: 0.5.0
kind: nvidia.com/gpu
devices:
    - name: "0"
      containerEdits: &edits
        deviceNodes:
            - path: /dev/nvidia0
    - name: all
      containerEdits: *edits
containerEdits:
    env:
        - NVIDIA_VISIBLE_DEVICES=void
    deviceNodes:
        - path: /dev/nvidia-uvm
          fileMode: 438
    mounts:
        - hostPath: {LIBDIR}/libcuda.so.{VERSION}
          containerPath: /usr/lib/libcuda.so.1
          options: [ro, bind]
        - hostPath: {WAYLAND}
          containerPath: {WAYLAND}
          options: [ro, bind]
"""
TOO_NEW = SPEC.replace("0.5.0", "0.7.0") + "    additionalGids: [44]\n"

# Changes to SPEC for which a runtime drops it, and the words that must tell why.
FLAWS = {
    "misspelt": ("fileMode", "fileMod", "fileMod, CDI has no such field"),
    "version": ("0.5.0", "0.4.9", "no version"),
    "kind": ("nvidia.com/gpu", "nvidia.com", "vendor/class"),
    "no-edits": ("*edits", "{}", "no edits"),
    "twice": ('"0"', "all", "used twice"),
    "name": ('"0"', "a b", "no valid name"),
    "variable": ("DEVICES=void", "DEVICES", "NAME=VALUE"),
    "number": ("438", "rw", "whole number"),
    "syntax": ("    env:", "\tenv:", "line 12"),
    "merge": ("    env:", "    <<: text\n    env:", "only mappings"),
    "too-old": ("0.5.0", "0.2.0", "no version"),
    "permissions": ("fileMode: 438", "permissions: rwx", "not of r, w and m"),
    "quoted-number": ("fileMode: 438", 'gid: "44"', "whole number"),
    "hook-variable": ("    env:", "    hooks: [{hookName: prestart, path: /bin/sh, env: [A]}]\n"
                      "    env:", "NAME=VALUE"),
    "shape": ("[ro, bind]", "ro", "must be a list"),
}


def furnish(tree):
    elf.library(add_rest(tree.install()) / WAYLAND)
    return tree


@pytest.fixture
def tree(tmp):
    return furnish(DriverTree(tmp / "root"))


@pytest.fixture
def verify(cudaq, tree):
    """Returns the problems by id."""

    def verify(text=SPEC, path=PATH):
        write(tree / PATH, text)
        result = cudaq.json("cdi", "--verify", path, root=tree.root)
        assert result["ok"] == (not result["problems"])
        return {problem["id"]: problem for problem in result["problems"]}

    return verify


def test_sound_specs(cudaq, tree, verify):
    assert verify() == verify(SPEC.replace('"0"', "0")) == verify(TOO_NEW) == {}
    assert verify(cudaq("cdi", "--capabilities=all", root=tree.root).stdout) == {}
    assert PATH in cudaq("cdi", "--verify", PATH, root=tree.root, status=0).stdout


@pytest.mark.parametrize("edits, stale", [
    ("{<<: *edits, env: NULL}", 2), ("{<<: [{env: [A=b]}, *edits]}", 2),
    ("{deviceNodes: [{path: /dev/nvidiactl}], <<: *edits}", 1),
])
def test_yaml_merges(tree, verify, edits, stale):
    tree.remove("dev/nvidia0")
    problems = verify(SPEC.replace("*edits", edits))
    assert list(problems) == ["cdi-stale"] and len(problems["cdi-stale"]["entries"]) == stale


def test_an_emptied_library_and_a_remedy_that_loses_no_capability(tree, verify):
    write(tree / WAYLAND)
    stale = verify()["cdi-stale"]
    assert f"{WAYLAND} is empty" in stale["message"] and "--capabilities all" in stale["fix"]


def test_a_uuid_whose_node_is_now_another_gpus(cudaq, tmp):
    tree = DriverTree(tmp / "root", TWO_GPUS).install()
    spec = cudaq("cdi", root=tree.root, status=0).stdout
    write(tree / PATH, spec)
    cudaq("cdi", "--verify", PATH, root=tree.root, status=0)
    write(tree / PATH, spec.replace("/dev/nvidia1", "/dev/nvidia0"))
    problem, = cudaq.json("cdi", "--verify", PATH, root=tree.root, status=1)["problems"]
    assert problem["id"] == "cdi-wrong-gpu"
    assert [entry["message"] for entry in problem["entries"]] == [
        f"/dev/nvidia0 is {TWO_GPUS[1].uuid}, not {TWO_GPUS[0].uuid}"]


def test_each_stale_entry_is_named(cudaq, tree, verify):
    tree.remove(WAYLAND, "dev/nvidia0")
    hook = "    hooks:\n        - {hookName: createContainer, path: /usr/bin/nvidia-cdi-hook}\n"
    entries = {"devices[0].containerEdits.deviceNodes[0]": "/dev/nvidia0",
               "devices[1].containerEdits.deviceNodes[0]": "/dev/nvidia0",
               "containerEdits.mounts[1]": WAYLAND,
               "containerEdits.hooks[0]": "/usr/bin/nvidia-cdi-hook"}
    stale = verify(SPEC + hook)["cdi-stale"]
    assert {entry["entry"]: entry["path"] for entry in stale["entries"]} == entries
    text = cudaq("cdi", "--verify", PATH, root=tree.root, status=1).stdout
    assert all(f"{entry}: {path} does not exist" in text for entry, path in entries.items())


@pytest.mark.parametrize("escaped", [False, True])
def test_a_path_is_read_as_runtimes_read_it(cudaq, tree, verify, escaped):
    """To them U+EFE9 is a character, where to the protocol it is the byte 0xE9."""
    spec = cudaq.json("cdi", root=tree.root)["spec"]
    spec["containerEdits"]["mounts"] = [{"hostPath": "/caf\uefe9", "containerPath": "/x"}]
    text = json.dumps(spec, ensure_ascii=escaped)
    write(tree / os.fsdecode(b"caf\xe9"), "contents")
    assert list(verify(text)) == ["cdi-stale"]
    write(tree / "caf\uefe9", "contents")
    assert verify(text) == {}


def test_a_library_that_is_left_over_from_the_last_driver(tree, verify):
    tree.load_module("590.44.01")
    entry, = verify()["cdi-stale"]["entries"]
    assert VERSION in entry["message"] and "590.44.01" in entry["message"]


def test_a_driver_store_that_windows_has_left_behind(cudaq, tmp):
    def stale_paths(*paths):
        spec["containerEdits"]["mounts"] = [{"hostPath": path, "containerPath": path}
                                            for path in paths]
        write(tree / PATH, json.dumps(spec))
        return [entry["path"] for problem in cudaq.json("cdi", "--verify", PATH, root=tree.root)[
            "problems"] if problem["id"] == "cdi-stale" for entry in problem["entries"]]

    tree = DriverTree(tmp / "root")
    old = add_wsl_store(tree, "nv_dispi.inf_2", "560.94")
    foreign = "/usr/lib/wsl/drivers/iigd.inf_3/libigd.so"
    elf.library(tree / foreign)
    spec = cudaq.json("cdi", root=tree.root)["spec"]
    assert stale_paths(old, foreign) == []

    new = add_wsl_store(tree, "nv_dispi.inf_1", "581.29")
    assert stale_paths(old, f"{old}/nvidia-smi", foreign) == [old, f"{old}/nvidia-smi"]
    assert stale_paths(new) == stale_paths(old, new) == []


def test_a_recorded_major(tree, verify, as_root):
    tree.remove("dev/nvidia-uvm")
    os.mknod(tree / "dev/nvidia-uvm", stat.S_IFCHR, os.makedev(239, 0))
    assert verify(SPEC.replace("fileMode: 438", "major: 239")) == {}
    problem = verify(SPEC.replace("fileMode: 438", "major: 510"))["cdi-wrong-major"]
    assert "is 239:0, not 510:0" in problem["message"]


@pytest.mark.parametrize("release, too_new", [("4.9.3+ds1-1", True), ("100:5.1.0-1", False),
                                              ("9.0.0", False)])
def test_too_new_for_debians_podman(tree, verify, release, too_new):
    elf.program(tree / "usr/bin/podman")
    write(tree / "var/lib/dpkg/status",
          "Package: golang-podman\nStatus: install ok installed\nVersion: 1.0\n\n"
          f"Package: podman\nStatus: install ok installed\nVersion: {release}\n")
    assert verify() == {}
    problems = verify(TOO_NEW)
    assert list(problems) == ["cdi-too-new"] * too_new
    assert all("cudaq cdi" in item["fix"] and "nvidia-ctk" not in item["fix"]
               for item in problems.values())


def test_too_new_for_a_podman_that_lists_its_modules(tree, verify):
    elf.program(tree / "usr/bin/podman", sections={
        ".go.buildinfo": b"\xff Go buildinf:\0"
                         b"dep\ttags.cncf.io/container-device-interface\tv0.6.2\th1:\n"})
    message = verify(TOO_NEW)["cdi-too-new"]["message"]
    assert "up to 0.6.0" in message and "additionalGids" in message


def test_duplicates(tree, verify):
    write(tree / "etc/cdi/copy.json", SPEC)
    write(tree / "etc/cdi/ignored.yml", SPEC)
    for path in (PATH, "/etc/cdi"):
        entry, = verify(path=path)["cdi-duplicate"]["entries"]
        assert entry["path"] == "/etc/cdi/copy.json"


@pytest.mark.parametrize("flaw", FLAWS)
def test_flaws(verify, flaw):
    old, new, words = FLAWS[flaw]
    assert words in verify(SPEC.replace(old, new))["cdi-invalid"]["message"]


def test_a_field_that_is_newer_than_the_stated_version(verify):
    problem = verify(TOO_NEW.replace("0.7.0", "0.5.0"))["cdi-invalid"]
    assert "needs cdiVersion 0.7.0" in problem["message"]


def test_a_group_in_quotes(verify):
    assert "whole number" in verify(TOO_NEW.replace("[44]", '["44"]'))["cdi-invalid"]["message"]


def test_an_empty_field_needs_no_newer_version(verify):
    assert verify(SPEC + "    additionalGids: []\n    netDevices: []\nannotations: {}\n") == {}
    oldest = SPEC.replace("0.5.0", "0.3.0").replace('"0"', "first")
    assert verify(oldest.replace("fileMode: 438", 'hostPath: ""')) == {}


def test_aliases_of_a_long_text(verify):
    def message(count):
        text = "&a " + "x" * 50000 + "\n        - *a" * count
        return verify(SPEC.replace("NVIDIA_VISIBLE_DEVICES=void", text))["cdi-invalid"]["message"]

    assert len(message(9)) < 1000 and "16 MiB" in message(2000)


@pytest.mark.unsanitized
def test_a_directory_of_many_rivals(cudaq, tree):
    devices = [{"name": f"d{number}", "containerEdits": {"env": ["A=b"]}} for number in range(100)]
    for number in range(1000):
        write(tree / f"etc/cdi/{number}.json",
              json.dumps({"cdiVersion": "0.5.0", "kind": "a.b/c", "devices": devices}))
    result = cudaq.json("cdi", "--verify=/etc/cdi", root=tree.root, status=1,
                        wrapper=["/usr/bin/prlimit", f"--as={256 << 20}"])
    assert len(result["problems"]) == 999


def test_nothing_is_written_beside_specs_that_cannot_be_verified(cudaq, tree, tmp):
    """The answer about these would be over its limit."""
    devices = [{"name": f"{number:0>4000}", "containerEdits": {"env": ["A=b"]}}
               for number in range(1800)]
    for name in "abc":
        write(tmp / f"cdi/{name}.json",
              json.dumps({"cdiVersion": "0.5.0", "kind": f"a.b/{name}", "devices": devices}))
    done = cudaq("cdi", "--output", tmp / "cdi/own.json", root=tree.root, status=3)
    assert "is not written" in done.stderr and not (tmp / "cdi/own.json").exists()


ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize("text", ["", "[]", "null", b"\xff\0", "[" * 100000, ALIASES, "a: *b",
                                  "a: &a [*a]", "? [a]\n: b", "a: 1\na: 2",
                                  '{"devices": [null, 3]}'], ids=range(11))
def test_rubbish(verify, text):
    assert list(verify(text)) == ["cdi-invalid"]


def test_what_is_no_file(cudaq, tree):
    cudaq("cdi", "--verify=/absent.json", root=tree.root, status=2)
    os.mkfifo(tree / "fifo.json")
    assert "cdi-unreadable" in cudaq("cdi", "--verify=/fifo.json", root=tree.root, status=1).stdout


def test_the_daemon_reads_no_users_file(daemon, tmp):
    assert daemon.request("cdi", verify=str(write(tmp / "a.yaml", SPEC)))["error"]["code"] == -32003


@pytest.mark.parametrize("text", [SPEC, TOO_NEW, SPEC.replace(WAYLAND, "/gone"),
                                  SPEC.replace(*FLAWS["no-edits"][:2])],
                         ids=["sound", "too-new", "stale", "invalid"])
def test_the_real_podman_agrees(cudaq, machine, tmp, text):
    write(furnish(machine) / PATH, text)
    done = Runtimes(machine).podman(make_image(tmp / "image"), "--device=nvidia.com/gpu=all")
    result = cudaq.json("cdi", "--verify", PATH, wrapper=machine.wrapper)
    started = "libnvidia-ml.so.1" in done.stdout
    assert result["ok"] == started, (json.dumps(result), done)
    assert started or text != SPEC
