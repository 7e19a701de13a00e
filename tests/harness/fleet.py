"""A fleet of fake hosts, as saved answers and as the series of a real Prometheus."""
import contextlib
import re
import subprocess
import time

from harness import DEADLINE, write
from harness.monitoring import Prometheus, program


@contextlib.contextmanager
def prometheus_with(directory, metrics, **config):
    """Starts with {host: text of its metrics} already stored, since a first scrape takes 5 s."""
    lines = [re.sub(r"^(\w+)(?:\{(.*)\})? ", lambda found: '%s{instance="%s"%s} ' % (
        found[1], host, f",{found[2]}" if found[2] else ""), line) + f" {int(time.time()) - 1}\n"
        for host, text in metrics.items() for line in text.splitlines() if line[0] != "#"]
    subprocess.run([program("promtool"), "tsdb", "create-blocks-from", "openmetrics",
                    write(directory / "series", "".join(sorted(lines)) + "# EOF\n"),
                    directory / "data"], check=True, stdout=subprocess.DEVNULL, timeout=DEADLINE)
    with Prometheus(directory, config) as server:
        assert server.query("cudaq_driver_info")
        yield server


class SavedFleet:
    def __init__(self, cudaq, directory):
        self.cudaq, self.directory, self.metrics = cudaq, directory, {}

    def save(self, host, **options):
        """Asks the real programs about a host. `options` are those of a run of cudaq."""
        write(self.directory / f"hosts/{host}.json",
              self.cudaq("driver", "--json", **options).stdout)
        self.metrics[host] = self.cudaq("metrics", **options).stdout

    @contextlib.contextmanager
    def sources(self):
        """Yields the arguments with which `fleet` reads the files, and those for Prometheus."""
        with prometheus_with(self.directory / "prometheus", self.metrics) as server:
            yield [self.directory / "hosts"], ["--prometheus", server.url]
