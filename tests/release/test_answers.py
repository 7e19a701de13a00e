"""The build gives the release's exit statuses, fields and ids on healthy and broken machines."""
import json
import shlex

import pytest

from fakes.driver import TWO_GPUS, DriverTree
from harness import NOBODY, as_user, write
from release.pinned import compare, machines
from release.pinned.compare import check_same_answers, run_differences
from release.pinned.machines import APP, IMAGE

pytest_plugins = ["fakes.machine"]
pytestmark = pytest.mark.unsanitized

ABOUT_THE_DRIVER = ["driver --json", "doctor --json", "check --json", "mounts --json", "metrics",
                    "labels", "where --json libcuda.so.1"]


def prepare(host, build):
    """Returns the options with which to run a command on the machine that `build` makes."""
    made = build(host)
    return {"wrapper": host.wrapper, "env": made if isinstance(made, dict) else None}


@pytest.mark.parametrize("name", machines.DRIVERS)
def test_drivers(release, cudaq, host, name):
    check_same_answers(release, cudaq, ABOUT_THE_DRIVER, **prepare(host, machines.DRIVERS[name]))


def test_a_user_who_may_not_open_the_gpu(release, cudaq, host):
    (host / "dev/nvidiactl").chmod(0o600)
    check_same_answers(release, cudaq, ABOUT_THE_DRIVER, wrapper=host.wrapper + as_user(NOBODY))


@pytest.mark.parametrize("name", machines.SOFTWARE)
def test_software(release, cudaq, host, name):
    check_same_answers(release, cudaq, [
        "where --json cudart cublas cudnn nvcc", "where --json --deps --explain cublas",
        "list --json", "env --json", "doctor --json", "check --json cudart cublas 'cudnn>=9.5'",
        "probe --json cublas", f"inspect --json {APP}", "metrics",
    ], **prepare(host, machines.SOFTWARE[name]))


@pytest.mark.parametrize("name", machines.IMAGES)
def test_images(release, cudaq, host, name):
    """The release judged an image as plain mounts start it, which is now what --cdi does.

    It also passed an image whose compat library is needed and would not have been chosen.
    """
    options = prepare(host, machines.IMAGES[name])
    check = f"check --json --image {IMAGE}"
    on_path = f"{check} --image-env LD_LIBRARY_PATH=/usr/local/cuda/compat"
    lines = [on_path] if name == "compat" else [check, f"{check} --require 'cuda>=13.0'", on_path]
    for words in map(shlex.split, lines):
        assert not run_differences(words, release(*words, **options),
                                   cudaq(*words, "--cdi", **options), release.ids)
    unspoilt = name not in ("compat", "stub", "placeholder")
    check_same_answers(release, cudaq, [
        f"doctor --json --root {IMAGE}", f"list --json --root {IMAGE}", *lines * unspoilt,
    ], **options)


@pytest.mark.parametrize("name", machines.SPECS)
def test_cdi_specs(release, cudaq, host, name):
    check_same_answers(release, cudaq, ["cdi --json --verify /etc/cdi", "doctor --json"],
                       **prepare(host, machines.SPECS[name]))


def test_a_tree_that_is_not_probed(release, cudaq, tmp):
    tree = DriverTree(tmp / "root", TWO_GPUS).install()
    check_same_answers(release, cudaq, [*ABOUT_THE_DRIVER, "cdi --json"], root=tree.root)


def test_fleet_reads_what_either_build_saved(release, cudaq, tmp):
    """Hosts are upgraded one by one, so both builds meet the saved results of both."""
    def save(name):
        for directory, programs in (("old", release), ("new", cudaq)):
            write(tmp / f"{directory}/{name}.json",
                  programs("driver", "--json", root=tree.root).stdout)

    tree = DriverTree(tmp / "root", TWO_GPUS).install("580.95.05")
    save("behind")
    tree.upgrade("580.142")
    save("mismatched")
    tree.reboot()
    save("healthy")
    tree.unload_module()
    save("unloaded")

    words = shlex.split("fleet --json --all --min-driver 580.100")
    expected = release(*words, tmp / "old", status=1)
    assert "behind" in expected.stdout and json.loads(expected.stdout)["broken"]
    for programs, directory in ((cudaq, "old"), (cudaq, "new"), (release, "new")):
        assert not compare.run_differences(words, expected, programs(*words, tmp / directory),
                                           release.ids)
