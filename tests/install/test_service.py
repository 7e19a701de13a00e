"""The units, from the .deb, under a real systemd."""
import json

import pytest

from fakes import layouts
from fakes.driver import TWO_GPUS, VERSION, DriverTree
from fakes.machine import Machine
from harness import wait_for, write

pytestmark = pytest.mark.unsanitized

USER = 1000
FAKED = "/proc/driver /sys/bus /sys/devices /sys/module"

# The nodes are aliases of /dev/null, closed to all but root and the group video.
NVIDIA_MODPROBE = """#!/bin/sh
case "$*" in
"-u -c 0") name=-uvm ;;
"-c 255") name=ctl ;;
"-c "*) name=$2 ;;
esac
[ -e /dev/nvidia$name ] || { mknod -m 660 /dev/nvidia$name c 1 3; chgrp video /dev/nvidia$name; }
"""


class RigDriver(DriverTree):
    """A fake driver in a rig. A sandbox has a /proc of its own, so the fakes are bound into it."""

    opens_nodes = 1
    make_node = Machine.make_node

    def __init__(self, rig):
        rig.sh("mount -o remount,bind,rw /sys; mkdir -p /sys/module")  # nspawn's /sys is a tmpfs.
        rig.sh(f"for directory in {FAKED}; do mount -t tmpfs -o mode=755 tmpfs $directory; done")
        for unit in ("cudaqd.service", "cudaq-cdi.service"):
            rig.drop_in(unit, f"BindReadOnlyPaths={FAKED}")
        super().__init__(rig / "", TWO_GPUS, kernel=rig.sh("uname -r"))

    def make_system(self):
        self.add_pci_device("0000:00:00.0", vendor="0x8086", pci_class="0x060000")


def ask_daemon(host, command):
    """With a named socket, the client never falls back for want of a daemon."""
    return json.loads(host.sh(f"cudaq --socket /run/cudaq/socket --json {command} || [ $? = 1 ]",
                              user=USER))


def venv_with_cublas(host, path, cuda):
    directory = layouts.wheel(layouts.venv(host / path), "cublas", cuda)
    return f"{path}/{directory.relative_to(host / path)}/lib/libcublas.so.{cuda}"


def test_a_users_first_question_starts_the_daemon_in_its_sandbox(host):
    layouts.toolkit(host / "usr/local/cuda", 13)
    assert host.show("cudaqd.service", "ActiveState") == "inactive"
    assert host.sh("cudaq where cublas", user=USER) == "/usr/local/cuda/lib64/libcublas.so.13"
    wait_for(lambda: host.show("cudaqd.service", "ActiveState") == "active")

    for _ in range(2):
        ask_daemon(host, "where cublas")
    assert ask_daemon(host, "status")["cache_hits"] >= 1

    status = (host / f"proc/{host.show('cudaqd.service', 'MainPID')}/status").read_text()
    assert f"Uid:\t{host.sh('id -u cudaq')}\t" in status and "NoNewPrivs:\t1" in status
    assert "CapBnd:\t0000000000000000" in status
    assert host.show("cudaqd.service", "MemoryMax") == str(2 << 30)


def test_venvs_in_homes_and_in_tmp_get_the_right_answers(host):
    layouts.toolkit(host / "usr/local/cuda", 13)
    venvs = {"/home/closed/venv": False, "/home/open/venv": True, "/tmp/venv": True}
    paths = {venv: venv_with_cublas(host, venv, 12) for venv in venvs}
    host.sh(f"chown -R {USER} /home/* /tmp/venv; chmod 700 /home/closed")

    for venv, daemon_can_see in venvs.items():
        text = host.sh(f"VIRTUAL_ENV={venv} CUDAQD_SOCKET=/run/cudaq/socket "
                       "cudaq where --explain cublas", user=USER)
        assert ("answered by its own worker" not in text) == daemon_can_see, text
        assert host.sh(f"VIRTUAL_ENV={venv} cudaq where cublas", user=USER) == paths[venv]


def test_a_driver_is_probed_from_the_sandbox_after_a_cold_boot(host):
    driver = RigDriver(host).install()
    driver.remove("dev/nvidia*")
    write(host / "usr/bin/nvidia-modprobe", NVIDIA_MODPROBE, 0o755)

    report = ask_daemon(host, "driver")
    assert (report["state"], report["probe"]["outcome"]) == ("ok", "ok"), report
    assert [gpu["uuid"] for gpu in report["devices"]] == [gpu.uuid for gpu in TWO_GPUS]
    assert ask_daemon(host, "status")["probes"] == 1

    driver.upgrade("580.95.05")
    report = ask_daemon(host, "driver")
    assert (report["cause"], report["kernel_version"], report["disk_version"]) == (
        "reboot-needed", VERSION, "580.95.05")


def test_nothing_loads_the_module_unless_the_configuration_allows_a_probe(host):
    def loads_module(status=0):
        host.sh("rm -f /run/loaded; systemctl restart cudaqd", status=status)
        assert host.show("cudaqd-devices.service", "ActiveState") == "inactive"
        return (host / "run/loaded").exists()

    config = host / "etc/cudaq/cudaqd.conf"
    write(host / "usr/bin/nvidia-modprobe", "#!/bin/sh\ntouch /run/loaded\n", 0o755)
    assert loads_module()
    write(config, "[Driver]\r\n\tprobe = 'No' # Not here.\r\n")
    assert not loads_module()
    write(config, "[driver]\nprobe = of\n")
    assert not loads_module(status=1)
    config.unlink()
    assert loads_module()


def test_the_daemon_starts_without_the_gpu_groups_and_with_a_broken_nvidia_modprobe(host):
    write(host / "usr/bin/nvidia-modprobe", "#!/bin/sh\nexit 1\n", 0o755)
    host.sh("sed -i '/^video:/d; /^render:/d' /etc/group")
    assert ask_daemon(host, "status")["probes"] == 0
    assert host.sh("systemctl list-units --failed --no-legend 'cudaq*'") == ""


def test_a_killed_frozen_or_stopped_daemon_comes_back(host):
    def is_replaced():
        return host.show("cudaqd.service", "MainPID") not in ("0", pid)

    assert host.show("cudaqd.socket", "ActiveState") == "active"
    assert "WatchdogSec=30" in host.sh("systemctl cat cudaqd.service")
    host.drop_in("cudaqd.service", "WatchdogSec=3", "LimitCORE=0")
    for signal in ("KILL", "STOP"):
        ask_daemon(host, "status")
        pid = host.show("cudaqd.service", "MainPID")
        host.sh(f"kill -{signal} {pid}")
        wait_for(is_replaced, f"a new daemon after SIG{signal}")

    ask_daemon(host, "status")
    pid = host.show("cudaqd.service", "MainPID")
    host.sh("systemctl stop cudaqd.service")
    ask_daemon(host, "status")
    assert is_replaced()


def test_a_reload_takes_a_good_file_and_fails_for_a_bad_one(host):
    def found():
        return ask_daemon(host, "where cublas")["items"][0]["path"]

    layouts.toolkit(host / "sw/cuda", 12)
    assert found() is None
    pid = host.show("cudaqd.service", "MainPID")

    write(host / "etc/cudaq/cudaqd.conf", "[search]\nprefixes = /sw/cuda\n")
    host.sh("systemctl reload cudaqd")
    assert wait_for(found) == "/sw/cuda/lib64/libcublas.so.12"

    write(host / "etc/cudaq/cudaqd.conf", "[search]\nprefix = /sw\n")
    host.sh("systemctl reload cudaqd", status=1)
    assert found() and host.show("cudaqd.service", "MainPID") == pid
    wait_for(lambda: 'cudaqd.conf:2: unknown key "prefix"' in host.sh("journalctl"))


def test_the_optional_units_work_once_enabled_and_go_with_their_packages(host):
    def text_of(path):
        return (host / path).read_text() if (host / path).exists() else ""

    def scrape():
        return host.sh("""bash -c 'exec 3<>/dev/tcp/127.0.0.1/19400
            printf "GET /metrics HTTP/1.0\\r\\n\\r\\n" >&3; cat <&3'""", status=None)

    units = "cudaq-cdi cudaq-textfile cudaq-exporter"
    spec, metrics = "run/cdi/cudaq.json", "var/lib/prometheus/node-exporter/cudaq.prom"
    host.sh("dpkg -i /packages/http/*.deb /packages/cudaq-http_*.deb; systemctl preset-all")
    assert host.sh(f"systemctl is-enabled {units}", status=1).split() == ["disabled"] * 3
    assert host.sh(f"systemctl is-active {units}", status=3).split() == ["inactive"] * 3

    driver = RigDriver(host).install()
    host.sh("install -d -o nobody /var/lib/prometheus/node-exporter")
    host.sh(f"systemctl enable --now {units}")
    assert f"libcuda.so.{VERSION}" in text_of(spec)
    wait_for(lambda: 'cudaq_driver_state{state="ok"} 1' in text_of(metrics), "the metrics file")
    wait_for(lambda: 'cudaq_driver_state{state="ok"} 1' in scrape(), "the exporter")
    host.sh(f"cat /{spec} /{metrics}", user=USER)

    driver.upgrade("580.95.05").reboot()
    wait_for(lambda: "libcuda.so.580.95.05" in text_of(spec), "the new spec")
    wait_for(lambda: 'kernel_version="580.95.05"' in text_of(metrics), "the new metrics")
    assert host.sh(f"systemctl show --value --property=NRestarts {units}").split() == ["0"] * 3
    assert "infinity" not in host.sh(f"systemctl show --value --property=MemoryMax {units}")

    host.sh("rm -r /etc/systemd/system/cudaq*.d; dpkg --purge cudaq-http cudaq")
    assert host.sh("find /etc /run/cdi /var/lib -name '*cudaq*' 2>/dev/null", status=None) == ""
