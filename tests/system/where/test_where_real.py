"""`where` against this machine's own toolkit and loader."""
import os
import subprocess
import sys

import pytest

NAMES = "cublas cublasLt cudart nvrtc cufft curand cusolver cusparse cudnn nccl".split()

# Prints the file that dlopen() opens for each soname: the second field of its link_map.
DLOPEN = """
import ctypes, sys
for soname in sys.argv[1:]:
    link_map = ctypes.POINTER(ctypes.c_char_p)()
    handle = ctypes.c_void_p(ctypes.CDLL(soname, 1)._handle)
    ctypes.CDLL(None).dlinfo(handle, 2, ctypes.byref(link_map))
    print(link_map[1].decode())
"""


@pytest.fixture(scope="module")
def opened():
    """By name, for those that the real ldconfig lists."""
    listed = subprocess.run(["/sbin/ldconfig", "-p"], capture_output=True, text=True).stdout.split()
    sonames = {name: next((word for word in listed if word.startswith(f"lib{name}.so.")), None)
               for name in NAMES}
    sonames = {name: soname for name, soname in sonames.items() if soname}
    if "cublas" not in sonames:
        pytest.skip("needs a real CUDA toolkit in ld.so.cache")
    done = subprocess.run([sys.executable, "-c", DLOPEN, *sonames.values()], env={}, check=True,
                          capture_output=True, text=True)
    return dict(zip(sonames, done.stdout.splitlines()))


@pytest.mark.parametrize("served", [False, True], ids=["own worker", "daemon"])
def test_where_names_the_file_that_dlopen_opens(cudaq, start_daemon, opened, served):
    daemon = start_daemon() if served else None
    for name, path in opened.items():
        (item,) = cudaq.json("where", name, daemon=daemon)["items"]
        assert (item["path"], item["loader_path"]) == (path, path)
        assert item["real_path"] == os.path.realpath(path)


def test_a_repeated_question_is_a_cache_hit(cudaq, daemon, opened):
    first = cudaq("where", "cublas", daemon=daemon, status=0).stdout
    hits = daemon.status()["cache_hits"]
    assert cudaq("where", "cublas", daemon=daemon, status=0).stdout == first
    assert daemon.status()["cache_hits"] == hits + 1


def test_the_version_is_what_the_library_reports(cudaq, opened):
    program = ("import ctypes, sys; v = ctypes.c_int();"
               "f = ctypes.CDLL(sys.argv[1]).curandGetProperty;"
               "print(*[f(i, ctypes.byref(v)) or v.value for i in range(3)], sep='.', end='.')")
    (item,) = cudaq.json("where", "curand")["items"]
    reported = subprocess.check_output([sys.executable, "-c", program, item["path"]], text=True)
    assert f"{item['version']}.".startswith(reported)
