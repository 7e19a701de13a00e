"""Fixtures for the doctor's tests: pytest_plugins = ["fakes.machine", "fakes.patient"]."""
import pytest

from fakes import glibc, layouts
from fakes.driver import DriverTree
from harness.doctor import Doctor


@pytest.fixture
def doctor(cudaq, machine):
    """The doctor, on a healthy machine that has one GPU and no toolkit."""
    machine.run("mount", "-t", "tmpfs", "-o", "mode=755", "tmpfs", "/usr/local")
    machine.install()
    return Doctor(cudaq, wrapper=machine.wrapper)


@pytest.fixture
def site(doctor, tmp):
    """The site directory of the caller's venv."""
    doctor.env["VIRTUAL_ENV"] = tmp / "venv"
    return layouts.venv(tmp / "venv")


@pytest.fixture
def tree(tmp):
    """The files of a healthy machine, for faults that need another C library."""
    made = DriverTree(tmp / "root").install()
    glibc.install(made.root)
    return made
