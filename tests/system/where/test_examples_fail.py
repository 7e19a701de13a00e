"""The examples, with a runtime that fails as CUDA 11's does where there is no driver."""
import subprocess
import sys

import pytest

from fakes import elf, layouts
from harness import DEADLINE, REPOSITORY, write


@pytest.mark.parametrize("interpreter, example", [("sh", "build.sh"), (sys.executable, "load.py")])
def test_an_example_names_the_runtimes_error(cudaq, tmp, interpreter, example):
    site = layouts.venv(tmp / "venv")
    wheel = site / "nvidia/cuda_runtime"
    elf.compile_library(wheel / "lib/libcudart.so.11.0",
                        "int cudaRuntimeGetVersion(int *v) { return 35; }",
                        soname="libcudart.so.11.0")
    write(wheel / "include/cuda_runtime.h", "#pragma once\n")
    write(wheel / "include/cuda_runtime_api.h", "int cudaRuntimeGetVersion(int *);\n")

    done = subprocess.run(
        [interpreter, REPOSITORY / "examples" / example], text=True, capture_output=True,
        env={"PATH": f"{cudaq.prefix}/bin:/usr/bin:/bin", "PYTHONPATH": str(site)},
        timeout=DEADLINE)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr == "cudaRuntimeGetVersion failed with error 35\n"
