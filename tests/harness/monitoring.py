"""Real servers on loopback: cudaq-exporter, node_exporter and Prometheus."""
import http.client
import json
import re
import shutil
import subprocess
import sys
import time
import urllib.parse

import pytest

from harness import DEADLINE, REPOSITORY, wait_for, write
from harness.programs import check_no_sanitizer_report

RULES = REPOSITORY / "etc/prometheus/cudaq.rules.yml"
DASHBOARD = REPOSITORY / "etc/grafana/cudaq.dashboard.json"

# The panels with these series are empty in a rollout, and test_upgrade_live.py fills them.
HOST_SERIES = ("cudaq_next_boot_info", "cudaq_lost_gpu", "cudaq_gpu_xids", "cudaq_xids")

# A wrapper that gives a command a network of its own, with only a loopback.
OWN_NETWORK = ["/usr/bin/unshare", "--net", "/bin/sh", "-c",
               'PATH=/usr/sbin:/usr/bin:/sbin:/bin ip link set lo up && exec "$@"', "sh"]


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"needs {names[0]}")


def check_metrics(text):
    """Has promtool check `text`, and returns {'name{labels}': value}."""
    done = subprocess.run([program("promtool"), "check", "metrics"], input=text, text=True,
                          capture_output=True, timeout=DEADLINE)
    assert (done.returncode, done.stdout + done.stderr) == (0, ""), text
    return parse_metrics(text)


def parse_metrics(text):
    pairs = [line.rsplit(" ", 1) for line in text.split("\n")[:-1] if not line.startswith("#")]
    assert len(dict(pairs)) == len(pairs), "a series comes twice"
    return {series: float(value) for series, value in pairs}


class Server:
    """A program that chooses its port and logs it. Use it in a `with` statement."""

    def __init__(self, directory, argv, env=None):
        self.log_file = write(directory / "log")
        with self.log_file.open("ab") as log:
            self.process = subprocess.Popen(argv, env=env or {}, stdin=subprocess.DEVNULL,
                                            stdout=log, stderr=log)
        self.known_address = None

    @property
    def log(self):
        return self.log_file.read_text(errors="replace")

    def _logged_address(self):
        assert self.process.poll() is None, self.log
        return re.search(r'(?:listening on |"Listening on" address=)(\S+:[1-9]\d*)\s', self.log)

    @property
    def address(self):
        self.known_address = self.known_address or wait_for(self._logged_address, "a port")[1]
        return self.known_address

    @property
    def url(self):
        return f"http://{self.address}"

    def connect(self):
        return http.client.HTTPConnection(self.address, timeout=DEADLINE)

    def request(self, path, method="GET", **options):
        """Returns the response, with its body in `text`."""
        connection = self.connect()
        try:
            connection.request(method, path, **options)
            response = connection.getresponse()
            response.text = response.read().decode()
            return response
        finally:
            connection.close()

    def stop(self):
        self.process.terminate()
        return self.process.wait(DEADLINE)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stop()


def scrape_in_network_of(server):
    """For a server that has OWN_NETWORK."""
    url = f"http://127.0.0.1:{server.address.rpartition(':')[2]}/metrics"
    return subprocess.check_output(
        ["/usr/bin/nsenter", f"--target={server.process.pid}", "--net", sys.executable, "-c",
         f"import urllib.request as r; print(r.urlopen('{url}').read().decode(), end='')"],
        env={}, text=True, timeout=DEADLINE)


class Exporter(Server):
    def __init__(self, programs, directory, *args, listen="127.0.0.1:0", wrapper=(), env=None):
        super().__init__(directory, [*wrapper, programs.prefix / "bin/cudaq-exporter", *args,
                                     *(["--listen", listen] if listen else [])], env)

    def scrape(self, **options):
        response = self.request("/metrics", **options)
        assert response.status == 200
        return response.text

    def stop(self):
        assert super().stop() == 0, self.log
        check_no_sanitizer_report(self.log)


class NodeExporter(Server):
    """Serves only the *.prom files in its directory."""

    def __init__(self, directory):
        super().__init__(directory, [
            program("prometheus-node-exporter", "node_exporter"), "--collector.disable-defaults",
            "--collector.textfile", f"--collector.textfile.directory={directory}",
            "--web.disable-exporter-metrics", "--web.listen-address=127.0.0.1:0"])


class Prometheus(Server):
    def __init__(self, directory, config):
        super().__init__(directory, [
            program("prometheus"), "--web.listen-address=127.0.0.1:0",
            f"--config.file={write(directory / 'config', json.dumps(config))}",
            f"--storage.tsdb.path={directory / 'data'}"])

    def get(self, path, **params):
        wait_for(lambda: "ready to receive" in self.log or self.process.poll(), "Prometheus")
        reply = json.loads(self.request(f"/api/v1/{path}?{urllib.parse.urlencode(params)}").text)
        assert reply["status"] == "success", (params, reply)
        return reply["data"]

    def query(self, expression):
        """Returns the labels of each series."""
        return [sample["metric"] for sample in self.get("query", query=expression)["result"]]


def start_prometheus(tmp, targets, scrape="2s", evaluation="1s"):
    """The rules fire at once here. Their delays are for promtool's tests."""
    rules = write(tmp / "rules.yml", re.sub(r"(?m)^ +for: .*\n", "", RULES.read_text()))
    return Prometheus(tmp / "prometheus", {
        "global": {"scrape_interval": scrape, "evaluation_interval": evaluation},
        "rule_files": [str(rules)],
        "scrape_configs": [{"job_name": "all", "static_configs": [
            {"targets": [address], "labels": {"job": job, "instance": name, "node": f"n-{name}"}}
            for job, name, address in targets]}]})


def settle(observe, wanted):
    """Polls, and at the deadline fails with the difference."""
    end = time.monotonic() + 2 * DEADLINE
    while (seen := observe()) != wanted and time.monotonic() < end:
        time.sleep(0.2)
    assert seen == wanted
