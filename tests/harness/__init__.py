"""Runs cudaq's real programs for the tests."""
import contextlib
import ctypes
import os
import pathlib
import time

REPOSITORY = pathlib.Path(__file__).resolve().parents[2]

# Generous, since a deadline here only turns a hang into a failure.
DEADLINE = 60

NOBODY = 65534
PTRACE_SEIZE = 0x4206
WAIT_ALL = 0x40000000


def wait_for(condition, what="the condition", seconds=DEADLINE):
    """Returns the first true value of condition()."""
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, f"timed out waiting for {what}"
        time.sleep(0.01)
    return value


def as_user(uid):
    """A wrapper that runs a command as another user."""
    return ["/usr/bin/setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups"]


@contextlib.contextmanager
def unkillable(pid):
    """A traced process is not reported dead to its parent until the tracer has seen to it."""
    assert ctypes.CDLL(None).ptrace(PTRACE_SEIZE, pid, None, None) == 0
    try:
        yield
    finally:
        os.waitpid(pid, WAIT_ALL)


def write(path, content="", mode=None):
    """Writes a file and the directories above it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    if mode is not None:
        path.chmod(mode)
    return path


def link(path, target):
    """Makes or replaces a symbolic link, and the directories above it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.symlink_to(target)
    return path
