"""The real apt and dnf install a kernel whose module has not been built, and then the module."""
import pytest

from fakes.boot import Grub
from fakes.driver import VERSION, DriverTree
from harness import write
from harness.debian import output_of
from harness.recipes import block_with, shell

NEW = "99.0.0"
HEADLINE = "cudaq: do not reboot yet"


class Apt:
    recipe = "apt.conf.d"

    def __init__(self, node, install):
        self.node = node

    def install(self, directory, name, script):
        write(directory / "DEBIAN/postinst", f"#!/bin/sh\n{script}\n", 0o755)
        write(directory / "DEBIAN/control", f"Package: {name}\nVersion: 1\nArchitecture: all\n"
              "Maintainer: A <a@example.org>\nDescription: a\n")
        output_of("dpkg-deb", "--build", directory)
        return shell(self.node, f"apt-get install --yes -o Dpkg::Use-Pty=0 {directory}.deb")


class Dnf:
    recipe = "PLUGINPATH"

    def __init__(self, node, install):
        self.node, self.options = node, ""
        install("dnf")

    def install(self, directory, name, script):
        """rpm has no record of Debian's shell, so the package does not depend on it."""
        spec = write(directory / "spec", f"Name: {name}\nVersion: 1\nRelease: 1\nSummary: a\n"
                     "License: MIT\nBuildArch: noarch\n%description\n%files\n%post -p <lua>\n"
                     f"os.execute([[{script}]])\n")
        output_of("rpmbuild", "-bb", "--define", f"_topdir {directory}", spec)
        return shell(self.node, f"dnf install -y --releasever=1 {self.options} "
                                f"{directory}/RPMS/noarch/*.rpm")


@pytest.fixture(params=[Apt, Dnf])
def manager(request, node, install):
    made = request.param(node, install)
    shell(node, block_with(made.recipe))
    return made


def kernel_script(node, directory, version):
    """Returns a package's script that installs a new kernel, with a module of `version`."""
    tree = DriverTree(directory, kernel=node.kernel)
    tree.install_disk_module(version, kernel=NEW)
    Grub(tree).write(NEW, node.kernel)
    return f"cp -r {tree.root}/lib/modules/{NEW} /lib/modules/ && cp -r {tree.root}/boot /"


def test_the_upgrade_that_breaks_the_next_boot_says_so(manager, node, tmp):
    assert "cudaq:" not in manager.install(tmp / "a", "harmless", "true")

    printed = manager.install(tmp / "b", "new-kernel", kernel_script(node, tmp / "broken", None))
    verdict = shell(node, "cudaq check --reboot", status=1)
    assert HEADLINE in printed and NEW in verdict and verdict in printed

    assert "cudaq:" not in manager.install(tmp / "c", "new-module",
                                           kernel_script(node, tmp / "mended", VERSION))
    assert NEW in shell(node, "cudaq check --reboot")


def test_an_unknown_verdict_is_no_alarm(manager, node, tmp):
    node.install_disk_module(VERSION, kernel=NEW)
    node.remove("boot/grub")
    assert "is a guess" in shell(node, "cudaq check --reboot")
    assert "cudaq:" not in manager.install(tmp / "a", "harmless", "true")


def test_a_broken_cudaq_fails_no_upgrade(manager, node, tmp):
    node.remove("lib/modules/*/updates")
    assert HEADLINE in manager.install(tmp / "a", "harmless", "true")
    for number, script in enumerate([None, "kill -SEGV $$", "echo '{}'; exit 3", "echo '\377'"]):
        node.remove("usr/bin/cudaq")
        if script:
            write(node / "usr/bin/cudaq", f"#!/bin/sh\n{script}\n", 0o755)
        printed = manager.install(tmp / str(number), f"p{number}", f"touch /run/{number}")
        assert (node / f"run/{number}").exists()
        assert "cudaq" not in printed.replace(str(tmp), "") and "Traceback" not in printed


def test_dnf_says_nothing_of_this_host_while_it_fills_another_root(node, install, tmp):
    dnf = Dnf(node, install)
    shell(node, block_with(dnf.recipe))
    node.remove("lib/modules/*/updates")
    assert HEADLINE in dnf.install(tmp / "a", "here", "true")
    dnf.options = "--installroot=/srv/other"
    assert HEADLINE not in dnf.install(tmp / "b", "there", "true")
