"""cmake --install, and the units as systemd's own tools judge them."""
import os

import pytest

from harness import write
from harness.debian import need, output_of

pytestmark = pytest.mark.unsanitized

UNITS = "lib/systemd/system"


def files_below(directory):
    return {path for path in directory.rglob("*") if not path.is_dir()}


def need_analyzer():
    need("systemd-analyze")
    if os.geteuid() != 0 and not os.path.isdir("/run/systemd"):
        pytest.skip("needs root, for systemd-analyze to make /run/systemd")


def test_it_writes_only_below_the_prefix_and_spares_a_configuration(build, tmp):
    prefix = tmp / "stage/opt/cudaq"
    edited = [write(top / "etc/cudaq/cudaqd.conf", "# mine\n") for top in (prefix, tmp / "stage")]
    output_of("cmake", "--install", build, "--prefix", "/opt/cudaq",
              env={**os.environ, "DESTDIR": tmp / "stage"})

    assert files_below(tmp) - files_below(prefix) == {edited[1]}
    assert [path.read_text() for path in edited] == ["# mine\n"] * 2
    assert 'ExecStart="/opt/cudaq/bin/cudaqd"\n' in (prefix / UNITS / "cudaqd.service").read_text()


def test_the_units_are_valid_under_an_awkward_relative_prefix(build, tmp):
    need_analyzer()
    output_of("cmake", "--install", build, "--prefix", "my 100%n/prefix", cwd=tmp)
    units = sorted((tmp / "my 100%n/prefix" / UNITS).iterdir())
    assert len(units) == 6
    assert output_of("systemd-analyze", "verify", "--man=no", "--recursive-errors=no", *units) == ""


@pytest.mark.parametrize("unit", ["cudaqd", "cudaq-cdi", "cudaq-textfile", "cudaq-exporter"])
def test_exposure_is_low(cudaq, unit):
    need_analyzer()
    output_of("systemd-analyze", "security", "--offline=true", "--threshold=25",
              cudaq.prefix / UNITS / f"{unit}.service")
