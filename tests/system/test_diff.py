"""`cudaq diff` on saved results of doctor. tests/release has those of earlier releases."""
import copy
import json
import random
import re

import pytest

from fakes import elf, frameworks, layouts
from fakes.driver import DriverTree, Gpu
from harness import write
from harness.findings import objects_in

pytest_plugins = ["fakes.machine"]

STEERING = "\x1b[2J\r\n\x9b\u202e"


def save(cudaq, directory, version="580.95.05", buses=("3b", "5e"), torch="2.5.1", **env):
    """Makes a host, and returns the file with its result."""
    gpus = [Gpu(f"0000:{bus}:00.0", minor=minor) for minor, bus in enumerate(buses)]
    tree = DriverTree(directory, gpus).install(version)
    site = layouts.venv(tree / "srv/v")
    frameworks.wheels(site, 12, "cudart", "cublas")
    frameworks.torch(site, version=torch)
    variables = {"VIRTUAL_ENV": "/srv/v", "CUDA_VISIBLE_DEVICES": gpus[0].uuid, **env}
    cudaq("doctor", "--json", "--output", directory.with_suffix(".json"),
          *(f"--env={name}={value}" for name, value in variables.items()), root=tree.root)
    return directory.with_suffix(".json")


@pytest.fixture(scope="module")
def sample(cudaq, session_tmp):
    return json.loads(save(cudaq, session_tmp / "diff-sample", CUDA_HOME="/gone").read_text())


@pytest.fixture
def diff(cudaq, tmp):
    """diff(a, b) takes two results, and returns {name: (a's value, b's value)}."""
    def run(*results):
        done = cudaq("diff", "--json", *(write(tmp / name, json.dumps(result))
                                         for name, result in zip("ab", results)))
        found = json.loads(done.stdout)["differences"]
        assert done.returncode == bool(found)
        return {entry["name"]: (entry["a"], entry["b"]) for entry in found}
    return run


def test_twins_do_not_differ(cudaq, tmp):
    a, b = save(cudaq, tmp / "a"), save(cudaq, tmp / "b", buses=("a1", "9f"))
    assert a.read_text() != b.read_text()
    assert cudaq("diff", a, b, status=0).stdout == "No differences.\n"
    assert cudaq.json("diff", a, "-", input=b.read_text(), status=0) == {
        "a": str(a), "b": "-", "differences": [], "not_compared": []}


def test_the_node_that_fails(cudaq, tmp):
    save(cudaq, tmp / "works")
    save(cudaq, tmp / "fails", buses=["3b"], torch="2.6.0", LD_PRELOAD="")
    assert cudaq("diff", "works.json", "fails.json", cwd=tmp, status=1).stdout == """\
--- works.json
+++ fails.json
- driver.devices[NVIDIA H200]  2
+ driver.devices[NVIDIA H200]  1
- driver.pci_gpus[0x2335]      2
+ driver.pci_gpus[0x2335]      1
- frameworks[torch].version    2.5.1
+ frameworks[torch].version    2.6.0
- packages[torch].version      2.5.1
+ packages[torch].version      2.6.0
+ variables.LD_PRELOAD         (empty)

5 differences.
"""


def test_a_finding_of_one_side_comes_with_its_message(cudaq, tmp):
    tree = DriverTree(tmp / "root").install("580.95.05")
    before = write(tmp / "before", cudaq("doctor", "--json", root=tree.root).stdout)
    tree.upgrade("580.142")
    after = write(tmp / "after", cudaq("doctor", "--json", root=tree.root).stdout)
    found = {entry.pop("name"): entry for entry in cudaq.json("diff", before, after)["differences"]}
    assert found["driver.state"] == {"a": "not_probed", "b": "version_mismatch", "message": None}
    assert found["findings[reboot-needed]"] == {
        "a": None, "b": "error", "message": json.loads(after.read_text())["driver"]["message"]}
    assert re.search(r"^\+ findings\[reboot-needed\] +error: The loaded",
                     cudaq("diff", before, after).stdout, re.M)


def test_one_gpu_unlike_the_others(cudaq, machine, diff):
    def result(*odd):
        machine.install(gpus=[Gpu(f"0000:1{n}:00.0", minor=n, **options)
                              for n, options in enumerate(odd)])
        return cudaq.json("doctor", wrapper=machine.wrapper)

    name = "driver.devices[NVIDIA H200]"
    plain, odd = result({}, {}, {}), result({"memory": 7}, {}, {})
    assert diff(odd, result({}, {}, {"memory": 7})) == {}
    assert diff(plain, odd) == {f"{name}.memory_bytes": ("150109880320", "150109880320 (2), 7 (1)")}

    odd["driver"]["devices"][0].update(memory_bytes=Gpu.memory, mig=[])
    assert diff(plain, odd) == {f"{name}.mig": (None, "no instances (1), none (2)")}


def test_the_same_fault_in_another_slot_is_no_difference(cudaq, tmp, diff):
    def result(name, buses, times):
        gpus = [Gpu(f"0000:{bus}:00.0", minor=minor) for minor, bus in enumerate(buses)]
        tree = DriverTree(tmp / f"{name}.d", gpus).install()
        tree.fall_off_bus(gpus[0].bus_id)
        if times is not None:
            tree.log(*[f"NVRM: Xid (PCI:0000:{buses[1]}:00): 119, pid={times}, Timeout"] * times)
        return cudaq.json("doctor", root=tree.root)

    first = result("a", ["3b", "5e"], 1)
    assert diff(first, result("b", ["a1", "9f"], 3)) == {}
    assert diff(first, result("c", ["3b", "5e"], 0)) == {
        "driver.kernel_log.xids[119]": ("reset", None), "findings[xid-logged]": ("warning", None)}
    assert list(diff(first, result("d", ["3b", "5e"], None))) == ["findings[xid-logged]"]


def test_watched_runs_differ_in_what_they_loaded(cudaq, tmp, diff):
    def run(name):
        library = elf.compile_library(tmp / f"{name}.d/libcudart.so.12", "", "libcudart.so.12")
        cudaq("doctor", "--json", "--output", tmp / "run", "--", "/usr/bin/python3", "-Sc",
              f"import ctypes; ctypes.CDLL('{library}')")
        return json.loads((tmp / "run").read_text())

    assert diff(run("a"), run("b")) == {"run.loaded[libcudart.so.12].path": (
        f"{tmp}/a.d/libcudart.so.12", f"{tmp}/b.d/libcudart.so.12")}


def shuffled(value, chance, key=None):
    """The same host as another would describe it. A finding's first path is the one at fault."""
    if isinstance(value, dict):
        return {name: shuffled(value[name], chance, name)
                for name in chance.sample(list(value), len(value))}
    if isinstance(value, list) and key != "paths":
        return [shuffled(item, chance) for item in chance.sample(value, len(value))]
    own = key in ("uuid", "pci_bus_id", "minor", "index", "message", "fix")
    return chance.randrange(1000) if own else value


@pytest.mark.parametrize("seed", range(4))
def test_any_changed_fact_is_the_only_difference(sample, diff, seed):
    chance = random.Random(seed)
    assert sample["findings"] and diff(sample, shuffled(sample, chance)) == {}
    for _ in range(8):
        changed = copy.deepcopy(sample)
        entry, key = chance.choice([
            (entry, key) for entry in objects_in(changed) for key in entry
            if key in ("version", "kernel_version", "cuda_version", "arch", "glibc", "flavor",
                       "type", "state", "CUDA_HOME", "severity", "compute_capability")])
        entry[key] = "changed"
        [(name, (_, value))] = diff(sample, shuffled(changed, chance)).items()
        assert name.endswith(key) and "changed" in value


@pytest.mark.parametrize("seed", range(4))
def test_values_of_any_type_are_compared_alike_both_ways(sample, diff, seed):
    chance, odd = random.Random(seed), copy.deepcopy(sample)
    for entry in list(objects_in(odd))[1:]:
        for key in set(entry) - {"state"}:
            if random.Random(f"{seed}{key}").random() < 0.4:
                entry[key] = chance.choice([None, 3.5, "", [], [[], None], {}, {"a": [{}]}, True])
    assert diff(odd, odd) == {}
    assert {name: values[::-1] for name, values in diff(sample, odd).items()} == diff(odd, sample)


@pytest.mark.parametrize("spell", [
    lambda result: "\ufeff" + json.dumps(result, indent=2).replace("\n", "\r\n"),
    lambda result: json.dumps({"rc": 1, "stdout": json.dumps(result)})], ids=["windows", "ansible"])
def test_other_spellings_read_alike(cudaq, sample, tmp, spell):
    cudaq("diff", write(tmp / "a", json.dumps(sample)), write(tmp / "b", spell(sample)), status=0)


@pytest.mark.parametrize("content, words", [
    (" \r\n", "is empty"), ('{"ok": true', "is not JSON"), ("[" * 9999, "is nested too deep"),
    ('{"state": "ok"}', "is the result of another command"), ('{"a": 1, "a": 2}', "is ambiguous"),
    ("{}".encode("utf-16"), "is in UTF-16"), ("{}".encode("utf-16-be"), "is in UTF-16"),
    (" " * (2**21 + 1), "is over the limit of 2 MiB"), (None, "No such file")], ids=range(9))
def test_a_bad_file_is_refused_with_its_name(cudaq, sample, tmp, content, words):
    bad = tmp / "bad" if content is None else write(tmp / "bad", content)
    done = cudaq("diff", write(tmp / "good", json.dumps(sample)), bad, "--output",
                 write(tmp / "last", "kept"), status=2)
    assert str(bad) in done.stderr and words in done.stderr
    assert (tmp / "last").read_text() == "kept"


@pytest.mark.parametrize("args, words", [
    (["a"], "name two"), (["a", "b", "c"], "name two"), (["-", "-"], "only one"),
    (["a", "b", "--watch"], "--watch")])
def test_wrong_usage(cudaq, args, words):
    assert words in cudaq("diff", *args, status=2).stderr


def test_hosts_cannot_steer_the_terminal(cudaq, sample, tmp):
    other = {**sample, "variables": {STEERING: f"%s\t{STEERING}"}, STEERING: 1, "findings": [
        {"id": STEERING, "severity": STEERING, "message": STEERING}]}
    files = write(tmp / "a", json.dumps(sample)), write(tmp / STEERING, json.dumps(other))
    text = cudaq("diff", *files, status=1).stdout
    assert text.count(r"\x1b[2J") == 7 and text.replace("\n", "").isprintable()
    assert {"name": f"variables.{STEERING}", "a": None, "b": f"%s\t{STEERING}",
            "message": None} in cudaq.json("diff", *files)["differences"]
