"""Each limit gives a quick error that names it, and the daemon goes on serving."""
import contextlib
import itertools
import json
import os
import resource
import time

import pytest

from harness import NOBODY, as_user, questions, unkillable, wait_for

STATUS = {"jsonrpc": "2.0", "id": 1, "method": "status"}


def check_limit(reply, words):
    assert reply["error"]["code"] == -32001 and words in reply["error"]["message"], reply


def padded(size):
    return b'{"jsonrpc":"2.0","id":1,"method":"status"}'.ljust(size) + b"\n"


def nested(depth):
    return b'{"jsonrpc":"2.0","id":1,"method":"status","x":%s%s}\n' % (
        b"[" * (depth - 1), b"]" * (depth - 1))


def check_serves_another_user(cudaq, daemon):
    assert cudaq.json("status", daemon=daemon, wrapper=as_user(NOBODY))["pid"] == daemon.pid


def test_the_limits_of_a_request(daemon):
    with daemon.connect() as connection:
        for within, beyond, words in ((padded(1 << 20), padded((1 << 20) + 1), "1 MiB"),
                                      (padded(99), padded(5 << 20), "1 MiB"),
                                      (nested(32), nested(33), "limit of 32"),
                                      (nested(2), nested(100000), "limit of 32"),
                                      ([STATUS] * 128, [STATUS] * 129, "limit of 128")):
            connection.send(beyond)
            check_limit(connection.reply(None), words)
            connection.send(within)
            assert b'"error"' not in connection.line()


def test_ten_times_each_limit_of_a_request_fits_in_little_memory(cudaq, start_daemon):
    caps = [] if cudaq.sanitized else ["/usr/bin/prlimit", f"--as={64 << 20}", "--cpu=20"]

    def where(**params):
        return {**STATUS, "method": "where", "params": {"names": ["cutensor"], **params}}

    with start_daemon(wrapper=caps).connect() as connection:
        for beyond, words in ((padded(10 << 20), "1 MiB"), (nested(320), "limit of 32"),
                              ([STATUS] * 1280, "limit of 128"),
                              (where(names=["cutensor"] * 10240), "1024 names"),
                              (where(python_path=["/a"] * 50000), "5000 entries"),
                              (where(env={"PATH": ":" * 50000}), "5000 entries")):
            connection.send(beyond)
            check_limit(connection.reply(None), words)
        assert len(connection.call("where", names=["cutensor"] * 1024)["items"]) == 1024


def test_a_line_without_end_is_refused_before_it_ends(daemon):
    with daemon.connect() as connection:
        connection.send(b" " * ((1 << 20) + 1))
        check_limit(connection.reply(None), "1 MiB")


def test_a_users_connections(cudaq, daemon, as_root):
    wait_for(lambda: daemon.status()["connections"] == 1)
    held = [daemon.connect() for _ in range(256)]
    assert held[-1].call("status")["connections"] == 256
    with daemon.connect() as extra:
        check_limit(extra.reply(None), "256 connections")
    assert "256 connections" in cudaq("status", daemon=daemon, status=3).stderr
    check_serves_another_user(cudaq, daemon)
    for connection in held:
        connection.close()
    wait_for(lambda: cudaq("status", daemon=daemon).returncode == 0)


def test_a_users_subscriptions(start_daemon):
    daemon = start_daemon(config="[limits]\nsubscriptions_per_user = 1\n")
    with daemon.connect() as connection:
        connection.call("subscribe", method="where", params={"names": ["cublas"]})
        check_limit(daemon.request("subscribe", method="driver"), "1 subscriptions")


def test_a_users_buffers(cudaq, daemon, as_root):
    held = [daemon.connect() for _ in range(80)]
    refused = []
    for connection in held:
        try:
            connection.send(b" " * 1000000)
        except (BrokenPipeError, ConnectionResetError):
            refused.append(connection)
    check_limit(refused[0].reply(None), "64 MiB")
    check_serves_another_user(cudaq, daemon)
    for connection in held:
        connection.close()


@pytest.mark.unsanitized
def test_the_buffers_of_all_users(daemon, as_root):
    """Each user stays within the limit of one."""
    with contextlib.ExitStack() as stack:
        with pytest.raises((BrokenPipeError, ConnectionResetError)):
            for count in range(600):
                connection = stack.enter_context(daemon.connect(uid=61001 + count // 25))
                connection.send(b" " * 1000000)
        check_limit(connection.reply(None), "512 MiB for all")
        assert count > 250 and daemon.status()["connections"] > count


def test_connections_leave_descriptors_for_workers(start_daemon, tmp):
    daemon = start_daemon(wrapper=["/usr/bin/prlimit", "--nofile=64"])
    library = questions.install(tmp / "lib")
    held = [daemon.connect() for _ in range(100)]
    check_limit(held[-1].reply(None), "open files")
    assert questions.ask(held[0], tmp / "lib") == str(library)
    for connection in held:
        connection.close()


def test_a_failure_for_want_of_descriptors_is_not_cached(daemon, tmp, as_root):
    library = questions.install(tmp / "lib")
    with daemon.connect() as connection:
        connection.call("status")
        usual = resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE)
        resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE, (4, usual[1]))
        error = connection.request("where", **questions.params(tmp / "lib"))["error"]
        assert error["code"] == -32603 and "Too many open files" in error["message"]
        with daemon.connect() as queued:
            resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE, usual)
            assert questions.ask(queued, tmp / "lib") == str(library)


def test_a_client_that_never_reads_stops_being_read(daemon):
    with daemon.connect() as deaf:
        deaf.send(b'{"jsonrpc":"2.0","id":1,"method":"rpc.discover"}\n' * 2000)
        for _ in range(20):
            status = daemon.status()
        assert status["requests"] < 500
        assert all(deaf.line().endswith(b"}\n") for _ in range(2000))


def test_clients_that_vanish_leave_nothing_behind(daemon, tmp, as_root):
    questions.ask(daemon, tmp)
    wait_for(lambda: daemon.status()["connections"] == 1)
    descriptors = len(os.listdir(f"/proc/{daemon.pid}/fd"))
    for i in range(60):
        with daemon.connect() as connection:
            connection.send_request("subscribe", method="where", params=questions.params(tmp))
            connection.send_request("where", **questions.params(tmp / str(i)))
            connection.send(b'{"jsonrpc":' if i % 2 else [STATUS] * 128)
    wait_for(lambda: len(os.listdir(f"/proc/{daemon.pid}/fd")) <= descriptors
             and not daemon.children())
    assert daemon.status()["subscriptions"] == 0


def test_a_hung_mount_costs_only_its_own_question(cudaq, namespace, start_daemon, tmp):
    namespace.mount_hung(tmp / "hung")
    library = questions.install(tmp / "lib")
    daemon = start_daemon(config="[limits]\nworker_timeout = 3\n", wrapper=namespace.wrapper)
    with daemon.connect() as stuck:
        stuck.send_request("where", **questions.params(tmp / "hung/lib"))
        assert questions.ask(daemon, tmp / "lib") == str(library)
        for peer in (daemon, None):
            done = cudaq("where", "cutensor", "--timeout=0.3", daemon=peer, status=3,
                         wrapper=namespace.wrapper, env={"CUDA_HOME": tmp / "hung/cuda"})
            assert "timeout of 300 ms" in done.stderr
        error = stuck.reply("where")["error"]
    assert error["code"] == -32002 and "limit of 3 s" in error["message"]
    assert daemon.status()["cache_entries"] == 1


def test_a_subscription_piles_up_no_workers_that_cannot_be_killed(namespace, start_daemon, tmp):
    namespace.mount_hung(tmp / "hung")
    daemon = start_daemon(config="[limits]\nworker_timeout = 2\n", wrapper=namespace.wrapper)
    with daemon.connect() as subscriber:
        subscriber.call("subscribe", method="where", params=questions.params(tmp / "hung/lib"))
        with unkillable(wait_for(daemon.children, "the worker")[0]):
            assert subscriber.changed()["error"]["code"] == -32002
            time.sleep(3.5)  # Past the moment at which it would ask again.
            assert daemon.status()["workers"] == 1
        wait_for(lambda: daemon.status()["workers"] > 1, "the next try")


def hung_batch(tmp, name, count):
    return [{**STATUS, "method": "where", "params": questions.params(tmp / f"hung/{name}/{i}")}
            for i in range(count)]


def test_hung_workers_make_way_until_there_are_too_many(namespace, start_daemon, tmp):
    namespace.mount_hung(tmp / "hung")
    library = questions.install(tmp / "lib")
    daemon = start_daemon(config="[limits]\nworkers = 32\nworker_timeout = 600\n",
                          wrapper=namespace.wrapper)
    with daemon.connect() as first, daemon.connect() as second:
        first.send(hung_batch(tmp, "first", 16))
        wait_for(lambda: daemon.status()["workers"] == 16)
        assert questions.ask(daemon, tmp / "lib") == str(library)

        second.send(hung_batch(tmp, "second", 16))
        fresh = (questions.params(tmp / str(i)) for i in itertools.count())
        check_limit(wait_for(lambda: "error" in (reply := daemon.request("where", **next(fresh)))
                             and reply), "32 hung workers")
        assert daemon.call("driver")["state"]


def test_a_hung_path_that_the_search_does_not_need_costs_no_answer(cudaq, namespace, start_daemon,
                                                                   tmp):
    namespace.mount_hung(tmp / "hung")
    library = questions.install(tmp / "lib")
    daemon = start_daemon(wrapper=namespace.wrapper)
    env = {"LD_LIBRARY_PATH": tmp / "lib", "ROCM_PATH": tmp / "hung/rocm"}
    done = cudaq("where", "cutensor", daemon=daemon, wrapper=namespace.wrapper, env=env)
    assert done.stdout == f"{library}\n"
    result = daemon.call("where", names=["cutensor"], env=env, view={f"{tmp}/hung/rocm": "1:1"})
    assert questions.path_in(result) == str(library)


def test_large_answers_and_subscriptions_are_bounded(daemon):
    large = {"names": ["cutensor"], "env": {"FILLER": "x" * 1000000}}
    with daemon.connect() as connection:
        for _ in range(200):
            connection.send_request("subscribe", method="where", params=large)
            reply = next(message for message in iter(connection.receive, None) if "id" in message)
            if "error" in reply:
                break
        check_limit(reply, "64 MiB")

    wait_for(lambda: daemon.status()["subscriptions"] == 0)
    params = {"names": ["cutensor", "custatevec", "cudss", "nvcomp"], "explain": True,
              "env": {"LD_LIBRARY_PATH": ":".join(f"/{i}" for i in range(1000))}}
    with daemon.connect() as connection:
        connection.send([{**STATUS, "method": "where", "params": params}] * 128)
        line = connection.line()
    replies = json.loads(line)
    assert len(line) < 17 << 20 and len(replies) == 128 and "result" in replies[0]
    check_limit(replies[-1], "16 MiB")


def test_a_users_share_of_workers(cudaq, namespace, start_daemon, tmp):
    namespace.mount_hung(tmp / "hung")
    daemon = start_daemon(config="[limits]\nworkers = 2\nworker_timeout = 600\n",
                          wrapper=namespace.wrapper)
    held = [daemon.connect() for _ in range(8)]
    for i, connection in enumerate(held):
        connection.send(hung_batch(tmp, i, 128))
    wait_for(lambda: daemon.status()["cache_misses"] == 1024)
    check_limit(daemon.request("where", **questions.params(tmp)), "1024 open questions")

    done = cudaq("where", "cutensor", "--explain", daemon=daemon, wrapper=as_user(NOBODY))
    assert "answered by the daemon" in done.stderr and daemon.status()["workers"] < 32
    for connection in held:
        connection.close()


def test_a_user_who_floods_the_cache_evicts_only_their_own(cudaq, start_daemon, as_root):
    daemon = start_daemon(config="[limits]\ncache_mib = 1\n")
    cudaq("where", "cutensor", daemon=daemon, wrapper=as_user(NOBODY))
    for i in range(15):
        daemon.call("where", names=["cutensor"], env={"FILLER": f"{i}" + "x" * 100000})
    cudaq("where", "cutensor", daemon=daemon, wrapper=as_user(NOBODY))
    status = daemon.status()
    assert status["cache_hits"] == 1 and status["cache_entries"] < 15
