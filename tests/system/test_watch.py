"""subscribe, --watch and --output."""
import json
import os
import signal
import socket
import subprocess
import time

import pytest

from harness import link, questions, wait_for, write
from harness.questions import install, path_in

pytest_plugins = ["fakes.machine"]


def subscribe(connection, *directories):
    return connection.call("subscribe", method="where", params=questions.params(*directories))


def test_a_subscriber_gets_the_answer_and_then_each_that_differs(daemon, tmp):
    with daemon.connect() as connection:
        number = subscribe(connection, tmp / "lib")["subscription"]
        first = connection.changed()
        assert (first["subscription"], path_in(first["result"])) == (number, None)

        library = install(tmp / "lib")
        assert path_in(connection.changed()["result"]) == str(library)

        workers = daemon.status()["workers"]
        os.utime(library)
        wait_for(lambda: daemon.status()["workers"] > workers, "the question to be asked again")
        library.unlink()
        assert path_in(connection.changed()["result"]) is None


def test_a_run_of_changes_gives_one_settled_answer(daemon, tmp):
    directories = [tmp / f"lib{i:02}" for i in range(20)]
    staged = [install(tmp / "staged" / directory.name).parent for directory in directories]
    with daemon.connect() as connection:
        subscribe(connection, *directories)
        connection.changed()
        for source in reversed(staged):
            source.rename(tmp / source.name)
            time.sleep(0.005)
        assert path_in(connection.changed()["result"]) == f"{directories[0]}/{questions.SONAME}"


def test_a_slow_subscriber_gets_the_newest_answer_and_no_backlog(daemon, tmp):
    directories = [tmp / name for name in "abc"]
    with daemon.connect() as slow, daemon.connect() as quick:
        slow.send_request("subscribe", method="where", params=questions.params(*directories))
        wait_for(lambda: b"changed" in slow.socket.recv(65536, socket.MSG_PEEK))
        subscribe(quick, *directories)
        quick.changed()
        for directory in reversed(directories):
            library = install(directory)
            wait_for(lambda: path_in(quick.changed()["result"]) == str(library))

        slow.reply("subscribe")
        assert [path_in(slow.changed()["result"]) for _ in range(2)] == [None, str(library)]


def test_a_subscription_outlives_a_half_close_and_shares_its_connection(daemon, tmp):
    with daemon.connect() as connection:
        numbers = []
        for name in "ab":
            numbers.append(subscribe(connection, tmp / name)["subscription"])
            assert connection.changed()["subscription"] == numbers[-1]
        connection.socket.shutdown(socket.SHUT_WR)
        install(tmp / "b")
        assert connection.changed()["subscription"] == numbers[1] != numbers[0]
    wait_for(lambda: daemon.status()["subscriptions"] == 0)


def test_a_subscriber_hears_of_a_mount(namespace, start_daemon, tmp):
    install(tmp / "lib")
    with start_daemon(wrapper=namespace.wrapper).connect() as connection:
        subscribe(connection, tmp / "lib")
        assert path_in(connection.changed()["result"])
        namespace.run("mount", "-t", "tmpfs", "tmpfs", tmp / "lib")
        assert path_in(connection.changed()["result"]) is None


def test_a_wrong_subscription_gets_an_error(daemon):
    for params in ({}, {"method": "status"}, {"method": "nonesuch"},
                   {"method": "where", "params": 1}, {"method": "driver", "extra": 1}):
        assert daemon.request("subscribe", **params)["error"]["code"] == -32602
    with daemon.connect() as connection:
        connection.call("subscribe", method="where", params={"names": ["nonesuch"]})
        assert connection.changed()["error"]["code"] == -32602


def test_watch_outlives_a_restart_and_a_directory_that_is_replaced(cudaq, daemon, tmp):
    env = {"LD_LIBRARY_PATH": tmp / "lib"}
    with cudaq.watch("where", "cutensor", "--json", daemon=daemon, env=env) as watch:
        assert path_in(watch.json()) is None
        library = install(tmp / "staged").parent.rename(tmp / "lib") / questions.SONAME
        assert path_in(watch.json()) == str(library)

        daemon.kill()
        daemon.start()
        wait_for(lambda: daemon.status()["subscriptions"] == 1)
        library.unlink()
        assert path_in(watch.json()) is None
    assert watch.stderr == ""


def test_watch_polls_until_the_default_daemon_is_back(cudaq, private_run, default_daemon, tmp):
    (tmp / "lib").mkdir()
    default_daemon.stop()
    with cudaq.watch("where", "cutensor", "--json", daemon="default", wrapper=private_run.wrapper,
                     env={"LD_LIBRARY_PATH": tmp / "lib"}) as watch:
        assert path_in(watch.json()) is None
        library = install(tmp / "lib")
        assert path_in(watch.json()) == str(library)
        default_daemon.start()
        wait_for(lambda: default_daemon.status()["subscriptions"] == 1)


def test_watch_gives_up_a_default_daemon_that_is_stopped(cudaq, private_run, default_daemon, tmp):
    with cudaq.watch("where", "cutensor", "--json", daemon="default", wrapper=private_run.wrapper,
                     env={"LD_LIBRARY_PATH": tmp / "lib"}) as watch:
        assert path_in(watch.json()) is None
        os.kill(default_daemon.pid, signal.SIGSTOP)
        library = install(tmp / "lib")
        assert path_in(watch.json()) == str(library)


def test_watch_says_when_a_named_daemon_stays_away(cudaq, daemon):
    with cudaq.watch("where", "cutensor", "--json", daemon=daemon) as watch:
        watch.json()
        daemon.stop()
        wait_for(lambda: "no daemon answers" in watch.stderr and "still watching" in watch.stderr)


def test_a_subscriber_hears_of_an_upgrade_while_the_probe_hangs(machine, start_daemon):
    machine.install(cuInit="hang")
    daemon = start_daemon(wrapper=machine.wrapper, config="[driver]\nprobe_timeout = 600\n")
    with daemon.connect() as connection:
        connection.call("subscribe", method="driver")
        wait_for(lambda: daemon.status()["probes"])
        machine.upgrade("580.95.05")
        wait_for(lambda: connection.changed()["result"]["state"] == "version_mismatch")


def test_polling_does_not_repeat_a_probe(cudaq, machine, tmp):
    """cuInit returns only while the gate exists, so a second probe would never end."""
    machine.install(cuInit=write(tmp / "gate"))
    with cudaq.watch("driver", "--json", wrapper=machine.wrapper) as watch:
        assert watch.json()["state"] == "ok"
        (tmp / "gate").unlink()
        machine.install_disk_module("580.95.05")
        assert watch.json()["state"] == "ok"


def test_watch_ends_at_once_on_a_wrong_question_or_socket(cudaq, daemon, tmp):
    cudaq("where", "nonesuch", "--watch", daemon=daemon, status=2)
    cudaq("where", "nonesuch", "--watch", status=2)
    cudaq("where", "cublas", "--watch", "--socket", tmp / "absent", daemon="default", status=3)


def test_watch_keeps_an_output_file_current(cudaq, daemon, tmp):
    output = tmp / "out/answer.json"
    output.parent.mkdir()
    with cudaq.watch("where", "cutensor", "--json", "--output", output, daemon=daemon,
                     env={"LD_LIBRARY_PATH": tmp / "lib"}):
        wait_for(output.exists)
        library = install(tmp / "lib")
        wait_for(lambda: path_in(json.loads(output.read_text())) == str(library))
    assert os.listdir(output.parent) == [output.name]


@pytest.fixture
def where_to(cudaq, tmp):
    install(tmp / "lib")
    return lambda output, name="cutensor", **options: cudaq(
        "where", name, "--output", output, env={"LD_LIBRARY_PATH": tmp / "lib"}, **options)


def test_output_replaces_a_file_and_keeps_its_mode_and_links(where_to, tmp):
    target = write(tmp / "real", "old", mode=0o640)
    with target.open() as reader:
        assert where_to(link(tmp / "link", "real"), status=0).stdout == ""
        assert reader.read() == "old"
    assert target.read_text() == f"{tmp}/lib/{questions.SONAME}\n"
    assert (tmp / "link").is_symlink() and target.stat().st_mode & 0o777 == 0o640
    assert where_to("/dev/stdout", status=0).stdout == target.read_text()


def test_output_follows_a_link_to_a_new_file_and_appends_to_a_log(cudaq, where_to, tmp):
    where_to(link(tmp / "link", "new"), status=0)
    assert (tmp / "link").is_symlink() and (tmp / "new").exists()
    with write(tmp / "log", "earlier\n").open("a") as log:
        subprocess.run(cudaq.argv("where", "cublas", "--json", "--output=/dev/stdout"), stdout=log)
    assert (tmp / "log").read_text().startswith("earlier\n{")


def test_output_is_left_alone_when_there_is_no_answer_or_no_room(where_to, namespace, tmp):
    where_to(write(tmp / "kept", "old"), "nonesuch", status=2)
    assert (tmp / "kept").read_text() == "old"
    assert "No such file" in where_to(tmp / "absent/file", status=3).stderr

    (tmp / "full").mkdir()
    namespace.run("sh", "-c", f"mount -t tmpfs -o size=4k x {tmp}/full; echo old >{tmp}/full/file")
    assert "No space" in where_to(tmp / "full/file", wrapper=namespace.wrapper, status=3).stderr
    listing = namespace.run("sh", "-c", f"ls -A {tmp}/full; cat {tmp}/full/*", capture_output=True)
    assert listing.stdout == b"file\nold\n"
