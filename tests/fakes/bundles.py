"""OCI bundles on a Machine, and cudaq-runtime as an engine would call it."""
import json
import pathlib
import shutil
import subprocess
import tempfile

import pytest

from fakes import containers, driver, elf, layouts
from fakes.containers import Runtimes, make_image
from fakes.driver import TWO_GPUS
from harness import DEADLINE, link, write
from harness.programs import check_no_sanitizer_report

HOST = "570.86.15"
HOST_LEVEL, COMPAT_LEVEL = 12080, 13000
COMPAT = "/usr/local/cuda/compat"
KIT = "/usr/lib/cudaq-driver"
SETTINGS = "/etc/cudaq/runtime.conf"
HARDENED = "accept-nvidia-visible-devices-envvar-when-unprivileged = false\n"
ACCEPTS_MOUNTS = "accept-nvidia-visible-devices-as-volume-mounts = true\n"

# The nodes are other names for /dev/null, 3, except that of GPU 1, which is /dev/zero, 5.
SHARED = {"nvidiactl": 3, "nvidia-uvm": 3, "nvidia-uvm-tools": 3}
GPU_0, GPU_1 = {"nvidia1": 3}, {"nvidia0": 5}


def install_driver(machine, version=HOST, gpus=TWO_GPUS, **behaviour):
    machine.make_node("nvidia0", 5)
    machine.remove("usr/lib/**/lib*.so.[5-9][0-9][0-9].*")
    return containers.add_rest(machine.install(version, gpus=gpus, **behaviour), version)


def add_compat(image, version="580.65.06", branches=(535, 570), level=COMPAT_LEVEL):
    directory = image / COMPAT[1:]
    driver.libcuda(directory / f"libcuda.so.{version}", level=level, compat=branches)
    link(directory / "libcuda.so.1", f"libcuda.so.{version}")
    containers.add_library(directory, "nvidia-ptxjitcompiler", version)
    return image


def add_toolkit(image, cuda):
    layouts.toolkit(image / "usr/local/cuda", cuda)
    return image


def add_shell(image):
    """busybox, and the real ldconfig, which is static too."""
    if not shutil.which("busybox"):
        pytest.skip("needs busybox-static")
    write(image / "bin/busybox", pathlib.Path(shutil.which("busybox")).read_bytes(), 0o755)
    write(image / "sbin/ldconfig", pathlib.Path("/sbin/ldconfig").read_bytes(), 0o755)
    for name in ("sh", "sleep"):
        link(image / "bin" / name, "busybox")
    return image


def list_in_cache(image, *dirs):
    """Lists `dirs` in ld.so.conf.d, and their libcuda in the cache, as a Dockerfile would."""
    write(image / "etc/ld.so.conf", "include /etc/ld.so.conf.d/*.conf\n")
    write(image / "etc/ld.so.conf.d/00-compat.conf", "\n".join(dirs))
    elf.ld_so_cache(image / "etc/ld.so.cache",
                    [("libcuda.so.1", f"{directory}/libcuda.so.1") for directory in dirs])


def snapshot(root):
    """Changes whenever anything in the tree does."""
    return {path: (status.st_ino, status.st_ctime_ns)
            for path in [root, *root.rglob("*")] for status in [path.lstat()]}


class Bundle:
    """A directory with crun's default config.json. Change `config`, and then save() it."""

    def __init__(self, image, env=(), command=("/bin/report",), uid=0, readonly=False):
        self.image = image
        self.path = pathlib.Path(tempfile.mkdtemp(dir=image.parent))
        subprocess.run(["crun", "spec"], cwd=self.path, check=True)
        self.config = self.read()
        self.config["root"] = {"path": str(image), "readonly": readonly}
        process = self.config["process"]
        process.update(args=list(command), terminal=False, rlimits=[],
                       user={"uid": uid, "gid": uid})
        process["env"] += [env] if isinstance(env, str) else list(env)
        self.save()

    def save(self):
        write(self.path / "config.json", json.dumps(self.config))
        return self

    def read(self):
        return json.loads((self.path / "config.json").read_text())

    def grant(self, *capabilities):
        for kind in ("bounding", "effective", "permitted"):
            self.config["process"]["capabilities"][kind] += capabilities
        return self.save()

    def mount(self, source, destination, *options):
        self.config["mounts"].append({"destination": destination, "source": str(source),
                                      "type": "bind", "options": ["bind", *options]})
        return self.save()


class Wrapper(Runtimes):
    """cudaq-runtime, in front of the real crun or of a program that does nothing."""

    def __init__(self, cudaq, machine):
        super().__init__(machine)
        self.program = cudaq.prefix / "bin/cudaq-runtime"
        self.configure("")

    def configure(self, text, runtimes="crun"):
        write(self.machine / SETTINGS, f"runtimes = {runtimes}\n{text}")
        self.settings = text

    def run(self, bundle, name="test"):
        """Runs the container to its end."""
        self.configure(self.settings)
        done = self._run(self.program, "--cgroup-manager=disabled", "run", "--bundle", bundle.path,
                         name)
        check_no_sanitizer_report(done.stderr)
        return done

    def call(self, *args, wrapper=(), **options):
        done = subprocess.run([*self.machine.wrapper, *wrapper, self.program, *map(str, args)],
                              env={}, text=True, capture_output=True, timeout=DEADLINE, **options)
        check_no_sanitizer_report(done.stderr)
        return done

    def edit(self, bundle, *options):
        """Only edits the bundle."""
        self.configure(self.settings, "/bin/true")
        return self.call(*options, "create", "--bundle", bundle.path, "test")

    def refusal(self, bundle):
        """The one sentence with which the bundle is refused. Nothing may have changed."""
        before = snapshot(bundle.path), snapshot(bundle.image)
        done = self.edit(bundle)
        assert done.returncode == 1 and done.stderr.count("\n") == 1, done
        assert (snapshot(bundle.path), snapshot(bundle.image)) == before
        return done.stderr

    def nodes(self, bundle):
        """The names of the nodes that the bundle gains, or None if it is left as it was."""
        before = snapshot(bundle.path), snapshot(bundle.image)
        done = self.edit(bundle)
        assert done.returncode == 0, done
        if (snapshot(bundle.path), snapshot(bundle.image)) == before:
            return None
        return {device["path"][5:] for device in bundle.read()["linux"].get("devices", [])}


@pytest.fixture
def runtime(cudaq, machine):
    return Wrapper(cudaq, install_driver(machine))


@pytest.fixture
def image(tmp):
    return make_image(tmp / "image")
