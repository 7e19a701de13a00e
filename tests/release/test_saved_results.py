"""Hosts are upgraded one by one, so `diff` meets the results of several releases."""
import pytest

from harness import write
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
