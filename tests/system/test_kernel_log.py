"""What the kernel's log adds: the line that proves a cause, and the Xids."""
import concurrent.futures
import os
import stat

import pytest

from fakes.driver import TWO_GPUS, VERSION, DriverTree, Gpu
from harness import NOBODY, as_user, wait_for, write
from harness.doctor import Doctor
from harness.monitoring import check_metrics

pytest_plugins = ["fakes.machine"]

FIRST, SECOND = (gpu.bus_id for gpu in TWO_GPUS)
BEGINS = "nvidia-nvlink: Nvlink Core is being initialized, major device number 237"
ENDS = f"NVRM: loading NVIDIA UNIX Open Kernel Module for x86_64  {VERSION}  Release Build"
MISMATCH = ("NVRM: API mismatch: the client 'python' (pid 7)\nNVRM: has the version {}, but this "
            f"kernel module has\nNVRM: the version {VERSION}.  Please make sure that this\n")
RECOVERY = "GPU recovery action changed from 0x1 (GPU Reset Required) to 0x{}"


def xid(number, detail="pid=7, name=python, Ch 00000008", bus_id=FIRST):
    return f"NVRM: Xid (PCI:{bus_id[:-2]}): {number}, {detail}"


@pytest.fixture
def doctor(cudaq, machine):
    machine.remove("usr/local/cuda*")
    return Doctor(cudaq, wrapper=machine.wrapper)


@pytest.fixture
def tree(tmp):
    return DriverTree(tmp / "root", TWO_GPUS).install()


@pytest.fixture
def logged(cudaq, tree):
    return lambda: cudaq.json("driver", root=tree.root)["kernel_log"]


def complaint(doctor, name):
    """Returns the only finding of `name`, once the doctor has found no other error."""
    findings = doctor.ask()["findings"]
    assert {found["id"] for found in findings if found["severity"] == "error"} <= {name}
    [found] = [found for found in findings if found["id"] == name]
    return found


CASES = {
    "flavor": (lambda machine: machine.install(cuInit=100), "no-usable-gpu", [
        "NVRM: The NVIDIA GPU 0000:3b:00.0 (PCI ID: 10de:2b85)\nNVRM: installed in this system "
        "requires use of the NVIDIA open kernel modules.",
        "NVRM: GPU 0000:3b:00.0: RmInitAdapter failed! (0x22:0x56:884)"],
        "10de:2b85) installed in this system requires use of", "Install the open kernel module"),
    "start": (lambda machine: machine.install(cuInit=100), "no-usable-gpu",
              ["NVRM: GPU 0000:3b:00.0: RmInitAdapter failed! (0x62:0x40:2015)"],
              '"NVRM: GPU 0000:3b:00.0: RmInitAdapter failed! (0x62:0x40:2015)".', "Reboot"),
    "xid": (lambda machine: machine.install(cuInit=999), "uvm-broken",
            [xid(119, "Timeout", "0000:3b:00.0"), xid(31, bus_id="0000:3b:00.0"),
             "NVRM: GPU 0000:3b:00.0: RmInitAdapter failed! (0x62:0x40:2015)"],
            "119, Timeout", "--gpu-reset -i 0000:3b:00.0"),
    "key": (lambda machine: (machine.install().install_disk_module(VERSION, signer="Ours"),
                             machine.unload_module()), "module-not-loaded",
            ["Loading of module with unavailable key is rejected"], "unavailable key", "mokutil"),
    "rival": (lambda machine: (machine.install().unload_module(), machine.plug_gpus("nouveau")),
              "other-driver", ["NVRM: The NVIDIA probe routine was not called for 1 device(s)."],
              "probe routine was not called", "blacklist nouveau"),
    "mismatch": (lambda machine: machine.install().upgrade("580.95.05"), "reboot-needed",
                 [MISMATCH.format("580.95.05"), MISMATCH.format("535.54.03")],
                 f'version 580.95.05, but this kernel module has the version {VERSION}".',
                 "Reboot"),
    "lost": (lambda machine: machine.install(gpus=[Gpu(FIRST, lost=True), Gpu(SECOND, 1)]),
             "gpu-lost", [xid(79, "GPU has fallen off the bus."), xid(74, bus_id=SECOND)],
             f'{FIRST} has fallen off the bus. 1 other GPU is left. The kernel\'s log says '
             '"NVRM: Xid (PCI:0000:9f:00): 79, GPU has fallen off the bus".', "off and on"),
}


@pytest.mark.parametrize("name", CASES)
def test_the_doctor_quotes_the_line_that_proves_the_cause(doctor, machine, name):
    spoil, finding, lines, quoted, fix = CASES[name]
    spoil(machine)
    assert "log says" not in complaint(doctor, finding)["message"]
    machine.log(BEGINS, *lines)
    found = complaint(doctor, finding)
    assert quoted in found["message"] and fix in found["fix"] and "dmesg" not in found["fix"]


@pytest.mark.parametrize("signer", [None, "Ours"])
@pytest.mark.parametrize("words", ["unsigned module", "module with unavailable key"])
def test_the_rejection_of_another_module_proves_nothing(cudaq, tmp, signer, words):
    tree = DriverTree(tmp / "root").install()
    tree.install_disk_module(VERSION, signer=signer)
    tree.unload_module()
    tree.log(f"Loading of {words} is rejected")
    message = cudaq.json("driver", root=tree.root, status=1)["message"]
    assert (words in message) == (bool(signer) == ("key" in words))


@pytest.mark.parametrize("command", ["driver", "doctor"])
def test_a_line_that_the_probe_itself_brings_about_is_quoted(cudaq, machine, tmp, command):
    machine.install(gpus=[Gpu(FIRST, lost=True), Gpu(SECOND, 1)], cuInit=str(tmp / "go"),
                    count_file=str(tmp / "started")).log(ENDS)
    with concurrent.futures.ThreadPoolExecutor() as pool:
        answer = pool.submit(cudaq, command, "--json", wrapper=machine.wrapper)
        wait_for((tmp / "started").exists, "the probe")
        machine.log(f"NVRM: GPU {FIRST}: RmInitAdapter failed! (0x62:0x40:2015)")
        write(tmp / "go")
        assert "RmInitAdapter failed" in answer.result().stdout


def test_xids_of_a_working_gpu_are_a_note_or_a_warning(doctor, machine):
    machine.install(gpus=TWO_GPUS).log(ENDS, xid(13), xid(13), xid(43))
    found = complaint(doctor, "xid-logged")
    assert found["severity"] == "note" and "13 (2 times), 43." in found["message"]
    machine.log(xid(95), xid(45))
    found = complaint(doctor, "xid-logged")
    assert found["severity"] == "warning" and "95, pid=7" in found["message"]
    machine.log(xid(154, RECOVERY.format("0 (None)")))
    assert complaint(doctor, "xid-logged")["severity"] == "note"
    doctor.env["CUDA_VISIBLE_DEVICES"] = "1"
    assert "xid-logged" not in [found["id"] for found in doctor.ask()["findings"]]


def test_xids_are_classed_and_counted(cudaq, tree, logged):
    needs = {xid(31): "nothing", xid(48): "reset", xid(151): "reboot", xid(74): "service",
             xid(999): "unknown", xid(145, "RLW_CTRL Nonfatal XC0"): "nothing",
             xid(149, "NETIR_LINK_EVT Fatal XC0"): "service",
             xid(146, "pid=7, name=a Fatal b, c, TLW Nonfatal XC0"): "nothing",
             xid(154, RECOVERY.format("2 (Node Reboot Required)")): "reboot",
             "NVRM: Xid (PCI:0000:a1:00 GPU-I:05): 94, pid='<unknown>', name=<unknown>": "nothing"}
    tree.log(ENDS, *needs, xid(48))
    assert [entry["need"] for entry in logged()["xids"]] == list(needs.values())
    assert logged()["xids"][1] == {"pci_bus_id": FIRST, "xid": 48, "need": "reset", "count": 2,
                                   "recovered": False}
    metrics = check_metrics(cudaq("metrics", root=tree.root).stdout)
    assert {name: value for name, value in metrics.items() if "cudaq_xids" in name} == {
        f'cudaq_xids{{need="{need}"}}': count for need, count in
        dict(nothing=4, unknown=1, reset=2, reboot=2, service=2).items()}
    assert metrics[f'cudaq_gpu_xids{{pci_bus_id="{FIRST}",xid="48",need="reset"}}'] == 2
    assert sum("cudaq_gpu_xids" in name for name in metrics) == 5
    text = cudaq("driver", root=tree.root).stdout
    assert f"Xid 48          {FIRST}, 2 times, need: reset\n" in text


def test_only_the_kernels_words_since_the_module_was_loaded_count(tree, logged):
    tree.log(BEGINS, ENDS, xid(79), BEGINS, ENDS, xid(13))
    tree.log(xid(79), ENDS, facility=1)
    assert [entry["xid"] for entry in logged()["xids"]] == [13]
    tree.log(ENDS)
    assert logged() == {"complete": True, "malformed_lines": 0, "xids": []}


def test_a_malformed_line_is_skipped_and_the_rest_reported(cudaq, tree, logged):
    write(tree / "dev/kmsg", b"\n".join([
        b"6,900,1,-;later", b"NVRM: no header", b"4,901,2,-;NVRM: Xid (PCI:nowhere): 79, a",
        b" DEVICE=+pci:nvidia", b"4,902,3,-;" + xid(48, "\xff").encode("latin-1"), b"\0" * 99,
        b"4,903,4,-;NVRM: " + b"x" * 9000, b"4,904,5,-;" + xid(13).encode(), b""]))
    assert (logged()["complete"], logged()["malformed_lines"]) == (False, 3)
    assert [entry["xid"] for entry in logged()["xids"]] == [48, 13]
    assert "3 malformed lines of /dev/kmsg and its overwritten start" in cudaq.json(
        "doctor", root=tree.root)["not_judged"]


def test_a_storm_hides_no_serious_xid(cudaq, tree, logged):
    tree.log(ENDS, *(xid(13, bus_id=f"{n:04x}:00:00.0") for n in range(300)), xid(48))
    xids = logged()["xids"]
    assert len(xids) == 256 and 48 in [entry["xid"] for entry in xids]
    assert 'cudaq_xids{need="nothing"} 300' in cudaq("metrics", root=tree.root).stdout


def test_an_unreadable_log_is_not_a_clean_one(cudaq, tree, logged):
    assert logged() is None and "xids" not in cudaq("metrics", root=tree.root).stdout
    assert "the kernel's log" in str(cudaq.json("doctor", root=tree.root)["not_judged"])


def test_the_log_names_a_gpu_that_has_left_no_other_trace(cudaq, tree):
    tree.log(ENDS, "NVRM: GPU 0000:c1:00.0: GPU has fallen off the bus.")
    assert cudaq.json("driver", root=tree.root, status=1)["lost_gpus"] == [
        {"pci_bus_id": "0000:c1:00.0", "reason": "removed"}]


def test_the_daemon_probes_again_after_a_serious_xid_and_quotes_nothing(start_daemon, machine):
    machine.install(gpus=[Gpu(FIRST, lost=True), Gpu(SECOND, 1)]).log(ENDS)
    daemon = start_daemon(wrapper=machine.wrapper)
    for line, probes in ((xid(13), 1), (xid(31), 1), (xid(79), 2), (xid(79), 2)):
        machine.log(line)
        assert "python" not in str(daemon.call("driver"))
        assert daemon.status()["probes"] == probes


def test_the_capability_is_all_that_the_daemon_needs_for_the_real_log(start_daemon, machine):
    """The node is this kernel's own, and nobody may write to it."""
    os.mknod(machine.install() / "dev/kmsg", stat.S_IFCHR | 0o444, os.makedev(1, 11))
    restricted = (machine / "proc/sys/kernel/dmesg_restrict").read_text() == "1\n"
    plain = start_daemon(wrapper=machine.wrapper + as_user(NOBODY))
    assert (plain.call("driver")["kernel_log"] is None) == restricted
    able = start_daemon(wrapper=machine.wrapper + as_user(NOBODY)
                        + ["--inh-caps=+syslog", "--ambient-caps=+syslog"])
    assert able.call("driver")["kernel_log"]["malformed_lines"] == 0
