"""libcudaq-client, as programs build against it and use it."""
import json
import pathlib
import re
import shutil
import subprocess
import sys

import pytest

from fakes import elf, layouts
from harness import DEADLINE, REPOSITORY, questions, write
from harness.programs import environment

REAL_CUDA = pathlib.Path("/usr/local/cuda")


def output_of(argv, **options):
    done = subprocess.run(list(map(str, argv)), text=True, capture_output=True, timeout=DEADLINE,
                          **options)
    assert done.returncode == 0, done
    return done


def sanitizer_flags(cudaq):
    return ["-fsanitize=address,undefined"] if cudaq.sanitized else []


def compile_with_pkg_config(cudaq, source, program):
    flags = output_of(["pkg-config", "--cflags", "--libs", "cudaq-client"],
                      env={"PKG_CONFIG_PATH": cudaq.libdir / "pkgconfig"}).stdout.split()
    output_of(["cc", "-Wall", "-Wextra", "-Werror", *sanitizer_flags(cudaq), source, "-o", program,
               *flags, f"-Wl,-rpath,{cudaq.libdir}", "-pthread", "-ldl"])
    return program


@pytest.fixture(scope="module")
def host(cudaq, session_tmp):
    """Runs the steps of programs/client.c, and returns the lines that it printed."""
    program = compile_with_pkg_config(cudaq, REPOSITORY / "tests/system/programs/client.c",
                                      session_tmp / "client")

    def run(*steps, daemon=None, cwd=None, **env):
        env = {**env, "CUDAQD_SOCKET": daemon.socket} if daemon else env
        done = output_of([program, *([] if daemon else ["no-daemon"]), *steps],
                         env=environment(env), cwd=cwd)
        assert done.stderr == ""
        return done.stdout.splitlines()

    return run


def test_it_exports_what_its_header_declares_and_needs_little(cudaq):
    library = cudaq.libdir / "libcudaq-client.so.0"
    header = (cudaq.prefix / "include/cudaq-client.h").read_text()
    exported = re.findall(r" [^A] (\w+)", output_of(["nm", "-D", "--defined-only", library]).stdout)
    assert set(exported) == set(re.findall(r"^\w.*?(cudaq_client_\w+)\(", header, re.M))

    imported = output_of(["nm", "-D", "--undefined-only", library]).stdout
    assert not re.findall(r" (_?exit|abort|signal|sigaction|stderr|stdout|puts|getenv)@", imported)
    needed = re.findall(r"NEEDED +lib(\w+)", output_of(["objdump", "-p", library]).stdout)
    assert set(needed) <= {"c", "cjson", "dl", "asan", "ubsan"}


@pytest.mark.parametrize("quirk", [None, "ignore-children", "reap-children", "interrupt",
                                   "close-streams", "fork"])
def test_it_serves_an_awkward_host_and_leaves_no_trace(host, daemon, tmp, quirk):
    library = questions.install(tmp / "lib")
    for peer in (daemon, None):
        assert host(*filter(None, [quirk]), "find=cutensor", "threads=cutensor", daemon=peer,
                    LD_LIBRARY_PATH=library.parent) == [f"0 {library}"] * 5


def test_a_miss_is_an_answer_and_a_wrong_question_an_error(host, tmp):
    library = questions.install(tmp / "lib")
    lines = host("unset=LD_LIBRARY_PATH", "find=cutensor", "find=cutenzor", "call=nonesuch",
                 "call=where [", "call=status", "next", LD_LIBRARY_PATH=library.parent)
    assert [line.split()[0] for line in lines] == [
        "0", "EINVAL", "EOPNOTSUPP", "EINVAL", "ENOTCONN", "EINVAL"]
    assert "cutensor" in lines[0] and str(library) not in lines[0] and "cutensor" in lines[1]


def test_a_watch_gives_the_answer_and_then_only_changes(host, daemon):
    for peer in (daemon, None):
        started, first, second = host('watch={"names":["cutensor"]}', "next", "next", daemon=peer)
        assert json.loads(first[2:])["items"][0]["name"] == "cutensor"
        assert (started, second.split()[0]) == ("0 ", "EAGAIN")


def test_a_missing_or_broken_worker_is_named(cudaq, tmp):
    shutil.copytree(cudaq.prefix / "bin", tmp / "bin")
    argv = [tmp / "bin/cudaq", "--no-daemon", "where", "cublas"]
    done = subprocess.run(argv, text=True, capture_output=True)
    assert done.returncode == 3 and "cudaq-worker: No such file" in done.stderr

    worker = next(cudaq.prefix.rglob("cudaq-worker")).relative_to(cudaq.prefix)
    write(tmp / worker, "#!/bin/sh\necho 'libelf.so.1: not found' >&2; kill -SEGV $$", 0o755)
    done = subprocess.run(argv, text=True, capture_output=True)
    assert done.returncode == 3 and "without an answer: libelf.so.1: not found" in done.stderr


def test_a_library_that_was_loaded_by_a_relative_path_finds_its_worker(cudaq, host, tmp):
    library = questions.install(tmp / "lib")
    relative = cudaq.libdir.relative_to(cudaq.prefix)
    assert host("chdir=/", "find=cutensor", cwd=cudaq.prefix,
                LD_LIBRARY_PATH=f"{relative}:{library.parent}") == [f"0 {library}"]


def test_the_end_of_a_worker_is_seen_although_a_fork_holds_its_socket(cudaq, host, tmp):
    libdir = tmp / cudaq.libdir.relative_to(cudaq.prefix)
    write(libdir / "libcudaq-client.so.0", (cudaq.libdir / "libcudaq-client.so.0").read_bytes())
    worker = next(cudaq.prefix.rglob("cudaq-worker")).relative_to(cudaq.prefix)
    write(tmp / worker, "#!/bin/sh\necho gone", 0o755)
    assert host("fork", "find=cublas", LD_LIBRARY_PATH=libdir) == [
        "EIO cudaq-worker ended without an answer: gone"]


@pytest.fixture
def venv(tmp):
    """Wheels of CUDA 12 whose libraries find each other only if they are loaded in order."""
    site = layouts.venv(tmp / "venv")
    directory = site / "nvidia/cublas/lib"
    elf.library(directory / "libcublasLt.so.12", "libcublasLt.so.12", exports=["cublasLtCreate"])
    elf.library(directory / "libcublas.so.12", "libcublas.so.12", needed=["libcublasLt.so.12"],
                exports=["cublasCreate_v2"])
    return directory


def test_load_takes_dependencies_first_and_never_unloads(host, venv, tmp):
    cublas = venv / "libcublas.so.12"
    for name in ("cublas", cublas.name, cublas):
        assert host(f"load={name}", "global=cublasLtCreate", "dlclose", f"load={name}",
                    VIRTUAL_ENV=tmp / "venv") == [f"0 {cublas}", "0 set", f"1 {cublas}"]
    lines = host("local", "load=cublas", "symbol=cublasCreate_v2", "global=cublasCreate_v2",
                 VIRTUAL_ENV=tmp / "venv")
    assert [line.split()[0] for line in lines] == ["0", "0", "ENOENT"]


def test_a_loaded_copy_wins_unless_its_major_is_not_the_one_asked_for(host, venv, tmp):
    other = layouts.library(tmp / "other", "cublasLt", 13)
    lines = host(f"dlopen={other}", "load=cublasLt", "load=libcublasLt.so.12",
                 f"load={venv}/libcublasLt.so.12", "cuda=13", "load=cublasLt", "cuda=12",
                 "load=cublasLt", VIRTUAL_ENV=tmp / "venv")
    assert [line.split()[0] for line in lines] == ["1", "EEXIST", "EEXIST", "1", "EEXIST"]
    assert all(str(other) in line for line in lines)


def test_load_follows_the_runtime_that_the_process_has(host, tmp):
    libraries = {cuda: layouts.library(tmp / "lib", "cublasLt", cuda) for cuda in (12, 13)}
    for cuda, library in libraries.items():
        runtime = layouts.library(tmp / "runtime", "cudart", cuda)
        assert host(f"dlopen={runtime}", "load=cublasLt",
                    LD_LIBRARY_PATH=tmp / "lib") == [f"0 {library}"]


def test_load_keeps_to_one_major_however_the_first_library_came(host, tmp):
    wanted = layouts.library(tmp / "lib", "cublasLt", 12)
    layouts.library(tmp / "lib", "cublasLt", 13)
    runtime = layouts.library(tmp / "lib", "cudart", 12).with_name("libcudart.so")
    renamed = elf.library(tmp / "libcudart-9335f6a2.so.12", "libcudart-9335f6a2.so.12")
    layouts.library(tmp / "lib", "nvJitLink", 12)
    for first in (f"dlopen={runtime}", f"dlopen={renamed}", "load=libnvJitLink.so.12"):
        assert host(first, "load=cublasLt", LD_LIBRARY_PATH=tmp / "lib")[-1] == f"0 {wanted}"


def test_the_handles_python_is_asked_about_unless_the_question_names_one(host, daemon, tmp):
    mine, other = (layouts.wheel(layouts.venv(tmp / name), "cudart", 12) for name in "ab")
    named = json.dumps({"names": ["cudart"], "python": str(tmp / "b")})
    for peer in (daemon, None):
        lines = host(f"python={tmp}/a", "find=cudart", f"call=where {named}",
                     f"python-path={other.parents[1]}", "find=cudart", "python-path", "find=cudart",
                     "python", "find=cudart", daemon=peer, VIRTUAL_ENV=tmp / "b")
        assert [str(mine) in line for line in lines] == [True, False, False, True, False]
        assert [str(other) in line for line in lines] == [False, True, True, False, True]


def test_locate_gives_what_load_would(host, tmp):
    copies = {cuda: layouts.library(tmp / "lib", "cublasLt", cuda) for cuda in (12, 13)}
    loaded = layouts.library(tmp / "other", "cublasLt", 12)
    lines = host("prefer=12", "locate=cublasLt", "prefer=13", "locate=cublasLt library",
                 f"dlopen={loaded}", "locate=cublasLt", "cuda=13", "locate=cublasLt",
                 "locate=cutensor", LD_LIBRARY_PATH=tmp / "lib")
    assert [(line[0], json.loads(line[2:])["path"]) for line in lines] == [
        ("0", str(copies[12])), ("0", str(copies[13])), ("1", str(loaded)), ("0", str(copies[13])),
        ("0", None)]


def test_load_says_why_it_failed(host, tmp):
    elf.library(tmp / "lib/libcutensor.so.2", "libcutensor.so.2", needed=["libabsent.so.1"])
    broken, missing, no_file = host("load=cutensor", "load=custatevec", f"load={tmp}/libnone.so",
                                    LD_LIBRARY_PATH=tmp / "lib")
    assert broken.startswith("ELIBBAD") and "libabsent.so.1: cannot open shared object" in broken
    assert missing.startswith("ENOPKG") and "custatevec" in missing
    assert no_file.startswith("ELIBBAD") and "No such file" in no_file


def test_a_null_symbol_is_not_a_missing_one(host, tmp):
    path = elf.compile_library(tmp / "libplain.so", "int one;", flags=["-Wl,--defsym=zero=0"])
    lines = host(f"load={path}", "symbol=one", "symbol=zero", "symbol=two", f"load={path}")
    assert lines[:3] == [f"0 {path}", "0 set", "0 null"] and lines[4] == f"1 {path}"
    assert lines[3].startswith("ENOENT") and "undefined symbol: two" in lines[3]


@pytest.fixture
def runtime_env(cudaq, tmp):
    """An environment whose only runtime, of CUDA 12.4, is a wheel."""
    wheel = layouts.venv(tmp / "venv") / "nvidia/cuda_runtime"
    elf.compile_library(wheel / "lib/libcudart.so.12",
                        "int cudaRuntimeGetVersion(int *v) { *v = 12040; return 0; }",
                        soname="libcudart.so.12")
    write(wheel / "include/cuda_runtime.h")
    write(wheel / "include/cuda_runtime_api.h", "int cudaRuntimeGetVersion(int *);\n")
    return {"PATH": f"{cudaq.prefix}/bin:/usr/bin:/bin", "PYTHONPATH": str(wheel.parents[1])}


def test_the_examples_work(cudaq, runtime_env, tmp):
    examples = REPOSITORY / "examples"
    for argv in ([compile_with_pkg_config(cudaq, examples / "load.c", tmp / "load")],
                 [examples / "build.sh"], [sys.executable, examples / "load.py"]):
        assert output_of(argv, env=runtime_env).stdout == "CUDA 12.4\n"


def test_cmake_finds_the_package(cudaq, runtime_env, tmp):
    write(tmp / "CMakeLists.txt", f"""
        cmake_minimum_required(VERSION 3.20)
        project(user C)
        find_package(cudaq-client 0.1 REQUIRED)
        add_executable(load {REPOSITORY}/examples/load.c)
        target_link_libraries(load cudaq::client)""")
    output_of(["cmake", "-S", tmp, "-B", tmp / "build", f"-DCMAKE_PREFIX_PATH={cudaq.prefix}",
               f"-DCMAKE_C_FLAGS={' '.join(sanitizer_flags(cudaq))}"])
    output_of(["cmake", "--build", tmp / "build"])
    assert output_of([tmp / "build/load"], env=runtime_env).stdout == "CUDA 12.4\n"


@pytest.mark.skipif(not (REAL_CUDA / "lib64/libcusolver.so").exists(), reason="no CUDA toolkit")
def test_real_libraries_load(host):
    lines = host("load=cusolver", "symbol=cusolverGetProperty", "load=cublas", "load=nvrtc")
    assert [line.split()[0] for line in lines] == ["0", "0", "1", "0"]
