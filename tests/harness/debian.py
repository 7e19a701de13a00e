"""A minimal tree of this machine's own distribution, and that tree booted under a real systemd."""
import os
import pathlib
import shutil
import subprocess

import pytest

from harness import DEADLINE, as_user, wait_for, write

PATH = "/usr/sbin:/usr/bin:/sbin:/bin"

# For steps that download or compress.
LONG_DEADLINE = 600

# nspawn gets a cgroup of its own and a pure cgroup v2 tree, whatever this machine has.
BOOT = r"""
set -eu
echo $$ >"$1/cgroup.procs"
exec unshare --cgroup --pid --fork --kill-child --mount-proc sh -ec '
    mount -t tmpfs tmpfs /sys/fs/cgroup
    mount -t cgroup2 none /sys/fs/cgroup
    mount -t tmpfs tmpfs /run
    exec systemd-nspawn --quiet --directory="$1" --volatile=overlay --machine=rig --register=no \
        --keep-unit --private-network --system-call-filter=bpf --link-journal=no \
        --resolv-conf=off --timezone=off --console=pipe --bind-ro="$2:/packages" \
        --boot -- systemd.unit=basic.target systemd.firstboot=off --show-status=no
' sh "$2" "$3"
"""


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"needs {program}")


def output_of(*argv, status=0, timeout=LONG_DEADLINE, **options):
    """Runs a command to its end, and returns its output and errors together."""
    done = subprocess.run([str(word) for word in argv], stdin=subprocess.DEVNULL, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=timeout,
                          **options)
    assert status is None or done.returncode == status, f"{argv}: {done.stdout}"
    return done.stdout


def make_tree(tree):
    """Installs apt and systemd alone, from this machine's own source and through its proxy."""
    release = output_of("sh", "-c", ". /etc/os-release; echo $VERSION_CODENAME").strip()
    rows = output_of("apt-get", "indextargets", "--no-release-info", "--format",
                     "$(RELEASE) $(REPO_URI) $(COMPONENT)", f"Release: {release}").splitlines()
    source = rows[0].split()[1]
    components = {row.split()[2] for row in rows if row.split()[1] == source}
    settings = output_of("apt-config", "dump", "Acquire::http", "Acquire::https").splitlines()
    output_of("unshare", "--mount", "mmdebstrap", "--mode=root", "--variant=apt",
              "--include=systemd", "--skip=cleanup/apt/lists", "--dpkgopt=force-unsafe-io",
              "--components=" + ",".join(components & {"main", "universe"}),
              *(f"--aptopt={setting}" for setting in settings), release, tree, source)


def download_dependencies(tree, debs, directory):
    """Fetches what apt would add to `tree` for `debs`, by their own Depends."""
    (directory / "partial").mkdir(parents=True)
    settings = write(directory / "apt.conf", f'Dir "{tree}"; Dir::Cache::archives "{directory}";'
                     f'Dir::State::status "{tree}/var/lib/dpkg/status";'
                     'APT::Sandbox::User "root";')
    output_of("apt-get", "install", "--yes", "--download-only", "--no-install-recommends", *debs,
              env={**os.environ, "APT_CONFIG": str(settings)})


class Rig:
    """`tree`, booted on a throw-away overlay with no network, and with `packages` at /packages.

    rig / "etc/x" is that file, from outside: never write through an absolute symbolic link.
    """

    def __init__(self, tree, packages, directory):
        hierarchy = output_of("findmnt", "-nft", "cgroup2", "-o", "TARGET").strip()
        own = pathlib.Path("/proc/self/cgroup").read_text().split("0::")[1].strip()
        self.cgroup = pathlib.Path(f"{hierarchy}{own}/{directory.name}")
        self.cgroup.mkdir()
        self.log_file = write(directory / "nspawn.log")
        with self.log_file.open("ab") as log:
            self.process = subprocess.Popen(
                ["sh", "-c", BOOT, "sh", self.cgroup, tree, packages], stdin=subprocess.DEVNULL,
                stdout=log, stderr=log, env={"PATH": PATH, "SYSTEMD_NSPAWN_LOCK": "0",
                                             "SYSTEMD_NSPAWN_UNIFIED_HIERARCHY": "1"})
        self.pid = None

    def wait_for_boot(self):
        self.pid = wait_for(self._find_init, "systemd to start")
        self.sh("systemctl start basic.target")

    def _find_init(self):
        assert self.process.poll() is None, self.log_file.read_text()
        for path in self.cgroup.rglob("init.scope/cgroup.procs"):
            for pid in path.read_text().split():
                if os.path.exists(f"/proc/{pid}/root/run/systemd/private"):
                    return pid
        return None

    def __truediv__(self, path):
        return pathlib.Path(f"/proc/{self.pid}/root", str(path).lstrip("/"))

    def sh(self, script, user=None, status=0):
        """Runs a shell script inside, as root or the numbered `user`. Returns all its output."""
        return output_of("nsenter", f"--target={self.pid}", "--all", "--root", "--wd",
                         *(as_user(user) if user else ()), "sh", "-ec", script, status=status,
                         timeout=2 * DEADLINE, env={"PATH": PATH}).rstrip("\n")

    def show(self, unit, name):
        return self.sh(f"systemctl show --value --property={name} {unit}")

    def drop_in(self, unit, *lines):
        write(self / f"etc/systemd/system/{unit}.d/test.conf", "\n".join(["[Service]", *lines, ""]))
        self.sh("systemctl daemon-reload")

    def close(self):
        if self.pid:
            print(self.sh("journalctl --no-pager --unit='cudaq*'", status=None))
        self.process.kill()
        self.process.wait(DEADLINE)
        wait_for(lambda: "populated 0" in (self.cgroup / "cgroup.events").read_text(), "the end")
        for directory, _, _ in os.walk(self.cgroup, topdown=False):
            os.rmdir(directory)
