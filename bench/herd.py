#!/usr/bin/python3
"""Holds cudaq against a crowded login node and a Kubernetes node, on a fake machine. Needs root.

The herds ask `cudaq driver` at once while busy loops hold every processor, and must start CUDA once
through the daemon. Then a tmpfs is mounted and unmounted 20 times a second beside 200 subscribers,
and 99% of repeated questions must be cache hits. Exits 1 if any of this fails.
"""
import argparse
import collections
import contextlib
import importlib
import itertools
import json
import os
import pathlib
import resource
import select
import subprocess
import sys
import tempfile
import time
from typing import Any, Callable, Iterator, Optional, Sequence

REPOSITORY = pathlib.Path(__file__).resolve().parents[1]
sys.path.insert(0, str(REPOSITORY / "tests"))
harness = importlib.import_module("harness")
daemons = importlib.import_module("harness.daemon")
machines = importlib.import_module("fakes.machine")
mounts = importlib.import_module("harness.mounts")
namespaces = importlib.import_module("harness.namespace")
programs = importlib.import_module("harness.programs")
questions = importlib.import_module("harness.questions")

USERS = range(61001, 61201)
JOBS = [USERS[0]] * 500
LOOPS_PER_PROCESSOR = 8
START_SECONDS = 2
MOUNTS_PER_SECOND = 20


def report(holds: bool, text: str) -> bool:
    print(text if holds else f"{text}  FAILS", flush=True)
    return holds


@contextlib.contextmanager
def loaded(loops: int) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for _ in range(loops):
            loop = stack.enter_context(subprocess.Popen(["sh", "-c", "while :; do :; done"]))
            stack.callback(loop.kill)
        yield


class Node:
    """A fake machine whose cuInit counts its calls, and takes up to START_SECONDS."""

    def __init__(self, cudaq: Any, work: pathlib.Path, stack: contextlib.ExitStack) -> None:
        work.mkdir()
        self.cudaq, self.work, self.stack = cudaq, work, stack
        self.count_file = harness.write(work / "count", mode=0o666)
        self.machine = machines.Machine(work / "machine")
        stack.callback(self.machine.close)
        self.machine.install(cuInit=work / "gate", count_file=self.count_file)

    def serve(self, **options: Any) -> Any:
        daemon = daemons.Daemon(self.cudaq, self.work / "daemon", wrapper=self.machine.wrapper,
                                **options).start()
        self.stack.callback(daemon.stop)
        return daemon

    def calls(self) -> int:
        return int(self.count_file.stat().st_size)

    def work_gate(self, callers: Sequence["subprocess.Popen[bytes]"]) -> int:
        """Lets cuInit return now and then, until all have ended. Returns the most that waited."""
        harness.wait_for(self.calls, "cuInit")
        passed = most = 0
        while any(caller.poll() is None for caller in callers):
            time.sleep(START_SECONDS)
            most = max(most, self.calls() - passed)
            gate = harness.write(self.work / "gate")
            time.sleep(0.1)
            passed = self.calls()
            gate.unlink()
        return most

    def ask_at_once(self, uids: Sequence[int], loops: int) -> tuple[int, int]:
        """Returns how many answers were wrong, and the most calls of cuInit at one time."""
        barrier, release = os.pipe()
        hold = ["/bin/sh", "-c", 'echo; read _; exec "$@"', "sh"]
        callers = [self.stack.enter_context(subprocess.Popen(
            self.cudaq.argv("driver", "--json", daemon="default",
                            wrapper=[*self.machine.wrapper, *harness.as_user(uid), *hold]),
            env={"LC_ALL": "C"}, stdin=barrier, stdout=subprocess.PIPE, bufsize=0)) for uid in uids]
        for caller in callers:
            assert caller.stdout and caller.stdout.read(1) == b"\n"
        with loaded(loops):
            os.close(release)
            most = self.work_gate(callers)
        os.close(barrier)
        answers = [json.loads(caller.communicate()[0] or "{}") for caller in callers]
        return sum(answer.get("state") != "ok" for answer in answers), most


def herd(node: Node, name: str, uids: Sequence[int], loops: int, with_daemon: bool) -> bool:
    default = dict(socket="/run/cudaq/socket", seen_from=node.machine.root)
    daemon = node.serve(**default) if with_daemon else None
    start = time.monotonic()
    wrong, most = node.ask_at_once(uids, loops)
    workers = f", {daemon.status()['workers']} workers of the daemon" if daemon else ""
    return report(not wrong and (not daemon or node.calls() == 1),
                  f"{name}, {'with' if daemon else 'without'} a daemon, beside {loops} busy loops: "
                  f"{node.calls()} cuInit, at most {most} at once{workers}, {wrong} wrong answers, "
                  f"{time.monotonic() - start:.0f} s")


def count_with_news(connections: list[Any]) -> int:
    poll = select.poll()
    for connection in connections:
        poll.register(connection.socket, select.POLLIN)
    return len(poll.poll(0))


def churn(node: Node, seconds: float) -> bool:
    """Half of the subscribers are users who follow the driver, and half are root's searches."""
    harness.write(node.work / "gate")
    lib, pod = node.work / "lib", node.work / "pod"
    library = questions.install(lib)
    pod.mkdir()
    daemon = node.serve()
    searches = [node.stack.enter_context(daemon.connect()) for _ in range(100)]
    drivers = [node.stack.enter_context(daemon.connect(uid)) for uid in USERS[:100]]
    for connections, params in ((searches, dict(method="where", params=questions.params(lib))),
                                (drivers, dict(method="driver"))):
        for connection in connections:
            connection.call("subscribe", **params)
            connection.changed()

    mounter = node.stack.enter_context(subprocess.Popen(
        [*node.machine.wrapper, sys.executable, __file__, "--mount-at", pod]))
    node.stack.callback(mounter.kill)
    counts: collections.Counter[str] = collections.Counter()
    before, end = daemon.status(), time.monotonic() + seconds
    with daemon.connect() as connection:
        while time.monotonic() < end:
            counts["wrong"] += questions.ask(connection, lib) != str(library)
            counts["wrong"] += connection.call("driver")["state"] != "ok"
            counts["asked"] += 2
            time.sleep(0.01)
    workers = daemon.status()["workers"] - before["workers"]
    woken = count_with_news(searches + drivers)

    node.machine.run("mount", "-t", "tmpfs", "tmpfs", lib)
    start = time.monotonic()
    seen = questions.ask(daemon, lib) is None
    told = sum(questions.path_in(each.changed()["result"]) is None for each in searches)
    delay = time.monotonic() - start

    # Each miss starts a worker. So do the subscribers' own repeats, which makes this a lower bound.
    hits = 1 - workers / counts["asked"]
    return report(hits >= 0.99 and not woken and not counts["wrong"] and seen and told == 100
                  and mounter.poll() is None,
                  f"{MOUNTS_PER_SECOND} mounts and unmounts a second for {seconds:g} s: at least "
                  f"{hits:.2%} hits of {counts['asked']}, {counts['wrong']} wrong answers, {woken} "
                  f"of 200 subscribers woken. A mount that matters: "
                  f"{'seen' if seen else 'missed'} by the next question, and told to {told} of 100 "
                  f"in {delay:.1f} s")


def mount_for_ever(point: str) -> None:
    start = time.monotonic()
    for step in itertools.count(1):
        (mounts.mount if step % 2 else mounts.unmount)(point)
        time.sleep(max(0, start + step / MOUNTS_PER_SECOND / 2 - time.monotonic()))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", default=REPOSITORY / "build", help="the build tree to measure")
    parser.add_argument("--prefix", type=pathlib.Path, help="measure this installation instead")
    parser.add_argument("--loops", type=int, help="busy loops beside the herds",
                        default=LOOPS_PER_PROCESSOR * len(os.sched_getaffinity(0)))
    parser.add_argument("--mount-at", help=argparse.SUPPRESS)
    parser.add_argument("rows", nargs="*", help="some of: users jobs mounts alone")
    arguments = parser.parse_args()
    if arguments.mount_at:
        mount_for_ever(arguments.mount_at)
    rows: dict[str, list[Callable[[Node], bool]]] = {
        "users": [lambda node: herd(node, "200 users", USERS, arguments.loops, True)],
        "jobs": [lambda node: herd(node, "500 jobs of one user", JOBS, arguments.loops, True)],
        "mounts": [lambda node: churn(node, 20)],
        "alone": [lambda node: herd(node, "200 users", USERS, 0, False),
                  lambda node: herd(node, "500 jobs of one user", JOBS, 0, False)],
    }
    if os.geteuid() != 0 or not rows.keys() >= set(arguments.rows):
        parser.error("it needs root" if os.geteuid() else f"the rows are {', '.join(rows)}")

    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 4096), hard))
    namespaces.leave_shared_mounts()
    os.umask(0o022)
    outcomes: list[bool] = []
    with tempfile.TemporaryDirectory(prefix="cudaq-") as directory:
        work = pathlib.Path(directory)
        work.chmod(0o755)
        prefix: Optional[pathlib.Path] = arguments.prefix
        if not prefix:
            prefix = work / "prefix"
            subprocess.run(["cmake", "--install", arguments.build, "--prefix", prefix], check=True,
                           stdout=subprocess.DEVNULL)
        for name in arguments.rows or rows:
            for row in rows[name]:
                with contextlib.ExitStack() as stack:
                    cudaq = programs.Programs(prefix.resolve())
                    outcomes.append(row(Node(cudaq, work / str(len(outcomes)), stack)))
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
