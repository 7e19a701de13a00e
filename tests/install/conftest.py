"""The packages and a Debian tree, each made once and shared by all of pytest's processes."""
import fcntl
import os
import pathlib
import shutil

import pytest

from harness.debian import Rig, download_dependencies, make_tree, need, output_of


@pytest.fixture(scope="session")
def once(tmp_path_factory, session_tmp):
    """once(name, make) returns a directory that make(directory) has filled, in some process."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def get(name, make):
        directory, made = base / name, base / f"{name}.made"
        with open(base / f"{name}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not made.exists():
                assert not directory.exists(), f"an earlier test failed to make the {name}"
                directory.mkdir()
                make(directory)
                made.touch()
        return directory
    return get


@pytest.fixture(scope="session")
def build(request):
    if request.config.getoption("--prefix"):
        pytest.skip("needs a build tree")
    return pathlib.Path(request.config.getoption("--build")).resolve()


@pytest.fixture(scope="session")
def packages(once, build):
    """What the target "package" makes, written elsewhere than the build tree."""
    need("patchelf")

    def make(directory):
        output_of("cpack", "--config", build / "CPackConfig.cmake", "-B", directory, cwd=directory,
                  umask=0o077)
        shutil.rmtree(directory / "_CPack_Packages")
        output_of("chmod", "-R", "a+rX", directory)
    return once("packages", make)


@pytest.fixture(scope="session")
def tree(once):
    if os.geteuid() != 0:
        pytest.skip("needs root, to install and boot a Debian tree")
    need("mmdebstrap", "systemd-nspawn", "dpkg-shlibdeps")
    return once("tree", make_tree)


@pytest.fixture(scope="session")
def pool(once, tree, packages):
    """The packages, and in core/ and http/ what each .deb needs that the tree lacks."""
    def make(directory):
        shutil.copytree(packages, directory, dirs_exist_ok=True)
        download_dependencies(tree, directory.glob("cudaq_*.deb"), directory / "core")
        download_dependencies(tree, directory.glob("cudaq*.deb"), directory / "http")
    return once("pool", make)


@pytest.fixture
def rig(tree, pool, tmp):
    """The tree, booted, without cudaq."""
    booted = Rig(tree, pool, tmp)
    try:
        booted.wait_for_boot()
        yield booted
    finally:
        booted.close()


@pytest.fixture
def host(rig):
    """The tree, booted, with the core .deb."""
    rig.sh("dpkg -i /packages/core/*.deb /packages/cudaq_*.deb")
    return rig
