"""The model of the loader on systems that this machine is not, and the telling of stubs."""
import pathlib

import pytest

from fakes import elf, glibc
from harness import link, write

CUBLAS = "libcublas.so.12"
MULTIARCH = f"/usr/lib/{elf.NATIVE}-linux-gnu"


def opened(cudaq, root, library_path=""):
    result = cudaq.json("where", "--loader", CUBLAS, "--env", f"LD_LIBRARY_PATH={library_path}",
                        root=root)
    return result["items"][0]["path"]


def place(root, *dirs, **options):
    for directory in dirs:
        elf.library(root / directory[1:] / CUBLAS, CUBLAS, **options)


@pytest.mark.parametrize("dirs, default, lib", [
    (glibc.DEBIAN, MULTIARCH, MULTIARCH[5:]),
    (glibc.RHEL, "/usr/lib64", "lib64"),
    (glibc.ARCH, "/usr/lib", "lib"),
    (["/nix/store/abc-glibc-2.40/lib"], "/nix/store/abc-glibc-2.40/lib", "lib"),
])
def test_directories_come_from_the_trees_own_loader(cudaq, tmp, dirs, default, lib):
    glibc.install(tmp, dirs=dirs)
    place(tmp, MULTIARCH, "/usr/lib64", "/usr/lib", default, f"/opt/{lib}")
    assert opened(cudaq, tmp) == f"{default}/{CUBLAS}"
    assert opened(cudaq, tmp, "/opt/$LIB") == f"/opt/{lib}/{CUBLAS}"


@pytest.mark.parametrize("directory", [MULTIARCH, "/usr/lib64", "/usr/lib"])
def test_a_tree_without_a_loader_is_judged_by_its_layout(cudaq, tmp, directory):
    place(tmp, directory)
    assert opened(cudaq, tmp) == f"{directory}/{CUBLAS}"


@pytest.mark.parametrize("version, subdirectory",
                         [("2.28", "/tls"), ("2.36", "/tls"), ("2.37", "")])
def test_legacy_subdirectories_end_with_glibc_2_36(cudaq, tmp, version, subdirectory):
    glibc.install(tmp, version)
    place(tmp, "/opt", "/opt/tls")
    assert opened(cudaq, tmp, "/opt") == f"/opt{subdirectory}/{CUBLAS}"


@pytest.mark.parametrize("version, strings, searched", [
    ("2.31", "", False), ("2.33", "", True), ("2.28", "glibc-hwcaps/", True)])
def test_hwcaps_came_with_glibc_2_33_or_a_backport(cudaq, tmp, version, strings, searched):
    glibc.install(tmp, version, strings=strings)
    place(tmp, "/opt", "/opt/glibc-hwcaps/x86-64-v2")
    assert ("hwcaps" in opened(cudaq, tmp, "/opt")) == (searched and elf.NATIVE == "x86_64")


@pytest.mark.parametrize("version, expected", [("2.38", None), ("2.39", f"/opt/{CUBLAS}")])
def test_a_relative_file_ends_the_path_before_glibc_2_39(cudaq, tmp, version, expected):
    glibc.install(tmp, version)
    place(tmp, "/opt")
    assert opened(cudaq, tmp, f"opt/{CUBLAS}:/opt") == expected


@pytest.mark.parametrize("form", ["new", "old", "compat"])
@pytest.mark.parametrize("own, other", [("aarch64", "x86_64"), ("x86_64", "aarch64")])
def test_a_root_is_read_for_its_own_processor(cudaq, tmp, own, other, form):
    glibc.install(tmp, machine=own)
    place(tmp, "/opt/other", machine=other)
    place(tmp, "/opt/own", machine=own)
    elf.ld_so_cache(tmp / "etc/ld.so.cache", form=form, entries=[
        (CUBLAS, f"/opt/other/{CUBLAS}", other), (CUBLAS, f"/opt/own/{CUBLAS}", own)])
    assert opened(cudaq, tmp, "/opt/other") == f"/opt/own/{CUBLAS}"


def test_the_shell_decides_in_a_tree_for_cross_compiling(cudaq, tmp):
    for machine in elf.INTERPRETERS:
        place(tmp, glibc.install(tmp, machine=machine), machine=machine)
    for machine in elf.INTERPRETERS:
        elf.program(tmp / "bin/sh", machine)
        assert opened(cudaq, tmp) == f"/lib/{machine}-linux-gnu/{CUBLAS}"


def test_musl_reads_its_own_list_and_no_cache(cudaq, tmp):
    elf.library(tmp / f"lib/ld-musl-{elf.NATIVE}.so.1")
    place(tmp, "/opt/cached", "/opt/listed", "/usr/local/lib", "/usr/lib")
    elf.ld_so_cache(tmp / "etc/ld.so.cache", [(CUBLAS, f"/opt/cached/{CUBLAS}")])
    assert opened(cudaq, tmp) == f"/usr/local/lib/{CUBLAS}"
    write(tmp / f"etc/ld-musl-{elf.NATIVE}.path", "/lib\n/opt/listed:/usr/lib\n")
    assert opened(cudaq, tmp) == f"/opt/listed/{CUBLAS}"


def is_stub(cudaq, path):
    ids = [finding["id"] for finding in cudaq.json("inspect", path)["findings"]]
    assert ids in ([], ["stub-library"])
    return bool(ids)


@pytest.mark.parametrize("flags", [["-O0"], ["-O2"], ["-O2", "-Wl,--hash-style=sysv"]])
@pytest.mark.parametrize("body, stub", [
    ("return 34;", True), ("return -1;", True), ("return 0;", False), ("return 100;", False),
    ("return flags ? 34 : 0;", False),
])
def test_a_libcuda_is_a_stub_if_it_can_only_say_so(cudaq, tmp, flags, body, stub):
    source = f"""const char *text = "CUDA driver is a stub library";
                 int cuInit(unsigned flags) {{ {body} }}"""
    path = elf.compile_library(tmp / "libcuda.so.1", source, "libcuda.so.1", flags)
    assert is_stub(cudaq, path) == stub


def test_a_stub_for_another_processor(cudaq, tmp):
    glibc.install(tmp, machine="aarch64")
    for result, status in (34, 1), (0, 0):
        elf.library(tmp / "libcuda.so.1", "libcuda.so.1", exports={"cuInit": result},
                    machine="aarch64")
        cudaq("inspect", "/libcuda.so.1", root=tmp, status=status)


@pytest.mark.parametrize("soname, text, stub", [
    (CUBLAS, b"You are running using the stub version of cublas", True),
    (CUBLAS, b"", False),
    ("libnvidia-ml.so.1", b"libnvidia-ml.so in GDK package is a stub library", True),
    ("libcudart.so.12", b"CUDA driver is a stub library", False),
])
def test_other_stubs_are_told_by_their_complaint(cudaq, tmp, soname, text, stub):
    assert is_stub(cudaq, elf.library(tmp / soname, soname, data=text)) == stub


def test_a_link_into_a_stubs_directory(cudaq, tmp):
    assert is_stub(cudaq, link(tmp / CUBLAS, elf.library(tmp / "stubs/libcublas.so", CUBLAS)))


def test_the_installed_toolkits_stubs_wherever_they_are_copied(cudaq, tmp):
    stubs = sorted(pathlib.Path("/usr/local/cuda/lib64/stubs").glob("libcu[dbfr]*.so"))
    if not stubs:
        pytest.skip("needs a CUDA toolkit in /usr/local/cuda")
    for stub in stubs:
        findings = cudaq.json("inspect", write(tmp / stub.name, stub.read_bytes()))["findings"]
        assert "stub-library" in [finding["id"] for finding in findings], stub
