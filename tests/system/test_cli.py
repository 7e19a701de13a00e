"""What all commands share: options, help, exit status, and safe output."""
import os
import pty
import re
import subprocess

import pytest

from harness import questions


def test_every_command_has_help_with_examples(cudaq):
    overview = cudaq("--help", status=0).stdout
    commands = re.findall(r"^  ([a-z]+) ", overview, re.M)
    assert {"where", "driver", "status"} <= set(commands)
    for command in commands:
        text = cudaq(command, "--help", status=0).stdout
        assert f"cudaq {command}" in text.split("Examples:")[1]
        assert text == cudaq("help", command, status=0).stdout
    assert re.fullmatch(r"cudaq \d+\.\d+\.\d+\n", cudaq("--version", status=0).stdout)


@pytest.mark.parametrize("args, words", [
    ([], "Usage"), (["nonesuch"], "unknown command"), (["where", "--jso"], "unknown option --jso"),
    (["where", "cublas", "--kind"], "--kind needs a value"), (["status", "x"], "no operand"),
    (["status", "--json=1"], "takes no value"), (["where", "cublas", "--env", "A"], "NAME=VALUE"),
    (["where", "cublas", "--timeout", "nan"], "positive number"),
    (["where", "cublas", "--root", "/absent"], "/absent: No such file"),
    (["where", "cublas", "--root="], "empty path"), (["where", "--", "--json"], "--json"),
])
def test_wrong_usage_exits_2_and_says_why(cudaq, args, words):
    done = cudaq(*args, status=2)
    assert done.stdout == "" and words in done.stderr


def test_options_go_before_or_after_and_a_root_ignores_the_callers_variables(cudaq, tmp):
    questions.install(tmp / "root/a")
    questions.install(tmp / "root/b")
    env = {"LD_LIBRARY_PATH": "/a"}
    cudaq("--root", "root", "where", "cutensor", env=env, cwd=tmp, status=1)
    done = cudaq("--env=LD_LIBRARY_PATH=/b", "where", "--root=root", "cutensor", env=env, cwd=tmp)
    assert done.stdout == f"/b/{questions.SONAME}\n"


def on_terminal(argv, env):
    ours, theirs = pty.openpty()
    with subprocess.Popen(argv, env=env, stdout=theirs, stderr=theirs), open(ours, "rb", 0) as file:
        os.close(theirs)
        text = b""
        try:
            while True:
                text += file.read(65536)
        except OSError:
            return text


def test_a_path_cannot_steer_a_terminal_or_pose_as_two(cudaq, tmp):
    env = {"LD_LIBRARY_PATH": str(questions.install(tmp / "a\x1b[2J\n\u009b").parent)}
    for args in (["where", "--explain"], ["where", "--json"], ["env"]):
        text = on_terminal(cudaq.argv(*args, "cutensor"), {**env, "NO_COLOR": "1"})
        assert b"[2J" in text and b"\x1b" not in text and b"\xc2\x9b" not in text
    assert b"\x1b[1m" in on_terminal(cudaq.argv("--help"), {})

    done = cudaq("where", "cutensor", env=env, status=3)
    assert done.stdout == "" and "newline" in done.stderr


def test_an_answer_that_cannot_be_written_is_no_answer(cudaq):
    with open("/dev/full", "w") as full:
        done = subprocess.run(cudaq.argv("where", "--json", "cublas"), stdout=full, env={},
                              stderr=subprocess.PIPE)
    assert done.returncode == 3 and b"No space" in done.stderr
