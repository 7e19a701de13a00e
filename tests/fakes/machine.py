"""A fake GPU machine, in which the real programs run and really probe.

It is a mount namespace whose / is a throw-away overlay of the real one, with /dev, /run, /sys and
/proc/driver of its own. Only the temporary directory is shared. It is a DriverTree, so:

    pytest_plugins = ["fakes.machine"]

    def test_it(cudaq, start_daemon, machine):
        machine.install()
        daemon = start_daemon(wrapper=machine.wrapper)
        machine.upgrade("580.95.05")
        cudaq("driver", daemon=daemon, wrapper=machine.wrapper + as_user(NOBODY))

A path such as machine / "etc/x" goes through /proc/PID/root, where an absolute symbolic link leads
back to the real machine: never write through one.
"""
import os
import stat
import subprocess
import tempfile

import pytest

from fakes.driver import LIBDIR, ONE_GPU, DriverTree
from harness import DEADLINE, link, write

SETUP = r"""
set -eu
work=$1 shared=$2 root=$1/root
# Without xino, a directory gets another inode number whenever the kernel has dropped it.
overlay() {
    mkdir -p "$work/upper$1" "$work/work$1"
    mount -t overlay overlay "$root$2" \
        -o "xino=on,lowerdir=$2,upperdir=$work/upper$1,workdir=$work/work$1"
}
mount -t tmpfs tmpfs "$work"
mkdir "$root"
overlay 0 /
if mountpoint -q /usr; then overlay 1 /usr; fi
mount -t proc proc "$root/proc"
for dir in dev run sys proc/driver; do mount -t tmpfs -o mode=755 tmpfs "$root/$dir"; done
mkdir -p "$root$shared"
mount --bind "$shared" "$root$shared"
cd "$root"
pivot_root . .
umount -l .
cd /
echo ready
read -r _ || true
"""


class Machine(DriverTree):
    """It starts with no GPU and no driver, on Debian. `wrapper` runs a command in it."""

    opens_nodes = 1

    def __init__(self, work, gpus=ONE_GPU):
        work.mkdir()
        self.holder = subprocess.Popen(
            ["unshare", "--mount", "--uts", "sh", "-c", SETUP, "sh", work, tempfile.gettempdir()],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"})
        assert self.holder.stdout.readline() == b"ready\n"
        self.wrapper = ["/usr/bin/nsenter", f"--target={self.holder.pid}", "--mount", "--uts"]
        super().__init__(f"/proc/{self.holder.pid}/root", gpus, kernel=os.uname().release)

    def make_system(self):
        self.remove(".dockerenv", "etc/cudaq", "etc/os-release", "etc/ld.so.conf.d/*",
                    "lib/modules", "boot/*", "var/lib/dkms",
                    "usr/local/nvidia", "usr/bin/nvidia-*",
                    *(f"{directory}/{name}" for directory in (LIBDIR, "usr/lib")
                      for name in ("libcuda.so*", "libnvidia-*")))
        write(self / "etc/os-release", "ID=debian\n")
        for name, minor in {"null": 3, "zero": 5, "urandom": 9}.items():
            self.make_node(name, minor)
        link(self / "dev/fd", "/proc/self/fd")
        self.write_cache()
        self.add_pci_device("0000:00:00.0", vendor="0x8086", pci_class="0x060000")

    def make_node(self, name, minor=3):
        """A real character device: another name for /dev/null, unless `minor` says otherwise."""
        path = self / "dev" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            os.mknod(path, stat.S_IFCHR, os.makedev(1, minor))
        path.chmod(0o666)

    def run(self, *argv, **options):
        """Runs a command in the machine, which must succeed."""
        return subprocess.run([*self.wrapper, *argv], check=True, timeout=DEADLINE, **options)

    def close(self):
        self.holder.communicate(timeout=DEADLINE)


@pytest.fixture
def machine(as_root, tmp):
    made = Machine(tmp / "machine")
    yield made
    made.close()
