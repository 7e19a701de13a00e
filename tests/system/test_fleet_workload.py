"""Which hosts can run a workload, from saved answers and from a real Prometheus alike."""
import itertools
import json
import operator
import random

import pytest

from fakes.driver import DriverTree, Gpu
from harness import write
from harness.fleet import SavedFleet, prometheus_with

pytest_plugins = ["fakes.machine"]


def gpus(*capabilities, **options):
    return [Gpu(f"0000:1{n}:00.0", minor=n, capability=capability, **options)
            for n, capability in enumerate(capabilities)]


def abilities(summary):
    return {entry["host"]: (key, *entry["reasons"])
            for key in ("cannot_run", "cannot_tell") for entry in summary[key]}


def test_real_hosts(cudaq, machine, tmp):
    fleet, text = SavedFleet(cudaq, tmp), "cuda>=12.8,arch>=9"
    for name, version, kinds in [("able", "580.142", ["9.0", "10.0"]),
                                 ("old", "550.54.14", ["9.0"]),
                                 ("mixed", "580.142", ["9.0", "8.0"])]:
        machine.remove("sys/bus/pci/devices/0000:1*")
        fleet.save(name, wrapper=machine.install(version, gpus(*kinds)).wrapper)
        cudaq("check", "--require", text, wrapper=machine.wrapper, status=int(name != "able"))
    fleet.save("broken", wrapper=machine.upgrade("590.44.01").wrapper)
    fleet.save("unprobed", root=DriverTree(tmp / "root").install().root)

    with fleet.sources() as sources:
        for source in sources:
            assert cudaq("fleet", *source, "--require", text, status=1).stdout.endswith("""
Cannot run it (3)
  broken  its driver's state is version_mismatch
  mixed   cuda>=12.8,arch>=9 does not hold: arch is 8.0
  old     cuda>=12.8,arch>=9 does not hold: cuda is 12.4

Too little is known to tell (1)
  unprobed  cuda>=12.8,arch>=9 cannot be judged: arch is unknown

Hosts that can run it: 1 of 5
Hosts that need attention: 4 of 5
""")


def answer(cuda="13.0", driver="580.142", *devices, state="ok"):
    return json.dumps({"state": state, "cuda_version": cuda, "kernel_version": driver, "devices": [
        {"compute_capability": arch, "brand": brand} for arch, brand in devices]})


def test_every_requirement_must_hold(cudaq, tmp):
    write(tmp / "a", answer("12.2", "535.54.03", ("8.0", None)))
    args = [tmp, "--require", "cuda>=12.4 brand=tesla,driver>=535", "--require"]
    assert abilities(cudaq.json("fleet", *args, "arch>=8", status=1)) == {
        "a": ("cannot_tell", "cuda>=12.4 ... cannot be judged: brand is unknown")}
    assert abilities(cudaq.json("fleet", *args, "ARCH>=9", status=1)) == {
        "a": ("cannot_run", "ARCH>=9 does not hold: arch is 8.0")}
    summary = cudaq.json("fleet", tmp, "--require", "cuda>=12", status=0)
    assert (summary["requirements"], abilities(summary)) == (["cuda>=12"], {})


def test_hosts_without_facts(cudaq, tmp):
    write(tmp / "cpu", answer(None, None, state="no_gpu"))
    write(tmp / "garbled", answer("new"))
    write(tmp / "silent")
    write(tmp / "zoo", answer("13.0", "580", *((f"9.{n}", None) for n in range(17))))
    assert abilities(cudaq.json("fleet", tmp, "--require", "cuda>=12,arch>=9")) == {
        "cpu": ("cannot_run", "its driver's state is no_gpu"),
        "garbled": ("cannot_tell",
                    "cuda>=12,arch>=9 cannot be judged: cuda is unknown, arch is unknown"),
        "silent": ("cannot_tell", "its answer is empty"),
        "zoo": ("cannot_tell", "cuda>=12,arch>=9 cannot be judged: arch is unknown")}


@pytest.mark.parametrize("text", ["", "cuda>=x", "cuda>=12 gpus>1"])
def test_a_wrong_expression_is_refused(cudaq, tmp, text):
    assert "not understood" in cudaq("fleet", tmp, "--require", text, status=2).stderr


VALUES = {"cuda": ["12.4", "12.10", "13.0"], "driver": ["550.54.14", "580.95.05", "580.142"],
          "arch": ["8.0", "9.0", "10.0"], "brand": ["tesla", "nvidia", "geforce"]}
SIGNS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, ">=": operator.ge}


def expected(alternatives, facts):
    """Kleene's logic: 0 is false, 1 unknown and 2 true. Each list of VALUES is in order."""
    return max(min(1 if facts[key] is None else 2 * SIGNS[sign](
        VALUES[key].index(facts[key]), VALUES[key].index(value)) for key, sign, value in terms)
        for terms in alternatives)


def series(cuda, driver, *devices):
    versions = f'cudaq_driver_info{{cuda_version="{cuda or ""}",kernel_version="{driver}"}} 1\n'
    return versions + "".join(
        f'cudaq_usable_gpus_by_kind{{compute_capability="{arch or ""}",brand="{brand or ""}"}} 1\n'
        for arch, brand in set(devices))


def test_random_expressions_on_a_fleet_too_large_to_name(cudaq, tmp):
    """Prometheus is then asked through its index, and for the series of mixed hosts alone."""
    chance, hosts = random.Random(1), {}
    for number, (cuda, driver, arch, brand) in enumerate(itertools.product(
            [*VALUES["cuda"], None], VALUES["driver"], [*VALUES["arch"], None],
            [*VALUES["brand"], None])):
        other = (arch and chance.choice(VALUES["arch"]), brand)
        hosts[f"{number}.{'x' * 60}"] = (cuda, driver, (arch, brand), other)
    for name, facts in hosts.items():
        write(tmp / "hosts" / name, answer(*facts))

    with prometheus_with(tmp, {name: series(*facts) for name, facts in hosts.items()}) as server:
        for _ in range(12):
            alternatives = [[(key, chance.choice(list(SIGNS)[:2 if key == "brand" else 4]),
                              chance.choice(VALUES[key]))
                             for key in chance.sample(list(VALUES), chance.randint(1, 3))]
                            for _ in range(chance.randint(1, 3))]
            text = " ".join(",".join(map("".join, terms)) for terms in alternatives)
            wanted = {name: min(expected(alternatives, dict(zip(VALUES, (cuda, driver, *device))))
                                for device in devices)
                      for name, (cuda, driver, *devices) in hosts.items()}
            for source in ([tmp / "hosts"], ["--prometheus", server.url]):
                found = abilities(cudaq.json("fleet", *source, "--require", text))
                assert {name: ["cannot_run", "cannot_tell", None].index(found.get(name, [None])[0])
                        for name in hosts} == wanted, text
        assert 'handler="/api/v1/label/:name/values"' in server.request("/metrics").text
