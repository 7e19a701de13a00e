"""Crowds, damaged files and a daemon that dies: no answer is wrong, and none is late for ever."""
import concurrent.futures
import contextlib
import os
import random
import resource
import signal
import threading
import time

import pytest

from fakes import elf
from harness import as_user, link, questions, wait_for

pytest_plugins = ["fakes.machine"]


@contextlib.contextmanager
def repeating(action):
    """Calls action() again and again in a thread, while the body runs."""
    done = threading.Event()

    def repeat():
        while not done.is_set():
            action()

    with concurrent.futures.ThreadPoolExecutor() as pool:
        future = pool.submit(repeat)
        try:
            yield
        finally:
            done.set()
        future.result()


def test_a_thousand_connections_from_several_users(daemon, as_root):
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 4096), hard))
    expected = daemon.call("where", names=["cublas"])
    crowd = []
    for uid in range(61001, 61005):
        os.seteuid(uid)
        try:
            crowd += [daemon.connect() for _ in range(250)]
        finally:
            os.seteuid(0)

    dribblers, askers = crowd[::10], [one for i, one in enumerate(crowd) if i % 10]
    for connection in dribblers:
        connection.send(b"{")
    for connection in askers:
        connection.send_request("where", names=["cublas"])
    assert all(connection.receive()["result"] == expected for connection in askers)
    status = daemon.status()
    assert status["connections"] > 1000 and status["workers"] == 5
    for connection in crowd:
        connection.close()


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: link(path, "/dev/zero"),
                                  lambda path: link(path, path.name)],
                         ids=["fifo", "directory", "device", "loop"])
def test_what_is_no_file_under_a_librarys_name_is_passed_over(cudaq, daemon, tmp, make):
    (tmp / "odd").mkdir()
    make(tmp / "odd" / questions.SONAME)
    library = questions.install(tmp / "lib")
    for peer in (daemon, None):
        done = cudaq("where", "cutensor", "--explain", daemon=peer,
                     env={"LD_LIBRARY_PATH": f"{tmp}/odd:{tmp}/lib"})
        assert done.stdout == f"{library}\n" and "passed over" in done.stderr


def test_a_file_that_is_cut_while_it_is_read(daemon, tmp):
    changing, steady = (questions.install(tmp / name) for name in ("changing", "steady"))
    whole = changing.read_bytes()
    sizes = random.Random(1)

    def cut_and_mend():
        with changing.open("r+b", 0) as file:
            file.truncate(sizes.randrange(len(whole)))
            file.write(whole)

    with repeating(cut_and_mend):
        for _ in range(60):
            assert questions.ask(daemon, changing.parent, steady.parent) in (str(changing),
                                                                             str(steady))
    assert questions.ask(daemon, changing.parent, steady.parent) == str(changing)


def test_a_daemon_that_is_killed_or_stopped_at_random(cudaq, private_run, default_daemon, tmp):
    library = questions.install(tmp / "lib")
    output = tmp / "answer"
    moments = random.Random(1)
    calls = []

    def ask():
        # A new question now and then, so that workers are caught in the act too.
        env = {"LD_LIBRARY_PATH": f"{tmp}/lib:{tmp}/{len(calls) // 3}"}
        calls.append(cudaq("where", "cutensor", "--timeout=30", "--output", output, env=env,
                           daemon="default", wrapper=private_run.wrapper, status=0))

    def read():
        assert output.read_text() == f"{library}\n"
        time.sleep(0.001)

    ask()
    with repeating(ask), repeating(ask), repeating(read):
        for turn in range(12):
            time.sleep(moments.random() / 10)
            if turn % 6 == 0:
                os.kill(default_daemon.pid, signal.SIGSTOP)
                target = len(calls) + 3
                wait_for(lambda: len(calls) >= target, "answers despite a stopped daemon")
            default_daemon.kill()
            default_daemon.start()
            wait_for(lambda: default_daemon.status()["cache_misses"], "the daemon to be used")


def test_no_user_can_make_the_daemon_load_a_library(cudaq, machine, start_daemon, tmp):
    machine.install()
    (tmp / "marks").mkdir(mode=0o777)
    (tmp / "marks").chmod(0o777)
    source = ('#include <fcntl.h>\n__attribute__((constructor)) void mark(void)'
              f'{{ creat("{tmp}/marks/loaded", 0644); }}\n'
              'int cuInit(int flags) { return flags; }\n'
              'int cuDriverGetVersion(int *v) { return 0; }')
    for soname in ("libcuda.so.1", "libnvidia-ml.so.1", "libcublas.so.13"):
        planted = elf.compile_library(tmp / "lib" / soname, source, soname=soname)
    env = {"LD_LIBRARY_PATH": planted.parent, "LD_PRELOAD": planted, "CUDA_HOME": tmp}

    # Root is the caller that the daemon trusts most, and it runs no process with these variables.
    daemon = start_daemon(wrapper=machine.wrapper)
    for remove_driver in (False, True):
        if remove_driver:
            machine.remove("usr/lib/*/libcuda.so*")
        assert str(tmp) not in str(daemon.call("driver", env=env, cwd=tmp, refresh=True))
        daemon.call("where", names=["cuda", "nvml", "cublas"], deps=True, env=env)
        daemon.call("list", env=env)
        for method in ("check", "probe", "doctor", "inspect", "metrics", "mounts"):
            daemon.request(method, env=env)
    assert daemon.status()["probes"] and not os.listdir(tmp / "marks")

    # The mark does work: the user's own probe loads the user's library, with the user's rights.
    cudaq("probe", "cublas", f"--env=LD_LIBRARY_PATH={planted.parent}", daemon=daemon,
          wrapper=[*machine.wrapper, *as_user(61001)])
    assert (tmp / "marks/loaded").stat().st_uid == 61001
