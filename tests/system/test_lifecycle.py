"""Starting and stopping the daemon, by hand and under a service manager."""
import concurrent.futures
import os
import pathlib
import signal
import socket
import subprocess

from harness import DEADLINE, NOBODY, as_user, questions, wait_for, write
from harness.daemon import Connection


def run_daemon(cudaq, *args):
    return subprocess.run([cudaq.cudaqd, *args], capture_output=True, text=True, timeout=DEADLINE)


def test_sigterm_removes_the_socket(daemon):
    assert daemon.socket.stat().st_mode & 0o777 == 0o666
    with daemon.connect() as connection:
        connection.call("status")
        daemon.stop()
        assert connection.line() == b""
    assert not daemon.socket.exists()


def test_a_stale_socket_is_replaced(daemon):
    daemon.kill()
    assert daemon.socket.exists()
    assert daemon.start().status()["pid"] == daemon.pid


def test_a_live_socket_is_never_replaced_even_if_its_daemon_is_stopped(cudaq, daemon):
    for state in (signal.SIGSTOP, signal.SIGCONT):
        os.kill(daemon.pid, state)
        done = run_daemon(cudaq, "--socket", daemon.socket)
        assert done.returncode == 1 and "another daemon" in done.stderr
    assert daemon.status()["pid"] == daemon.pid


def test_a_file_is_not_taken_for_a_stale_socket(cudaq, tmp):
    path = write(tmp / "notes", "precious")
    done = run_daemon(cudaq, "--socket", path)
    assert done.returncode == 1 and "not a socket" in done.stderr
    assert path.read_text() == "precious"


def test_a_successors_socket_is_left_alone(daemon, start_daemon):
    daemon.socket.unlink()
    successor = start_daemon(socket=daemon.socket)
    daemon.stop()
    assert successor.status()["pid"] == successor.pid


def test_a_socket_path_may_be_longer_than_an_address(cudaq, tmp):
    path = tmp / ("long" * 40) / "socket"
    with subprocess.Popen([cudaq.cudaqd, "--socket", path], stderr=subprocess.PIPE) as process:
        assert b"listening" in process.stderr.readline()
        status = cudaq.json("status", "--socket", path, daemon="default")
        process.terminate()
    assert status["pid"] == process.pid and not path.exists()


def test_wrong_usage_exits_2(cudaq, tmp):
    for args in (["--nonesuch"], ["operand"], ["--root", tmp / "absent"], ["--socket", ""],
                 ["--config", tmp / "absent"]):
        done = run_daemon(cudaq, "--socket", tmp / "socket", *args)
        assert done.returncode == 2 and done.stderr and not done.stdout


def test_socket_activation_readiness_and_the_watchdog(cudaq, tmp):
    manager = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    manager.bind(str(tmp / "notify"))
    manager.settimeout(DEADLINE)
    library = questions.install(tmp / "lib")
    process = subprocess.Popen(
        ["systemd-socket-activate", "--listen", tmp / "socket", "--setenv=WATCHDOG_USEC=60000",
         f"--setenv=NOTIFY_SOCKET={tmp}/notify", cudaq.cudaqd], stderr=subprocess.PIPE)
    heard = []

    def listen():
        """All along, as systemd does: the daemon blocks once ten notifications lie unread."""
        while heard[-1:] != [b"STOPPING=1"]:
            heard.append(manager.recv(99))

    with manager, process, concurrent.futures.ThreadPoolExecutor() as pool:
        listener = pool.submit(listen)
        try:
            assert b"Listening" in process.stderr.readline()
            with Connection(tmp / "socket") as connection:
                assert questions.ask(connection, tmp / "lib") == str(library)
            wait_for(lambda: len(heard) >= 3, "three notifications")
            assert heard[:3] == [b"READY=1"] + [b"WATCHDOG=1"] * 2
            process.terminate()
            process.wait(DEADLINE)
        finally:
            process.kill()
        listener.result()
    assert process.returncode == 0 and (tmp / "socket").exists()


def test_an_idle_daemon_never_wakes(daemon, tmp):
    def switches():
        status = pathlib.Path(f"/proc/{daemon.pid}/status").read_text()
        return "State:\tS" in status and [
            line for line in status.splitlines() if "ctxt_switches" in line]

    def undisturbed_by_changes():
        before = wait_for(switches)
        subprocess.run(["sh", "-c", f"touch {tmp}/new; rm {tmp}/new; sleep 1.2"], check=True)
        return switches() == before

    with daemon.connect() as connection:
        connection.call("subscribe", method="where", params=questions.params(tmp))
        connection.changed()
    wait_for(undisturbed_by_changes, "the daemon to lie still", seconds=15)


def test_other_processes_of_its_user_cannot_read_its_memory(start_daemon, as_root):
    daemon = start_daemon(wrapper=as_user(NOBODY))
    assert os.stat(f"/proc/{daemon.pid}/mem").st_uid == 0
