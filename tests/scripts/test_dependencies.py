"""The build refuses a library that is too old when it is configured, and says which."""
import os
import re
import subprocess

import pytest

from harness import DEADLINE, REPOSITORY, write

SCRIPT = REPOSITORY / "cmake/dependencies.cmake"


@pytest.mark.unsanitized
def test_each_library_has_a_lowest_version_that_is_named(tmp):
    modules = re.findall(r"^cudaq_dependency\(\S+ (\S+)", SCRIPT.read_text(), re.M)
    assert "libuv>=1.40" in modules
    for module in modules:
        name, _, _ = module.partition(">=")
        write(tmp / f"old/{name}.pc", f"Name: {name}\nDescription: old\nVersion: 0.0.1\n")
    write(tmp / "CMakeLists.txt",
          f"cmake_minimum_required(VERSION 3.20)\nproject(old NONE)\ninclude({SCRIPT})\n")
    done = subprocess.run(["cmake", "-S", tmp, "-B", tmp / "build"], text=True, timeout=DEADLINE,
                          capture_output=True, env={**os.environ, "PKG_CONFIG_PATH": tmp / "old"})
    assert done.returncode != 0 and all(module in done.stderr for module in modules), done.stderr
