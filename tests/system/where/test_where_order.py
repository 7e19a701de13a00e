"""The search order, and the files that are passed over on the way."""
import os

import pytest

from fakes import elf, layouts
from harness import link, write
from harness.tree import LIBDIR


def test_each_place_goes_before_the_next(tree):
    def toolkit(path):
        return layouts.toolkit(tree / path, 12, ["cudnn"]) / "lib64"

    def directory(path):
        return layouts.library(tree / path, "cudnn", 12).parent

    def wheel(site):
        return layouts.wheel(site, "cudnn", 12) / "lib"

    layouts.conda(tree / "conda", 12, ["cudnn"])
    system_site = layouts.python(tree / "opt/python")
    places = [
        ("wheel", wheel(tree / "target")),
        ("wheel", wheel(layouts.venv(tree / "venv"))),
        ("conda", tree / "conda/lib"),
        ("LD_LIBRARY_PATH", directory("first")),
        ("LD_LIBRARY_PATH", directory("second")),
        ("CUDNN_PATH", directory("cudnn/lib")),
        ("CUPY_CUDA_LIB_PATH", directory("cupy/12.x/cudnn/9.1.0/lib")),
        ("CUDA_PATH", toolkit("path")),
        ("CUDA_HOME", toolkit("cudahome")),
        ("wheel", wheel(tree / "home/.local/lib/python3.12/site-packages")),
        ("wheel", wheel(system_site)),
        ("ld.so.cache", directory("cached")),
        ("default_dir", directory(LIBDIR)),
        ("nvcc", toolkit("compiler")),
        ("canary", toolkit("canary")),
        ("config", toolkit("configured")),
        ("toolkit", toolkit("usr/local/cuda")),
        ("toolkit", toolkit("usr/local/cuda-12.10")),
        ("toolkit", toolkit("usr/local/cuda-12.9")),
        ("toolkit", toolkit("opt/cuda")),
        ("distribution", toolkit("usr/lib/cuda")),
        ("hpc_sdk", toolkit(f"opt/nvidia/hpc_sdk/Linux_{elf.NATIVE}/24.5/cuda/12.4")),
    ]
    layouts.library(tree / "canary/lib64", "cudart", 12)
    elf.ld_so_cache(tree / "etc/ld.so.cache", [
        ("libcudnn.so.9", "/cached/libcudnn.so.9"),
        ("libcudart.so.12", "/canary/lib64/libcudart.so.12")])
    write(tree / "etc/cudaq/cudaqd.conf", "[search]\nprefixes = /configured\n")
    env = dict(PYTHONPATH="/target", VIRTUAL_ENV="/venv", CONDA_PREFIX="/conda", HOME="/home",
               LD_LIBRARY_PATH="/first:/second", CUDNN_PATH="/cudnn", CUPY_CUDA_LIB_PATH="/cupy",
               CUDA_PATH="/path", CUDA_HOME="/cudahome", PATH="/opt/python/bin:/compiler/bin")

    def ask(*options):
        result = tree.where("cudnn", *options, **env)
        return [(item["found_via"], item["real_path"]) for item in result["items"]]

    expected = [(via, tree.inside((lib / "libcudnn.so.9").resolve())) for via, lib in places]
    assert ask("--all") == expected
    for via, real_path in expected:
        assert ask() == [(via, real_path)]
        (tree / real_path).unlink()
    assert ask() == [(None, None)]


def stub(path):
    elf.library(path.parent / "stubs/libcublas.so", path.name)
    link(path, "stubs/libcublas.so")


def other_major(path):
    link(path, layouts.library(path.parent, "cublas", 11).name)


SPOILERS = {
    "empty": (write, "empty"),
    "text": (lambda path: write(path, "INPUT(-lcublas)\n" * 20), "ELF"),
    "dangling": (lambda path: link(path, "gone"), "link"),
    "circular": (lambda path: link(path, path.name), "link"),
    "directory": (lambda path: path.mkdir(), "directory"),
    "fifo": (os.mkfifo, "not a"),
    "foreign": (lambda path: elf.library(path, path.name, machine="ppc64le"), "is for"),
    "32-bit": (lambda path: elf.library(path, path.name, bits=32), "32-bit"),
    "stub": (stub, "stub"),
    "another library": (lambda path: elf.library(path, "libz.so.1"), "is really libz.so.1"),
    "another major": (other_major, "is really libcublas.so.11"),
}


@pytest.mark.parametrize("case", SPOILERS)
def test_an_unusable_file_is_passed_over_but_is_still_the_loaders(tree, case):
    spoil, reason = SPOILERS[case]
    (tree / "bad").mkdir()
    spoil(tree / "bad/libcublas.so.12")
    layouts.library(tree / "good", "cublas", 12)

    item = tree.item("--explain", "--cuda=12", "cublas", LD_LIBRARY_PATH="/bad:/good")
    assert item["path"] == "/good/libcublas.so.12"
    (step,) = [step for step in item["searched"] if step["path"] == "/bad/libcublas.so.12"]
    assert step["outcome"] == "passed_over" and reason in step["reason"]
    if case in ("empty", "text", "stub", "another major"):
        assert item["loader_path"] == "/bad/libcublas.so.12"
        done = tree.run("where", "--loader", "libcublas.so.12", LD_LIBRARY_PATH="/bad:/good")
        assert done.stdout == "/bad/libcublas.so.12\n" and reason in done.stderr


def test_names_in_one_directory(tree):
    layouts.library(tree / "libs", "cublas", 12, "12.10.1.4")
    for name in ("libcublas.so.12.9.0.1", "libcublas.so.12.bak", "libcublas_extra.so.12"):
        elf.library(tree / "libs" / name, "libcublas.so.12")
    item = tree.item("cublas", LD_LIBRARY_PATH="/libs")
    assert (item["path"], item["version"]) == ("/libs/libcublas.so.12", "12.10.1.4")

    for name in ("libcublas.so.12", "libcublas.so"):
        (tree / "libs" / name).unlink()
    assert tree.paths("--all", "cublas", LD_LIBRARY_PATH="/libs") == [
        "/libs/libcublas.so.12.10.1.4", "/libs/libcublas.so.12.9.0.1"]


def test_a_release_newer_than_the_catalog_is_found(tree):
    site = layouts.venv(tree / "venv")
    elf.library(site / "nvidia/cu14/lib/libcublas.so.14", "libcublas.so.14")
    layouts.toolkit(tree / "usr/local/cuda", 13)
    result = tree.where("cublas", VIRTUAL_ENV="/venv")
    assert (result["cuda"], result["items"][0]["found_via"]) == (14, "wheel")


@pytest.mark.parametrize("name", ["cublasLt", "CUBLASLT", "libcublaslt", "libcublasLt.so",
                                  "libcublasLt.so.12", "libcublasLt.so.12.4.5.8"])
def test_spellings_of_a_name(tree, name):
    layouts.toolkit(tree / "usr/local/cuda", 12)
    assert tree.run("where", name, status=0).stdout == "/usr/local/cuda/lib64/libcublasLt.so.12\n"


@pytest.mark.parametrize("arguments, message", [
    (["cubals"], "did you mean cublas?"),
    (["libcudnm.so.9"], "did you mean cudnn?"),
    (["zlib"], "unknown name 'zlib'"),
    ([""], "unknown name"),
    (["x" * 5000], "unknown name"),
    (["../libcublas.so.12"], "unknown name"),
    (["--kind=program", "cublas"], "but it is as library"),
    (["--kind=fish", "cublas"], "unknown kind"),
    (["--cuda=twelve", "cublas"], "no CUDA version"),
    (["--cuda=1200", "cublas"], "no CUDA version"),
    (["--cuda=12", "libcublas.so.13"], "only --cuda any mixes them"),
    (["--loader", "nvcc"], "only libraries"),
    (["--loader", "--all", "cublas"], "exclude each other"),
    (["--python=/nowhere", "cublas"], "no Python"),
    ([], "name"),
])
def test_wrong_questions(tree, arguments, message):
    done = tree.run("where", *arguments, status=2)
    assert message in done.stderr and not done.stdout


def test_a_miss_says_where_it_looked_and_how_to_install(tree):
    layouts.wheel(layouts.venv(tree / "venv"), "cudart", 12)
    done = tree.run("where", "cudart", "cufft", VIRTUAL_ENV="/venv", LD_LIBRARY_PATH="/x", status=1)
    assert done.stdout == (
        "/venv/lib/python3.12/site-packages/nvidia/cuda_runtime/lib/libcudart.so.12\n")
    for text in ("/venv/lib/python3.12/site-packages", "/x", "/etc/ld.so.cache", "/usr/local/cuda",
                 "pip install nvidia-cufft-cu12"):
        assert text in done.stderr


@pytest.mark.parametrize("arguments, conda, advice", [
    (["--cuda=13", "cublas"], False, "pip install nvidia-cublas\n"),
    (["--cuda=13", "cudnn"], False, "pip install nvidia-cudnn-cu13"),
    (["--cuda=12", "libdevice"], False, "pip install nvidia-cuda-nvcc-cu12"),
    (["--cuda=12", "nvcc"], False, "Install the CUDA 12 Toolkit"),
    (["--cuda=11", "nvJitLink"], False, "CUDA 11 is not known to have"),
    (["--cuda=12", "--kind=header", "cufft"], True, "conda-forge libcufft-dev cuda-version=12"),
    (["--cuda=11", "cufft"], True, "conda-forge cudatoolkit=11"),
    (["nvml"], False, "comes with the NVIDIA driver"),
])
def test_install_advice(tree, arguments, conda, advice):
    layouts.conda(tree / "env") if conda else layouts.venv(tree / "env")
    assert advice in tree.run("where", *arguments, PATH="/env/bin", status=1).stderr


def test_paths_cannot_steer_a_terminal(tree):
    write(tree / "a\x1b[31mb/libcublas.so.12")
    done = tree.run("where", "--explain", "cublas", LD_LIBRARY_PATH="/a\x1b[31mb", status=1)
    assert "\x1b" not in done.stderr and "\\x1b[31mb/libcublas.so.12" in done.stderr


def test_many_packages_and_path_entries(tree):
    site = layouts.venv(tree / "venv")
    layouts.wheel(site, "cudnn", 12)
    for number in range(5000):
        (site / f"package{number}-1.0.dist-info").mkdir()
    entries = [f"/spack/{'x' * 100}/package-{number}/lib" for number in range(500)]
    for entry in entries:
        (tree / entry).mkdir(parents=True)
    layouts.library(tree / entries[-1], "cublas", 12)

    result = tree.where("cublas", "cudnn", VIRTUAL_ENV="/venv", PATH=":".join(entries),
                        LD_LIBRARY_PATH=":".join(entries))
    assert [item["version"] for item in result["items"]] == ["12.4.5.8", "9.1.0"]
    assert "and 497 more" in tree.run("where", "cufft", LD_LIBRARY_PATH=":".join(entries)).stderr
