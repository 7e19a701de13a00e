"""cudaq inspect --pid N: what a running process has loaded."""
import os
import subprocess

import pytest

from fakes import driver, elf
from harness import DEADLINE, NOBODY, as_user, link

CUBLAS = "libcublas.so.12"

# Opens its arguments, maps as data those that start with "=", and waits for the end of its input.
HOLDER = r"""
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (*argv[i] == '=')
            mmap(NULL, 1, PROT_READ, MAP_PRIVATE, open(argv[i] + 1, O_RDONLY), 0);
        else if (!dlopen(argv[i], RTLD_NOW))
            return puts(dlerror());
    puts("ready");
    fflush(stdout);
    return getchar() != EOF;
}
"""


@pytest.fixture(scope="module")
def holder(session_tmp):
    return elf.compile_program(session_tmp / "holder", HOLDER, ["-ldl"])


@pytest.fixture
def hold(holder):
    """Starts a process that has loaded these libraries, and returns its pid."""
    processes = []

    def start(*paths, wrapper=()):
        processes.append(subprocess.Popen([*wrapper, holder, *paths], stdin=subprocess.PIPE,
                                          stdout=subprocess.PIPE))
        assert processes[-1].stdout.readline() == b"ready\n"
        return processes[-1].pid

    yield start
    for process in processes:
        process.communicate(timeout=DEADLINE)


def cublas(directory, version="12.4.5.8"):
    return elf.library(directory / f"libcublas.so.{version}", f"libcublas.so.{version[:2]}")


def summary(result):
    return ([(found["name"], found["version"], found["state"]) for found in result["libraries"]],
            [(found["id"], found["severity"]) for found in result["findings"]])


def test_libraries_are_listed_with_versions(cudaq, tmp, hold):
    directory = tmp / "odd name\n (deleted)"
    path = cublas(directory)
    pid = hold(link(directory / CUBLAS, path.name), f"={elf.library(tmp / 'libnccl.so.2')}")
    result = cudaq.json("inspect", "--pid", pid, status=0)
    assert summary(result) == ([("cublas", "12.4.5.8", "ok")], [])
    assert (result["pid"], result["libraries"][0]["path"]) == (pid, str(path))


def test_text(cudaq, tmp, hold):
    pid = hold(cublas(tmp))
    assert cudaq("inspect", "--pid", pid).stdout == (
        f"process {pid}\n  {CUBLAS} => {tmp}/{CUBLAS}.4.5.8 (12.4.5.8)\n")
    assert "has loaded no CUDA library" in cudaq("inspect", "--pid", hold(), status=0).stdout


def test_a_driver_that_was_upgraded(cudaq, tmp, hold):
    old = elf.library(tmp / "libcuda.so.550.90.07", "libcuda.so.1")
    pid = hold(old)
    old.rename(f"{old}.dpkg-tmp").unlink()
    result = cudaq.json("inspect", "--pid", pid, status=1)
    assert summary(result) == ([("cuda", "550.90.07", "deleted")], [("stale-library", "error")])
    assert result["findings"][0]["paths"] == [str(old)]


def test_a_replaced_library_does_not_take_the_new_version(cudaq, tmp, hold):
    path = elf.library(tmp / CUBLAS, CUBLAS)
    pid = hold(path)
    link(path, cublas(tmp, "12.9.1.4").name)
    assert summary(cudaq.json("inspect", "--pid", pid)) == (
        [("cublas", None, "replaced")], [("stale-library", "error")])


@pytest.mark.parametrize("second, also", [("12.9.1.4", []), ("13.1.0.3", ["mixed-majors"])])
def test_a_library_that_is_loaded_twice(cudaq, tmp, hold, second, also):
    paths = [cublas(tmp / "a"), cublas(tmp / "b", second)]
    findings = cudaq.json("inspect", "--pid", hold(*paths), status=0)["findings"]
    assert [finding["id"] for finding in findings] == ["loaded-twice", *also]
    assert findings[0]["paths"] == list(map(str, paths))


def test_parts_of_one_package_from_two_places(cudaq, tmp, hold):
    pid = hold(elf.library(tmp / "a/libcudnn_graph.so.9.20.0", "libcudnn_graph.so.9"),
               elf.library(tmp / "b/libcudnn_ops.so.9.23.0", "libcudnn_ops.so.9"))
    assert summary(cudaq.json("inspect", "--pid", pid))[1] == [("mixed-installations", "warning")]


def test_a_look_alike_is_left_out_and_a_renamed_copy_is_not(cudaq, tmp, hold):
    names = ["libcudart_stub.so", "libcudart-1a2b3c4d.so.12.4.127", "libcudart.so.12"]
    pid = hold(*(elf.library(tmp / n, n, exports=["cudaRuntimeGetVersion"]) for n in names))
    result = cudaq.json("inspect", "--pid", pid, status=0)
    assert [found["path"] for found in result["libraries"]] == [f"{tmp}/{n}" for n in names[1:]]
    assert summary(result)[1] == [("loaded-twice", "note")]


def test_a_stub(cudaq, tmp, hold):
    result = cudaq.json("inspect", "--pid", hold(driver.stub(tmp / "libcuda.so")), status=1)
    assert summary(result) == ([("cuda", None, "stub")], [("stub-library", "error")])


def test_a_process_with_mounts_of_its_own(cudaq, tmp, hold, as_root):
    cublas(tmp / "inside")
    (tmp / "mounted").mkdir()
    script = 'mount --bind "$0/inside" "$0/mounted"; exec "$@"'
    wrapper = ["unshare", "--mount", "sh", "-c", script, tmp]
    pid = hold(tmp / "mounted" / f"{CUBLAS}.4.5.8", wrapper=wrapper)
    assert summary(cudaq.json("inspect", "--pid", pid)) == ([("cublas", "12.4.5.8", "ok")], [])


def test_another_users_process(cudaq, as_root):
    done = cudaq("inspect", "--pid", os.getpid(), wrapper=as_user(NOBODY), status=3)
    assert "as its user, or as root" in done.stderr
