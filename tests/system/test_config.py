"""cudaqd.conf, as the real programs read it. tests/unit/test_config.c has the syntax."""
import os
import re
import signal
import subprocess

import pytest

from harness import REPOSITORY, questions, wait_for, write
from harness.tree import Tree


def check(cudaq, path):
    return subprocess.run([cudaq.cudaqd, "--check-config", "--config", path], text=True,
                          capture_output=True)


def found(peer):
    return questions.path_in(peer.call("where", names=["cutensor"]))


def test_check_config_names_the_file_the_line_and_the_cause(cudaq, tmp):
    path = write(tmp / "cudaqd.conf", "[driver]\n\nprobe = maybe\n")
    done = check(cudaq, path)
    assert done.returncode == 2
    assert done.stderr == f'cudaqd: {path}:3: probe must be on or off, not "maybe"\n'
    assert done.stderr[len("cudaqd"):] in cudaq("where", "cublas", env={"CUDAQD_CONFIG": path},
                                                status=3).stderr


@pytest.mark.parametrize("line", ["probe\xa0= off", "probe =\xa0off", "probe = off\xa0"])
def test_a_no_break_space_is_named(cudaq, tmp, line):
    done = check(cudaq, write(tmp / "cudaqd.conf", f"[driver]\n{line}\n"))
    assert done.returncode == 2 and "no-break space" in done.stderr


@pytest.mark.parametrize("name, cause", [
    ("absent", "does not exist"), ("file", "is no directory"),
    ("cuda-*", "does not exist; wildcards and variables are not expanded"),
    ("cuda#new", "does not exist; a comment needs a blank before it")])
def test_a_prefix_that_is_no_directory_is_named(cudaq, tmp, name, cause):
    write(tmp / "file")
    path = write(tmp / "cudaqd.conf", f"[search]\nprefixes = {tmp}:{tmp}/{name}\n")
    words = f"names {tmp}/{name}, which {cause}"
    done = check(cudaq, path)
    assert (done.returncode, done.stderr) == (0, f"cudaqd: warning: prefixes {words}\n")

    tree = Tree(cudaq, tmp / "root")
    write(tree / tmp / "file")
    write(tree / "etc/cudaq/cudaqd.conf", path.read_text())
    library = questions.install(tree / "usr/local/cuda/lib64")
    result = tree.where("cutensor")
    assert questions.path_in(result) == tree.inside(library)
    for findings in (result["warnings"], tree.json("doctor")["findings"]):
        assert [found["message"] for found in findings if found["id"] == "bad-setting"] == [
            f"prefixes in cudaqd.conf {words}."]


def test_the_drivers_directories_are_checked_too(cudaq, tmp):
    tree = Tree(cudaq, tmp / "root")
    path = write(tree / "etc/cudaq/cudaqd.conf",
                 f"[driver]\nlibrary_dirs = {tmp}/lib\ndevice_root = {tmp}/devices\n")
    assert check(cudaq, path).stderr.splitlines() == [
        f"cudaqd: warning: library_dirs names {tmp}/lib, which does not exist",
        f"cudaqd: warning: device_root names {tmp}/devices, which does not exist"]
    assert f"library_dirs in cudaqd.conf names {tmp}/lib," in tree.run("doctor").stdout


def test_the_shipped_file_is_valid_with_its_settings_enabled(cudaq, tmp):
    text = re.sub(r"^#(?=\w)", "", (REPOSITORY / "etc/cudaqd.conf").read_text(), flags=re.M)
    done = check(cudaq, write(tmp / "cudaqd.conf", text))
    assert (done.returncode, done.stderr) == (0, "")


def test_a_reload_keeps_connections_and_a_bad_file_keeps_the_settings(cudaq, daemon, tmp):
    library = questions.install(tmp / "my toolkit/lib64")
    with daemon.connect() as connection:
        assert found(connection) is None

        write(daemon.config, f"[search]\nprefixes = {tmp}/my toolkit\n")
        os.kill(daemon.pid, signal.SIGHUP)
        wait_for(lambda: "reloaded" in daemon.log)
        assert found(connection) == str(library)
        alone = cudaq.json("where", "cutensor", env={"CUDAQD_CONFIG": daemon.config})
        assert questions.path_in(alone) == str(library)

        write(daemon.config, "[search]\nprefix = /opt\n")
        os.kill(daemon.pid, signal.SIGHUP)
        wait_for(lambda: "keeping the old" in daemon.log)
        os.utime(library)
        assert found(connection) == str(library)
    assert f'{daemon.config}:2: unknown key "prefix"' in daemon.log
