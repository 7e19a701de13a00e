"""Toolkits as vendors and distributions lay them out, and each kind of component in them."""
import pytest

from fakes import elf, layouts
from harness import link, write
from harness.tree import LIBDIR, warnings_of


def test_every_kind_in_a_toolkit(tree):
    prefix = layouts.toolkit(tree / "usr/local/cuda-12.4", 12)
    link(tree / "etc/alternatives/cuda", "/usr/local/cuda-12.4")
    link(tree / "usr/local/cuda", "/etc/alternatives/cuda")
    elf.library(prefix / "nvvm/lib64/libnvvm.so.4", "libnvvm.so.4")
    elf.library(prefix / "extras/CUPTI/lib64/libcupti.so.12", "libcupti.so.12")
    elf.library(prefix / "lib64/stubs/libcuda.so", "libcuda.so.1")
    layouts.program(prefix / "nvvm/bin/cicc")
    for file in ("lib64/libcublas_static.a", "nvvm/include/nvvm.h", "extras/CUPTI/include/cupti.h",
                 "include/cub/cub.cuh", "lib64/libnvshmem_device_sm_90.bc"):
        write(prefix / file, "x")

    for arguments, kind, path in (
            ("nvvm", "library", "nvvm/lib64/libnvvm.so.4"),
            ("cupti", "library", "extras/CUPTI/lib64/libcupti.so.12"),
            ("nvcc", "program", "bin/nvcc"),
            ("cicc", "program", "nvvm/bin/cicc"),
            ("cudadevrt", "static", "lib64/libcudadevrt.a"),
            ("--kind=static cublas", "static", "lib64/libcublas_static.a"),
            ("libdevice", "bitcode", "nvvm/libdevice/libdevice.10.bc"),
            ("nvshmem_device_sm_90", "bitcode", "lib64/libnvshmem_device_sm_90.bc"),
            ("--kind=header cudart", "header", "include"),
            ("--kind=header cublasLt", "header", "include"),
            ("--kind=header nvvm", "header", "nvvm/include"),
            ("--kind=header cupti", "header", "extras/CUPTI/include"),
            ("cub", "header", "include"),
            ("--kind=stub cuda", "stub", "lib64/stubs/libcuda.so"),
            ("--kind=root cuda", "root", "")):
        item = tree.item(*arguments.split())
        assert (item["kind"], item["path"], item["cuda"]) == (
            kind, f"/usr/local/cuda/{path}".rstrip("/"), 12)
    assert tree.item("--kind=root", "cuda")["version"] == "12.4.1"
    assert tree.path("cuda") is None


def test_cccl_has_a_level_and_a_version_of_its_own(tree):
    prefix = layouts.toolkit(tree / "opt/cuda", 13)
    write(prefix / "include/cccl/cub/cub.cuh")
    write(prefix / "include/cccl/cub/version.cuh", "#define CUB_VERSION 300001 // 3.0.1\n")
    write(prefix / "version.json", '{"cuda_cccl": {"version": "13.0.85"}}')
    item = tree.item("cub")
    assert (item["path"], item["version"], item["cuda"]) == ("/opt/cuda/include/cccl", "3.0.1", 13)


@pytest.mark.parametrize("soname", ["libcurand.so.10", "libcurand.so.11"])
def test_each_soname_is_tried_in_a_system_directory(tree, soname):
    elf.library(tree / LIBDIR / soname, soname)
    assert tree.item("curand")["real_path"] == f"/{LIBDIR}/{soname}"


def test_an_empty_lib64_does_not_hide_lib_or_targets(tree):
    (tree / "a/lib64").mkdir(parents=True)
    layouts.library(tree / "a/lib", "cudart", 12)
    layouts.library(tree / f"a/targets/{layouts.target_name()}/lib", "cublas", 12)
    assert None not in tree.paths("cudart", "cublas", CUDA_HOME="/a")


def test_debians_packages(tree):
    for name in ("cudart", "cublas", "curand"):
        layouts.library(tree / LIBDIR, name, 11)
    layouts.ldconfig(tree.root, tree / LIBDIR)
    write(tree / "usr/include/cuda_runtime.h")
    write(tree / "usr/include/cuda_runtime_api.h", "#define CUDART_VERSION 11080\n")
    write(tree / "usr/lib/nvidia-cuda-toolkit/libdevice/libdevice.10.bc", "BC")
    layouts.program(tree / "usr/lib/nvidia-cuda-toolkit/bin/nvcc")
    write(tree / "usr/bin/nvcc", '#!/bin/sh\nexec /usr/lib/nvidia-cuda-toolkit/bin/nvcc "$@"\n',
          0o755)

    for env in ({}, {"PATH": "/usr/bin"}):
        result = tree.where("curand", "cuda_runtime.h", "libdevice", "nvcc", "toolkit", **env)
        assert {item["cuda"] for item in result["items"]} == {11}
        assert [item["path"] for item in result["items"]] == [
            f"/{LIBDIR}/libcurand.so.10", "/usr/include",
            "/usr/lib/nvidia-cuda-toolkit/libdevice/libdevice.10.bc", "/usr/bin/nvcc", "/usr"]


def test_nvidias_debs_of_addons_keep_a_directory_for_each_major(tree):
    for cuda in (12, 13):
        layouts.library(tree / LIBDIR / f"libcutensor/{cuda}", "cutensor", cuda)
    link(tree / LIBDIR / "libcutensor.so.2", "libcutensor/13/libcutensor.so.2")
    write(tree / f"usr/include/{elf.NATIVE}-linux-gnu/cudnn.h")
    assert tree.item("cutensor")["cuda"] == 13
    assert tree.path("--cuda=12", "cutensor") == f"/{LIBDIR}/libcutensor/12/libcutensor.so.2"
    assert tree.path("--kind=header", "cudnn") == f"/usr/include/{elf.NATIVE}-linux-gnu"


def test_archs_packages(tree):
    layouts.toolkit(tree / "opt/cuda", 13)
    layouts.library(tree / "usr/lib", "cudnn", 13)
    write(tree / "usr/include/cudnn.h")
    assert tree.paths("cublas", "cudnn", "cudnn.h", "nvcc") == [
        "/opt/cuda/lib64/libcublas.so.13", "/usr/lib/libcudnn.so.9", "/usr/include",
        "/opt/cuda/bin/nvcc"]


@pytest.mark.parametrize("base, variable, value", [
    ("/opt/nvidia/hpc_sdk", "HOME", "/"),
    ("/apps/nvhpc", "NVHPC_ROOT", "{}"),
    ("/apps/nvhpc", "PATH", "{}/compilers/bin"),
    ("/apps/nvhpc", "CUDA_HOME", "{}/cuda/12.4"),
    ("/apps/nvhpc", "CUDA_HOME", "{}/cuda"),
])
def test_hpc_sdk(tree, base, variable, value):
    sdk = f"{base}/Linux_{elf.NATIVE}/24.5"
    layouts.program(tree / sdk / "compilers/bin/nvcc")
    for cuda, release in ((11, "11.8"), (12, "12.4")):
        layouts.toolkit(tree / sdk / "cuda" / release, cuda, ["cudart"])
        layouts.library(tree / sdk / "math_libs" / release / "lib64", "curand", cuda)
        layouts.library(tree / sdk / "comm_libs" / release / "nccl/lib", "nccl", cuda)

    result = tree.where("cudart", "curand", "nccl", "toolkit", **{variable: value.format(sdk)})
    assert [(item["path"], item["cuda"]) for item in result["items"]] == [
        (f"{sdk}/{path}", 12) for path in (
            "cuda/12.4/lib64/libcudart.so.12", "math_libs/12.4/lib64/libcurand.so.10",
            "comm_libs/12.4/nccl/lib/libnccl.so.2", "cuda/12.4")]


def test_modules_and_spack_with_very_long_paths(tree):
    prefix = "/spack/" + "/".join(["__spack_path_placeholder__" * 9] * 12) + "/cuda-12.4.0-abcdefg"
    layouts.toolkit(tree / prefix, 12)
    layouts.toolkit(tree / "usr/local/cuda", 13)
    for env in ({"PATH": f"{prefix}/bin"}, {"LD_LIBRARY_PATH": f"{prefix}/lib64"}):
        assert tree.paths("cublas", "cublas.h", "toolkit", **env) == [
            f"{prefix}/lib64/libcublas.so.12", f"{prefix}/include", prefix]


def test_a_tree_for_another_processor(tree):
    other = "x86_64" if elf.NATIVE == "aarch64" else "aarch64"
    elf.library(tree / elf.INTERPRETERS[other], machine=other)
    prefix = layouts.toolkit(tree / "usr/local/cuda", 13, machine=other)
    (prefix / "lib64").unlink()
    layouts.library(prefix / f"targets/{layouts.target_name()}/lib", "cublas", 13)
    layouts.library(tree / f"usr/lib/{other}-linux-gnu", "nccl", 13, machine=other)
    assert tree.paths("cublas", "nccl") == [
        f"/usr/local/cuda/targets/{layouts.target_name(other)}/lib/libcublas.so.13",
        f"/usr/lib/{other}-linux-gnu/libnccl.so.2"]


def test_programs_and_roots_come_from_variables_and_path_first(tree):
    names = ["NVCC", "CUDA_PATH", "CUDA_HOME", "PATH"]
    for name in names:
        layouts.toolkit(tree / name, 13)
    layouts.wheel(layouts.venv(tree / "venv"), "nvcc", 13)
    env = dict(NVCC="/NVCC/bin/nvcc", CUDA_PATH="/CUDA_PATH", CUDA_HOME="/CUDA_HOME",
               PATH="/PATH/bin", VIRTUAL_ENV="/venv")

    for name in names:
        assert tree.paths("nvcc", "ptxas", "toolkit", **env) == [
            f"/{name}/bin/nvcc", f"/{name}/bin/ptxas", f"/{name}"]
        del env[name]
    assert tree.path("toolkit", **env) == "/venv/lib/python3.12/site-packages/nvidia/cu13"


@pytest.mark.parametrize("make", [
    lambda path: link(path, "/sw/toolkit/bin/nvcc"),
    lambda path: write(path, '#!/bin/sh\n# /old/bin/nvcc\nexec "/sw/toolkit/bin/nvcc" "$@"\n',
                       0o755),
], ids=["link", "script"])
def test_nvcc_on_path_may_be_a_wrapper(tree, make):
    layouts.toolkit(tree / "sw/toolkit", 12)
    layouts.toolkit(tree / "old", 11)
    make(tree / "usr/local/bin/nvcc")
    link(tree / "usr/lib/ccache/nvcc", tree.inside(layouts.program(tree / "usr/bin/ccache")))

    item = tree.item("nvcc", PATH="/usr/local/bin")
    assert (item["path"], item["version"]) == ("/usr/local/bin/nvcc", "12.4.127")
    assert tree.paths("toolkit", "cublas", PATH="/usr/lib/ccache:/usr/local/bin") == [
        "/sw/toolkit", "/sw/toolkit/lib64/libcublas.so.12"]


def test_a_program_must_be_executable(tree):
    write(tree / "a/nvcc", "text", 0o644)
    assert "/a/nvcc is not executable" in tree.item("nvcc", PATH="/a")["hint"]


def test_rocm(tree):
    for prefix in ("opt/rocm", "path", "rocm_path", "rocm_home"):
        layouts.program(tree / prefix / "bin/hipcc")
        write(tree / prefix / ".info/version", "6.2.1-112\n")
        write(tree / prefix / "include/hipcub/hipcub_version.hpp",
              "#define HIPCUB_VERSION 300200\n")
    env = dict(ROCM_HOME="/rocm_home", ROCM_PATH="/rocm_path", PATH="/path/bin", HOME="/opt/rocm")

    for name in list(env):
        prefix = env[name].removesuffix("/bin")
        result = tree.where("rocm", "hipcc", "hipcub", **env)
        assert [(item["path"], item["version"]) for item in result["items"]] == [
            (prefix, "6.2.1"), (f"{prefix}/bin/hipcc", None), (f"{prefix}/include", "3.2.0")]
        assert result["cuda"] is None
        del env[name]


def driver(directory, version="580.105.08", **options):
    elf.library(directory / f"libcuda.so.{version}", "libcuda.so.1", **options)
    return link(directory / "libcuda.so.1", f"libcuda.so.{version}")


@pytest.mark.parametrize("directory", [
    "/usr/lib/wsl/lib", "/run/opengl-driver/lib", "/usr/local/nvidia/lib64",
    "/home/kubernetes/bin/nvidia/lib64", f"/run/nvidia/driver/{LIBDIR}", "/.singularity.d/libs"])
def test_the_platforms_driver_directories(tree, directory):
    driver(tree / directory)
    result = tree.where("cuda")
    (item,) = result["items"]
    assert (item["path"], item["found_via"], item["version"], item["loader_path"]) == (
        f"{directory}/libcuda.so.1", "platform", "580.105.08", None)
    assert directory in warnings_of(result)["driver-unreachable"]["fix"]


def test_jetsons_driver_and_its_name_that_is_no_version(tree):
    elf.library(tree / elf.INTERPRETERS["aarch64"], machine="aarch64")
    driver(tree / "usr/lib/aarch64-linux-gnu/tegra", "1.1", machine="aarch64")
    item = tree.item("cuda")
    assert (item["path"], item["version"]) == (
        "/usr/lib/aarch64-linux-gnu/tegra/libcuda.so.1", None)


def test_the_drivers_programs_lie_beside_its_libraries(tree):
    driver(tree / "usr/local/nvidia/lib64")
    for path in ("/usr/local/nvidia/bin/nvidia-smi", "/usr/lib/wsl/lib/nvidia-smi"):
        layouts.program(tree / path)
        assert path in tree.paths("--all", "nvidia-smi")


def test_a_driver_that_fits_the_module_goes_first(tree):
    driver(tree / "usr/local/cuda/compat", "575.57.08")
    driver(tree / LIBDIR)
    driver(tree / "conda/lib")
    write(tree / "sys/module/nvidia/version", "580.105.08\n")
    layouts.ldconfig(tree.root, tree / "usr/local/cuda/compat", tree / LIBDIR)

    item = tree.item("--explain", "cuda", CONDA_PREFIX="/conda", CUDA_HOME="/conda")
    assert (item["path"], item["loader_path"]) == (
        f"/{LIBDIR}/libcuda.so.1", "/usr/local/cuda/compat/libcuda.so.1")
    assert item["searched"][0]["reason"] == "does not fit the loaded kernel module"
