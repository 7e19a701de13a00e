"""Standard streams that are closed or have lost their reader, and a disk that fills."""
import contextlib
import json
import os
import pathlib
import signal
import subprocess

import pytest

from harness import DEADLINE, questions, wait_for
from harness.programs import environment


def closing(fd):
    return ["/bin/sh", "-c", f'exec "$@" {fd}>&-', "sh"]


@pytest.fixture
def dead_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@pytest.fixture
def warns(tmp):
    """Variables with which cutensor is found, after a warning."""
    questions.install(tmp / "toolkit/lib64")
    return environment({"CUDA_PATH": tmp / "absent", "CUDA_HOME": tmp / "toolkit"})


@contextlib.contextmanager
def running(argv, **options):
    with subprocess.Popen(argv, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.mark.parametrize("args", [["--help"], ["list"], ["where", "--json", "cublas", "--watch"]])
def test_a_closed_stdout_is_no_answer(cudaq, daemon, args):
    done = cudaq(*args, daemon=daemon, wrapper=closing(1), status=3)
    assert "cannot write the answer: Bad file descriptor" in done.stderr


def test_a_stdout_whose_reader_has_gone_ends_it_in_silence(cudaq, dead_pipe):
    done = subprocess.run(cudaq.argv("where", "--json", "cublas"), env={}, stdout=dead_pipe,
                          stderr=subprocess.PIPE, timeout=DEADLINE)
    assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b"")


@pytest.mark.parametrize("is_closed", [True, False])
def test_a_lost_stderr_stops_nothing(cudaq, daemon, dead_pipe, warns, tmp, is_closed):
    options = dict(daemon=daemon, wrapper=closing(2) if is_closed else ())
    assert "warning" in cudaq("where", "cutensor", env=warns).stderr
    for args, output in ((["where", "cutensor"], f"{tmp}/toolkit/lib64/{questions.SONAME}\n"),
                         (["exec", "cutensor", "--", "/bin/echo", "ran"], "ran\n")):
        done = subprocess.run(cudaq.argv(*args, **options), env=warns, stdout=subprocess.PIPE,
                              stderr=dead_pipe, text=True, timeout=DEADLINE)
        assert (done.returncode, done.stdout) == (0, output)

    answer = tmp / "answer"
    argv = cudaq.argv("where", "cutensor", "--watch", "--output", answer, **options)
    with running(argv, env=warns, stdout=dead_pipe, stderr=dead_pipe):
        wait_for(answer.exists)
        library = questions.install(tmp / "absent/lib64")
        wait_for(lambda: answer.read_text() == f"{library}\n")


def test_a_command_gets_the_streams_as_cudaq_got_them(cudaq, warns):
    script = "test -e /proc/$$/fd/2 || /bin/grep SigIgn /proc/$$/status"
    done = cudaq("exec", "cutensor", "--", "/bin/sh", "-c", script, env=warns, wrapper=closing(2))
    assert int(done.stdout.split()[1], 16) & 1 << (signal.SIGPIPE - 1) == 0


def test_a_watch_outlasts_a_full_disk(cudaq, namespace, daemon, tmp):
    (tmp / "disk").mkdir()
    namespace.run("mount", "-t", "tmpfs", "-o", "size=16k", "tmpfs", tmp / "disk")
    disk = pathlib.Path(f"/proc/{namespace.holder.pid}/root{tmp}/disk")
    (tmp / "lib").mkdir()
    library = questions.install(tmp / "lib")

    def written():
        return questions.path_in(json.loads((disk / "answer").read_text()))

    with cudaq.watch("where", "cutensor", "--json", "--output", tmp / "disk/answer", daemon=daemon,
                     wrapper=namespace.wrapper, env={"LD_LIBRARY_PATH": tmp / "lib"}) as watch:
        wait_for((disk / "answer").exists)
        with pytest.raises(OSError):
            (disk / "filler").write_bytes(bytes(1 << 16))
        library.unlink()
        wait_for(lambda: "No space left on device; still watching" in watch.stderr)
        assert written() == str(library)
        (disk / "filler").unlink()
        wait_for(lambda: written() is None)
    assert watch.stderr.count("No space") == 1
