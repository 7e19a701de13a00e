"""Real engines on a fake driver. scripts/check-engines unpacks them and runs these tests."""
import os
import pathlib

import pytest

from fakes.box import Box
from fakes.bundles import Wrapper, add_compat, add_shell, add_toolkit, install_driver, list_in_cache
from fakes.containers import make_image
from fakes.images import saved, tar_of
from fakes.machine import Machine

collect_ignore_glob = [] if "CUDAQD_ENGINES" in os.environ else ["test_*"]


@pytest.fixture
def node(as_root, cudaq, tmp):
    made = Machine(tmp / "machine")
    Wrapper(cudaq, install_driver(made)).configure("", "runc")
    yield made
    made.close()


@pytest.fixture
def engines():
    return pathlib.Path(os.environ["CUDAQD_ENGINES"])


@pytest.fixture
def open_box(cudaq, node, engines):
    """open_box(SUITE) has the Docker and containerd of that release of Debian on its PATH."""
    boxes = []

    def open_one(suite="bookworm"):
        boxes.append(Box(node, [engines / suite / "usr/bin", engines / suite / "usr/sbin",
                                engines / "bookworm/usr/sbin", cudaq.prefix / "bin"]))
        return boxes[-1]

    yield open_one
    for box in boxes:
        box.close()


@pytest.fixture
def archives(tmp):
    """Images by name, each with the variables that NVIDIA's own have."""
    def archive(name, build):
        root = add_shell(make_image(tmp / name))
        build(root)
        return saved(tmp / f"{name}.tar", [tar_of(root)], f"localhost/{name}:1",
                     env=["PATH=/usr/bin:/bin:/sbin", "NVIDIA_VISIBLE_DEVICES=all"],
                     command=["/bin/sleep", "999"])

    return {"plain": archive("plain", lambda root: None),
            "compat": archive("compat", lambda root: add_compat(add_toolkit(root, 13))),
            "stale": archive("stale", lambda root: list_in_cache(
                add_compat(root, "550.54.15", level=12040), "/usr/local/cuda/compat"))}
