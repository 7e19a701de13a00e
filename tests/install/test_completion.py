"""Completion: what cudaq-complete offers, and what a tab then does in each real shell."""
import os
import pty
import re
import select
import subprocess

import pytest

from harness import DEADLINE, link, write
from harness.debian import need, output_of

pytestmark = pytest.mark.unsanitized

BASH_COMPLETION = "/usr/share/bash-completion/bash_completion"

# What is typed, and the arguments that the line has after a tab.
CASES = [
    ("wh", "where"),
    ("help ins", "help inspect"),
    ("--env A=B --json dri", "--env A=B --json driver"),
    ("where --expl", "where --explain"),
    ("where cudart cublasl", "where cudart cublasLt"),
    ("where libnvidia-ml", "where libnvidia-ml.so.1"),
    ("where --kind hea", "where --kind header"),
    ("where --kind=prog", "where --kind=program"),
    ("where --kind=program ptxa", "where --kind=program ptxas"),
    ("mounts --capabilities compute,vi", "mounts --capabilities compute,video"),
    ("where --pins a-fi", "where --pins a-file"),
    ("where --pins=a-fi", "where --pins=a-file"),
    ("where --root a-", "where --root a-directory"),
    ("inspect a-fi", "inspect a-file"),
    ("status a-fi", "status a-fi"),
    ("exec cudnn -- a-progr", "exec cudnn -- a-program"),
    ("exec -- a-program a-fi", "exec -- a-program a-file"),
]

# Each loads the script as an installed one is found, and makes cudaq print its arguments.
PRINTER = "printf 'GOT<%s>\\n'"
SHELLS = {
    "bash": (["bash", "--norc", "-i"], 'source "$SHARE/bash-completion/completions/cudaq"; '
             f'cudaq() {{ {PRINTER} "$*"; }}'),
    "bash-completion": (["bash", "--norc", "-i"], f'source {BASH_COMPLETION}; '
                        f'cudaq() {{ {PRINTER} "$*"; }}'),
    "zsh": (["zsh", "-f", "-i"], 'fpath+=("$SHARE/zsh/site-functions"); autoload compinit; '
            f'compinit -u -D; cudaq() {{ {PRINTER} "$*"; }}'),
    "fish": (["fish", "--no-config", "-i"], 'set fish_autosuggestion_enabled 0; '
             'set fish_complete_path "$SHARE/fish/vendor_completions.d"; '
             f'function cudaq; {PRINTER} "$argv"; end'),
}


def offered(cudaq, *words):
    text = output_of(cudaq.prefix / "libexec/cudaq/cudaq-complete", *words)
    return [line.split("\t")[0] for line in text.splitlines()]


def test_every_command_and_option_of_the_help_is_offered(cudaq):
    commands = re.findall(r"^  ([a-z]+) ", cudaq("--help").stdout, re.M)
    assert offered(cudaq, "") == commands
    for command in commands:
        options = re.findall(r"^  (--[a-z-]+)", cudaq(command, "--help").stdout, re.M)
        assert offered(cudaq, command, "-") == options


def test_every_name_that_is_offered_is_known(cudaq, tmp):
    kinds = offered(cudaq, "where", "--kind", "")
    assert {"library", "header", "root"} <= set(kinds)
    for options in [[], *(["--kind", kind] for kind in kinds)]:
        names = offered(cudaq, "where", *options, "")
        assert names and len(set(names)) == len(names)
        cudaq("where", *options, *names[:64], root=tmp, status=1)
    assert {"cublas", "cudnn", "nvcc"} <= set(offered(cudaq, "where", ""))
    assert "nvcc" not in offered(cudaq, "where", "--kind", "library", "")


def test_every_engine_that_is_offered_is_taken(cudaq):
    engines = offered(cudaq, "runtime", "")
    assert "docker" in engines
    for engine in engines:
        cudaq("runtime", engine, status=0)


def test_every_value_that_is_offered_is_taken(cudaq, tmp):
    for command, option in (("env", "--shell"), ("env", "--kind"), ("list", "--kind"),
                            ("mounts", "--format"), ("mounts", "--capabilities"),
                            ("cdi", "--devices")):
        values = offered(cudaq, command, option, "")
        assert len(values) > 1
        for value in values:
            done = cudaq(command, option, value, root=tmp)
            assert done.returncode != 2 or "needs a name" in done.stderr, done


def read_until(terminal, pattern):
    text = b""
    while not (found := re.search(pattern, text)):
        assert select.select([terminal], [], [], DEADLINE)[0], text
        text += os.read(terminal, 65536)
    return found


@pytest.mark.parametrize("shell", SHELLS)
def test_a_tab_completes(cudaq, tmp, shell):
    argv, setup = SHELLS[shell]
    need(argv[0])
    if shell == "bash-completion" and not os.path.exists(BASH_COMPLETION):
        pytest.skip("needs bash-completion")
    link(tmp / "bin/cudaq", cudaq.cudaq)
    write(tmp / "bin/a-program", "#!/bin/sh\n", 0o755)
    write(tmp / "work/a-file")
    (tmp / "work/a-directory").mkdir()
    env = {"PATH": f"{tmp}/bin:/usr/bin:/bin", "HOME": tmp, "TERM": "xterm", "COLUMNS": "200",
           "SHARE": cudaq.prefix / "share", "XDG_DATA_DIRS": cudaq.prefix / "share"}

    ours, theirs = pty.openpty()
    with subprocess.Popen(["setsid", "--ctty", *argv], env=env, cwd=tmp / "work", stdin=theirs,
                          stdout=theirs, stderr=theirs) as process:
        try:
            os.write(ours, f"{setup}; cudaq ready\n".encode())
            read_until(ours, rb"GOT<ready>")
            for typed, expected in CASES:
                os.write(ours, f"cudaq {typed}\t\n".encode())
                assert read_until(ours, rb"GOT<([^%>]*?)/?>")[1].decode() == expected
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)
