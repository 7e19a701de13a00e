"""Each command, option and setting of the release still works."""
import http.server
import json
import re
import subprocess
import threading

import pytest

from fakes import layouts
from fakes.driver import VERSION, DriverTree
from harness import DEADLINE, questions, wait_for, write
from release.pinned import compare, machines
from release.pinned.compare import check_same_answers
from release.pinned.machines import APP, IMAGE, SPEC

pytest_plugins = ["fakes.machine"]
pytestmark = pytest.mark.unsanitized

SEARCH = "--kind library --cuda 12 --python /srv/venv"
PINS = "--pins /srv/_wheel.json"
KINDS = {"library": "cublas", "header": "cudart", "program": "nvcc", "static": "cudadevrt",
         "bitcode": "device", "root": "cuda", "stub": "libcuda.so"}

# These are asked on the furnished machine, with and without --json.
QUESTIONS = [
    *(f"where --kind {kind} {name}" for kind, name in KINDS.items()),
    "where --all cublas", "where --deps cublas", "where --loader cublas", "where --explain nccl",
    f"where {SEARCH} {PINS} cudnn", "where --cuda any cudart", "where --cuda 12.4 cudart",
    "where --env CUDA_HOME=/usr/local/cuda-12.4 --timeout 60 cublas",
    "list", f"list {SEARCH}",
    "env", f"env --shell sh {SEARCH} {PINS} cudnn", "env --shell fish", "env --kind root cuda",
    "driver --refresh",
    "check --launch", "check --cuda 12.4 --python /srv/venv cudart 'cudnn>=9'", "check nccl",
    "check --require 'cuda>=12.4 brand=tesla,driver>=535'", "check --require 'cuda>=99'",
    f"check --image {IMAGE} --image-env 'NVIDIA_REQUIRE_CUDA=cuda>=12.4'",
    "probe --cuda 12 --python /srv/venv --symbol absent cublas", "probe cudart",
    "doctor --python /srv/venv", f"doctor --root {IMAGE}",
    f"inspect --all {APP}", f"inspect --arch 7.0 {APP}",
    "mounts --devices 1 --capabilities all --no-probe --format json", "mounts --format oci",
    "mounts --format docker", "mounts --devices none",
    "cdi", "cdi --devices 0 --capabilities compute,video --no-probe --cdi-kind nvidia.com/gpu",
    f"cdi --verify {SPEC}", "metrics", "labels --expiry 600",
]
EXEC = f"exec {SEARCH} {PINS} cudnn -- /bin/sh -c 'echo $LD_LIBRARY_PATH; exit 1'"
INSPECT_PROCESS = "inspect --json --pid {}"
WATCHES = ["metrics --renew 30", "where cublas", "driver --json", "labels", "cdi --json"]
FLEET = ("fleet --json --all --min-driver 580.100 --prometheus {url} --token-file {token} "
         "--ca-file {token} --match 'job=\"gpu\"' --host-label node --max-age 60 --lookback 600")

WRONG_USAGE = ["nonsense", "where", "where nonsense", "where --nonsense cublas",
               "where --kind nonsense cublas", "where --cuda x cublas", "doctor --python /gone",
               "check --require nonsense", "mounts --format nonsense", "labels --expiry 1",
               "exec cublas", "inspect", "fleet", "driver --root /gone"]

# Each setting has a value other than its default.
CONFIGURATION = """\
[search]
prefixes = /srv/absent:/srv/toolkit
prefixes = /srv/other
[driver]
library_dirs = /opt/driver
driver_root = /srv/driver
device_root = /srv/devices
probe = off
probe_timeout = 30
probe_interval = 600
[limits]
connections_per_user = 8
subscriptions_per_user = 8
workers = 4
worker_timeout = 30
cache_mib = 2
"""


def run(*argv):
    return subprocess.run(argv, env={}, text=True, capture_output=True, timeout=DEADLINE)


def help_of(programs, program, *command):
    done = run(programs.prefix / "bin" / program, *command, "--help")
    assert done.returncode == 0, done
    return done.stdout


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


def commands_of(programs):
    commands = re.findall(r"^  ([a-z]+)  ", help_of(programs, "cudaq"), re.M)
    assert "where" in commands
    return commands


@pytest.fixture
def furnished(host):
    machines.furnished(host)
    return host


def test_help_lists_every_option(release, cudaq):
    for words in (["cudaq"], ["cudaqd"], ["cudaq-exporter"], ["cudaq-fleet"],
                  *(["cudaq", command] for command in commands_of(release))):
        listed = "\n".join(re.findall(r"^  --.*", help_of(release, *words), re.M))
        assert set() < options_in(listed) <= options_in(help_of(cudaq, *words)), words
    assert re.search(r"\d+\.\d+\.\d+", cudaq("--version", status=0).stdout)


def test_this_file_uses_each_option_of_each_command(release):
    common = options_in(help_of(release, "cudaq"))
    for command in commands_of(release):
        used = " ".join(line for line in (*QUESTIONS, EXEC, INSPECT_PROCESS, *WATCHES, FLEET)
                        if line.split()[0] == command)
        listed = " ".join(re.findall(r"^  (--\S+)", help_of(release, "cudaq", command), re.M))
        assert options_in(listed) - common <= options_in(used), command


@pytest.mark.parametrize("option", ["", "--json"], ids=["text", "json"])
def test_options(release, cudaq, furnished, option):
    check_same_answers(release, cudaq, [f"{line} {option}" for line in QUESTIONS],
                       wrapper=furnished.wrapper)


def test_exec(release, cudaq, furnished):
    check_same_answers(release, cudaq, [EXEC], status=1, wrapper=furnished.wrapper)
    check_same_answers(release, cudaq, ["exec -- /gone"], status=127, wrapper=furnished.wrapper)


def test_inspect_a_process(release, cudaq, tmp):
    library = layouts.library(tmp / "lib", "cudart", 12)
    with subprocess.Popen(["/bin/sh", "-c", "echo; read _"], env={"LD_PRELOAD": library},
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        line = INSPECT_PROCESS.format(process.pid)
        assert str(library) in release(*line.split()).stdout
        check_same_answers(release, cudaq, [line])


@pytest.mark.parametrize("line", WATCHES)
def test_watch_into_a_file(release, cudaq, furnished, tmp, line):
    read = []
    for name, programs in (("old", release), ("new", cudaq)):
        with programs.watch(*line.split(), "--output", tmp / name, wrapper=furnished.wrapper):
            wait_for((tmp / name).exists, "the first answer")
        read.append(compare.read_output(line.split(), (tmp / name).read_text()))
    assert read[0] and not list(compare.differences(*read, release.ids))


class Prometheus(http.server.BaseHTTPRequestHandler):
    """Answers every query with the same broken host."""

    def do_GET(self):
        series = {"metric": {"node": "gpu1", "state": "no_module"}, "value": [0, "1"]}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"status": "success", "data": {"result": [series]}}).encode())

    def log_message(self, *args):
        pass


def test_fleet_asks_prometheus(release, cudaq, tmp):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Prometheus, False) as server:
        server.request_queue_size = 32
        server.server_bind()
        server.server_activate()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        line = FLEET.format(url=f"http://127.0.0.1:{server.server_port}",
                            token=write(tmp / "token", "secret\n"))
        try:
            check_same_answers(release, cudaq, [line], status=1)
        finally:
            server.shutdown()


def test_wrong_usage_exits_with_2(release, cudaq):
    check_same_answers(release, cudaq, WRONG_USAGE, status=2)


def test_no_answer_exits_with_3(release, cudaq, tmp):
    check_same_answers(release, cudaq, [f"{line} --socket {tmp}/absent" for line in (
        "where cublas", "driver", "status")], status=3, daemon="default")


def test_the_shipped_configuration_is_valid(release, cudaq, tmp):
    shipped = (release.prefix / "share/cudaq/cudaqd.conf").read_text()
    enabled = re.sub(r"^#(?=\w)", "", shipped, flags=re.M)
    settings = [set(re.findall(r"^\w+", text, re.M)) for text in (enabled, CONFIGURATION)]
    assert settings[0] == settings[1]
    for text, status in ((shipped, 0), (enabled, 0), (CONFIGURATION, 0), ("[driver]\nx = 1", 2)):
        done = run(cudaq.cudaqd, "--check-config", "--config", write(tmp / "cudaqd.conf", text))
        errors = re.sub(r"cudaqd: warning: \w+ names /.*\n", "", done.stderr)
        assert (done.returncode, bool(errors)) == (status, status != 0), done


def test_the_settings_keep_their_meaning(release, cudaq, host, start_daemon):
    host.remove("dev/nvidia*", *machines.LIBRARIES)
    DriverTree(host / "srv/driver", libdir="/opt/driver", kernel=host.kernel).upgrade(VERSION)
    for name in ("nvidiactl", "nvidia-uvm", "nvidia0"):
        host.make_node(f"../srv/devices/dev/{name}")
    layouts.toolkit(host / "srv/toolkit", 12)
    questions.install(host / "srv/other/lib64")
    write(host / "etc/cudaq/cudaqd.conf", CONFIGURATION)

    lines = ["where --json cublas", "where --json cutensor", "driver --json", "mounts --json"]
    check_same_answers(release, cudaq, lines, status=0, wrapper=host.wrapper)
    daemon = start_daemon(wrapper=host.wrapper, config=CONFIGURATION)
    for words in map(str.split, lines):
        assert not compare.run_differences(words, release(*words, wrapper=host.wrapper), cudaq(
            *words, daemon=daemon, wrapper=host.wrapper), release.ids)
