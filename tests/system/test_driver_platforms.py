"""Hosts that look like another kind, and failures that look like the driver's own."""
import dataclasses
import resource

import pytest

from fakes import driver, elf
from fakes.driver import LIBDIR, TWO_GPUS, VERSION, DriverTree, Gpu
from harness import NOBODY, as_user, write
from harness.monitoring import parse_metrics

pytest_plugins = ["fakes.machine"]

TEGRA = "etc/nv_tegra_release"
LIBCUDA = f"{LIBDIR}/libcuda.so.{VERSION}"


@pytest.fixture
def ask(cudaq, machine):
    return lambda *words, **options: cudaq.json(*words, wrapper=machine.wrapper, **options)


def test_a_tegra_with_only_discrete_gpus_has_the_usual_driver(cudaq, tmp):
    tree = DriverTree(tmp / "root", TWO_GPUS)
    write(tree / TEGRA, "# R36 (release)\n")
    tree.plug_gpus(driver=None)
    result = cudaq.json("driver", root=tree.root, status=1)
    assert result["platform"] == "linux" and "l4t" not in result["fix"]
    granted = cudaq("mounts", "--json", "--devices=0", root=tree.install().root, status=0).stdout
    assert "/dev/nvidia1" in granted and "/dev/nvidia0" not in granted
    tree.make_node("nvhost-gpu")
    assert cudaq.json("driver", root=tree.root)["platform"] == "jetson"


def test_thor_keeps_the_gpu_that_one_process_cannot_list_with_the_other(cudaq, ask, machine):
    gpus = [Gpu("0000:01:00.0", name="NVIDIA Thor", device_id=0x2b00), Gpu("0004:01:00.0", 1)]
    write(machine.install(gpus=gpus) / TEGRA, "# R38 (release)\n")
    driver.libcuda(machine / LIBCUDA, gpus[:1])
    result = ask("driver", status=0)
    assert (result["platform"], len(result["devices"])) == ("jetson", 2)
    assert ask("mounts", "--devices=1", status=0)["ok"]
    metrics = parse_metrics(cudaq("metrics", wrapper=machine.wrapper).stdout)
    assert metrics["cudaq_unusable_gpus"] == 0


def test_orin_goes_by_the_bare_uuid_that_nvml_gives(ask, machine):
    orin = Gpu(name="Orin (nvgpu)")
    write(machine.install(gpus=[dataclasses.replace(orin, integrated=True)]) / TEGRA)
    machine.remove(f"sys/bus/pci/devices/{orin.bus_id}")
    bare = orin.uuid.removeprefix("GPU-")
    assert [(gpu["uuid"], gpu["brand"]) for gpu in ask("driver", status=0)["devices"]] == [
        (bare, "nvidia")]
    assert ask("mounts", f"--devices={bare}", status=0)["ok"]


def test_wsl_with_a_gpu_of_another_vendor(ask, machine):
    machine.make_node("dxg")
    elf.library(machine / "usr/lib/wsl/lib/libdxcore.so")
    result = ask("driver", status=1)
    assert (result["state"], result["cause"]) == ("no_gpu", "no-gpu")
    assert "installed in Windows" in result["message"] and ask("doctor", status=0)["ok"]
    write(machine / "usr/lib/wsl/drivers/nv_dispi.inf_1/libcuda.so.1.1")
    assert ask("driver", status=1)["state"] == "no_library"


@pytest.mark.parametrize("system", ["arch", "rhel"])
def test_a_gpu_before_turing_is_not_given_the_open_module(cudaq, tmp, system):
    tree = DriverTree(tmp / "root", [Gpu(device_id=0x1db4)])
    write(tree / "etc/os-release", f"ID={system}\n")
    tree.plug_gpus(driver=None)
    fix = cudaq.json("driver", root=tree.root, status=1)["fix"]
    assert "580" in fix and "nvidia-open" not in fix


def test_802_has_two_causes(ask, machine):
    machine.install(cuInit=802)
    result = ask("driver", status=1)
    assert "Fabric Manager" in result["message"] and "confidential" in result["message"]
    assert result["fix"].index("conf-compute -grs") < result["fix"].index("fabricmanager")
    machine.add_pci_device("0000:07:00.0", pci_class="0x068000")
    fix = ask("driver", status=1)["fix"]
    assert fix.index("fabricmanager") < fix.index("conf-compute -grs")


@pytest.mark.unsanitized
@pytest.mark.parametrize("command", ["driver", "check"])
@pytest.mark.parametrize("hard", [False, True])
@pytest.mark.parametrize("stage", ["dlopen", "cuInit"])
def test_a_limit_on_address_space_is_not_blamed_on_the_driver(cudaq, machine, command, hard, stage):
    machine.install(**{f"limit_{resource.RLIMIT_AS}" if stage == "cuInit" else "room": 1 << 30})
    result = cudaq.json(command, status=1, wrapper=[
        *machine.wrapper, "/usr/bin/prlimit", f"--as={1 << 29}{'' if hard else ':'}",
        *as_user(NOBODY)])
    result = result.get("driver", result)
    assert "address space" in result["message"] and "ulimit -v" in result["fix"]
    assert result["cause"] == "limit-too-low"
