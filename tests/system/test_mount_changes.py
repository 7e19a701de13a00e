"""A mount outdates the answers whose paths it touches, and no others."""
import contextlib
import os
import signal

import pytest

from harness import link, questions, wait_for, write
from harness.mounts import MS_BIND, MS_MOVE, mount, mounted, unmount
from harness.questions import ask, install, path_in

pytest_plugins = ["fakes.machine"]
pytestmark = pytest.mark.usefixtures("as_root")


@pytest.fixture
def elsewhere(tmp):
    (tmp / "pod").mkdir()
    return tmp / "pod"


def test_unrelated_mounts_cost_no_hit_and_wake_no_subscriber(daemon, elsewhere, tmp):
    library = install(tmp / "lib")
    with contextlib.ExitStack() as stack:
        subscribers = [stack.enter_context(daemon.connect()) for _ in range(20)]
        for subscriber in subscribers:
            subscriber.call("subscribe", method="where", params=questions.params(tmp / "lib"))
            assert path_in(subscriber.changed()["result"]) == str(library)
        for _ in range(20):
            with mounted(elsewhere):
                assert ask(daemon, tmp / "lib") == str(library)
            assert ask(daemon, tmp / "lib") == str(library)
        assert daemon.status()["workers"] == 1

        with mounted(tmp / "lib"):
            assert ask(daemon, tmp / "lib") is None
            assert [path_in(each.changed()["result"]) for each in subscribers] == [None] * 20
            assert daemon.status()["workers"] == 3


@pytest.mark.parametrize("covered", ["a b", "a b/\\c\n", "a b/\\c\n/lib"])
def test_a_mount_on_the_way_is_seen_behind_a_link(daemon, tmp, covered):
    install(tmp / "a b/\\c\n/lib")
    path = link(tmp / "link", "a b/\\c\n/lib")
    assert ask(daemon, path)
    with mounted(tmp / covered):
        assert ask(daemon, path) is None
    assert ask(daemon, path)


def test_a_mount_on_a_file_and_one_that_is_moved_are_seen(daemon, elsewhere, tmp):
    library = install(tmp / "lib")
    assert ask(daemon, tmp / "lib")
    with mounted(library, write(tmp / "junk", "junk"), MS_BIND):
        assert ask(daemon, tmp / "lib") is None
    mount(elsewhere)
    assert ask(daemon, tmp / "lib")
    with mounted(tmp / "lib", elsewhere, MS_MOVE):
        assert ask(daemon, tmp / "lib") is None


def test_a_mount_is_seen_inside_and_above_the_daemons_root(start_daemon, tmp):
    install(tmp / "above/root/lib")
    daemon = start_daemon(root=tmp / "above/root")
    for point in ("above/root/lib", "above/root", "above"):
        assert ask(daemon, "/lib")
        with mounted(tmp / point):
            (tmp / "above/root").mkdir(exist_ok=True)
            assert ask(daemon, "/lib") is None


def test_a_mount_in_the_kernels_own_file_system_is_seen(machine, start_daemon):
    machine.install()
    daemon = start_daemon(wrapper=machine.wrapper)
    assert daemon.call("driver")["flavor"] == "open"
    machine.run("mount", "-t", "tmpfs", "tmpfs", "/proc/driver")
    assert daemon.call("driver")["flavor"] is None


def test_a_new_tmpfs_is_told_from_the_one_before(daemon, elsewhere):
    """Both have the same line in the mount table, and the daemon never sees it without one."""
    with mounted(elsewhere):
        install(elsewhere)
        assert ask(daemon, elsewhere)
    with mounted(elsewhere):
        assert ask(daemon, elsewhere) is None


def test_a_new_bind_mount_is_told_from_the_one_before(daemon, elsewhere, tmp):
    """Both have the same line in the mount table, and no directory that was read has changed."""
    install(tmp / "releases/current/lib")
    (tmp / "releases/next/lib").mkdir(parents=True)
    (tmp / "lib").mkdir()
    with mounted(tmp / "lib", tmp / "releases/current/lib", MS_BIND):
        assert ask(daemon, tmp / "lib")
        with mounted(elsewhere):
            assert ask(daemon, tmp / "lib") and daemon.status()["cache_hits"] == 1
    (tmp / "releases/current").rename(tmp / "releases/old")
    (tmp / "releases/next").rename(tmp / "releases/current")
    with mounted(tmp / "lib", tmp / "releases/current/lib", MS_BIND):
        assert ask(daemon, tmp / "lib") is None


def test_the_end_of_a_mount_whose_parent_was_renamed_is_seen(daemon, tmp):
    """The table gives no signal for the rename, and a bind mount ends with no event of inotify."""
    install(tmp / "source")
    (tmp / "staging/lib").mkdir(parents=True)
    mount(tmp / "staging/lib", tmp / "source", MS_BIND)
    assert ask(daemon, tmp / "staging/lib")
    (tmp / "staging").rename(tmp / "live")
    found = [ask(daemon, tmp / "live/lib") for _ in range(3)]
    unmount(tmp / "live/lib")
    assert all(found) and daemon.status()["cache_hits"]
    assert ask(daemon, tmp / "live/lib") is None


def test_a_mount_that_only_the_worker_saw_leaves_no_stale_answer(daemon, tmp):
    """The daemon is stopped meanwhile, so the two tables that it compares are equal."""
    library = install(tmp / "lib")
    (tmp / "empty").mkdir()
    directories = [*(tmp / f"absent-{i}" for i in range(2000)), tmp / "lib"]

    def state(pid):
        return open(f"/proc/{pid}/stat").read().rpartition(")")[2].split()[0]

    for attempt in range(25):
        asked = [*directories, tmp / str(attempt)]
        with daemon.connect() as connection:
            started = daemon.status()["workers"]
            connection.send_request("where", **questions.params(*asked))
            while daemon.status()["workers"] == started:
                continue
            os.kill(daemon.pid, signal.SIGSTOP)
            wait_for(lambda: state(daemon.pid) == "T")
            with mounted(tmp / "lib", tmp / "empty", MS_BIND):
                wait_for(lambda: all(state(pid) in "SZ" for pid in daemon.children()))
            os.kill(daemon.pid, signal.SIGCONT)
            missed = path_in(connection.reply("where")["result"]) is None
        assert ask(daemon, *asked) == str(library)
        if missed:
            return
    pytest.fail("no worker ever met the mount")


def test_subscribers_to_what_cannot_be_watched_share_a_worker(daemon, elsewhere):
    with mounted(elsewhere, kind="mqueue"), contextlib.ExitStack() as stack:
        for _ in range(10):
            subscriber = stack.enter_context(daemon.connect())
            subscriber.call("subscribe", method="where", params=questions.params(elsewhere))
            subscriber.changed()
        wait_for(lambda: daemon.status()["cache_misses"] >= 20, "each to ask again")
        status = daemon.status()
    assert status["workers"] <= 10 + status["cache_misses"] // 4
