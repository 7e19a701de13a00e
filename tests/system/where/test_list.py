"""cudaq list."""
import pytest

from fakes import elf, layouts
from harness.tree import LIBDIR, warnings_of

SITE = "/venv/lib/python3.12/site-packages"


@pytest.fixture
def machine(tree):
    layouts.wheel(layouts.venv(tree / "venv"), "cudart", 12)
    layouts.conda(tree / "conda", 11, ["cublas"])
    layouts.toolkit(tree / "usr/local/cuda-13.0", 13)
    (tree / "usr/local/cuda").symlink_to("cuda-13.0")
    elf.library(tree / LIBDIR / "libcuda.so.1", "libcuda.so.1")
    return tree


def installations(tree, *arguments):
    result = tree.json("list", *arguments, VIRTUAL_ENV="/venv", CONDA_PREFIX="/conda")
    return result["installations"]


def test_installations_in_search_order(machine):
    found = installations(machine)
    assert [(one["type"], one["path"], one["version"], one["cuda"]) for one in found] == [
        ("wheels", SITE, "12.4", 12), ("conda", "/conda", "11.8", 11),
        ("system", "/usr", None, None),
        ("toolkit", "/usr/local/cuda-13.0", "13.0.1", 13)]
    assert [(part["name"], part["kind"], part["version"]) for part in found[1]["components"]] == [
        ("cublas", "library", "11.11.3.6"), ("cublasLt", "library", "11.11.3.6"),
        ("cublas", "header", "11.11.3.6"), ("cuda", "root", "11.8")]


def test_filters(machine):
    assert [one["type"] for one in installations(machine, "--cuda=12")] == ["wheels", "system"]
    (toolkit,) = installations(machine, "--kind=program")
    assert [part["name"] for part in toolkit["components"]] == ["nvcc", "ptxas"]
    machine.run("list", "--kind=fish", status=2)


def test_text(machine):
    done = machine.run("list", "--kind=library", "--python=/venv", "--cuda=12", status=0)
    assert done.stdout == (
        f"{SITE}  wheels, CUDA 12.4\n"
        "  cudart  library  12.4.127  nvidia/cuda_runtime/lib/libcudart.so.12\n\n"
        "/usr  system\n"
        f"  cuda  library  -  {LIBDIR[4:]}/libcuda.so.1\n")


@pytest.mark.parametrize("name, kind, file", [
    ("nvcc", "program", "bin/nvcc"), ("device", "bitcode", "nvvm/libdevice/libdevice.10.bc"),
    ("cudadevrt", "static", "lib64/libcudadevrt.a")])
def test_an_empty_file_is_left_out_with_a_warning(tree, name, kind, file):
    layouts.toolkit(tree / "opt/cuda", 13)
    empty = layouts.toolkit(tree / "usr/local/cuda", 12) / file
    empty.write_text("")

    result = tree.json("list", f"--kind={kind}")
    assert [part["path"] for one in result["installations"] for part in one["components"]
            if part["name"] == name] == [f"/opt/cuda/{file}"]
    assert warnings_of(result)["empty-file"]["message"] == (
        f"{tree.inside(empty.resolve())} is empty, and is left out.")
    assert tree.json("list", "--cuda=13")["warnings"] == []


def test_a_wheels_copies_of_one_library_are_listed_once(tree):
    site = layouts.venv(tree / "venv")
    for ending in ("", ".3", ".3.9.1"):
        elf.library(site / f"nvidia/nvshmem/lib/libnvshmem_host.so{ending}", "libnvshmem_host.so.3")
    for ending in "89":
        elf.library(site / f"nvidia/cudnn/lib/libcudnn.so.{ending}", f"libcudnn.so.{ending}")
    (wheels,) = installations(tree)
    assert [part["path"] for part in wheels["components"]] == [
        f"{SITE}/nvidia/{path}" for path in ("cudnn/lib/libcudnn.so.9", "cudnn/lib/libcudnn.so.8",
                                             "nvshmem/lib/libnvshmem_host.so.3")]


def test_nothing_installed(tree):
    done = tree.run("list", status=1)
    assert done.stdout == "" and "nothing was found" in done.stderr
