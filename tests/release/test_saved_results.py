"""Hosts are upgraded one by one, so `diff` and `fleet` meet the results of several releases."""
import pytest

from fakes.driver import Gpu
from harness import write
from harness.fleet import SavedFleet
from release.pinned import machines

pytest_plugins = ["fakes.machine"]
pytestmark = pytest.mark.unsanitized


def save(programs, host, path, **env):
    return write(path, programs("doctor", "--json", wrapper=host.wrapper, env=env).stdout)


def test_a_release_is_no_difference(release, cudaq, host, tmp):
    machines.furnished(host)
    env = {**machines.VENV, "CC": "gcc"}
    old, new = save(release, host, tmp / "old", **env), save(cudaq, host, tmp / "new", **env)
    report = cudaq.json("diff", old, new)
    assert report["differences"] == []
    assert {"packages", "compilers", "variables.CC"} <= set(report["not_compared"])
    assert "Not compared" in cudaq("diff", new, old, status=0).stdout


def test_a_fault_is_one_whichever_release_saved_it(release, cudaq, host, tmp):
    works = save(release, host, tmp / "works")
    host.upgrade("580.95.05")
    for programs in (release, cudaq):
        found = cudaq.json("diff", works, save(programs, host, tmp / "fails"), status=1)
        assert {("driver.library_version", "580.65.06", "580.95.05"),
                ("findings[reboot-needed]", None, "error")} <= {
            (entry["name"], entry["a"], entry["b"]) for entry in found["differences"]}


def test_fleet_finds_the_faults_that_a_release_has_told(release, cudaq, host, tmp):
    fleet = SavedFleet(release, tmp)
    fleet.save("healthy", wrapper=host.wrapper)
    host.add_pci_device("0000:5e:00.0", driver="vfio-pci")
    fleet.save("ampere", wrapper=host.install(gpus=[Gpu(capability="8.0")]).wrapper)
    host.install(gpus=[Gpu()]).install_disk_module(None, kernel="99.0.0")
    fleet.save("doomed", wrapper=host.wrapper)
    host.remove("lib/modules/99.0.0")
    host.install(cuInit=100).remove("sys/bus/pci/devices/0000:[35]*")
    fleet.save("gone", wrapper=host.wrapper)

    with fleet.sources() as sources:
        for source in sources:
            summary = cudaq.json("fleet", *source, "--require", "cuda>=13,arch>=9", status=1)
            assert {key: [(entry["host"], entry.get("cause")) for entry in summary[key]]
                    for key in ("broken", "silent", "unsafe_to_reboot", "cannot_run",
                                "cannot_tell")} == {
                "broken": [("gone", "gpu-gone")], "silent": [], "cannot_tell": [],
                "unsafe_to_reboot": [("doomed", "next-kernel-lacks-module")],
                "cannot_run": [("ampere", None), ("gone", None)]}
