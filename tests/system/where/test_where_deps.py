"""--deps: all that must be loaded first, in order."""
import subprocess
import sys

import pytest

from fakes import elf, layouts
from harness.tree import LIBDIR, warnings_of

MATH = ["cusolver", "cusparse", "cublas", "nvjitlink"]


def names(result):
    return [item["name"] for item in result["items"] if item["path"]]


@pytest.mark.parametrize("cuda, expected", [
    (11, ["cublasLt", "cublas", "cusolver"]),
    (12, ["nvJitLink", "cusparse", "cublasLt", "cublas", "cusolver"])])
def test_the_order_loads(cudaq, tmp, cuda, expected):
    site = layouts.venv(tmp / "venv")
    for package in MATH[:3 if cuda == 11 else 4]:
        layouts.wheel(site, package, cuda)
    needed = [layouts.soname_of(name, cuda) for name in expected[:-1]]
    layouts.library(site / "nvidia/cusolver/lib", "cusolver", cuda, plain=True, needed=needed)

    result = cudaq.json("where", "--deps", "cusolver", env={"VIRTUAL_ENV": tmp / "venv"})
    assert [item["name"] for item in result["items"]] == expected
    subprocess.run([sys.executable, "-c", "import ctypes, sys; [*map(ctypes.CDLL, sys.argv[1:])]",
                    *(item["path"] for item in result["items"])], check=True)


def test_each_item_comes_once_and_is_marked(tree):
    layouts.toolkit(tree / "usr/local/cuda", 13, [*MATH, "cufft"])
    items = tree.where("--deps", "cufft", "cusolver", "cublas", "cublas")["items"]
    assert [(item["name"], item["needed_by"], item["optional"], bool(item["path"]))
            for item in items] == [
        ("nvJitLink", "cusolver", False, True), ("nvrtc", "cufft", True, False),
        ("cufft", None, False, True), ("cusparse", "cusolver", False, True),
        ("cublasLt", "cusolver", False, True), ("cublas", None, False, True),
        ("cusolver", None, False, True)]
    assert len(tree.run("where", "--deps", "cufft", status=0).stdout.splitlines()) == 2


def test_a_missing_dependency_is_a_miss(tree):
    layouts.wheel(layouts.venv(tree / "venv"), "cusparse", 12)
    layouts.toolkit(tree / "usr/local/cuda", 13, ["nvjitlink"])
    done = tree.run("where", "--deps", "cusparse", VIRTUAL_ENV="/venv", status=1)
    for text in ("libnvJitLink.so.12, which cusparse needs", "libnvJitLink.so.13 is for CUDA 13",
                 "pip install nvidia-nvjitlink-cu12"):
        assert text in done.stderr


def test_what_a_file_names_counts_beyond_the_catalog(tree):
    layouts.library(tree / "lib64", "nccl", 12,
                    needed=["libcudart.so.12", "libcuda.so.1", "libc.so.6"])
    layouts.library(tree / "lib64", "cudart", 12, needed=["libnccl.so.2"])
    layouts.library(tree / "lib64", "cudart", 13)
    assert tree.paths("--deps", "nccl", LD_LIBRARY_PATH="/lib64") == [
        "/lib64/libcudart.so.12", "/lib64/libnccl.so.2"]


def test_the_parents_own_installation_goes_first(tree):
    layouts.wheel(layouts.venv(tree / "venv"), "nvjitlink", 12, "12.1.105")
    layouts.toolkit(tree / "usr/local/cuda", 12, MATH)
    assert tree.paths("--deps", "cusparse", VIRTUAL_ENV="/venv") == [
        "/usr/local/cuda/lib64/libnvJitLink.so.12", "/usr/local/cuda/lib64/libcusparse.so.12"]

    (tree / "usr/local/cuda/lib64/libnvJitLink.so.12").resolve().unlink()
    assert tree.where("--deps", "cusparse", VIRTUAL_ENV="/venv")["items"][0]["found_via"] == "wheel"


def test_nvjitlink_too_old(tree):
    site = layouts.venv(tree / "venv")
    layouts.wheel(site, "cusparse", 12)
    layouts.wheel(site, "nvjitlink", 12, "12.9.86")
    layouts.library(tree / "hpc/lib64", "nvJitLink", 12)
    result = tree.where("--deps", "cusparse", VIRTUAL_ENV="/venv", LD_LIBRARY_PATH="/hpc/lib64")
    item = result["items"][0]
    assert (item["version"], item["loader_path"]) == ("12.9.86", "/hpc/lib64/libnvJitLink.so.12")


def test_nvrtc_gets_the_builtins_of_its_own_minor(tree):
    layouts.library(tree / "d", "nvrtc", 12)
    layouts.library(tree / "d", "nvrtc-builtins", 12, "12.6.85")
    assert names(tree.where("--deps", "nvrtc", CUDA_HOME="/d")) == ["nvrtc"]
    assert "missing-part" in warnings_of(tree.where("--deps", "nvrtc", CUDA_HOME="/d"))

    layouts.library(tree / "d", "nvrtc-builtins", 12)
    assert tree.paths("--deps", "nvrtc", CUDA_HOME="/d") == [
        "/d/libnvrtc-builtins.so.12.4", "/d/libnvrtc.so.12"]


def test_nvrtc_of_unknown_version_takes_only_the_builtins_beside_it(tree):
    layouts.library(tree / "d", "nvrtc", 12, plain=True)
    layouts.library(tree / LIBDIR, "nvrtc-builtins", 12, "12.6.85")
    assert names(tree.where("--deps", "nvrtc", CUDA_HOME="/d")) == ["nvrtc"]
    layouts.library(tree / "d", "nvrtc-builtins", 12, plain=True)
    assert tree.paths("--deps", "nvrtc", CUDA_HOME="/d")[0] == "/d/libnvrtc-builtins.so.12.4"


def test_cudnn_takes_no_part_from_another_release(tree):
    site = layouts.venv(tree / "venv")
    layouts.wheel(site, "cudnn", 12, "9.20.0.48")
    layouts.wheel(site, "cublas", 12)
    expected = ["cublasLt", "cudnn_graph", "cudnn_ops", "cudnn"]
    result = tree.where("--deps", "cudnn", VIRTUAL_ENV="/venv")
    assert (names(result), result["warnings"]) == (expected, [])

    foreign = "libcudnn_engines_tensor_ir.so.9"
    elf.library(tree / LIBDIR / f"{foreign}.23.0", foreign)
    (tree / LIBDIR / foreign).symlink_to(f"{foreign}.23.0")
    result = tree.where("--deps", "cudnn", VIRTUAL_ENV="/venv")
    assert names(result) == expected
    assert f"/{foreign} (9.23.0)" in warnings_of(result)["foreign-part"]["message"]


def test_cudnn_8_has_other_parts_than_9(tree):
    for name in ("cudnn", "cudnn_graph"):
        layouts.library(tree / LIBDIR, name, 12)
    hint = tree.item("--cuda=12", "libcudnn_ops_infer.so.8")["hint"]
    assert "part of cudnn 8" in hint and "libcudnn.so.9 is version 9" in hint
    assert "nvidia-cudnn-cu12==8.*" in hint and "link" not in hint
    assert "libcudnn.so.9 is not libcudnn.so.8" in tree.item("libcudnn.so.8")["hint"]

    layouts.library(tree / LIBDIR, "cudnn", 12, "8.9.7")
    elf.library(tree / LIBDIR / "libcudnn_ops_infer.so.8", "libcudnn_ops_infer.so.8")
    assert names(tree.where("--deps", "libcudnn.so.8")) == ["cudnn_ops_infer", "cudnn"]
    assert names(tree.where("--deps", "cudnn")) == ["cudnn_graph", "cudnn"]


def test_under_cuda_any_a_dependency_still_follows_its_parent(tree):
    layouts.toolkit(tree / "usr/local/cuda", 13, ["nvrtc"])
    layouts.toolkit(tree / "opt/cuda", 12, ["nvrtc"])
    layouts.wheel(layouts.venv(tree / "venv"), "cufft", 12)
    items = tree.where("--deps", "--cuda=any", "cufft", VIRTUAL_ENV="/venv")["items"]
    assert [(item["name"], item["cuda"]) for item in items if item["path"]] == [
        ("nvrtc-builtins", 12), ("nvrtc", 12), ("cufft", 12)]


def test_a_file_is_taken_as_it_is(tmp, daemon):
    def ask(path):
        result = daemon.call("where", file=path, deps=True, env={"CUDA_HOME": tmp / "other"})
        return result["cuda"], [(item["name"], item["path"]) for item in result["items"]]

    layouts.toolkit(tmp / "other", 13)
    own = layouts.toolkit(tmp / "own", 12) / "lib64"
    assert ask(own / "libcublas.so") == (
        12, [("cublasLt", f"{own}/libcublasLt.so.12"), ("cublas", f"{own}/libcublas.so")])

    name = "libcudart-1a2b3c4d.so.11.0"
    renamed = elf.library(tmp / "a.libs" / name, name, exports=["cudaRuntimeGetVersion"])
    assert ask(renamed) == (11, [("cudart", str(renamed))])
    for other in (name, "libcudart_stub.so", "libz.so.1"):
        assert ask(elf.library(tmp / "b.libs" / other, other))[1] == []
    assert ask(tmp / "nothing")[1] == []
