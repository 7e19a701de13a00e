"""cudaq-runtime runs as root on images that anyone may have built."""
import ctypes
import json
import os
import pathlib
import re
import shutil
import stat
import subprocess
import threading

import pytest

from fakes import elf
from fakes.bundles import (COMPAT, HOST_LEVEL, KIT, Bundle, add_compat, add_shell, add_toolkit,
                           snapshot)
from fakes.containers import report_of
from fakes.driver import LIBDIR
from harness import DEADLINE, link, write

pytest_plugins = ["fakes.machine", "fakes.bundles"]

ALL = "NVIDIA_VISIBLE_DEVICES=all"
WRITTEN = ["etc", "etc/ld.so.cache", "etc/ld.so.conf", "etc/ld.so.conf.d", "usr/bin", LIBDIR[1:],
           f"{LIBDIR[1:]}/libcuda.so.1", KIT[1:], "usr/lib/firmware", "etc/OpenCL"]


@pytest.fixture
def outside(tmp):
    """A directory of the host's, with a file."""
    return write(tmp / "outside/file", "precious").parent


def replace(path, make):
    shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    make(path)


@pytest.mark.parametrize("target", ["{outside}", "{outside}/file", "../../../../../..{outside}",
                                    "/proc/1/root{outside}"])
def test_no_link_leads_out(runtime, machine, image, outside, tmp, target):
    """The image even has a /proc mounted in it, whose links the kernel follows out of any root."""
    before = snapshot(outside)
    for number, place in enumerate(WRITTEN):
        copy = shutil.copytree(image, tmp / f"image-{number}", symlinks=True)
        write(copy / "etc/ld.so.conf", "include /etc/ld.so.conf.d/*.conf")
        replace(copy / place, lambda path: path.symlink_to(target.format(outside=outside)))
        (copy / "proc").mkdir()
        machine.run("mount", "-t", "proc", "proc", copy / "proc")
        assert runtime.edit(Bundle(copy, ALL)).returncode == 0
        assert snapshot(outside) == before, place


@pytest.mark.parametrize("place, target, kind, bound", [
    ("var/run/nvidia-persistenced/socket", "/data/chosen", "bind", False),
    ("var/run", "../data", "bind", False), ("var/run", "/data", "tmpfs", True),
    ("var/run", "/run", "bind", True)])
def test_a_socket_is_bound_in_no_volume(runtime, machine, image, outside, place, target, kind,
                                        bound):
    (machine / "run/nvidia-persistenced").mkdir()
    os.mknod(machine / "run/nvidia-persistenced/socket", stat.S_IFSOCK)
    link(add_shell(image) / place, target)
    bundle = Bundle(image, ALL, ["/bin/sh", "-c", "test -S /var/run/nvidia-persistenced/socket"])
    bundle.mount(outside, "/data", "ro")
    if kind == "tmpfs":
        bundle.config["mounts"][-1] = {"destination": "/data", "type": "tmpfs", "source": "tmpfs"}
    before = snapshot(outside)
    done = runtime.run(bundle.save())
    assert (done.returncode, done.stderr) == (int(not bound), "") and snapshot(outside) == before


def test_what_is_in_the_way_is_never_opened(runtime, image, outside):
    os.link(outside / "file", image / "etc/ld.so.conf")
    os.mkfifo(image / "etc/ld.so.cache")
    os.mkfifo(add_toolkit(image, 13) / "usr/local/cuda/libcuda.so.1")
    bundle = Bundle(image, [ALL, "LD_LIBRARY_PATH=/usr/local/cuda"])
    assert report_of(runtime.run(bundle))["level"] == HOST_LEVEL
    assert (outside / "file").read_text() == "precious"


def test_links_that_are_swapped_meanwhile(runtime, image, outside):
    exchange = ctypes.CDLL(None).renameat2
    pairs = [(image / name, link(image / f"{name}-link", outside)) for name in ("etc", "usr/lib")]
    before, finished = snapshot(outside), threading.Event()

    def swap():
        while not finished.is_set():
            for first, second in pairs:
                exchange(-100, bytes(first), -100, bytes(second), 2)

    thread = threading.Thread(target=swap)
    thread.start()
    try:
        statuses = {runtime.edit(Bundle(image, ALL)).returncode for _ in range(30)}
    finally:
        finished.set()
        thread.join()
    assert statuses == {0} and snapshot(outside) == before


def test_no_mount_has_its_source_in_the_image(runtime, image, outside):
    add_compat(add_toolkit(image, 13))
    link(image / COMPAT[1:] / "libnvidia-nvvm.so.4", outside / "file")
    elf.library(image / COMPAT[1:] / "libnvidia-x.so.1", "libnvidia-x.so/../../../../escape")
    link(image / "opt/libcuda.so.1", "/proc/self/attr/exec")
    write(image / "proc/self/attr/exec", "not empty")
    bundle = Bundle(image, [ALL, "LD_LIBRARY_PATH=/opt"])
    assert runtime.nodes(bundle)
    for mount in filter(lambda mount: "cudaq" in mount, bundle.read()["mounts"]):
        assert not mount["source"].startswith((str(image), str(outside))), mount
        assert not mount["destination"].startswith("/proc")
    assert not list(image.parent.rglob("escape"))


def test_nothing_of_the_image_is_run(runtime, image, tmp):
    mark = tmp / "mark"
    source = ("int creat(const char *, int);"
              f'__attribute__((constructor)) void f(void) {{ creat("{mark}", 0); }}')
    library = elf.compile_library(image / COMPAT[1:] / "libcuda.so.580.65.06", source,
                                  "libcuda.so.1")
    link(library.with_name("libcuda.so.1"), library.name)
    write(image / "sbin/ldconfig", f"#!/bin/sh\n: >{mark}\n", 0o755)
    write(image / "etc/ld.so.preload", str(library))
    bundle = Bundle(image, [ALL, "NVIDIA_REQUIRE_X=brand=nvidia", f"LD_PRELOAD={library}",
                            f"LD_AUDIT={library}", f"LD_LIBRARY_PATH={library.parent}"])
    assert runtime.nodes(bundle) and "hooks" not in bundle.read() and not mark.exists()


def test_no_daemon_is_asked(runtime, machine, image, start_daemon, cudaq):
    daemon = start_daemon(wrapper=machine.wrapper, socket="/run/cudaq/socket",
                          seen_from=machine.root)

    def requests():
        done = cudaq("status", "--json", daemon="default", wrapper=machine.wrapper, status=0)
        return json.loads(done.stdout)["requests"]

    before = requests()
    assert runtime.nodes(Bundle(image, ALL)) and requests() == before + 1 and daemon


@pytest.mark.unsanitized
def test_the_image_is_read_only_after_the_child_is_confined(runtime, image, tmp):
    if not shutil.which("strace"):
        pytest.skip("needs strace")
    bundle = Bundle(add_compat(add_toolkit(image, 13)), ALL)
    runtime.configure("", "/bin/true")
    done = runtime.call("create", "-b", bundle.path, "test",
                        wrapper=["/usr/bin/strace", "-ffyo", tmp / "trace"])
    assert done.returncode == 0, done
    parent, child = sorted((path.read_text() for path in tmp.glob("trace.*")),
                           key=lambda text: "chroot(" in text)
    before, after = child.split("PR_SET_SECCOMP")
    assert f"{image}/" not in parent + before and "libcuda.so.580.65.06" in after
    assert all(step in before for step in ("CLONE_NEWNS", "MS_NODEV", "capset(", "close_range("))
    assert not re.findall(r"^(\w+)\(.*ENOSYS", after, re.M)


def test_a_cache_that_would_grow_without_bound(runtime, image):
    """Each of its entries names the same long string."""
    count, text = 100_000, b"l" * 100_000 + b"\0"
    start = 48 + 24 * count
    entry = (0x303).to_bytes(4, "little") + start.to_bytes(4, "little") * 2 + bytes(12)
    write(image / "etc/ld.so.cache", b"glibc-ld.so.cache1.1" + count.to_bytes(4, "little")
          + bytes(24) + entry * count + text)
    assert report_of(runtime.run(Bundle(image, ALL)))["level"] == HOST_LEVEL


def test_the_files_belong_to_the_owner_of_the_root(runtime, image):
    subprocess.run(["chown", "-hR", "100000:100000", image], check=True, timeout=DEADLINE)
    pathlib.Path(image, LIBDIR[1:]).chmod(0o555)
    assert runtime.nodes(Bundle(image, ALL))
    assert {(image / name).lstat().st_uid
            for name in ("etc/ld.so.cache", f"{LIBDIR[1:]}/libcuda.so.1")} == {100000}


def test_no_bind_can_pass_a_mount_on_to_the_host(runtime, image):
    bundle = Bundle(image, ALL)
    bundle.config["linux"]["rootfsPropagation"] = "rshared"
    assert runtime.nodes(bundle.save())
    binds = [mount for mount in bundle.read()["mounts"] if "cudaq" in mount]
    assert len(binds) > 5 and all(mount["options"][-1].endswith("private") for mount in binds)
