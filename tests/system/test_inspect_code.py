"""cudaq inspect FILE: whether its GPU code can run."""
import pathlib
import struct
import subprocess

import pytest

from fakes import driver, elf, fatbin

pytest_plugins = ["fakes.machine"]

NVCC = pathlib.Path("/usr/local/cuda/bin/nvcc")


def kernels(tmp, *containers, name="libk.so", **options):
    return elf.library(tmp / name, name, sections=fatbin.sections(*containers), **options)


def judge(cudaq, tmp, arch, *arguments):
    """Under a root, so that this machine's driver plays no part."""
    return cudaq.json("inspect", "/libk.so", "--arch", arch, *arguments, root=tmp)


def ids(result):
    return [(finding["id"], finding["severity"]) for finding in result["findings"]]


@pytest.mark.parametrize("entries, verdicts", [
    ("sm_80", {"7.5": "none", "8.0": "native", "8.9": "native", "8.7": "none", "9.0": "none"}),
    ("sm_86", {"8.0": "none", "8.6": "native"}),
    ("sm_87", {"8.7": "native", "8.9": "none"}),
    ("compute_80/8.0", {"7.5": "none", "8.0": "ptx", "8.7": "ptx", "12.0": "ptx"}),
    ("sm_70 sm_80 compute_80/8.0", {"6.0": "none", "7.5": "native", "9.0": "ptx"}),
    ("sm_90a compute_90a/8.0", {"9.0": "native", "10.0": "none"}),
    ("sm_100a", {"10.0": "native", "10.3": "none"}),
    ("sm_100f", {"10.0": "native", "10.3": "native", "11.0": "none", "12.0": "none"}),
    ("compute_100f/8.8", {"10.3": "ptx", "10.1": "none", "12.0": "none"}),
    ("sm_101", {"10.3": "none", "11.0": "native"}),
    ("sm_75 lto_90", {"9.0": "none"}),
])
def test_which_code_runs_where(cudaq, tmp, entries, verdicts):
    kernels(tmp, entries)
    result = judge(cudaq, tmp, ",".join(verdicts))
    assert {gpu["compute_capability"]: gpu["code"] for gpu in result["gpus"]} == verdicts
    assert ids(result) == [("no-kernel-image", "error")] * list(verdicts.values()).count("none")
    assert result["loads"]


def test_each_container_is_judged_alone(cudaq, tmp):
    kernels(tmp, "sm_80 sm_90", "sm_80 compute_80/8.4", "sm_80 sm_75")
    done = cudaq("inspect", "/libk.so", "--arch", "sm_86", "--arch", "90", root=tmp, status=0)
    assert done.stdout.startswith("""\
/libk.so

GPU code: sm_75, sm_80, sm_90, compute_80 (PTX 8.4)
  8.6: native code
  9.0: code for only some kernels (2 of 3 groups)

note: 1 of the 3 groups""")
    result = judge(cudaq, tmp, "9.0")
    assert [result["gpus"][0][key] for key in ("native", "ptx", "missing")] == [1, 1, 1]
    assert [(item["name"], item["count"]) for item in result["architectures"]] == [
        ("sm_75", 1), ("sm_80", 3), ("sm_90", 1), ("compute_80", 1)]


@pytest.mark.parametrize("version, code", [("535.54.03", "none"), ("550.54.14", "ptx")])
def test_ptx_must_not_be_newer_than_the_driver(cudaq, tmp, version, code):
    driver.DriverTree(tmp).install(version)
    kernels(tmp, "sm_80 compute_80/8.4")
    result = judge(cudaq, tmp, "8.0,9.0")
    assert [gpu["code"] for gpu in result["gpus"]] == ["native", code]
    assert ids(result) == [("ptx-too-new", "error")] * (code == "none")


@pytest.mark.parametrize("variable, entries", [("CUDA_FORCE_PTX_JIT", "sm_80"),
                                               ("CUDA_DISABLE_PTX_JIT", "compute_80/8.0")])
def test_variables_that_rule_out_one_kind_of_code(cudaq, tmp, variable, entries):
    kernels(tmp, entries)
    assert judge(cudaq, tmp, "8.0", "--env", f"{variable}=0")["ok"]
    finding, = judge(cudaq, tmp, "8.0", "--env", f"{variable}=1")["findings"]
    assert finding["fix"] == f"unset {variable}"


def test_a_library_without_code_for_the_gpu_is_a_warning(cudaq, tmp):
    kernels(tmp, "sm_80", name="libdep.so")
    kernels(tmp, needed=["libdep.so"], runpath="$ORIGIN")
    result = judge(cudaq, tmp, "6.0")
    assert result["gpus"] == [] and result["libraries"][0]["gpus"][0]["code"] == "none"
    assert ids(result) == [("no-kernel-image", "warning")]


def test_the_gpus_here_as_the_caller_sees_them(cudaq, tmp, machine):
    machine.install(gpus=[driver.Gpu(), driver.Gpu("0000:5e:00.0", 1, "Tesla P100", "6.0")])
    path = kernels(tmp, "sm_70 sm_90")
    text = cudaq("inspect", path, wrapper=machine.wrapper, status=1).stdout
    assert "GPU 0, NVIDIA H200 (9.0): native code\n  GPU 1, Tesla P100 (6.0): no code" in text
    assert "no code for Tesla P100 (compute capability 6.0): it has sm_70, sm_90" in text
    cudaq("inspect", path, wrapper=machine.wrapper, env={"CUDA_VISIBLE_DEVICES": "0"}, status=0)


@pytest.mark.parametrize("behaviour, env, count", [
    ({"cuInit": "crash"}, {}, 2), ({"nvml": False}, {}, 2), ({"nvml": {"nvmlInit_v2": 18}}, {}, 2),
    ({}, {"CUDA_VISIBLE_DEVICES": "1"}, 1), ({}, {"CUDA_VISIBLE_DEVICES": ""}, 0)])
def test_cuda_is_started_only_where_nvml_will_not_do(cudaq, tmp, machine, behaviour, env, count):
    machine.install(gpus=driver.TWO_GPUS, **behaviour)
    result = cudaq.json("inspect", kernels(tmp, "sm_90"), wrapper=machine.wrapper, env=env)
    assert [gpu["code"] for gpu in result["gpus"]] == ["native"] * count


def test_without_a_gpu_code_is_listed_but_not_judged(cudaq, tmp):
    kernels(tmp, "sm_80")
    assert "name one with --arch" in cudaq("inspect", "/libk.so", root=tmp, status=0).stdout


def test_a_file_without_section_headers_cannot_be_judged(cudaq, tmp):
    elf.library(tmp / "libk.so")
    assert ids(judge(cudaq, tmp, "8.0")) == [("unreadable-code", "note")]


def test_padding_and_unknown_kinds_are_passed_over(cudaq, tmp):
    unknown = b"\x40" + fatbin.entry("sm_90")[1:]
    section = fatbin.container(unknown + fatbin.entry("sm_80"))
    section += bytes(24) + fatbin.container("sm_80")
    elf.library(tmp / "libk.so", sections={".nv_fatbin": section})
    result = judge(cudaq, tmp, "8.0")
    assert (len(result["architectures"]), result["gpus"][0]["native"], ids(result)) == (1, 2, [])


@pytest.mark.parametrize("offset, form, value", [
    (0, "I", 1), (6, "H", 0), (8, "Q", 2**64 - 16), (8, "Q", 40), (20, "I", 0),
    (20, "I", 2**32 - 1), (24, "Q", 2**64 - 64),
])
def test_a_damaged_section_gives_no_verdict(cudaq, tmp, offset, form, value):
    damaged = bytearray(fatbin.container("sm_90"))
    struct.pack_into("<" + form, damaged, offset, value)
    elf.library(tmp / "libk.so", sections={".nv_fatbin": fatbin.container("sm_80") + damaged})
    result = judge(cudaq, tmp, "9.0")
    assert (ids(result), result["gpus"]) == ([("unreadable-code", "warning")], [])


def test_a_huge_library_is_never_held_in_memory(cudaq, tmp):
    container = fatbin.container(fatbin.entry("sm_90", bytes(8000)))
    elf.library(tmp / "libk.so", sections={".nv_fatbin": container * 5000}, size=500 << 20)
    limit = [] if cudaq.sanitized else ["/usr/bin/prlimit", f"--as={32 << 20}"]
    result = cudaq.json("inspect", "/libk.so", "--arch", "9.0", root=tmp, wrapper=limit)
    assert result["gpus"][0]["native"] == 5000


def test_the_empty_cubin_that_nvcc_links_in_does_not_count(cudaq, tmp):
    if not NVCC.exists():
        pytest.skip("needs a CUDA toolkit in /usr/local/cuda")
    (tmp / "k.cu").write_text("__global__ void k() {}\nint main() { k<<<1, 1>>>(); }\n")
    subprocess.run([NVCC, "-c", "-gencode=arch=compute_80,code=sm_80", "k.cu"], cwd=tmp, check=True)
    subprocess.run([NVCC, "-arch=sm_90", "k.o", "-o", "k"], cwd=tmp, check=True)
    result = cudaq.json("inspect", tmp / "k", "--arch", "8.6,9.0", status=1)
    assert [gpu["code"] for gpu in result["gpus"]] == ["native", "none"]
    assert [(item["name"], item["has_kernels"]) for item in result["architectures"]] == [
        ("sm_80", True), ("sm_90", False)]
