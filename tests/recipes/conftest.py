"""A fake GPU machine, into whose throw-away root the tests install Debian's real packages."""
import pytest

from fakes.machine import Machine
from harness import write
from harness.debian import need, output_of
from harness.recipes import furnish, shell


@pytest.fixture
def node(as_root, cudaq, tmp):
    made = Machine(tmp / "machine")
    yield furnish(made, cudaq)
    made.close()


@pytest.fixture
def install(node, session_tmp):
    """install(PACKAGE...) downloads them once, and installs them in `node` with no service."""
    need("apt-get")

    def run(*packages):
        cache = session_tmp / "-".join(packages)
        (cache / "partial").mkdir(parents=True, exist_ok=True)
        output_of("apt-get", "install", "--yes", "--download-only", "--no-install-recommends",
                  "--reinstall", "-o", f"Dir::Cache::archives={cache}", "-o", "Debug::NoLocking=1",
                  *packages)
        write(node / "usr/sbin/policy-rc.d", "#!/bin/sh\nexit 101\n", 0o755)
        shell(node, f"dpkg --force-unsafe-io --install {cache}/*.deb")
    return run
