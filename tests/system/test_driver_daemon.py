"""The daemon's care of the probe, and a driver that changes under it."""
import contextlib
import os
import pathlib

import pytest

from fakes import driver
from fakes.driver import VERSION, Gpu
from harness import NOBODY, as_user, link, unkillable, wait_for, write

pytest_plugins = ["fakes.machine"]

NEWER = "580.95.05"


@pytest.fixture
def serve(machine, start_daemon):
    return lambda **options: start_daemon(wrapper=machine.wrapper, **options)


def probes(daemon):
    return daemon.status()["probes"]


def has_libcuda(pid):
    with contextlib.suppress(OSError):
        return "libcuda.so" in pathlib.Path(f"/proc/{pid}/maps").read_text()
    return False


def running_probe(daemon):
    """The pid of the daemon's child that has loaded libcuda, if there is one."""
    return next((pid for pid in daemon.children() if has_libcuda(pid)), None)


def summary(result):
    return result["state"], result["kernel_version"], result["library_version"]


def test_upgrade_and_reboot(machine, serve):
    machine.install()
    daemon = serve()
    assert summary(daemon.call("driver")) == ("ok", VERSION, VERSION)
    machine.upgrade(NEWER)
    assert summary(daemon.call("driver")) == ("version_mismatch", VERSION, NEWER)
    machine.reboot()
    assert summary(daemon.call("driver")) == ("ok", NEWER, NEWER)
    assert probes(daemon) == 2


def test_each_change_is_logged_once(machine, serve):
    machine.install()
    daemon = serve()
    for change in (lambda: None, lambda: machine.upgrade(NEWER), machine.reboot):
        change()
        for _ in range(3):
            machine.write_cache(machine.libdir)
            daemon.call("driver")
    lines = [line for line in daemon.log.splitlines() if "(module " in line]
    states = [line.split(" (module ")[0].split()[-1] for line in lines]
    assert states == ["ok", "version_mismatch", "ok"]


@pytest.mark.parametrize("with_daemon", [True, False])
def test_watch_sees_the_upgrade_and_the_reboot(cudaq, machine, serve, with_daemon):
    def await_summary(wanted):
        while summary(watch.json()) != wanted:
            continue

    machine.install()
    with cudaq.watch("driver", "--json", daemon=serve() if with_daemon else None,
                     wrapper=machine.wrapper) as watch:
        assert summary(watch.json()) == ("ok", VERSION, VERSION)
        machine.upgrade(NEWER)
        await_summary(("version_mismatch", VERSION, NEWER))
        machine.reboot()
        await_summary(("ok", NEWER, NEWER))


def test_module_that_changes_without_an_event(machine, serve):
    """The namespace's domain name stands in for a sysfs file, of which inotify hears nothing."""

    def load(version):
        machine.run("/usr/bin/python3", "-c",
                    f"import ctypes; ctypes.CDLL(None).setdomainname(b'{version}', {len(version)})")

    machine.install(NEWER)
    link(machine / "sys/module/nvidia/version", "../../../proc/sys/kernel/domainname")
    load(VERSION)
    daemon = serve()
    assert daemon.call("driver")["state"] == "version_mismatch"
    load(NEWER)
    assert daemon.call("driver")["state"] == "ok"


def test_many_clients_cause_one_probe(machine, serve, tmp):
    machine.install(cuInit=tmp / "go")
    daemon = serve()
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(daemon.connect()) for _ in range(200)]
        for client in clients:
            client.send_request("driver")
        wait_for(lambda: running_probe(daemon), "the probe")
        write(tmp / "go")
        assert {client.receive()["result"]["state"] for client in clients} == {"ok"}
    assert probes(daemon) == 1


def test_other_questions_are_answered_while_the_driver_hangs(machine, serve):
    machine.install(cuInit="hang")
    daemon = serve()
    with daemon.connect() as waiting:
        waiting.send_request("driver")
        probe = wait_for(lambda: running_probe(daemon), "the probe")
        assert daemon.call("where", names=["cuda"])["items"][0]["version"] == VERSION
        daemon.stop()
    wait_for(lambda: not has_libcuda(probe), "the probe's end")


def test_probe_that_cannot_be_killed_does_not_pile_up(machine, serve):
    machine.install(cuInit="hang")
    daemon = serve(config="[driver]\nprobe_timeout = 3\n")
    with daemon.connect() as first:
        first.send_request("driver")
        with unkillable(wait_for(lambda: running_probe(daemon), "the probe")):
            assert first.reply("driver")["result"]["probe"]["outcome"] == "timed_out"
            machine.install()
            result = daemon.call("driver", refresh=True)
            assert (result["state"], result["probe"]["outcome"]) == ("probe_timeout", "stuck")
            assert probes(daemon) == 1
    wait_for(lambda: daemon.call("driver")["state"] == "ok", "the driver to recover")


@pytest.mark.parametrize("code, state", [(0, "ok"), (802, "init_failed")])
def test_outcome_is_kept_until_refresh(cudaq, machine, serve, code, state):
    machine.install(cuInit=code)
    daemon = serve()
    for _ in range(3):
        machine.write_cache(machine.libdir)
        assert daemon.call("driver")["state"] == state
    assert probes(daemon) == 1

    for _ in range(2):
        cudaq("driver", "--refresh", daemon=daemon, wrapper=machine.wrapper)
    assert probes(daemon) == 3
    for _ in range(3):
        cudaq("driver", "--refresh", daemon=daemon, wrapper=machine.wrapper + as_user(NOBODY))
    assert probes(daemon) == 4


def test_repair_is_seen_at_once_despite_the_back_off(machine, serve):
    machine.install().remove("dev/nvidia-uvm")
    daemon = serve()
    assert daemon.call("driver")["state"] == "no_device"
    machine.make_nodes()
    assert daemon.call("driver")["state"] == "ok"


def test_new_mig_instance_is_probed(machine, serve):
    machine.install(gpus=[Gpu(mig=[(1, 0)])])
    daemon = serve()
    daemon.call("driver")
    write(machine / "proc/driver/nvidia/capabilities/gpu0/mig/gi2/ci0/access")
    daemon.call("driver")
    assert probes(daemon) == 2


def test_sleeping_gpu_is_woken_only_by_a_question(machine, serve):
    machine.install()
    daemon = serve()
    with daemon.connect() as subscriber:
        subscriber.call("subscribe", method="driver")
        assert subscriber.changed()["result"]["state"] == "ok"
        machine.set_power("suspended")
        machine.install_libraries(VERSION)
        while (result := subscriber.changed()["result"])["state"] != "not_probed":
            continue
        assert "asleep" in result["message"] and result["devices"][0]["uuid"] is None
        assert probes(daemon) == 1
        assert daemon.call("driver")["state"] == "ok"


def test_daemon_keeps_nothing_of_the_driver(machine, serve):
    machine.install()
    daemon = serve()
    assert daemon.call("driver")["state"] == "ok"
    process = pathlib.Path(f"/proc/{daemon.pid}")
    for fd in (process / "fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            assert "nvidia" not in os.readlink(fd)
    assert "libcuda.so" not in (process / "maps").read_text() and not running_probe(daemon)


def test_the_callers_variables_do_not_reach_the_machines_probe(cudaq, machine, serve, tmp):
    machine.install()
    driver.libcuda(tmp / "lib/libcuda.so.1", load="crash")
    env = {"LD_LIBRARY_PATH": tmp / "lib", "CUDA_VISIBLE_DEVICES": ""}
    for daemon in (None, serve(env=env)):
        cudaq("driver", daemon=daemon, env=env, wrapper=machine.wrapper, status=0)


def test_library_path_comes_last_and_only_without_a_daemon(cudaq, machine, serve, tmp):
    driver.libcuda(tmp / "lib/libcuda.so.1")
    options = dict(env={"LD_LIBRARY_PATH": tmp / "lib"}, wrapper=machine.wrapper)
    assert cudaq.json("driver", **options)["state"] == "ok"
    assert cudaq.json("driver", daemon=serve(), **options)["state"] == "no_gpu"
