"""The tarball: it runs from anywhere, for anyone, on a host that lacks its libraries."""
import re

import pytest

from fakes import elf
from harness import NOBODY, REPOSITORY, wait_for, write
from harness.debian import output_of

pytestmark = pytest.mark.unsanitized

CUBLAS = "/usr/local/cuda/lib64/libcublas.so.13"
HOSTS_OWN = r"(ld-linux.*|lib(c|dl|m|pthread|rt|resolv|gcc_s|z|curl.*|gnutls|ssl|crypto))\.so\.\d+"


@pytest.fixture
def unpacked(packages, tmp):
    output_of("tar", "-xf", *packages.glob("*.tar.gz"), "-C", tmp)
    (top,) = tmp.iterdir()
    return top.rename(tmp / "moved")


def test_an_ordinary_user_runs_it_from_any_directory_on_a_bare_host(rig):
    elf.compile_library(rig / CUBLAS, "", "libcublas.so.13")
    assert not list((rig / "usr/lib").glob("*/libcjson*"))
    rig.sh("""cd /tmp; tar -xf /packages/*.tar.gz; mv cudaq-* 'a b'
              ln -s '/tmp/a b/bin/cudaq' link; '/tmp/a b/bin/cudaq-exporter' --version
              '/tmp/a b/bin/cudaqd' --socket /tmp/socket >/dev/null 2>&1 &""", user=NOBODY)
    wait_for((rig / "tmp/socket").exists)
    for option in ("--no-daemon", "--socket=/tmp/socket"):
        assert rig.sh(f"/tmp/link {option} where cublas", user=NOBODY) == CUBLAS
    rig.sh("/tmp/link probe cublas", user=NOBODY)


def test_each_library_is_brought_with_its_licence_or_left_to_the_host(unpacked):
    brought = {path.name: path for path in unpacked.glob("lib*/**/cudaq/*.so.*")}
    assert "libcjson.so.1" in brought
    for name in brought:
        assert not re.fullmatch(HOSTS_OWN, name)
        assert list((unpacked / "share/doc/cudaq/licences" / name).iterdir())
        assert f"{name}: " in (unpacked / "share/doc/cudaq/licences/SOURCES").read_text()

    for path in unpacked.rglob("*"):
        if path.is_file() and path.read_bytes().startswith(b"\x7fELF"):
            found = output_of("ldd", path.resolve(), env={})
            for name in output_of("patchelf", "--print-needed", path).split():
                assert re.fullmatch(HOSTS_OWN, name) or f"{name} => {unpacked}/" in found, path


def test_programs_build_against_it_with_pkg_config_and_with_cmake(unpacked, tmp):
    source = REPOSITORY / "examples/load.c"
    libdir = next(unpacked.glob("lib*/**/pkgconfig")).parent
    flags = output_of("pkg-config", "--cflags", "--libs", "cudaq-client",
                      env={"PKG_CONFIG_PATH": libdir / "pkgconfig"}).split()
    output_of("cc", source, "-o", tmp / "load", *flags, f"-Wl,-rpath,{libdir}")

    write(tmp / "project/CMakeLists.txt", f"""cmake_minimum_required(VERSION 3.20)
          project(load C)
          find_package(cudaq-client 0.1 REQUIRED)
          add_executable(load "{source}")
          target_link_libraries(load cudaq::client)""")
    output_of("cmake", "-S", tmp / "project", "-B", tmp / "out", f"-DCMAKE_PREFIX_PATH={unpacked}")
    output_of("cmake", "--build", tmp / "out")

    elf.compile_library(tmp / "cuda/libcudart.so.12",
                        "int cudaRuntimeGetVersion(int *v) { *v = 12040; return 0; }",
                        "libcudart.so.12")
    for program in (tmp / "load", tmp / "out/load"):
        assert output_of(program, env={"LD_LIBRARY_PATH": tmp / "cuda"}) == "CUDA 12.4\n"
        assert f"libcjson.so.1 => {unpacked}/" in output_of("ldd", program, env={})
