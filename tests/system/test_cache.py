"""The cache: a repeated question is a hit, and no answer is stale."""
import mmap
import os
import signal
import time

import pytest

from harness import link, questions, wait_for
from harness.questions import ask, install


def hits(daemon):
    return daemon.status()["cache_hits"]


def test_a_repeated_question_is_a_hit_from_any_directory(cudaq, daemon, tmp):
    library = install(tmp / "lib")
    for cwd in ("/", tmp, tmp / "lib"):
        done = cudaq("where", "cutensor", daemon=daemon, cwd=cwd,
                     env={"LD_LIBRARY_PATH": tmp / "lib", "UNRELATED": cwd})
        assert done.stdout == f"{library}\n"
    status = daemon.status()
    assert (status["cache_misses"], status["cache_hits"], status["workers"]) == (1, 2, 1)


def test_a_relative_entry_is_taken_from_each_callers_directory(cudaq, daemon, tmp):
    for name in ("a", "b"):
        library = install(tmp / name / "lib")
        done = cudaq("where", "cutensor", daemon=daemon, cwd=tmp / name,
                     env={"LD_LIBRARY_PATH": "lib"})
        assert done.stdout == f"{library}\n"


def test_an_unrelated_neighbour_outdates_nothing(daemon, tmp):
    install(tmp / "lib")
    ask(daemon, tmp / "lib")
    (tmp / "neighbour").write_text("new")
    ask(daemon, tmp / "lib")
    assert hits(daemon) == 1


def test_a_miss_is_outdated_by_the_directories_that_were_missing(daemon, tmp):
    assert ask(daemon, tmp / "a/b/c") is None
    assert ask(daemon, tmp / "a/b/c") is None and hits(daemon) == 1
    library = install(tmp / "a/b/c")
    assert ask(daemon, tmp / "a/b/c") == str(library)


def test_a_write_through_another_hard_link_is_seen(daemon, tmp):
    library = install(tmp / "lib")
    (tmp / "elsewhere").mkdir()
    os.link(library, tmp / "elsewhere/alias")
    assert ask(daemon, tmp / "lib")
    os.truncate(tmp / "elsewhere/alias", 0)
    assert ask(daemon, tmp / "lib") is None


def test_a_write_through_a_mapping_is_seen(daemon, tmp):
    library = install(tmp / "lib")
    assert ask(daemon, tmp / "lib")
    with library.open("r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
        memory[:4] = b"junk"
    assert ask(daemon, tmp / "lib") is None


def test_a_change_that_overflowed_the_queue_is_seen(daemon, tmp):
    library = install(tmp / "lib")
    assert ask(daemon, tmp / "lib")
    for name in "ab":
        (tmp / name).touch()
    for i in range(int(open("/proc/sys/fs/inotify/max_queued_events").read()) + 1):
        os.utime(tmp / "ab"[i % 2])
    library.unlink()
    assert ask(daemon, tmp / "lib") is None


def test_a_root_that_is_a_link_can_be_pointed_elsewhere(start_daemon, tmp):
    install(tmp / "old/lib")
    (tmp / "new").mkdir()
    daemon = start_daemon(root=link(tmp / "root", "old"))
    assert ask(daemon, "/lib")
    link(tmp / "root", "new")
    assert ask(daemon, "/lib") is None


def test_those_who_ask_at_once_share_a_worker(daemon, tmp):
    library = install(tmp / "lib")
    connections = [daemon.connect() for _ in range(50)]
    for connection in connections:
        connection.send_request("where", **questions.params(tmp / "lib"))
    for connection in connections:
        with connection:
            assert questions.path_in(connection.reply("where")["result"]) == str(library)
    assert daemon.status()["workers"] == 1


def test_an_answer_outdated_while_its_worker_ran_is_not_given_to_a_later_request(daemon, tmp):
    """A long path keeps the worker busy after it has missed the library in the first entry."""
    first = tmp / "first"
    first.mkdir()
    directories = [first, *(tmp / f"absent-{i}" for i in range(4000))]
    for attempt in range(25):
        with daemon.connect() as early, daemon.connect() as late:
            started = daemon.status()["workers"]
            early.send_request("where", **questions.params(*directories))
            wait_for(lambda: daemon.status()["workers"] > started)
            time.sleep(0.002 * 1.4 ** attempt)
            library = install(first)
            assert ask(late, *directories) == str(library)
            missed = questions.path_in(early.reply("where")["result"]) is None
            assert ask(daemon, *directories) == str(library)
            library.unlink()
        if missed:
            return
    pytest.fail("no worker ever missed the library")


def test_a_file_system_that_cannot_be_watched_is_not_cached(namespace, start_daemon, tmp):
    (tmp / "other").mkdir()
    namespace.run("mount", "-t", "mqueue", "none", tmp / "other")
    daemon = start_daemon(wrapper=namespace.wrapper)
    assert [ask(daemon, tmp / "other") for _ in range(3)] == [None] * 3
    assert hits(daemon) == 0


def test_answers_are_right_and_uncached_when_watches_run_out(start_daemon, tmp, as_root):
    limit = 'echo 3 >/proc/sys/user/max_inotify_watches && exec "$@"'
    daemon = start_daemon(wrapper=["/usr/bin/unshare", "-Ur", "/bin/sh", "-c", limit, "sh"])
    for _ in range(3):
        library = install(tmp / "a/b/lib")
        assert ask(daemon, library.parent) == str(library)
        library.unlink()
        assert ask(daemon, library.parent) is None
    assert hits(daemon) == 0


def test_the_cache_keeps_to_its_size_and_a_reload_empties_it(start_daemon, tmp):
    daemon = start_daemon(config="[limits]\ncache_mib = 1\n")
    with daemon.connect() as connection:
        for i in range(25):
            connection.call("where", names=["cutensor"], env={"FILLER": f"{i}" + "x" * 100000})
        status = connection.call("status")
        assert 0 < status["cache_entries"] < 11 and status["cache_bytes"] <= 1 << 20

        ask(connection, tmp)
        os.kill(daemon.pid, signal.SIGHUP)
        wait_for(lambda: "reloaded" in daemon.log)
        ask(connection, tmp)
    assert hits(daemon) == 0
