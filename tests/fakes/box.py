"""A box in a Machine, for container engines: its own processes, network, state and cgroup."""
import os
import pathlib
import subprocess
import uuid

from harness import DEADLINE, wait_for

# Engines refuse a mix of cgroup versions, and write to /proc/sys. The real /sys is shown too, below
# the fake one's entries. /run/.proc is there because a user namespace wants a /proc that is whole.
SETUP = r"""
mkdir -p /sys/fs/cgroup /sys/devices/system /dev/shm /dev/pts /run/lock
mkdir -p /run/.driver /run/.proc /run/.sys
mount --bind /proc/driver /run/.driver
mount -t proc proc /proc
mount --bind /run/.driver /proc/driver
mount --bind -o ro /proc/sys /proc/sys
mount -t proc proc /run/.proc
mount -t sysfs -o ro sysfs /run/.sys
mount --bind /run/.sys/devices/system /sys/devices/system
mount -t cgroup2 none /sys/fs/cgroup
mount -t devpts -o newinstance,ptmxmode=666 devpts /dev/pts
ln -sf pts/ptmx /dev/ptmx
rm -f /dev/tty
mknod -m 666 /dev/tty c 5 0
ln -sf fd/0 /dev/stdin
ln -sf fd/1 /dev/stdout
ln -sf fd/2 /dev/stderr
for dir in /dev/shm /var/lib /var/cache /var/tmp /var/log; do mount -t tmpfs tmpfs $dir; done
ip link set lo up
hostname box
rm -f /etc/hosts /etc/resolv.conf
echo 127.0.0.1 localhost box >/etc/hosts
: >/etc/resolv.conf
echo ready
read -r _ || true
"""


class Box:
    """Everything that was started in it ends with close(). `path` goes before the usual PATH."""

    def __init__(self, machine, path=()):
        hierarchy = subprocess.run(["findmnt", "-nft", "cgroup2", "-o", "TARGET"], text=True,
                                   capture_output=True, check=True).stdout.strip()
        own = pathlib.Path("/proc/self/cgroup").read_text().rpartition("0::/")[2].strip()
        self.cgroup = pathlib.Path(hierarchy, own, f"cudaq-box-{uuid.uuid4().hex[:8]}")
        self.cgroup.mkdir()
        self.join = ["/bin/sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', str(self.cgroup)]
        self.env = {"PATH": ":".join([*map(str, path), "/usr/sbin:/usr/bin:/sbin:/bin"]),
                    "HOME": "/run"}
        self.holder = subprocess.Popen(
            [*self.join, *machine.wrapper, "unshare", "--cgroup", "--mount", "--pid", "--net",
             "--ipc", "--uts", "--fork", "--kill-child", "sh", "-ec", SETUP],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=self.env)
        assert self.holder.stdout.readline() == b"ready\n"
        pid = self.holder.pid
        init = pathlib.Path(f"/proc/{pid}/task/{pid}/children").read_text().strip()
        self.root = pathlib.Path(f"/proc/{init}/root")
        self.wrapper = [*self.join, "/usr/bin/nsenter", f"--target={init}", "--mount", "--pid",
                        "--net", "--ipc", "--uts", "--cgroup"]
        self.daemons = []

    def __truediv__(self, path):
        return self.root / str(path).lstrip("/")

    def run(self, *argv, check=True):
        done = subprocess.run([*self.wrapper, *map(str, argv)], env=self.env, text=True,
                              stdin=subprocess.DEVNULL, capture_output=True, timeout=DEADLINE,
                              start_new_session=True)
        assert not check or done.returncode == 0, f"{argv}: {done.stderr}{done.stdout}"
        return done

    def start(self, *argv, ready=None):
        """Starts a daemon, and waits until the command `ready` succeeds."""
        log = self / f"run/{os.path.basename(argv[0])}.log"
        with log.open("w") as output:
            daemon = subprocess.Popen([*self.wrapper, *map(str, argv)], env=self.env, stdout=output,
                                      stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT)
        self.daemons.append(daemon)
        wait_for(lambda: daemon.poll() is not None or not ready
                 or self.run(*ready, check=False).returncode == 0, argv[0])
        assert daemon.poll() is None, log.read_text()

    def close(self):
        self.holder.communicate(timeout=DEADLINE)
        for daemon in self.daemons:
            daemon.wait(DEADLINE)
        wait_for(lambda: "populated 0" in (self.cgroup / "cgroup.events").read_text())
        for directory, _, _ in os.walk(self.cgroup, topdown=False):
            os.rmdir(directory)
