"""Whom the daemon serves, whom a client believes, and the client's own worker behind both."""
import json
import os
import signal
import socket
import subprocess
import threading

import pytest

from harness import DEADLINE, NOBODY, as_user, questions, write
from harness.schema import METHODS

ALICE, BOB, CUDAQ = 61001, 61002, 61003
NOT_VISIBLE = -32003


@pytest.fixture
def private_library(tmp, as_root):
    library = questions.install(tmp / "home/lib")
    os.chown(tmp / "home", ALICE, ALICE)
    (tmp / "home").chmod(0o700)
    return library


@pytest.fixture
def dedicated(namespace, start_daemon, tmp):
    """A daemon that runs as the user cudaq."""
    passwd = write(tmp / "passwd", f"root:x:0:0::/:\ncudaq:x:{CUDAQ}:{CUDAQ}::/:/bin/false\n")
    namespace.run("mount", "--bind", passwd, "/etc/passwd")
    return start_daemon(wrapper=[*namespace.wrapper, *as_user(CUDAQ)])


def request_as(uid, daemon, method, params):
    line = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    done = subprocess.run(
        [*as_user(uid), "socat", "-t", str(DEADLINE), "-", f"UNIX-CONNECT:{daemon.socket}"],
        input=line + "\n", text=True, capture_output=True, check=True)
    return json.loads(done.stdout)


def where(cudaq, directory, *args, **options):
    return cudaq("where", "cutensor", "--explain", *args, env={"LD_LIBRARY_PATH": directory},
                 **options)


def test_a_closed_home_is_answered_by_its_owners_worker(cudaq, namespace, dedicated,
                                                        private_library):
    directory = private_library.parent
    for uid in (ALICE, BOB):
        reply = request_as(uid, dedicated, "where", questions.params(directory))
        assert reply["error"]["code"] == NOT_VISIBLE

    alice, bob = (where(cudaq, directory, daemon=dedicated,
                        wrapper=[*namespace.wrapper, *as_user(uid)]) for uid in (ALICE, BOB))
    assert alice.stdout == f"{private_library}\n" and "its own worker (not_visible" in alice.stderr
    assert (bob.returncode, bob.stdout) == (1, "")


def test_a_closed_directory_that_the_search_does_not_need_is_no_obstacle(dedicated, private_library,
                                                                         tmp):
    library = questions.install(tmp / "lib")
    result = dedicated.call("where", **questions.params(tmp / "lib"),
                            view={str(private_library.parent): "1:1"})
    assert questions.path_in(result) == str(library)


def test_the_dedicated_daemon_serves_public_paths_to_each_user_apart(cudaq, namespace, dedicated,
                                                                     tmp):
    library = questions.install(tmp / "lib")
    for uid in (ALICE, BOB, ALICE):
        done = where(cudaq, tmp / "lib", daemon=dedicated,
                     wrapper=[*namespace.wrapper, *as_user(uid)])
        assert done.stdout == f"{library}\n" and "answered by the daemon" in done.stderr
    assert dedicated.status()["cache_hits"] == 1


@pytest.mark.parametrize("owner", [0, ALICE])
def test_any_other_daemon_tells_a_stranger_nothing_of_paths(start_daemon, private_library, owner):
    daemon = start_daemon(wrapper=as_user(owner))
    assert questions.ask(daemon, private_library.parent) == str(private_library)

    for name in ("lib", "absent"):
        path = str(private_library.parent.with_name(name))
        replies = [request_as(BOB, daemon, "where", {"names": ["cutensor"], **params})
                   for params in ({"env": {"LD_LIBRARY_PATH": path}}, {"view": {path: None}},
                                  {"python": path}, {"pins": path}, {"file": path})]
        assert {(reply["error"]["code"], reply["error"]["message"]) for reply in replies} == {
            (NOT_VISIBLE, "not_visible: this daemon does not look at paths for other users")}
    assert "result" in request_as(BOB, daemon, "where", {"names": ["cutensor"]})
    assert "result" in request_as(BOB, daemon, "driver", {})


@pytest.mark.parametrize("hidden_from", ["daemon", "caller"])
def test_a_caller_who_sees_other_files_gets_its_own_answer(cudaq, namespace, start_daemon, tmp,
                                                           hidden_from):
    library = questions.install(tmp / "mount/lib")
    namespace.run("mount", "-t", "tmpfs", "tmpfs", tmp / "mount")
    daemon = start_daemon(wrapper=namespace.wrapper if hidden_from == "daemon" else ())
    done = where(cudaq, library.parent, daemon=daemon,
                 wrapper=namespace.wrapper if hidden_from == "caller" else ())
    assert done.stdout == (f"{library}\n" if hidden_from == "daemon" else "")
    assert f"the daemon sees another {library.parent}" in done.stderr


def test_a_question_about_the_callers_process_is_never_served(daemon):
    for name in (name for name, method in METHODS.items() if method["x-scope"] == "process"):
        assert daemon.request(name)["error"]["code"] == NOT_VISIBLE
        assert daemon.request("subscribe", method=name)["error"]["code"] == NOT_VISIBLE
    assert daemon.status()["workers"] == 0


def test_a_strangers_daemon_is_not_believed_about_what_to_load(cudaq, start_daemon, tmp, as_root):
    daemon = start_daemon(wrapper=as_user(NOBODY))
    library = questions.install(tmp / "lib")
    done = where(cudaq, tmp / "lib", daemon=daemon)
    assert done.stdout == f"{library}\n" and f"belongs to uid {NOBODY}" in done.stderr
    assert cudaq.json("status", daemon=daemon)["cache_misses"] == 0


def test_the_default_socket_is_used_and_given_up_without_a_sign_of_life(cudaq, private_run,
                                                                        default_daemon, tmp):
    library = questions.install(tmp / "lib")

    def answered_by():
        done = where(cudaq, tmp / "lib", daemon="default", wrapper=private_run.wrapper)
        assert done.stdout == f"{library}\n"
        return done.stderr

    assert "answered by the daemon" in answered_by()
    os.kill(default_daemon.pid, signal.SIGSTOP)
    assert "no sign of life" in answered_by()
    default_daemon.kill()
    assert "Connection refused" in answered_by()


def test_a_named_socket_that_does_not_answer_is_an_error(cudaq, daemon, tmp):
    done = cudaq("where", "cublas", daemon="default", env={"CUDAQD_SOCKET": tmp / "absent"})
    assert (done.returncode, done.stdout) == (3, "") and str(tmp / "absent") in done.stderr

    os.kill(daemon.pid, signal.SIGSTOP)
    done = cudaq("where", "cublas", "--timeout", "0.3", daemon=daemon)
    assert (done.returncode, done.stdout) == (3, "") and "timeout of 300 ms" in done.stderr


@pytest.mark.parametrize("reply", [b"", b"rubbish\n", b'{"id":1}\n', b'{"result":{"items":['])
def test_a_peer_that_is_no_daemon_gives_no_answer(cudaq, tmp, reply):
    def serve():
        with listener.accept()[0] as peer:
            peer.recv(65536)
            peer.sendall(reply)

    with socket.create_server(str(tmp / "socket"), family=socket.AF_UNIX) as listener:
        threading.Thread(target=serve, daemon=True).start()
        done = cudaq("where", "cublas", "--socket", tmp / "socket", daemon="default")
    assert (done.returncode, done.stdout) == (3, "") and done.stderr
