"""Fixtures for the tests that drive the real programs."""
import os
import pathlib
import shutil
import subprocess
import tempfile
import zlib

import pytest

pytest.register_assert_rewrite("harness", "fakes")

from harness import REPOSITORY  # noqa: E402
from harness.daemon import Daemon  # noqa: E402
from harness.findings import Census  # noqa: E402
from harness.namespace import Namespace, leave_shared_mounts  # noqa: E402
from harness.programs import Programs  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--build", default=str(REPOSITORY / "build"), help="the build tree to test")
    parser.addoption("--prefix", help="test this installation instead of a build tree")
    parser.addoption("--interpreter", help="run tests/python on the package that this Python has")
    parser.addoption("--release-files", help="run tests/distribution on what is in this directory")
    parser.addoption("--recipes", action="store_true", help="run tests/recipes")
    parser.addoption("--one-in", type=int, default=1, metavar="N",
                     help="under the sanitizers, run one test in N, and always the same ones")


def pytest_ignore_collect(collection_path, config):
    """These take minutes, so only scripts/check-release and scripts/check-recipes run them."""
    if collection_path == REPOSITORY / "tests/recipes":
        return not config.getoption("--recipes") or None
    if collection_path == REPOSITORY / "tests/distribution":
        return not config.getoption("--release-files") or None


def is_sanitized(config):
    cache = pathlib.Path(config.getoption("--build")) / "CMakeCache.txt"
    return cache.exists() and "CUDAQD_SANITIZE:BOOL=ON" in cache.read_text()


def pytest_configure(config):
    """A run under the sanitizers leaves tests out, so it need not raise every finding."""
    if not is_sanitized(config):
        config.pluginmanager.register(Census())


def public_directory():
    """Other users can enter it, which pytest's own tmp_path forbids."""
    path = pathlib.Path(tempfile.mkdtemp(prefix="cudaq-")).resolve()
    path.chmod(0o755)
    return path


@pytest.fixture(scope="session", autouse=True)
def own_mounts():
    """Each of pytest's processes has its own mount table, and runs one test at a time.

    An answer is not cached if anything is mounted while its worker runs. So no other test may mount
    where it would disturb a count of cache hits.
    """
    leave_shared_mounts()


@pytest.fixture(scope="session")
def session_tmp():
    os.umask(0o022)
    path = public_directory()
    yield path
    shutil.rmtree(path, ignore_errors=True)


@pytest.fixture
def tmp(session_tmp):
    """An empty directory that every user can read."""
    path = public_directory()
    yield path
    shutil.rmtree(path, ignore_errors=True)


@pytest.fixture(scope="session")
def cudaq(request, session_tmp):
    """The installed programs. Call it to run the command: cudaq("where", "cublas")."""
    prefix = request.config.getoption("--prefix")
    if not prefix:
        prefix = session_tmp / "prefix"
        subprocess.run(["cmake", "--install", request.config.getoption("--build"),
                        "--prefix", prefix], check=True, stdout=subprocess.DEVNULL)
    return Programs(pathlib.Path(prefix).resolve())


@pytest.fixture
def start_daemon(cudaq, tmp):
    """Starts daemons, with the arguments of Daemon. Each must stop cleanly when the test ends."""
    daemons = []

    def start(programs=cudaq, **options):
        daemons.append(Daemon(programs, tmp / f"daemon-{len(daemons)}", **options))
        return daemons[-1].start()

    yield start
    for started in daemons:
        started.terminate()
    for started in daemons:
        started.stop()


@pytest.fixture
def daemon(start_daemon):
    return start_daemon()


@pytest.fixture
def as_root():
    if os.geteuid() != 0:
        pytest.skip("needs root, for mounts and other users")


@pytest.fixture
def namespace(as_root):
    made = Namespace()
    yield made
    made.close()


@pytest.fixture
def private_run(namespace):
    """A namespace with an empty /run, where a daemon can have the default socket."""
    namespace.run("mount", "-t", "tmpfs", "-o", "mode=755", "tmpfs", "/run")
    return namespace


@pytest.fixture
def default_daemon(private_run, start_daemon):
    """A daemon on the default socket, for commands that are run inside `private_run`."""
    return start_daemon(wrapper=private_run.wrapper, socket="/run/cudaq/socket",
                        seen_from=f"/proc/{private_run.holder.pid}/root")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    """In CI only the GPU tests may skip: any other skip would hide a missing dependency."""
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI") == "true" and item.path.parent.name != "gpu":
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr}"


def pytest_collection_modifyitems(config, items):
    """Tests that build their own programs, or repeat one path, gain nothing from the sanitizers."""
    if is_sanitized(config):
        items[:] = [item for item in items if not item.get_closest_marker("unsanitized") and
                    zlib.crc32(item.nodeid.encode()) % config.getoption("--one-in") == 0]
