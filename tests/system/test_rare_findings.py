"""Findings that the tests of their commands do not ask for by id."""
import pytest

from fakes import elf, fatbin, layouts
from fakes.containers import make_image
from fakes.driver import LIBDIR, TWO_GPUS, VERSION, DriverTree
from harness import NOBODY, as_user, write
from harness.tree import Tree, warnings_of

pytest_plugins = ["fakes.machine", "fakes.patient"]


@pytest.fixture
def files(cudaq, tmp):
    """A tree with no driver."""
    return Tree(cudaq, tmp / "files")


def check_of(result, finding):
    [check] = [check for check in result["checks"] if check["finding"] == finding]
    return check


def test_a_driver_that_the_user_may_not_read(cudaq, doctor, machine):
    (machine / LIBDIR / f"libcuda.so.{VERSION}").chmod(0o600)
    wrapper = machine.wrapper + as_user(NOBODY)
    check = check_of(cudaq.json("check", wrapper=wrapper, status=1), "unreadable-driver")
    [action] = check["actions"]
    assert action["root"] and action["argv"][:2] == ["chmod", "a+r"]
    machine.run(*action["argv"])
    cudaq("check", wrapper=wrapper, status=0)


def test_a_gpu_that_left_the_bus(doctor, machine):
    machine.install(cuInit=100)
    machine.remove("sys/bus/pci/devices/0000:3b*")
    doctor.finds("error", "gpu-gone", says=["PCI bus"], fix="dmesg")


def test_a_release_where_there_is_no_driver(files):
    check = check_of(files.json("check", "--cuda=12.4"), "cuda-not-served")
    assert check["status"] == "fail" and "needs a working driver" in check["fix"]


def test_kernels_of_which_only_some_fit(files):
    elf.library(files / "lib.so", sections=fatbin.sections("sm_80 sm_90", "sm_80"))
    [finding] = files.json("inspect", "/lib.so", "--arch=9.0")["findings"]
    assert (finding["id"], finding["severity"]) == ("some-kernels-missing", "note")
    assert "1 of the 2" in finding["message"]
    assert files.json("inspect", "/lib.so", "--arch=8.0")["findings"] == []


def test_the_loader_stops_at_a_stub(files):
    elf.library(files / "stubs/libcublas.so.12", "libcublas.so.12")
    layouts.library(files / "good", "cublas", 12)
    result = files.where("--loader", "libcublas.so.12", LD_LIBRARY_PATH="/stubs:/good")
    assert warnings_of(result)["unusable-library"]["paths"] == ["/stubs/libcublas.so.12"]


def test_an_image_with_a_directory_where_a_file_is_mounted(cudaq, tree):
    image = make_image(tree / "image")
    cudaq("check", "--image=/image", root=tree.root, status=0)
    (image / "usr/lib/libcuda.so.1").mkdir(parents=True)
    cudaq("check", "--image=/image", root=tree.root, status=0)
    result = cudaq.json("check", "--image=/image", "--cdi", root=tree.root, status=1)
    assert "is a directory" in check_of(result, "image-mount-point")["message"]


def test_a_jetson_without_lists_or_isolation(cudaq, tmp):
    tree = DriverTree(tmp / "root", TWO_GPUS).install()
    tree.make_node("nvhost-gpu")
    write(tree / "etc/nv_tegra_release", "# R36 (release), REVISION: 4.0\n")
    assert set(warnings_of(cudaq.json("mounts", root=tree.root))) == {"no-tegra-lists"}
    assert "no-isolation" in warnings_of(cudaq.json("mounts", "--devices=0", root=tree.root))


def test_a_spec_that_the_user_may_not_read(cudaq, tree, as_root):
    write(tree / "etc/cdi/nvidia.json", "{}", 0o600)
    result = cudaq.json("cdi", "--verify=/etc/cdi", root=tree.root, wrapper=as_user(NOBODY))
    [problem] = result["problems"]
    assert (problem["id"], problem["path"]) == ("cdi-unreadable", "/etc/cdi/nvidia.json")
