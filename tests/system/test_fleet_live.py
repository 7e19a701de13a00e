"""A rollout on 20 daemons, watched by a real Prometheus with the rules and dashboard that we ship.

Even hosts are scraped through cudaq-exporter, and odd ones through node_exporter.
"""
import contextlib
import json
import re
import subprocess
import time

import pytest

from fakes import elf
from fakes.driver import LIBDIR, DriverTree
from harness import DEADLINE, REPOSITORY, wait_for, write
from harness.monitoring import (DASHBOARD, HOST_SERIES, RULES, Exporter, NodeExporter, program,
                                settle, start_prometheus)

OLD, NEW = "580.95.05", "580.142"


class Host:
    def __init__(self, number, cudaq, start_daemon, tmp, stack):
        self.name = f"gpu{number}"
        directory = tmp / self.name
        self.tree = DriverTree(directory / "root").install(OLD)
        elf.library(self.tree / LIBDIR / "libnccl.so.2", "libnccl.so.2")
        self.daemon = start_daemon(root=self.tree.root)
        if number % 2:
            self.job, self.file = "node", directory / "cudaq.prom"
            self.server = stack.enter_context(NodeExporter(directory))
            self.writer = stack.enter_context(
                cudaq.watch("metrics", "--output", self.file, daemon=self.daemon))
        else:
            self.job = "cudaq"
            self.server = stack.enter_context(
                Exporter(cudaq, directory, "--socket", self.daemon.socket))

    def lose_writer(self):
        """As if it had died ten minutes ago."""
        self.writer.process.terminate()
        self.writer.process.wait(DEADLINE)
        text = re.sub(r"(?m)^(cudaq_written_timestamp_seconds) \d+$",
                      rf"\1 {int(time.time()) - 600}", self.file.read_text())
        write(self.file.with_suffix(".new"), text).replace(self.file)


def summary(versions, hosts=20, **lists):
    return {"hosts": hosts, "min_driver": None, "broken": [], "silent": [], "reboot_pending": [],
            "below_minimum": [], **lists,
            "versions": [{"version": key, "hosts": count} for key, count in versions.items()]}


class Fleet:
    def __init__(self, cudaq, prometheus):
        self.cudaq, self.prometheus = cudaq, prometheus

    def __call__(self, *args, **options):
        return self.cudaq("fleet", "--prometheus", self.prometheus.url, *args, **options)

    def summary(self, *args):
        return json.loads(self("--json", *args).stdout or "null")

    def alerts(self):
        alerts = [alert["labels"] for alert in self.prometheus.get("alerts")["alerts"]]
        return {(alert["alertname"], alert.get("instance", alert.get("job"))) for alert in alerts}


def check_rollout(fleet, hosts):
    for host in hosts[:6]:
        host.tree.upgrade(NEW).reboot()
    for host in hosts[6:8]:
        host.tree.upgrade(NEW)
    hosts[9].tree.unload_module()
    hosts[10].daemon.stop()

    mismatch = {"kernel_version": OLD, "library_version": NEW, "state": "version_mismatch",
                "cause": "reboot-needed", "unusable_gpus": 1}
    settle(fleet.summary, summary(
        {NEW: 6, OLD: 12, None: 1},
        broken=[{"host": "gpu6", **mismatch}, {"host": "gpu7", **mismatch},
                {"host": "gpu9", "kernel_version": None, "library_version": OLD,
                 "state": "no_module", "cause": "module-not-loaded", "unusable_gpus": 1}],
        silent=[{"host": "gpu10", "reason": "daemon-down"}],
        reboot_pending=[{"host": name, "kernel_version": OLD, "next_version": NEW}
                        for name in ("gpu6", "gpu7")]))
    assert "need attention: 4 of 20" in fleet(status=1).stdout
    settle(fleet.alerts, {
        *((alert, name) for name in ("gpu6", "gpu7")
          for alert in ("CudaqDriverMismatch", "CudaqRebootPending")),
        *(("CudaqDriverChanged", host.name) for host in hosts[:6]),
        ("CudaqDriverMissing", "gpu9"), ("CudaqSilent", "gpu10"),
        ("CudaqMixedVersions", "cudaq"), ("CudaqMixedVersions", "node")})


def check_options(fleet):
    part = fleet.summary("--match", 'job="node"', "--match", 'instance=~"gpu1.*"', "--host-label",
                         "node", "--min-driver", NEW)
    assert [entry["host"] for entry in part["below_minimum"]] == [
        f"n-gpu{number}" for number in (11, 13, 15, 17, 19)]
    assert "parse error" in fleet("--match", "job=", status=2).stderr
    assert "that match" in fleet("--match", 'job="state"', status=3).stderr
    assert "no label rack" in fleet("--host-label", "rack", status=3).stderr


def check_dashboard(prometheus):
    """A count that falls back on zero must find its hosts without that."""
    dashboard = json.loads(DASHBOARD.read_text())
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    assert len(queries) >= len(dashboard["panels"]) > 0
    for query in queries:
        found = prometheus.query(query.replace("$job", "(cudaq|node)").replace(" or vector(0)", ""))
        assert found or any(series in query for series in HOST_SERIES), query
    metric, label = re.fullmatch(r"label_values\((\w+), (\w+)\)",
                                 dashboard["templating"]["list"][1]["query"]).groups()
    assert prometheus.get(f"label/{label}/values", **{"match[]": metric}) == ["cudaq", "node"]


def check_silences(fleet, hosts):
    def silent(*args):
        return {entry["host"]: entry["reason"] for entry in fleet.summary(*args)["silent"]}

    hosts[11].lose_writer()
    hosts[12].server.stop()
    hosts[13].server.stop()
    settle(silent, {"gpu10": "daemon-down", "gpu11": "stale", "gpu12": "unreachable",
                    "gpu13": "gone"})
    settle(lambda: {name for alert, name in fleet.alerts() if alert == "CudaqSilent"},
           {"gpu10", "gpu11", "gpu12", "gpu13"})
    count = json.loads(DASHBOARD.read_text())["panels"][0]["targets"][0]["expr"]
    assert fleet.prometheus.query(f"({count.replace('$job', '.*')}) == 16")

    # Once its last sample is forgotten, only a job of nothing but cudaq can tell a dead host.
    settle(lambda: silent("--lookback", 0, "--max-age", 3600),
           {"gpu10": "daemon-down", "gpu12": "unreachable"})


def test_a_rollout(cudaq, start_daemon, tmp):
    with contextlib.ExitStack() as stack:
        hosts = [Host(number, cudaq, start_daemon, tmp, stack) for number in range(20)]
        without_gpu = stack.enter_context(NodeExporter(tmp / "database"))
        prometheus = stack.enter_context(start_prometheus(tmp, [
            *((host.job, host.name, host.server.address) for host in hosts),
            ("node", "database", without_gpu.address)]))
        fleet = Fleet(cudaq, prometheus)

        settle(fleet.summary, summary({OLD: 20}))
        settle(fleet.alerts, set())
        assert prometheus.query("node_textfile_scrape_error != 0") == []
        check_rollout(fleet, hosts)
        check_options(fleet)
        check_dashboard(prometheus)
        check_silences(fleet, hosts)


def test_only_the_main_series(cudaq, tmp):
    """A site may keep no more than these of each host."""
    write(tmp / "host/cudaq.prom", f'cudaq_driver_info{{kernel_version="{OLD}"}} 1\n'
          + "".join(f'cudaq_driver_state{{state="{state}"}} {int(state == "no_device")}\n'
                    for state in ("ok", "not_probed", "no_module", "no_device")))
    with (NodeExporter(tmp / "host") as server,
          start_prometheus(tmp, [("node", "a", server.address)]) as prometheus):
        wait_for(lambda: prometheus.query("cudaq_driver_info"))
        [broken] = Fleet(cudaq, prometheus).summary()["broken"]
        assert (broken["state"], broken["cause"]) == ("no_device", None)


def test_names_that_are_no_plain_patterns(cudaq, tmp):
    """The second round of queries names the hosts that it is about."""
    pools = {"odd": ["[::1]:19400", "a.b+c", 'd\\"(e|', "f\u00e9"], "quoted": ["g`h"],
             "many": [f"{number:03}.{'x' * 60}" for number in range(200)]}
    write(tmp / "host/cudaq.prom", "".join(
        f'cudaq_up{{pool="{pool}",node={json.dumps(name, ensure_ascii=False)}}} 0\n'
        for pool, names in pools.items() for name in names))
    with (NodeExporter(tmp / "host") as server,
          start_prometheus(tmp, [("node", "a", server.address)]) as prometheus):
        wait_for(lambda: prometheus.query("cudaq_up"))
        for pool, names in pools.items():
            found = Fleet(cudaq, prometheus).summary("--host-label", "exported_node", "--match",
                                                     f'pool="{pool}"')
            assert found["silent"] == [{"host": name, "reason": "daemon-down"} for name in names]


@pytest.mark.parametrize("args", [["check", "rules", "--lint-fatal", RULES],
                                  ["test", "rules", RULES.with_suffix(".test.yml")]],
                         ids=["check", "test"])
def test_rules(args):
    subprocess.run([program("promtool"), *args], check=True, timeout=DEADLINE)


def test_every_alert_is_tested_and_documented():
    alerts = set(re.findall(r"alert: (\w+)", RULES.read_text()))
    assert alerts == set(re.findall(r"Cudaq\w+", RULES.with_suffix(".test.yml").read_text()))
    assert alerts == set(re.findall(r"Cudaq\w+", (REPOSITORY / "docs/monitoring.md").read_text()))
