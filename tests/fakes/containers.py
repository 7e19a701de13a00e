"""What the container tests need: a driver's other files, tiny images, and real runtimes."""
import functools
import json
import pathlib
import shutil
import subprocess
import tempfile
import uuid

import pytest

from fakes import elf
from fakes.driver import LIBDIR, VERSION
from harness import DEADLINE, as_user, link, write

# By what follows ".so." in the soname, where None is the driver's version. With libcuda and NVML,
# these are the libraries of a real 580 driver.
LIBRARIES = {
    "1": "cudadebugger nvcuvid nvoptix vdpau_nvidia GLESv1_CM_nvidia nvidia-allocator nvidia-cfg "
         "nvidia-encode nvidia-fbc nvidia-opencl nvidia-opticalflow nvidia-ptxjitcompiler",
    "0": "EGL_nvidia GLX_nvidia",
    "2": "GLESv2_nvidia",
    "4": "nvidia-nvvm",
    None: "nvidia-eglcore nvidia-glcore nvidia-glsi nvidia-glvkspirv nvidia-gpucomp nvidia-pkcs11 "
          "nvidia-pkcs11-openssl3 nvidia-rtcore nvidia-tls",
}
ALL_NAMES = {"cuda", "nvidia-ml", *" ".join(LIBRARIES.values()).split()}


def add_library(directory, name, version=VERSION, abi="1", **options):
    soname = f"lib{name}.so.{abi or version}"
    path = elf.library(directory / f"lib{name}.so.{version}", soname, **options)
    if soname != path.name:
        link(directory / soname, path.name)
    return path


def add_rest(tree, version=VERSION):
    """Completes a DriverTree with the rest of a driver's libraries, and its other files."""
    for abi, names in LIBRARIES.items():
        for name in names.split():
            below = "vdpau" if name.startswith("vdpau") else ""
            add_library(tree / tree.libdir / below, name, version, abi)
    for name in ("nvidia-smi", "nvidia-cuda-mps-control"):
        write(tree / "usr/bin" / name, "#!/bin/sh\n", 0o755)
    write(tree / f"lib/firmware/nvidia/{version}/gsp_ga10x.bin", "firmware")
    write(tree / "etc/OpenCL/vendors/nvidia.icd", "libnvidia-opencl.so.1\n")
    write(tree / "usr/share/vulkan/icd.d/nvidia_icd.json",
          json.dumps({"ICD": {"library_path": "libGLX_nvidia.so.0"}}))
    return tree


def add_wsl_store(tree, name, release, installed=True):
    """A driver store of WSL2, with its copies if it is `installed`. Returns its directory.

    The files of all releases have equal sizes, and only nvidia-smi tells two of one branch apart.
    """
    store, branch = f"/usr/lib/wsl/drivers/{name}", release.partition(".")[0].encode()
    tree.make_node("dxg")
    elf.library(tree / store / "libcuda.so.1.1")
    originals = {f"lib{name}.so.1": elf.library(tree / store / f"lib{name}_loader.so",
                                                f"lib{name}.so.1", data=branch)
                 for name in ("cuda", "nvidia-ml")}
    originals["nvidia-smi"] = write(tree / store / "nvidia-smi", release, 0o755)
    for copy, original in originals.items() if installed else ():
        write(tree / "usr/lib/wsl/lib" / copy, original.read_bytes(), 0o755)
    return store


def add_mig_nodes(tree):
    """The capability nodes of the tree's MIG instances. Returns their numbers by name."""
    numbers = {}
    for gpu in tree.gpus:
        for gi, ci in gpu.mig or ():
            for key in (f"gpu{gpu.minor}/gi{gi}", f"gpu{gpu.minor}/gi{gi}/ci{ci}"):
                numbers.setdefault(key, 12 + len(numbers))
                tree.make_node(f"nvidia-caps/nvidia-cap{numbers[key]}")
    write(tree / "proc/driver/nvidia-caps/mig-minors",
          "config 1\n" + "".join(f"{key}/access {number}\n" for key, number in numbers.items()))
    return numbers


# Loads the driver by its soname, opens every GPU node that it has, and tells what it found.
REPORTER = r"""
#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

int main(void)
{
    void *cuda = dlopen("libcuda.so.1", RTLD_NOW);
    const char *triton = getenv("TRITON_LIBCUDA_PATH"), *path = getenv("LD_LIBRARY_PATH");
    glob_t nodes = {0};
    struct stat node;
    int level = 0;

    if (!cuda || !dlopen("libnvidia-ml.so.1", RTLD_NOW) || !dlopen("libcuda.so", RTLD_NOW))
        return puts(dlerror()), 1;
    if (dlsym(dlopen("libcuda.so", RTLD_NOW), "cuInit") != dlsym(cuda, "cuInit"))
        return puts("libcuda.so is another library"), 1;
    ((int (*)(int *))dlsym(cuda, "cuDriverGetVersion"))(&level);
    printf("{\"level\": %d, \"uid\": %d, \"library_path\": \"%s\", \"triton\": %d, \"nodes\": {",
           level, (int)getuid(), path ? path : "",
           triton && chdir(triton) == 0 && access("libcuda.so.1", R_OK) == 0);
    glob("/dev/nvidia*", 0, NULL, &nodes);
    for (size_t i = 0; i < nodes.gl_pathc; i++)
        printf("%s\"%s\": %d", i ? ", " : "", nodes.gl_pathv[i] + 5,
               fstat(open(nodes.gl_pathv[i], O_RDWR), &node) ? -1 : (int)minor(node.st_rdev));
    return puts("}}") < 0;
}
"""

STYLES = ("debian", "rhel", "musl")
MUSL_LOADER = f"/lib/ld-musl-{elf.NATIVE}.so.1"


@functools.lru_cache(maxsize=None)
def _reporter(compiler):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    with tempfile.TemporaryDirectory() as directory:
        subprocess.run([compiler, "-o", f"{directory}/built", "-xc", "-", "-ldl"], check=True,
                       input=REPORTER.encode())
        return pathlib.Path(directory, "built").read_bytes()


def _red_hat_loader(data):
    """Debian's loader, made to search /lib64 and /usr/lib64 alone. Each entry keeps its length."""
    debian = [f"/lib/{elf.NATIVE}-linux-gnu/", f"{LIBDIR}/", "/lib/", "/usr/lib/"]
    red_hat = [new.ljust(len(old), "/")
               for old, new in zip(debian, ["/lib64", "/usr/lib64", "/no", "/no"])]
    old, new = ("\0".join(dirs).encode() for dirs in (debian, red_hat))
    assert old in data, "needs a loader with Debian's directories"
    return data.replace(old, new)


def make_image(root, style="debian"):
    """A C library and /bin/report, with no ldconfig and no cache. Returns `root`."""
    (root / "etc").mkdir(parents=True)
    write(root / "bin/report", _reporter("musl-gcc" if style == "musl" else "gcc"), 0o755)
    if style == "musl":
        write(root / MUSL_LOADER[1:], pathlib.Path(MUSL_LOADER).read_bytes(), 0o755)
        return root
    libdir = root / (LIBDIR[1:] if style == "debian" else "usr/lib64")
    write(libdir / "libc.so.6", pathlib.Path(LIBDIR, "libc.so.6").read_bytes(), 0o755)
    for name in ("lib", "lib64"):
        (root / "usr" / name).mkdir(exist_ok=True)
        link(root / name, f"usr/{name}")
    loader = pathlib.Path(elf.INTERPRETERS[elf.NATIVE]).read_bytes()
    write(root / elf.INTERPRETERS[elf.NATIVE][1:],
          _red_hat_loader(loader) if style == "rhel" else loader, 0o755)
    return root


# The runtimes refuse a mix of cgroup versions, so they are shown version 2 alone, read-only.
# A user namespace may mount /proc only if there is one that no mount covers a part of.
BOX = ["/usr/bin/unshare", "--cgroup", "--mount", "--pid", "--net", "--ipc", "--fork",
       "--kill-child", "/bin/sh", "-ec", """
mkdir -p /sys/fs/cgroup /dev/shm /run/lock /run/.driver /run/.proc
mount --bind /proc/driver /run/.driver
mount -t proc proc /proc
mount --bind /run/.driver /proc/driver
mount -t proc proc /run/.proc
mount -t cgroup2 -o ro none /sys/fs/cgroup
for dir in /dev/shm /var/lib /var/cache /var/tmp; do mount -t tmpfs tmpfs $dir; done
exec "$@"
""", "sh"]


class Runtimes:
    """podman and crun on a Machine. Each run returns the finished process."""

    def __init__(self, machine):
        if not (shutil.which("podman") and shutil.which("crun")):
            pytest.skip("needs podman and crun")
        self.machine = machine
        for name, minor in {"full": 7, "random": 8, "tty": 3}.items():
            machine.make_node(name, minor)

    def _run(self, *argv):
        return subprocess.run([*self.machine.wrapper, *BOX, *map(str, argv)], text=True,
                              env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/run"},
                              stdin=subprocess.DEVNULL, capture_output=True, timeout=DEADLINE)

    def podman(self, image, *flags, command=("/bin/report",), user=None, runtime="crun"):
        """With a `user`, who is given the image, it is rootless and maps that one id."""
        state = f"/run/podman-{uuid.uuid4().hex[:8]}"
        become = []
        if user:
            (self.machine / state).mkdir()
            subprocess.run(["chown", "-hR", f"{user}:{user}", image, self.machine / state],
                           check=True)
            become = [*as_user(user), "env", f"HOME={state}", f"XDG_RUNTIME_DIR={state}"]
        return self._run(*become, "podman", "--storage-driver=vfs", "--cgroup-manager=cgroupfs",
                         "--events-backend=none", f"--runtime={runtime}", f"--root={state}/root",
                         f"--runroot={state}/run", f"--tmpdir={state}/tmp", "run", "--rm",
                         "--network=none", "--cgroups=disabled", *flags, "--rootfs", image,
                         *command)

    def crun(self, image, oci, uid=0):
        """Runs /bin/report read-only, in crun's own default configuration with `oci` merged in."""
        bundle = pathlib.Path(tempfile.mkdtemp(dir=image.parent))
        subprocess.run(["crun", "spec"], cwd=bundle, check=True)
        config = json.loads((bundle / "config.json").read_text())
        config["root"] = {"path": str(image), "readonly": True}
        config["process"].update(args=["/bin/report"], terminal=False, rlimits=[],
                                 user={"uid": uid, "gid": uid})
        write(bundle / "config.json", json.dumps(merged(config, oci)))
        return self._run("crun", "--cgroup-manager=disabled", "run", "--bundle", bundle, "test")


def merged(config, more):
    """Appends each list in `more` to its like in `config`."""
    if isinstance(more, list):
        return (config or []) + more
    return {**(config or {}), **{key: merged((config or {}).get(key), value)
                                 for key, value in more.items()}}


def report_of(done):
    assert done.returncode == 0, done
    return json.loads(done.stdout)
