"""The README's commands work and print what it shows, and the guides point at what exists."""
import os
import re

import pytest

from fakes import elf, layouts
from fakes.driver import LIBDIR, Gpu
from harness import REPOSITORY, write
from harness.debian import output_of

pytest_plugins = ["fakes.machine"]
pytestmark = pytest.mark.unsanitized


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", (REPOSITORY / page).read_text(), re.M | re.S)


def test_the_samples_are_what_a_host_like_theirs_prints(cudaq, machine):
    gpu = Gpu("0000:00:06.0")
    machine.libdir = "/usr/local/nvidia/lib64"
    machine.remove("usr/local/cuda")
    machine.install("580.178.04", gpus=[gpu])
    layouts.toolkit(machine / "usr/local/cuda", 13)
    for name in ("cublas", "cudnn"):
        layouts.library(machine / LIBDIR, name, 13, plain=True)
    site = layouts.venv(machine / "opt/torch/.venv")
    layouts.wheel(site, "cublas", 13)
    layouts.wheel(site, "cudnn", 13, "9.19.0.56")
    plugin = elf.compile_library(site / "jax_plugins/plugin.so", "", "plugin.so")
    layouts.record_wheel(site, "jax-cuda13-pjrt", "0.6.0", [plugin])
    write(machine / "opt/torch/.venv/bin/python", '#!/bin/sh\nexec /usr/bin/python3 "$@"\n', 0o755)
    write(machine / "train.py",
          f"import ctypes; ctypes.CDLL('/{plugin.relative_to(machine.root)}')")
    write(machine / "train.log", "RuntimeError: CUDA error: no kernel image is available for "
                                 "execution on the device\n")
    env = {"PATH": f"/opt/torch/.venv/bin:/usr/local/cuda/bin:{cudaq.prefix}/bin:/usr/bin:/bin"}

    samples = "".join(blocks("README.md", "console")).split("$ ")[1:]
    assert samples
    for sample in samples:
        command, shown = re.sub(r"GPU-[-0-9a-f]+", gpu.uuid, sample).split("\n", 1)
        printed = output_of(*machine.wrapper, "sh", "-c", command, env=env)
        assert re.fullmatch("(?s:.*)".join(map(re.escape, shown.split("...\n"))), printed), printed


def test_the_two_commands_work(namespace, build, tmp):
    """They run on a throw-away layer over the checkout, and the inner test run is one file's."""
    for name in ("upper", "work"):
        (tmp / name).mkdir()
    namespace.run("mount", "-t", "overlay", "overlay", REPOSITORY, "-o",
                  f"lowerdir={REPOSITORY},upperdir={tmp}/upper,workdir={tmp}/work")
    library = layouts.library(tmp / "lib", "cublas", 12)
    env = {"PATH": os.environ["PATH"], "LD_LIBRARY_PATH": library.parent,
           "PYTEST_ADDOPTS": "--override-ini=python_files=test_config.py"}
    if "CUDAQD_WERROR:BOOL=OFF" not in (build / "CMakeCache.txt").read_text():
        env["CI"] = "true"  # The same flags, so that nothing is compiled again.

    (block,) = blocks("README.md", "sh")
    run, test = (output_of(*namespace.wrapper, "sh", "-c", f'cd "$0" && {command}', REPOSITORY,
                           env=env) for command in block.splitlines())
    assert run.endswith(f"{library}\n")
    assert "100% tests passed" in test and re.search(r"^\d+ passed", test, re.M)


def test_the_readme_names_every_command_and_page(cudaq):
    text = (REPOSITORY / "README.md").read_text()
    for command in re.findall(r"^  ([a-z]+) ", cudaq("--help").stdout, re.M):
        assert f"`{command}`" in text
    for page in REPOSITORY.glob("docs/*.md"):
        assert f"(docs/{page.name})" in text


def test_the_contributors_guide_quotes_the_source_and_names_its_files():
    def squeezed(text):
        return " ".join(text.split())

    source = squeezed("".join(path.read_text() for path in REPOSITORY.glob("daemon/worker/*/*.*")))
    for block in blocks("CONTRIBUTING.md", "c"):
        assert squeezed(block) in source
    text = (REPOSITORY / "CONTRIBUTING.md").read_text()
    for path in re.findall(r"`((?:daemon|packaging|proto|scripts|tests)/[^` ]+)", text):
        assert list(REPOSITORY.glob(path)), path
