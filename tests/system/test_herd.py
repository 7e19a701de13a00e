"""Many callers at once start CUDA once. bench/herd.py does the same at full size and under load."""
import contextlib
import fcntl
import json
import os
import pathlib
import signal
import subprocess
import time
from functools import partial

import pytest

from fakes import elf
from fakes.driver import VERSION
from harness import DEADLINE, as_user, questions, wait_for, write

pytest_plugins = ["fakes.machine"]

USERS = range(61001, 61013)


class Herd:
    """Callers on a machine whose cuInit counts its calls, and returns once the gate is open."""

    def __init__(self, cudaq, machine, tmp, stack):
        self.cudaq, self.machine, self.stack, self.gate = cudaq, machine, stack, tmp / "gate"
        self.count_file = write(tmp / "count", mode=0o666)
        self.callers = []
        machine.install(cuInit=self.gate, count_file=self.count_file)

    def start(self, uid, *args, wrapper=()):
        argv = self.cudaq.argv("driver", "--json", *args, daemon="default",
                               wrapper=[*self.machine.wrapper, *wrapper, *as_user(uid)])
        caller = self.stack.enter_context(subprocess.Popen(argv, env={}, stdout=subprocess.PIPE))
        self.stack.callback(caller.kill)
        self.callers.append(caller)
        return caller

    def calls(self):
        return self.count_file.stat().st_size

    def finish(self, state="ok"):
        """Opens the gate, and returns how often CUDA was started."""
        write(self.gate)
        for caller in self.callers:
            assert json.loads(caller.communicate(timeout=DEADLINE)[0])["state"] == state
        return self.calls()


@pytest.fixture
def herd(cudaq, machine, tmp):
    with contextlib.ExitStack() as stack:
        yield Herd(cudaq, machine, tmp, stack)


@pytest.fixture
def serve(machine, start_daemon):
    return partial(start_daemon, wrapper=machine.wrapper, socket="/run/cudaq/socket",
                   seen_from=machine.root)


def children(pid):
    return [int(child) for child in
            pathlib.Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def is_waiting(caller):
    return " (cudaq) S " in pathlib.Path(f"/proc/{caller.pid}/stat").read_text()


def worker_holds(caller, text):
    """A file with `text` in its name that the caller's own worker has opened, or None."""
    with contextlib.suppress(OSError):
        files = (os.readlink(fd) for pid in children(caller.pid)
                 for fd in pathlib.Path(f"/proc/{pid}/fd").iterdir() if int(fd.name) > 2)
        return next((file for file in files if text in file), None)


def test_all_users_share_the_job_and_the_answer(herd, serve):
    daemon = serve()
    for uid in USERS:
        herd.start(uid)
    wait_for(lambda: daemon.status()["cache_misses"] == len(USERS))
    assert herd.finish() == 1
    status = daemon.status()
    assert (status["workers"], status["cache_entries"]) == (2, 1)


def test_subscribers_of_all_users_share_a_worker(machine, start_daemon):
    machine.install()
    daemon = start_daemon(wrapper=machine.wrapper)
    with contextlib.ExitStack() as stack:
        subscribers = [stack.enter_context(daemon.connect(uid)) for uid in USERS]
        for subscriber in subscribers:
            subscriber.call("subscribe", method="driver")
            subscriber.changed()
        before = daemon.status()["workers"]
        machine.install_disk_module("580.95.05")
        for subscriber in subscribers:
            wait_for(lambda: subscriber.changed()["result"]["disk_version"] == "580.95.05")
        assert daemon.status()["workers"] - before < len(USERS) // 2


def test_a_user_with_no_room_for_a_worker_does_not_hold_up_a_shared_question(namespace,
                                                                             start_daemon, tmp):
    namespace.mount_hung(tmp / "hung")
    daemon = start_daemon(config="[limits]\nworkers = 2\nworker_timeout = 600\n",
                          wrapper=namespace.wrapper)
    with daemon.connect() as greedy, daemon.connect(USERS[0]) as other:
        greedy.send([*({"jsonrpc": "2.0", "id": i, "method": "where",
                        "params": questions.params(tmp / f"hung/{i}")} for i in range(100)),
                     {"jsonrpc": "2.0", "id": 100, "method": "driver"}])
        wait_for(lambda: daemon.status()["cache_misses"] == 101)
        assert other.call("driver")["state"] and daemon.status()["workers"] < 30


def test_callers_past_the_limit_of_connections_wait_their_turn(herd, serve):
    daemon = serve(config="[limits]\nconnections_per_user = 2\n")
    for _ in range(12):
        herd.start(USERS[0])
    wait_for(lambda: herd.calls() and all(map(is_waiting, herd.callers)))
    assert herd.finish() == 1
    status = daemon.status()
    assert status["cache_hits"] + status["cache_misses"] == 12


def test_a_caller_does_not_wait_for_connections_that_are_idle(herd, serve):
    daemon = serve(config="[limits]\nconnections_per_user = 2\n")
    hold = "import socket, sys; held = [socket.socket(socket.AF_UNIX) for _ in 'ab']; " \
        f"[each.connect('{daemon.socket}') for each in held]; print(flush=True); sys.stdin.read()"
    argv = [*herd.machine.wrapper, *as_user(USERS[0]), "/usr/bin/python3", "-c", hold]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        herd.start(USERS[0], "--timeout=600")
        assert herd.finish() == 1 and daemon.status()["probes"] == 0


def test_a_daemon_that_is_busy_is_not_given_up(herd, serve, tmp):
    """A preloaded library keeps it running, and silent, for longer than a stopped one may be."""
    source = f"""
        #define _GNU_SOURCE
        #include <sys/syscall.h>
        #include <unistd.h>
        int accept4(int fd, void *address, void *size, int flags)
        {{
            while (access("{tmp}/busy", F_OK) == 0)
                continue;
            return syscall(SYS_accept4, fd, address, size, flags);
        }}"""
    daemon = serve(env={"LD_PRELOAD": elf.compile_library(tmp / "libbusy.so", source),
                        "ASAN_OPTIONS": "verify_asan_link_order=0"})
    write(tmp / "busy")
    try:
        wait_for(partial(is_waiting, herd.start(USERS[0])))
        time.sleep(2)
    finally:
        (tmp / "busy").unlink()
    assert herd.finish() == 1 and daemon.status()["probes"] == 1


@pytest.mark.parametrize("code, state", [(0, "ok"), (802, "init_failed")])
def test_without_a_daemon_the_jobs_of_one_user_share_a_probe(herd, machine, tmp, code, state):
    machine.install(first_cuInit=herd.gate, cuInit=code, count_file=herd.count_file)
    for _ in range(8):
        herd.start(USERS[0])
    wait_for(lambda: all(worker_holds(caller, "cudaq-probe-") for caller in herd.callers))
    assert herd.finish(state) == 1

    herd.callers = []
    herd.start(USERS[0])
    assert herd.finish(state) == 2


def test_a_caller_with_other_limits_runs_its_own_probe(herd):
    herd.start(USERS[0])
    herd.start(USERS[0], wrapper=["/usr/bin/prlimit", "--nofile=100"])
    wait_for(lambda: herd.calls() == 2)
    assert herd.finish() == 2


def test_the_next_caller_takes_over_from_one_that_is_killed(herd):
    first = herd.start(USERS[0])
    wait_for(herd.calls)
    wait_for(partial(worker_holds, herd.start(USERS[0]), "cudaq-probe-"))
    first.send_signal(signal.SIGKILL)
    herd.callers.remove(first)
    wait_for(lambda: herd.calls() == 2)
    assert herd.finish() == 2


def test_a_record_that_another_user_has_planted_is_not_believed(herd):
    first = herd.start(USERS[0])
    path = pathlib.Path(wait_for(partial(worker_holds, first, "cudaq-probe-")))
    assert herd.finish() == 1 and not path.exists()

    herd.callers = []
    try:
        os.chown(write(path, mode=0o666), USERS[1], USERS[1])
        with path.open() as planted:
            fcntl.flock(planted, fcntl.LOCK_EX)
            herd.start(USERS[0])
            assert herd.finish() == 2
    finally:
        path.unlink()


def test_without_a_daemon_users_take_turns(herd):
    """Four start at once, and one more each second."""
    start = time.monotonic()
    for uid in USERS:
        herd.start(uid)
    wait_for(lambda: all(worker_holds(caller, "socket:") for caller in herd.callers))
    wait_for(lambda: herd.calls() >= 4)
    time.sleep(0.2)
    assert herd.calls() <= 4 + (time.monotonic() - start)
    assert herd.finish() == len(USERS)


@pytest.mark.parametrize("with_daemon", [True, False])
def test_the_machines_probe_is_no_client_of_mps(cudaq, machine, start_daemon, tmp, with_daemon):
    """The probe of a caller's own process does as that process would."""
    machine.install()
    source = f"""
        #include <stdio.h>
        #include <stdlib.h>
        int cuDriverGetVersion(int *version) {{ *version = 13000; return 0; }}
        int cuInit(int flags)
        {{
            FILE *file = fopen("{tmp}/seen", "w");
            fputs(getenv("CUDA_MPS_PIPE_DIRECTORY") ?: "default", file);
            return fclose(file) + flags + 100;
        }}"""
    built = elf.compile_library(tmp / "libcuda.so.1", source, soname="libcuda.so.1")
    write(machine / machine.libdir / f"libcuda.so.{VERSION}", built.read_bytes())
    options = dict(daemon=start_daemon(wrapper=machine.wrapper) if with_daemon else None,
                   wrapper=machine.wrapper)
    cudaq("driver", env={"CUDA_MPS_PIPE_DIRECTORY": tmp}, **options)
    with pytest.raises(FileNotFoundError):
        os.mkdir((tmp / "seen").read_text())
    assert (tmp / "seen").read_text().startswith("/")
    cudaq("check", **options)
    assert (tmp / "seen").read_text() == "default"
