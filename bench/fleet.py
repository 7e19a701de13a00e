#!/usr/bin/python3
"""Times `cudaq fleet` on a real Prometheus that holds 10,000 simulated hosts.

A simulated host has the series that `cudaq metrics` prints for a fake machine with eight GPUs and
eight libraries. Prometheus scrapes them once a minute, on loopback, and goes on doing so while the
command is timed. It also holds the past hour of cudaq_up at 15 s, the only history that is read.
Exits 1 if an answer is wrong or takes 2 s or 128 MiB, or if --require takes over 1.2 times as long
as the plain command. The commands take turns in random order, so that a busy machine slows
them alike.
"""
import argparse
import collections
import http.server
import importlib
import json
import os
import pathlib
import random
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time

REPOSITORY = pathlib.Path(__file__).resolve().parents[1]
sys.path.insert(0, str(REPOSITORY / "tests"))
driver = importlib.import_module("fakes.driver")
elf = importlib.import_module("fakes.elf")
harness = importlib.import_module("harness")
monitoring = importlib.import_module("harness.monitoring")

OLD, NEW = "580.95.05", "580.142"
SONAMES = ("cudart.so.13", "nvrtc.so.13", "cublas.so.13", "cufft.so.12", "cusolver.so.12",
           "cusparse.so.12", "cudnn.so.9", "nccl.so.2")
HOSTS_PER_TARGET = 100

# Of each hundred hosts, halfway through a rollout.
KINDS = ["old"] * 50 + ["new"] * 40 + ["mismatched"] * 9 + ["down"]

# Each with the kinds of host that cannot run it. The second is in the style of NVIDIA's images.
REQUIREMENTS = {
    "driver>=580.100": ["old", "mismatched"],
    "cuda>=13.0 brand=tesla,driver>=535,driver<536 brand=nvidia,driver>=570,driver<571":
        ["mismatched"],
    "cuda>=12.8,arch>=9.0": ["old", "mismatched"],
}
REQUIRE_RATIO_MAX = 1.2


def ask_one_of_each(cudaq: pathlib.Path, work: pathlib.Path, *question: str) -> dict[str, str]:
    """The real command's output for each kind of host."""
    gpus = [driver.Gpu(f"0000:{0x10 + n:02x}:00.0", minor=n) for n in range(8)]
    tree = driver.DriverTree(tempfile.mkdtemp(dir=work), gpus).install(OLD)
    for soname in SONAMES:
        elf.library(tree / driver.LIBDIR / f"lib{soname}", f"lib{soname}")

    def ask(capability: str) -> str:
        """Nothing in a root is probed, so the capability is filled in as a probe would."""
        text = subprocess.run([cudaq, "--root", tree.root, *question], stdout=subprocess.PIPE,
                              text=True).stdout
        return re.sub(r'(compute_capability(?:=|":))(?:""|null)', rf'\1"{capability}"', text)

    answers = {"old": ask("8.0")}
    tree.upgrade(NEW)
    answers["mismatched"] = ask("8.0")
    tree.reboot()
    return answers | {"new": ask("9.0"), "down": ""}


def make_template(metrics: str) -> str:
    """As an exporter's target has them, with @ in place of the host's labels."""
    lines = [line for line in (metrics or "cudaq_up 0").splitlines()
             if not line.startswith(("#", "cudaq_written"))]
    return "".join((line.replace("{", "{@,", 1) if "{" in line else line.replace(" ", "{@} ", 1))
                   + "\n" for line in [*lines, "up 1"])


def labels_of(host: int) -> str:
    return f'job="cudaq",instance="gpu{host:05d}:19400"'


def serve(templates: dict[str, str]) -> http.server.HTTPServer:
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            first = int(self.path[1:]) * HOSTS_PER_TARGET
            body = "".join(templates[KINDS[host % 100]].replace("@", labels_of(host))
                           for host in range(first, first + HOSTS_PER_TARGET))
            self.send_response(200)
            self.send_header("Content-Type", "text/plain; version=0.0.4")
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, format: str, *args: object) -> None:
            pass

    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def write_history(directory: pathlib.Path, hosts: int) -> None:
    end = int(time.time())
    with harness.write(directory / "history").open("w") as file:
        for host in range(hosts):
            series = f"cudaq_up{{{labels_of(host)}}} {int(KINDS[host % 100] != 'down')}"
            file.writelines(f"{series} {when}\n" for when in range(end - 3600, end, 15))
        file.write("# EOF\n")
    subprocess.run(["promtool", "tsdb", "create-blocks-from", "openmetrics", directory / "history",
                    directory / "data"], check=True, stdout=subprocess.DEVNULL)


def check(answer: str, hosts: int, requirement: str) -> None:
    summary = json.loads(answer)
    count = collections.Counter(KINDS * (hosts // 100))
    found = [summary["versions"], *(len(summary[key]) for key in ("broken", "silent",
                                                                  "reboot_pending"))]
    wanted = [[{"version": NEW, "hosts": count["new"]},
               {"version": OLD, "hosts": count["old"] + count["mismatched"]}],
              count["mismatched"], count["down"], count["mismatched"]]
    if requirement:
        found += [len(summary["cannot_run"]), len(summary["cannot_tell"])]
        wanted += [sum(count[kind] for kind in REQUIREMENTS[requirement]), count["down"]]
    if found != wanted:
        sys.exit(f"wrong answer: {found}, not {wanted}")


def run_once(argv: list[str], hosts: int, requirement: str) -> tuple[float, float]:
    """Returns seconds and MiB. A child of this process would start with this process's peak."""
    option = ["--require", requirement] if requirement else []
    start = time.monotonic()
    done = subprocess.run(["/usr/bin/time", "-f", "%M", *argv, "--json", *option],
                          capture_output=True, text=True)
    seconds = time.monotonic() - start
    check(done.stdout or sys.exit(done.stderr), hosts, requirement)
    return seconds, int(done.stderr.split()[-1]) / 1024


def measure(title: str, argv: list[str], hosts: int, runs: int) -> bool:
    commands = ["", *REQUIREMENTS]
    turns = [{each: run_once(argv, hosts, each) for each in random.sample(commands, len(commands))}
             for _ in range(runs)]
    passed = True
    print(f"{title}:")
    for requirement in commands:
        seconds, mebibytes = zip(*(turn[requirement] for turn in turns))
        ratio = statistics.median(turn[requirement][0] / turn[""][0] for turn in turns)
        print(f"  {requirement or 'plain':24.24} median {statistics.median(seconds):.2f} s "
              f"({ratio:.2f}x), slowest {max(seconds):.2f} s, peak {max(mebibytes):.0f} MiB",
              flush=True)
        passed &= max(seconds) < 2 and max(mebibytes) < 128 and ratio <= REQUIRE_RATIO_MAX
    return passed


def cpu_seconds(pid: int) -> float:
    fields = pathlib.Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def bench_files(cudaq: pathlib.Path, work: pathlib.Path, hosts: int, runs: int) -> bool:
    answers = ask_one_of_each(cudaq, work, "driver", "--json")
    for host in range(hosts):
        harness.write(work / f"hosts/gpu{host:05d}.json", answers[KINDS[host % 100]])
    return measure(f"{hosts} files", [str(cudaq), "fleet", str(work / "hosts")], hosts, runs)


def bench_prometheus(cudaq: pathlib.Path, work: pathlib.Path, hosts: int, runs: int) -> bool:
    templates = {kind: make_template(text)
                 for kind, text in ask_one_of_each(cudaq, work, "metrics").items()}
    address = f"127.0.0.1:{serve(templates).server_port}"
    targets = [{"targets": [address], "labels": {"__metrics_path__": f"/{n}", "instance": str(n)}}
               for n in range(hosts // HOSTS_PER_TARGET)]
    job = {"job_name": "simulator", "honor_labels": True, "scrape_interval": "1m",
           "scrape_timeout": "50s", "static_configs": targets}
    write_history(work / "prometheus", hosts)

    with monitoring.Prometheus(work / "prometheus", {"scrape_configs": [job]}) as prometheus:
        while len(prometheus.query('up{job="simulator"} == 1')) < len(targets):
            time.sleep(1)
        series = prometheus.get("status/tsdb")["headStats"]["numSeries"]
        before = cpu_seconds(prometheus.process.pid)
        passed = measure(f"{hosts} hosts in Prometheus ({series} series)",
                         [str(cudaq), "fleet", "--prometheus", prometheus.url], hosts, runs)
        spent = (cpu_seconds(prometheus.process.pid) - before) / runs / (1 + len(REQUIREMENTS))
        print(f"Prometheus used {spent:.2f} s of CPU a run, its scraping included")
        return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cudaq", type=pathlib.Path, default=REPOSITORY / "build/bin/cudaq")
    parser.add_argument("--hosts", type=int, default=10000, help="a multiple of 100")
    parser.add_argument("--runs", type=int, default=25)
    arguments = parser.parse_args()
    if arguments.hosts < 100 or arguments.hosts % 100 or arguments.runs < 1:
        parser.error("--hosts needs a multiple of 100, and --runs at least 1")

    with tempfile.TemporaryDirectory(prefix="cudaq-") as work:
        passed = [bench(arguments.cudaq, pathlib.Path(work), arguments.hosts, arguments.runs)
                  for bench in (bench_files, bench_prometheus)]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
