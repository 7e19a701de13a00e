"""cudaq-exporter, with a daemon that is well, stopped or hung."""
import concurrent.futures
import contextlib
import os
import signal
import socket
import subprocess

import pytest

from fakes.driver import DriverTree
from harness import DEADLINE, wait_for
from harness.monitoring import (OWN_NETWORK, Exporter, check_metrics, parse_metrics,
                                scrape_in_network_of)

pytest_plugins = ["fakes.machine"]

DOWN = {"cudaq_up": 0}


@pytest.fixture
def daemon(start_daemon, tmp):
    return start_daemon(root=DriverTree(tmp / "root").install().root)


@pytest.fixture
def exporter(cudaq, daemon, tmp):
    with Exporter(cudaq, tmp / "exporter", "--socket", daemon.socket) as started:
        yield started


def test_paths_and_methods(exporter):
    response = exporter.request("/metrics?x=1")
    assert response.getheader("Content-Type").startswith("text/plain; version=0.0.4")
    assert check_metrics(response.text).items() >= {
        "cudaq_up": 1, 'cudaq_driver_state{state="not_probed"}': 1}.items()
    assert [exporter.request(path).status for path in ("/healthz", "/", "/x")] == [200, 200, 404]
    assert exporter.request("/metrics", "HEAD").status == 200
    assert exporter.request("/metrics", "POST").status == 405


def test_a_connection_is_kept(exporter):
    with contextlib.closing(exporter.connect()) as connection:
        for _ in range(2):
            connection.request("GET", "/metrics")
            response = connection.getresponse()
            assert response.read().endswith(b"cudaq_up 1\n") and not response.will_close


def test_it_outlives_the_daemon(exporter, daemon):
    daemon.stop()
    assert check_metrics(exporter.scrape()) == parse_metrics(exporter.scrape()) == DOWN
    assert exporter.request("/healthz").status == 200
    daemon.start()
    assert parse_metrics(exporter.scrape())["cudaq_up"] == 1
    assert exporter.log.count("no daemon answers") == exporter.log.count("answers again") == 1


def test_a_hung_daemon_is_reported_before_the_scraper_gives_up(exporter, daemon):
    daemon.process.send_signal(signal.SIGSTOP)
    text = exporter.scrape(headers={"X-Prometheus-Scrape-Timeout-Seconds": "0.5"})
    assert parse_metrics(text) == DOWN and "timeout of 400 ms" in exporter.log

    with contextlib.closing(exporter.connect()) as waiting:
        waiting.request("GET", "/metrics")
        assert exporter.request("/healthz").status == 200
        daemon.process.send_signal(signal.SIGCONT)
        assert waiting.getresponse().read().endswith(b"cudaq_up 1\n")


def test_many_scrapes_share_one_probe(cudaq, start_daemon, machine, tmp):
    daemon = start_daemon(wrapper=machine.install().wrapper)
    with (Exporter(cudaq, tmp / "exporter", env={"CUDAQD_SOCKET": daemon.socket}) as exporter,
          concurrent.futures.ThreadPoolExecutor(24) as pool):
        texts = list(pool.map(lambda _: exporter.scrape(), range(120)))
    assert all(parse_metrics(text)["cudaq_usable_gpus"] == 1 for text in texts)
    assert daemon.status()["probes"] == 1


def test_the_defaults_are_loopback_and_the_daemon_alone(cudaq, machine, tmp):
    """The machine has an empty /run and a driver that a worker of the exporter's own would find."""
    wrapper = machine.install().wrapper + OWN_NETWORK
    with Exporter(cudaq, tmp / "exporter", listen=None, wrapper=wrapper) as exporter:
        assert exporter.address == "127.0.0.1:19400"
        assert parse_metrics(scrape_in_network_of(exporter)) == DOWN
        assert "/run/cudaq/socket" in exporter.log


def test_one_peer_cannot_take_every_connection(exporter):
    host, port = exporter.address.split(":")
    with contextlib.ExitStack() as stack:
        idle = [stack.enter_context(socket.create_connection((host, port), DEADLINE))
                for _ in range(65)]
        assert idle[-1].recv(1) == b""
        other = stack.enter_context(contextlib.closing(exporter.connect()))
        other.source_address = ("127.0.0.2", 0)
        other.request("GET", "/healthz")
        assert other.getresponse().status == 200
    wait_for(lambda: len(os.listdir(f"/proc/{exporter.process.pid}/task")) <= 2, "threads to end")


@pytest.mark.parametrize("listen", ["19400", "127.0.0.1", "127.0.0.1:", "127.0.0.1:65536", "::1:80",
                                    "[::1]", "[]:80", "127.0.0.1:http", ""])
def test_a_bad_address(cudaq, listen):
    done = subprocess.run([cudaq.prefix / "bin/cudaq-exporter", "--listen", listen],
                          capture_output=True, text=True, timeout=DEADLINE)
    assert done.returncode == 2 and "ADDRESS:PORT" in done.stderr


def test_a_port_in_use(cudaq, exporter):
    done = subprocess.run([cudaq.prefix / "bin/cudaq-exporter", "--listen", exporter.address],
                          capture_output=True, text=True, timeout=DEADLINE)
    assert done.returncode == 1 and "already in use" in done.stderr
