"""`cudaq fleet` on saved answers. test_fleet_http.py and test_fleet_live.py have servers."""
import json
import os
import pty
import shutil
import subprocess

import pytest

from fakes.driver import TWO_GPUS, DriverTree
from harness import DEADLINE, write

STEERING = "\x1b[2J\r\n\x9b\u202e"
STEERING_SPELT = r"\x1b[2J\x0d\x0a\xc2\x9b\xe2\x80\xae"


def answer(version="580.142", state="ok", **fields):
    return json.dumps({"state": state, "kernel_version": version, **fields})


def test_real_answers(cudaq, tmp):
    def save(*hosts):
        for host in hosts:
            cudaq("driver", "--json", "--output", tmp / f"hosts/{host}.json", root=tree.root)

    (tmp / "hosts").mkdir()
    tree = DriverTree(tmp / "root", TWO_GPUS).install("580.95.05")
    save("gpu10", "gpu9.example.org")
    tree.upgrade("580.142")
    save("gpu3")
    tree.reboot()
    save("gpu1", "gpu2")
    tree.remove("proc/driver/nvidia/gpus/0000:9f:00.0")
    save("gpu4")
    tree.add_pci_device("0000:9f:00.0", driver="vfio-pci")
    save("gpu5")
    tree.unload_module()
    tree.plug_gpus("vfio-pci")
    save("hypervisor")
    write(tmp / "hosts/gpu6.json")

    done = cudaq("fleet", *(tmp / "hosts").iterdir(), "--min-driver", "580.100", status=1)
    assert done.stderr == "" and done.stdout == """\
Driver     Hosts
580.142        4   44.4%  #################
580.95.05      3   33.3%  #############
none           1   11.1%  ####

Broken (2)
  gpu3  version_mismatch (reboot-needed): module 580.95.05, library 580.142
  gpu4  lost 0000:9f:00.0 (not-started)

Silent (1)
  gpu6  its answer is empty

Awaiting a reboot (1)
  gpu3  580.95.05 -> 580.142

Below 580.100 (3)
  gpu3              580.95.05
  gpu9.example.org  580.95.05
  gpu10             580.95.05

Hosts with GPUs set aside: 2
Hosts that need attention: 5 of 9
"""


def test_a_healthy_directory(cudaq, tmp):
    write(tmp / "a", answer())
    write(tmp / "b.json", b"\xef\xbb\xbf" + answer(state="not_probed").encode())
    write(tmp / ".b.json.half", "{")
    os.mkfifo(tmp / "fifo")
    assert cudaq.json("fleet", tmp, "--min-driver", "580.142", status=0) == {
        "hosts": 2, "versions": [{"version": "580.142", "hosts": 2}], "min_driver": "580.142",
        "broken": [], "silent": [], "reboot_pending": [], "below_minimum": []}


@pytest.mark.parametrize("version, minimum, below", [
    ("580.95.05", "580.142", True), ("580.142", "580.95.05", False), ("580.65.06", "580", False),
    ("580.95.05", "580.95.5", False), ("1000.1", "999", False), (None, "470", True),
    ("unknown", "470", True), ("580.142", "580.142.00", False), ("580.142", "580.142.01", True)])
def test_minimum(cudaq, tmp, version, minimum, below):
    cudaq("fleet", write(tmp / "a", answer(version)), "--min-driver", minimum, status=int(below))


@pytest.mark.parametrize("content, reason", [
    (" \n", "empty"), ("sh: cudaq: not found\n", "invalid"), (answer()[:-1], "invalid"),
    ("[]", "invalid"), ('{"state": 3}', "invalid"), ("[" * 100000, "invalid"),
    (b"\xff\0", "invalid"), (answer(pad="x" * 2**20), "invalid"),
    ('{"unreachable": true}', "unreachable"), ('{"rc": 127, "stdout": ""}', "empty"),
    ('error: {"code": 5}\n', "invalid")], ids=range(11))
def test_a_bad_file_spoils_no_other(cudaq, tmp, content, reason):
    write(tmp / "bad.json", content)
    write(tmp / "from-ansible", json.dumps({"rc": 0, "stdout": answer()}))
    summary = cudaq.json("fleet", tmp, status=1)
    assert summary["silent"] == [{"host": "bad", "reason": reason}]
    assert summary["versions"] == [{"version": "580.142", "hosts": 1}]


# As pdsh 2.34 and clush 1.9 print them. gpu3 is down, gpu4 lacks cudaq, gpu6 hangs, gpu7 is broken.
OUTPUT = f"""\
gpu5: Welcome: mind the {{quota}}
gpu1: {answer()}
gpu7: {answer("580.95.05", "version_mismatch", message="a: b")}
gpu5: {answer()}
"""
HOSTS_ERRORS = """\
gpu3: ssh: connect to host gpu3 port 22: No route to host\r
gpu4: bash: line 1: cudaq: command not found
gpu5: Warning: Permanently added 'gpu5' (ED25519) to the list of known hosts.\r
"""
ERRORS = {"pdsh": HOSTS_ERRORS + """\
pdsh@admin: gpu3: ssh exited with exit code 255
pdsh@admin: gpu4: ssh exited with exit code 127
pdsh@admin: gpu7: ssh exited with exit code 1
pdsh@admin: gpu8: ssh exited with exit code 137
pdsh@admin: gpu6: command timeout
sending SIGTERM to ssh gpu6
pdsh@admin: gpu6: ssh killed by signal 15
""", "clush": HOSTS_ERRORS + """\
clush: 6/7\r           \rclush: 7/7\rclush: gpu8: exited with exit code 137
clush: gpu3: exited with exit code 255
clush: gpu4: exited with exit code 127
clush: gpu7: exited with exit code 1
clush: gpu6: command timeout
"""}


@pytest.mark.parametrize("tool", ERRORS)
@pytest.mark.parametrize("files", [["both"], ["windows"], ["out", "err"], ["err", "out"]])
def test_the_output_of_a_parallel_shell(cudaq, tmp, tool, files):
    write(tmp / "out", OUTPUT)
    write(tmp / "err", ERRORS[tool])
    write(tmp / "both", ERRORS[tool] + OUTPUT)
    write(tmp / "windows", ("\ufeff" + OUTPUT + ERRORS[tool]).replace("\n", " \r\n").encode())
    summary = cudaq.json("fleet", *files, cwd=tmp, status=1)
    assert summary["hosts"] == 7
    assert summary["versions"] == [{"version": "580.142", "hosts": 2},
                                   {"version": "580.95.05", "hosts": 1}]
    assert [entry["host"] for entry in summary["broken"]] == ["gpu7"]
    assert {entry["host"]: entry["reason"] for entry in summary["silent"]} == {
        "gpu3": "unreachable", "gpu4": "invalid", "gpu6": "unreachable", "gpu8": "empty"}


def test_interleaved_answers_of_many_lines_through_a_pipe(cudaq):
    versions = {f"gpu{number}.example.org": "580.142" for number in range(1500)}
    versions["fd00::7"] = "470"
    lines = [[f"{host}: {line}\n" for line in json.dumps(json.loads(answer(
        version, next_kernel={"disk_version": None}, pad="x" * 1000)), indent=2).splitlines()]
        for host, version in versions.items()]
    done = subprocess.run(cudaq.argv("fleet", "--json", "--min-driver", "580", "-"), env={},
                          input="".join(line for turn in zip(*lines) for line in turn),
                          capture_output=True, text=True, timeout=DEADLINE)
    summary = json.loads(done.stdout)
    assert (summary["hosts"], summary["silent"]) == (1501, [])
    assert summary["below_minimum"] == [{"host": "fd00::7", "kernel_version": "470"}]


def test_an_answer_without_a_clear_name_is_not_dropped(cudaq, tmp):
    write(tmp / "all", f"a: {answer()}\r\n\r\na: no newlineb: {answer()}\n\x1b[1mc: {answer()}\n")
    summary = cudaq.json("fleet", "all", cwd=tmp, status=1)
    assert [entry["host"] for entry in summary["silent"]] == ["all:3", "all:4"]
    assert summary["versions"] == [{"version": "580.142", "hosts": 1}]


def test_two_answers_of_one_host_are_not_chosen_from(cudaq, tmp):
    first = write(tmp / "first", f"a: {answer()}\nb: {answer()}\nb: {answer('470')}\n")
    assert cudaq.json("fleet", first)["silent"] == [{"host": "b", "reason": "invalid"}]
    cudaq("fleet", first, write(tmp / "retry", f"b: {answer()}\n"), status=0)
    assert "second file for the host a" in cudaq("fleet", first, first, status=2).stderr


@pytest.mark.parametrize("text", [
    f"{'-' * 15}\ngpu[1-2] (2)\n{'-' * 15}\n{answer()}\nclush: gpu3: exited with exit code 255\n",
    f"{'-' * 16}\ngpu1\n{'-' * 16}\n{answer()}\n", f"gpu[1-2,5]: {answer()}\ngpu7: {answer()}\n",
    "clush: gpu[3-4] (2): exited with exit code 255\n"], ids=range(4))
def test_gathered_hosts_are_refused_and_not_miscounted(cudaq, tmp, text):
    assert "without -b" in cudaq("fleet", write(tmp / "all", text), status=2).stderr


def test_an_endless_file(cudaq):
    assert "limit of 256 MiB" in cudaq("fleet", "/dev/zero", status=3).stderr


def test_files_that_cannot_be_used_are_skipped_by_name(cudaq, tmp):
    write(tmp / "hosts/good.JSON", answer())
    write(tmp / "hosts/cut.json", answer()[:-1])
    write(tmp / "hosts/doctor", json.dumps({"ok": True}))
    write(tmp / "hosts/gathered", f"gpu[1-2]: {answer()}\n")
    write(tmp / "hosts/wide", answer().encode("utf-16"))
    (tmp / "hosts/dangling").symlink_to("nowhere")
    assert cudaq("fleet", "hosts", "/dev/zero", cwd=tmp, status=1).stdout.endswith("""
Skipped files (6)
  /dev/zero       it is over the limit of 256 MiB
  hosts/cut.json  it is not JSON in UTF-8, or is cut short
  hosts/dangling  No such file or directory
  hosts/doctor    it is JSON, but not from cudaq driver
  hosts/gathered  its hosts are gathered; run clush without -b, or pdsh without dshbak
  hosts/wide      it is in UTF-16; save it as UTF-8

Hosts that need attention: 6 of 7
""")
    summary = cudaq.json("fleet", "hosts/good.JSON", "hosts/wide", "--min-driver", 999, cwd=tmp)
    assert [entry["file"] for entry in summary["skipped"]] == ["hosts/wide"]
    assert summary["silent"] == [{"host": "wide", "reason": "invalid"}]
    assert summary["below_minimum"] == [{"host": "good", "kernel_version": "580.142"}]


def test_hosts_cannot_steer_the_terminal(cudaq, tmp):
    file = write(tmp / f"%s{STEERING}", answer(
        f"1{STEERING}", STEERING, cause=STEERING, library_version=STEERING, reboot_pending=True,
        disk_version=STEERING))
    text = cudaq("fleet", file, "--min-driver", "2", status=1).stdout
    assert text.count(STEERING_SPELT) == 11 and text.replace("\n", "").isprintable()
    printed = cudaq("fleet", "--json", file).stdout
    assert not set("\x1b\x9b") & set(printed)
    assert json.loads(printed)["broken"][0]["host"] == file.name


@pytest.mark.parametrize("args, rows", [([], 20), (["--all"], 25)])
def test_a_terminal_gets_short_lists(cudaq, tmp, args, rows):
    for number in range(25):
        write(tmp / f"gpu{number}")
    master, slave = pty.openpty()
    subprocess.run(cudaq.argv("fleet", tmp, *args), stdout=slave, env={}, timeout=DEADLINE)
    text = ""
    while "attention" not in text:
        text += os.read(master, 4096).decode()
    os.close(master)
    os.close(slave)
    assert text.count("is empty") == rows and ("and 5 more" in text) == (rows == 20)
    assert cudaq("fleet", tmp).stdout.count("is empty") == 25


@pytest.mark.parametrize("option", ["--root=/", "--env=A=b", "--socket=s", "--timeout=3"])
def test_options_for_all_commands_are_accepted(cudaq, tmp, option):
    done = cudaq("fleet", option, write(tmp / "a", answer()), status=0)
    assert "580.142" in done.stdout
    assert ("ignores" in done.stderr) == (option != "--timeout=3")


def test_watch(cudaq, tmp):
    write(tmp / "a", answer())
    with cudaq.watch("fleet", "--json", tmp) as watch:
        assert watch.json()["hosts"] == 1
        write(tmp / ".b", answer()).rename(tmp / "b")
        assert watch.json()["hosts"] == 2


@pytest.mark.parametrize("args, words", [
    ([], "either files or"), (["a", "--prometheus", "http://127.0.0.1:0"], "either files or"),
    (["a", "missing"], "cannot read missing"), (["a", "--header", "A: b"], "needs --prometheus"),
    (["missing"], "cannot read missing"), (["--", "--json"], "cannot read --json"),
    (["a", "a.json"], "second file"), (["a", "--min-driver", "r580"], "--min-driver"),
    (["a", "--min-driver", ""], "--min-driver"), (["a", "--max-age", "3"], "needs --prometheus"),
    (["-", "--watch"], "standard input"),
    (["--prometheus", "127.0.0.1:0"], "http://"), (["--prometheus", "file:///a"], "http://"),
    *((["--prometheus", "http://127.0.0.1:0", option, value], words) for option, value, words in [
        ("--host-label", "a)", "label's name"), ("--token-file", "missing", "cannot read"),
        ("--match", 'job="a\\"",flavor="open"', "label flavor"),
        ("--host-label", "state", "label state"),
        ("--token-file", "a", "one line"), ("--ca-file", "missing", "cannot read")])])
def test_wrong_usage(cudaq, tmp, args, words):
    write(tmp / "a", "two\nlines")
    write(tmp / "a.json")
    done = cudaq("fleet", *args, cwd=tmp, status=2)
    assert words in done.stderr and done.stdout == ""


def test_without_the_http_programs(cudaq, tmp):
    done = subprocess.run([shutil.copy(cudaq.cudaq, tmp), "fleet", "a"], capture_output=True,
                          text=True, timeout=DEADLINE)
    assert done.returncode == 3 and "cudaq-http" in done.stderr
    assert b"libcurl" not in cudaq.cudaq.read_bytes()
