"""Which of several sound copies is given, and what is said when it may not be the expected one."""
import json

import pytest

from fakes import elf, layouts
from harness import link, write
from harness.tree import LIBDIR, warnings_of

BUILD_INPUTS = ("nvcc", "libdevice", "cuda_runtime.h", "cudadevrt", "toolkit")


def toolkit_of(tree, release):
    prefix = layouts.toolkit(tree / f"usr/local/cuda-{release}", 12, ["cudart"],
                             version=f"{release}.1")
    write(prefix / "version.json", json.dumps({"cuda": {"version": f"{release}.0"}}))
    return prefix


@pytest.fixture
def minors(tree):
    for release in ("12.4", "12.6", "12.8"):
        toolkit_of(tree, release)
    link(tree / "usr/local/cuda", "cuda-12.4")
    return tree


@pytest.fixture(params=["VIRTUAL_ENV", "CONDA_PREFIX"])
def only_nccl_12(request, tree):
    layouts.toolkit(tree / "usr/local/cuda", 13)
    if request.param == "VIRTUAL_ENV":
        layouts.wheel(layouts.venv(tree / "env"), "nccl", 12)
    else:
        layouts.conda(tree / "env", 12, ["nccl"])
    return {request.param: "/env"}


def test_an_environments_add_on_is_never_passed_over_in_silence(tree, only_nccl_12):
    result = tree.where("nccl", **only_nccl_12)
    own = result["items"][0]["path"]
    assert own.startswith("/env/") and (result["cuda"], result["warnings"]) == (12, [])

    layouts.library(tree / LIBDIR, "nccl", 13)
    for extra in ({}, {"CUDA_HOME": "/usr/local/cuda"}):
        result = tree.where("nccl", **only_nccl_12, **extra)
        warning = warnings_of(result)["environment-passed-over"]
        assert result["cuda"] == 13 and own in warning["message"] and "--cuda 12" in warning["fix"]
    assert tree.path("--cuda=12", "nccl", **only_nccl_12) == own
    assert tree.where("--cuda=13", "nccl", **only_nccl_12)["warnings"] == []


def test_with_no_names_the_environments_add_ons_choose(tree, only_nccl_12):
    layouts.library(tree / LIBDIR, "nccl", 13)
    result = tree.json("env", **only_nccl_12)
    assert result["cuda"] == 12 and result["variables"]["LD_LIBRARY_PATH"].startswith("/env/")
    assert tree.json("env", CUDA_HOME="/usr/local/cuda", **only_nccl_12)["cuda"] == 13


def test_a_soname_sets_the_major_for_every_kind(tree):
    for cuda in (12, 13):
        write(layouts.toolkit(tree / f"usr/local/cuda-{cuda}", cuda) / "lib64/libcudart_static.a",
              "!<arch>\n")
    link(tree / "usr/local/cuda", "cuda-12")
    for kind in ("header", "static"):
        result = tree.where(f"--kind={kind}", "libcudart.so.13")
        assert result["cuda"] == 13 and "/cuda-13/" in result["items"][0]["path"]
    done = tree.run("where", "--kind=header", "--cuda=12", "libcudart.so.13", status=2)
    assert "libcudart.so.13 is for CUDA 13" in done.stderr


def test_an_add_ons_soname_chooses_its_headers(tree):
    for variable, major in (("CUDNN_PATH", 9), ("CUDA_HOME", 8)):
        write(tree / variable / "include/cudnn.h", "#pragma once\n")
        write(tree / variable / "include/cudnn_version.h",
              f"#define CUDNN_MAJOR {major}\n#define CUDNN_MINOR 1\n#define CUDNN_PATCHLEVEL 0\n")
    assert tree.path("--kind=header", "libcudnn.so.8", CUDNN_PATH="/CUDNN_PATH",
                     CUDA_HOME="/CUDA_HOME") == "/CUDA_HOME/include"


def test_separate_questions_give_one_set(tree):
    for cuda in (12, 13):
        layouts.toolkit(tree / f"usr/local/cuda-{cuda}", cuda)
    write(tree / "sys/module/nvidia/version", "550.90.07\n")
    for name in ("cublas", *BUILD_INPUTS):
        result = tree.where(name)
        assert result["items"][0]["path"].startswith("/usr/local/cuda-12")
        assert result["cuda_reason"] == "the highest that the driver supports"

    result = tree.where("ptxas", "nvcc", NVCC="/usr/local/cuda-13/bin/nvcc")
    assert (result["cuda"], result["warnings"]) == (13, [])
    (tree / "usr/local/cuda-12/bin/nvcc").unlink()
    result = tree.where("nvcc")
    assert (result["cuda"], result["warnings"]) == (13, [])


@pytest.mark.parametrize("name", ["cusparse", "cusolver"])
def test_a_soname_of_two_majors_gives_none(tree, name):
    layouts.library(tree / "lone", name, 12, needed=[])
    result = tree.where(name, LD_LIBRARY_PATH="/lone")
    assert result["items"][0]["path"].startswith("/lone/")
    assert (result["cuda"], result["cuda_reason"], result["items"][0]["cuda"]) == (None,) * 3
    assert tree.json("env", LD_LIBRARY_PATH="/lone")["cuda"] is None


def test_a_minor_chooses_among_the_machines_toolkits(minors):
    result = minors.where("--cuda=12.6", "--explain", "cudart", *BUILD_INPUTS)
    assert result["warnings"] == []
    for item in result["items"]:
        assert item["path"].startswith("/usr/local/cuda-12.6")
        assert "is from CUDA 12.4, not 12.6" in [step["reason"] for step in item["searched"]]


@pytest.mark.parametrize("cuda, env", [("12.1", {}), ("12.8", {"CUDA_HOME": "/usr/local/cuda"})])
def test_a_minor_that_is_not_met_is_a_warning(minors, cuda, env):
    result = minors.where(f"--cuda={cuda}", "nvcc", **env)
    assert result["items"][0]["path"] == "/usr/local/cuda/bin/nvcc"
    assert f"12.4, but --cuda asks for {cuda}" in warnings_of(result)["other-minor"]["message"]


def test_a_compiler_with_another_minors_files_is_a_warning(minors):
    nvcc = "/usr/local/cuda-12.8/bin/nvcc"
    warnings = minors.where("libdevice", "nvcc", "cuda_runtime.h", "cudart", NVCC=nvcc)["warnings"]
    assert [warning["message"] for warning in warnings] == [
        f"/usr/local/cuda/{path} is from CUDA 12.4, but {nvcc} is from 12.8."
        for path in ("nvvm/libdevice/libdevice.10.bc", "include")]
    assert minors.where(*BUILD_INPUTS, NVCC=nvcc, CUDA_HOME="/usr/local/cuda-12.8")[
        "warnings"] == []


@pytest.mark.parametrize("name, file", [
    ("nvcc", "bin/nvcc"), ("libdevice", "nvvm/libdevice/libdevice.10.bc"),
    ("cudadevrt", "lib64/libcudadevrt.a")])
def test_an_empty_file_is_a_last_resort(tree, name, file):
    (layouts.toolkit(tree / "hollow", 12) / file).write_text("")
    result = tree.where(name, CUDA_HOME="/hollow")
    assert result["items"][0]["path"] == f"/hollow/{file}" and "empty-file" in warnings_of(result)

    layouts.toolkit(tree / "usr/local/cuda", 12)
    result = tree.where("--explain", "--all", name, CUDA_HOME="/hollow")
    (item,) = result["items"]
    assert item["path"] == f"/usr/local/cuda/{file}" and "empty-file" in warnings_of(result)
    assert "is empty" in [step["reason"] for step in item["searched"]]


@pytest.mark.parametrize("option", ["--pins", "--python"])
def test_a_path_that_is_missing_under_a_root_says_so(tree, tmp, option):
    outside = write(tmp / "outside.json", '{"cuda": "12.x"}')
    done = tree.run("where", f"{option}={outside}", "cublas", status=2)
    assert f"inside the root {tree.root}" in done.stderr


def test_a_bare_tree_shows_its_processor_by_what_it_holds(tree):
    other = "x86_64" if elf.NATIVE == "aarch64" else "aarch64"
    (tree / LIBDIR).rmdir()
    target = f"targets/{layouts.target_name(other)}"
    write(tree / f"usr/local/cuda/{target}/include/cuda_runtime.h", "#pragma once\n")
    assert tree.path("cuda_runtime.h") == f"/usr/local/cuda/{target}/include"

    (tree / "usr/local/cuda").rename(tree / "sw")
    layouts.library(tree / f"sw/{target}/lib", "cublas", 12, machine=other)
    assert tree.path("cublas", CUDA_HOME="/sw") == f"/sw/{target}/lib/libcublas.so.12"

    site = layouts.venv(tree / "venv")
    layouts.wheel(site, "nccl", 12, machine=other)
    assert tree.item("nccl", VIRTUAL_ENV="/venv")["found_via"] == "wheel"
    layouts.wheel(site, "cudart", 12)
    assert f"is for {other}" in tree.item("nccl", VIRTUAL_ENV="/venv")["hint"]
