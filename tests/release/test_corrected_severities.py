"""Errors of the first release that were not earned, and are now warnings.

Each function makes the machine of one correction, and returns the id that it corrects. Nothing else
in the doctor's answer may differ there.
"""
import pytest

from fakes import driver, elf
from fakes.driver import LIBDIR
from harness import link
from release.pinned import compare, machines

pytest_plugins = ["fakes.machine"]
pytestmark = pytest.mark.unsanitized


def stub_under_the_bare_name(machine):
    """PyTorch, JAX, CuPy and Triton open libcuda.so.1, and run."""
    driver.stub(machine / "opt/stubs/libcuda.so")
    machine.write_cache("/opt/stubs", LIBDIR)
    return "stub-driver"


def stub_on_a_machine_without_a_gpu(machine):
    """A machine that only builds links with the stub, and no program loses a GPU by it."""
    machine.remove(*machines.KERNEL, *machines.LIBRARIES, machines.CARD)
    machines.stub_first(machine)
    return "stub-driver"


def linux_driver_under_the_bare_name_in_wsl(machine):
    """Programs that open libcuda.so.1 get the library of Windows, and run."""
    machines.wsl2(machine)
    link(machine / LIBDIR / "libcuda.so",
         driver.libcuda(machine / LIBDIR / "libcuda.so.510.47.03").name)
    elf.ld_so_cache(machine / "etc/ld.so.cache", [("libcuda.so.1", "/usr/lib/wsl/lib/libcuda.so.1"),
                                                  ("libcuda.so", f"{LIBDIR}/libcuda.so")])
    return "wsl-native-driver"


@pytest.mark.parametrize("correction", [stub_under_the_bare_name, stub_on_a_machine_without_a_gpu,
                                        linux_driver_under_the_bare_name_in_wsl])
def test_error_is_now_a_warning(release, cudaq, host, correction):
    name = correction(host)
    old = compare.read_output(
        ["doctor", "--json"], release("doctor", "--json", wrapper=host.wrapper, status=1).stdout)
    new = cudaq.json("doctor", wrapper=host.wrapper, status=0)
    assert sorted(compare.differences(old, new, release.ids)) == [
        f"result.findings[{name}].severity was 'error', and is 'warning'",
        "result.ok was False, and is True"]


def test_a_lost_gpu_is_no_longer_passed_over(release, cudaq, host):
    """This correction goes the other way: the first release called such a host healthy."""
    host.install(gpus=[driver.Gpu(lost=True), driver.Gpu("0000:5e:00.0", minor=1)])
    old = compare.read_output(
        ["driver", "--json"], release("driver", "--json", wrapper=host.wrapper, status=0).stdout)
    new = cudaq.json("driver", wrapper=host.wrapper, status=1)
    assert list(compare.differences(old, new, release.ids)) == [
        "result.cause was None, and is 'gpu-lost'"]
    compare.check_same_answers(release, cudaq, ["mounts --json", "metrics", "labels"],
                               wrapper=host.wrapper)
