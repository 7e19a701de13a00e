"""`cudaq driver --holders`, and the reload that it offers for a mismatch."""
import contextlib
import pathlib
import re
import subprocess
import sys

import pytest

from fakes.driver import DriverTree
from harness import DEADLINE, NOBODY, as_user, link, wait_for, write

pytest_plugins = ["fakes.machine"]

CONTAINER = "0123456789abcdef" * 4
RELOAD = ["sudo systemctl stop nvidia-persistenced.service",
          "sudo rmmod nvidia_drm nvidia_modeset nvidia_uvm nvidia",
          "sudo modprobe -a nvidia nvidia_uvm nvidia_modeset nvidia_drm",
          "sudo systemctl start nvidia-persistenced.service"]

OPEN = "kept = open('/dev/nvidia0'), open('/dev/nvidia-uvm')"
MAP = """
import ctypes, os
fd = os.open('/dev/nvidiactl', os.O_RDONLY)
ctypes.CDLL(None).mmap(None, ctypes.c_size_t(4096), 1, 2, fd, ctypes.c_long(0))
os.close(fd)"""
END_MAIN_THREAD = """
import ctypes, os, threading
kept = open('/dev/nvidia0')
threading.Thread(target=lambda: (print(flush=True), input(), os._exit(0))).start()
ctypes.CDLL(None).pthread_exit(None)"""


@contextlib.contextmanager
def running(wrapper, code):
    """A Python that has run `code`, and waits."""
    with subprocess.Popen([*wrapper, sys.executable, "-c", f"{code}\nprint(flush=True)\ninput()"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"\n"
        yield process.pid
        process.communicate(b"\n", timeout=DEADLINE)


def add_process(tree, pid, name, cgroup, *paths):
    write(tree / f"proc/{pid}/comm", name + "\n")
    write(tree / f"proc/{pid}/cgroup", cgroup + "\n")
    for number, path in enumerate(("/dev/null", *paths)):
        link(tree / f"proc/{pid}/fd/{number}", path)


@pytest.fixture
def tree(tmp):
    made = DriverTree(tmp / "root").install()
    for module, holder in (("nvidia", "nvidia_modeset"), ("nvidia", "nvidia_uvm"),
                           ("nvidia_modeset", "nvidia_drm")):
        link(made / f"sys/module/{module}/holders/{holder}", f"../../{holder}")
    return made


def test_real_processes_that_have_a_device_open_or_mapped(cudaq, start_daemon, machine):
    """The fake machines of other tests have holders too, so only these pids are looked at."""
    machine.install().remove("dev/nvidiactl")
    machine.make_node("nvidiactl", minor=5)
    daemon = start_daemon(wrapper=machine.wrapper + as_user(NOBODY))

    def ask(**options):
        result = cudaq.json("driver", "--holders", status=0, **options)
        return result, {holder["pid"]: holder for holder in result["holders"]}

    with (running(machine.wrapper + as_user(NOBODY), OPEN) as opener,
          running(machine.wrapper, MAP) as mapper, running(machine.wrapper, "") as idler):
        found = ask(wrapper=machine.wrapper, daemon=daemon)[1]
        assert (found[opener]["uid"], set(found[opener]["devices"])) == (
            NOBODY, {"/dev/nvidia0", "/dev/nvidia-uvm"})
        assert found[mapper]["devices"] == ["/dev/nvidiactl"] and idler not in found
        assert found[mapper]["name"].startswith("python")

        result, found = ask(wrapper=machine.wrapper + as_user(NOBODY))
        assert opener in found and mapper not in found and result["unseen_processes"] >= 2
    assert daemon.status()["probes"] == 0


def test_a_process_whose_main_thread_has_ended(cudaq, machine):
    with running(machine.install().wrapper, END_MAIN_THREAD) as pid:
        wait_for(lambda: "zombie" in pathlib.Path(f"/proc/{pid}/status").read_text())
        found = cudaq.json("driver", "--holders", wrapper=machine.wrapper)["holders"]
    assert [holder["devices"] for holder in found if holder["pid"] == pid] == [["/dev/nvidia0"]]


def test_processes_that_proc_hides_are_not_taken_for_none(cudaq, machine):
    machine.install().upgrade("580.95.05")
    machine.run("mount", "-o", "remount,hidepid=2", "/proc")
    wrapper = machine.wrapper + as_user(NOBODY)
    result = cudaq.json("driver", "--holders", wrapper=wrapper, status=1)
    assert result["unseen_processes"] is None and "# rmmod" in result["fix"]
    assert "other users are hidden" in cudaq("driver", "--holders", wrapper=wrapper).stdout


def test_units_and_containers(cudaq, tree):
    cgroups = {
        "0::/system.slice/ollama.service": ("ollama.service", None),
        "0::/user.slice/user-1.slice/user@1.service/app.slice/a.scope": ("a.scope", None),
        f"0::/system.slice/docker-{CONTAINER}.scope/init.scope": (f"docker-{CONTAINER}.scope",
                                                                  CONTAINER),
        f"4:cpu:/\n3:devices:/kubepods/burstable/pod1/{CONTAINER}": (None, CONTAINER),
        "3:devices:/a.service\n1:name=systemd:/b.service\n0::/": ("b.service", None),
        "0::/lxc.payload.box/system.slice/inner.service": (None, "box"),
        "nonsense": (None, None),
    }
    for pid, cgroup in enumerate(cgroups, 8):
        add_process(tree, pid, "a\x1b[2J", cgroup, "/dev/nvidiactl")
    add_process(tree, 99, "editor", "0::/", "/home/me/dev/nvidia.txt", "/dev/dri/card0")
    result = cudaq.json("driver", "--holders", root=tree.root, status=0)
    assert [(holder["unit"], holder["container"]) for holder in result["holders"]] == list(
        cgroups.values())
    assert result["holding_modules"] == ["nvidia_drm", "nvidia_modeset", "nvidia_uvm"]
    text = cudaq("driver", "--holders", root=tree.root).stdout
    assert "container 0123456789ab, /dev/nvidiactl" in text and "\x1b" not in text


def test_other_ways_to_hold_the_driver(cudaq, tree):
    paths = ["/dev/dri/card1", "/dev/nvidia0 (deleted)", "/run/nvidia/driver/dev/nvidiactl"]
    link(tree / "sys/class/drm/card1/device/driver", "../../bus/pci/drivers/nvidia")
    add_process(tree, 7, "Xorg", "0::/", *paths)
    [holder] = cudaq.json("driver", "--holders", root=tree.root)["holders"]
    assert holder["devices"] == [path.removesuffix(" (deleted)") for path in paths]


def test_a_mismatch_gets_the_reload_once_only_the_drivers_services_hold_it(cudaq, tree):
    def commands():
        result = cudaq.json("driver", "--holders", root=tree.root, status=1)
        assert result["fix"].startswith("# Reboot.\n")
        return [line for line in result["fix"].splitlines() if line[0] != "#"], result["fix"]

    tree.upgrade("580.95.05")
    assert "driver --holders" in cudaq.json("driver", root=tree.root)["message"]
    add_process(tree, 7, "persistenced", "0::/system.slice/nvidia-persistenced.service",
                "/dev/nvidia0")
    assert commands()[0] == RELOAD
    add_process(tree, 8, "train\nreboot", "0::/user.slice/user@1.service/dcgm.service",
                "/dev/nvidia0")
    pasted, text = commands()
    assert pasted == [] and re.search("end .*train.* 8 and then", text)
    assert "# rmmod nvidia_drm" in text


def test_no_reload_is_offered_where_only_the_next_kernel_has_the_module(cudaq, tree):
    tree.install_libraries("580.95.05")
    tree.install_disk_module("580.95.05", kernel="6.9.0-1-generic")
    result = cudaq.json("driver", "--holders", root=tree.root, status=1)
    assert result["fix"] == "# Reboot." and "holders" not in result["message"]
