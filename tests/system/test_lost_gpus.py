"""GPUs on which the bus, the module and CUDA disagree, and those that are hidden on purpose."""
import dataclasses
import json

import pytest

from fakes.driver import LIBDIR, VERSION, DriverTree, Gpu, libcuda
from harness import NOBODY, as_user, link, wait_for, write
from harness.monitoring import check_metrics

pytest_plugins = ["fakes.machine"]

GPUS = [Gpu(f"0000:1{n}:00.0", minor=n) for n in range(3)]
LOST = GPUS[1].bus_id
ONE_LOST = [dataclasses.replace(gpu, lost=gpu.bus_id == LOST) for gpu in GPUS]
OTHERS = [GPUS[0], GPUS[2]]
DEVICE = f"sys/bus/pci/devices/{LOST}"
INFORMATION = f"proc/driver/nvidia/gpus/{LOST}/information"


def drop_from_cuda_alone(machine):
    libcuda(machine.install(gpus=GPUS) / f"{LIBDIR}/libcuda.so.{VERSION}", OTHERS)


LOSSES = {
    "not-started": lambda machine: None,
    "off-bus": lambda machine: machine.fall_off_bus(LOST),
    "removed": lambda machine: machine.remove(DEVICE),
    "unbound": lambda machine: (machine.add_pci_device(LOST),
                                machine.remove(f"proc/driver/nvidia/gpus/{LOST}")),
    "not-in-cuda": drop_from_cuda_alone,
}

ASIDES = {
    "guests": lambda machine: machine.add_pci_device(LOST, driver="pciback"),
    "virtual-function": lambda machine: (link(machine / DEVICE / "physfn", f"../{GPUS[0].bus_id}"),
                                         machine.fall_off_bus(LOST)),
    "excluded": lambda machine: write(machine / INFORMATION, "GPU Excluded:\t Yes\n"),
}


@pytest.fixture
def ask(cudaq, machine):
    def ask(*words, status, user=None, **env):
        return cudaq.json(*words, wrapper=machine.wrapper + (as_user(user) if user else []),
                          env=env, status=status)

    return ask


def statuses(result):
    return {check["id"]: check["status"] for check in result["checks"]}


@pytest.mark.parametrize("reason", LOSSES)
def test_a_lost_gpu_is_named_everywhere(cudaq, ask, machine, reason):
    LOSSES[reason](machine.install(gpus=ONE_LOST))
    result = ask("driver", status=1)
    assert (result["state"], result["cause"]) == ("ok", "gpu-lost")
    assert result["lost_gpus"] == [{"pci_bus_id": LOST, "reason": reason}]
    assert [gpu["pci_bus_id"] for gpu in result["devices"]] == [gpu.bus_id for gpu in OTHERS]
    assert LOST in ask("check", status=1)["checks"][0]["message"]
    [finding] = [found for found in ask("doctor", status=1)["findings"]
                 if found["severity"] == "error"]
    assert finding["id"] == "gpu-lost" and LOST in finding["message"]

    assert check_metrics(cudaq("metrics", wrapper=machine.wrapper).stdout).items() >= {
        "cudaq_lost_gpus": 1, "cudaq_usable_gpus": 2,
        f'cudaq_lost_gpu_info{{pci_bus_id="{LOST}",reason="{reason}"}}': 1}.items()
    labels = cudaq("labels", wrapper=machine.wrapper).stdout
    assert "/gpu.lost=1\n" in labels and f"/gpu.lost.0000-11-00.0={reason}\n" in labels
    assert f"lost            {LOST}, {reason}\n" in cudaq("driver", wrapper=machine.wrapper).stdout


@pytest.mark.parametrize("reason", ASIDES)
def test_a_gpu_that_is_set_aside_is_neither_lost_nor_unusable(cudaq, ask, machine, reason):
    ASIDES[reason](machine.install(gpus=ONE_LOST))
    assert [gpu["set_aside"] for gpu in ask("driver", status=0)["pci_gpus"]] == [None, reason, None]
    assert LOST not in str(ask("doctor", status=0)["findings"])
    assert check_metrics(cudaq("metrics", wrapper=machine.wrapper).stdout).items() >= {
        "cudaq_lost_gpus": 0, "cudaq_unusable_gpus": 0,
        f'cudaq_set_aside_gpus{{reason="{reason}"}}': 1}.items()


@pytest.mark.parametrize("reason", ["guests", "excluded"])
def test_the_only_gpu_is_set_aside(ask, machine, reason):
    ASIDES[reason](machine.install(gpus=ONE_LOST[1:2]))
    assert ask("driver", status=1)["cause"] == "gpus-reserved"


HIDINGS = {
    "a container without its node": lambda machine: machine.remove("dev/nvidia1"),
    "a container without its entry in /proc": lambda machine: machine.remove(
        "dev/nvidia1", f"proc/driver/nvidia/gpus/{LOST}"),
    "a node that is refused": lambda machine: (machine / "dev/nvidia1").chmod(0o600),
    "another driver": lambda machine: machine.add_pci_device(LOST, driver="nouveau"),
    "driver_override": lambda machine: (machine.add_pci_device(LOST),
                                        write(machine / DEVICE / "driver_override", "none\n")),
    "MIG": lambda machine: machine.install(gpus=[
        dataclasses.replace(gpu, mig=[]) if gpu.bus_id == LOST else gpu for gpu in GPUS]),
    "a GPU that sleeps": lambda machine: (machine.install(gpus=GPUS).fall_off_bus(LOST),
                                          machine.set_power("suspended")),
}


@pytest.mark.parametrize("name", HIDINGS)
def test_a_hidden_gpu_is_not_lost(ask, machine, name):
    HIDINGS[name](machine.install(gpus=ONE_LOST))
    assert ask("driver", status=0, user=NOBODY)["lost_gpus"] == []
    assert statuses(ask("check", status=0, user=NOBODY)) == {"driver": "pass"}


def test_a_job_that_has_its_gpus_is_only_warned(ask, machine):
    machine.install(gpus=ONE_LOST).fall_off_bus(LOST)
    assert statuses(ask("check", status=0, CUDA_VISIBLE_DEVICES="0")) == {"driver": "warning"}
    assert statuses(ask("check", status=1, CUDA_VISIBLE_DEVICES="0,1,2")) == {"driver": "fail"}
    assert statuses(ask("check", "--gpus", 2, status=0)) == {"driver": "warning", "gpus": "pass"}
    failed = ask("check", "--gpus", 3, status=1)["checks"][1]
    assert (failed["finding"], failed["message"]) == (
        "too-few-gpus", f"2 GPUs are usable, and 3 are needed. Lost: {LOST}.")


def test_gpus_are_counted_as_the_caller_sees_them(cudaq, ask, machine):
    machine.install(gpus=GPUS)
    assert statuses(ask("check", "--gpus", 3, status=0)) == {"driver": "pass", "gpus": "pass"}
    assert "CUDA_VISIBLE_DEVICES is 2" in ask(
        "check", "--gpus", 2, status=1, CUDA_VISIBLE_DEVICES="2")["checks"][1]["message"]
    for count in ("0", "-1", "many"):
        assert "gpus" in cudaq("check", f"--gpus={count}", status=2).stderr


def test_hidden_gpus_do_not_count_without_a_probe_either(ask, machine):
    write(machine.install(gpus=GPUS) / "etc/cudaq/cudaqd.conf", "[driver]\nprobe = off\n")
    for visible, status in (("0,2", 0), ("0", 1)):
        result = ask("check", "--gpus", 2, status=status, CUDA_VISIBLE_DEVICES=visible)
        assert result["driver"]["state"] == "not_probed"


def test_a_gpu_off_the_bus_explains_a_failure_of_all(ask, machine):
    machine.install(gpus=GPUS, cuInit=999).fall_off_bus(LOST)
    result = ask("driver", status=1)
    assert (result["state"], result["cause"]) == ("init_failed", "gpu-lost")
    assert LOST in result["message"] and "999" in result["message"]


def test_explain_confirms_a_lost_gpu(ask, machine):
    machine.install(gpus=ONE_LOST)
    findings = ask("explain", "GPU has fallen off the bus.", status=0)["findings"]
    assert [found["id"] for found in findings if found["confirmed"]] == ["gpu-lost"]


def test_the_daemon_notices_a_gpu_that_falls_off_and_remembers_it(start_daemon, machine):
    daemon = start_daemon(wrapper=machine.install(gpus=GPUS).wrapper)
    assert daemon.call("driver")["lost_gpus"] == []
    machine.fall_off_bus(LOST)
    assert wait_for(lambda: daemon.call("driver")["lost_gpus"])[0]["reason"] == "off-bus"
    assert daemon.status()["probes"] == 2

    machine.gpus = OTHERS
    machine.install_libraries(VERSION)
    machine.remove(DEVICE, f"proc/driver/nvidia/gpus/{LOST}")
    for refresh in (False, True):
        assert daemon.call("driver", refresh=refresh)["lost_gpus"] == [
            {"pci_bus_id": LOST, "reason": "removed"}]
    machine.install(gpus=GPUS)
    assert daemon.call("driver")["lost_gpus"] == []


@pytest.mark.parametrize("gpus, age, repeats", [(ONE_LOST, 0, False), (ONE_LOST, 600, True),
                                                (GPUS, 600, False)])
def test_the_daemon_asks_again_for_a_gpu_that_a_reset_may_bring_back(cudaq, machine, gpus, age,
                                                                     repeats):
    """The worker gets its jobs from this test, which can make the last probe an old one."""
    def work(**job):
        worker = next(cudaq.prefix.glob("lib*/**/cudaq-worker"))
        line = json.dumps({"method": "driver", "params": {}, **job}) + "\n"
        return json.loads(machine.run(worker, input=line, text=True, capture_output=True).stdout)

    machine.install(gpus=gpus)
    record = work()["probe"]
    reply = work(daemon={"config": ""}, probe={**record, "time": record["time"] - age})
    assert ("needs_probe" in reply) == repeats and reply["result"]["state"] == "ok"


def test_files_alone_show_a_lost_gpu(cudaq, tmp):
    tree = DriverTree(tmp / "root", GPUS).install()
    tree.fall_off_bus(LOST)
    result = cudaq.json("driver", root=tree.root, status=1)
    assert (result["state"], result["cause"]) == ("not_probed", "gpu-lost")
    assert [gpu["index"] for gpu in result["devices"]] == [0, 2]

    for gpu in OTHERS:
        tree.fall_off_bus(gpu.bus_id)
    assert len(cudaq.json("driver", root=tree.root, status=1)["lost_gpus"]) == 3
    tree.remove("sys/bus/pci/devices/0000:1*", "proc/driver/nvidia/gpus")
    assert cudaq.json("driver", root=tree.root, status=1)["cause"] == "gpu-gone"
    assert "driver.usable=false" in cudaq("labels", root=tree.root).stdout


def test_brands_are_in_the_result_and_the_metrics(cudaq, ask, machine):
    machine.install(gpus=[*OTHERS, dataclasses.replace(GPUS[1], brand="later", capability="8.9")])
    assert [gpu["brand"] for gpu in ask("driver", status=0)["devices"]] == [
        "nvidia", "unknown", "nvidia"]
    assert ask("check", "--require", "brand=unknown brand=nvidia", status=0)["ok"]
    assert check_metrics(cudaq("metrics", wrapper=machine.wrapper).stdout).items() >= {
        'cudaq_usable_gpus_by_kind{brand="nvidia",compute_capability="9.0"}': 2,
        'cudaq_usable_gpus_by_kind{brand="unknown",compute_capability="8.9"}': 1}.items()
