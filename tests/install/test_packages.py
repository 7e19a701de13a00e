"""The .deb and the .rpm: their form, and their lives from installation to removal."""
import pytest

from harness import REPOSITORY, write
from harness.debian import PATH, need, output_of

pytestmark = pytest.mark.unsanitized

CONFIG = "etc/cudaq/cudaqd.conf"
EDITED = "[driver]\nprobe = off\n"
STATUS = "cudaq --socket /run/cudaq/socket status"


def files_of(rig):
    """All but logs, caches, and the backups that dpkg and the user database keep."""
    return set(rig.sh("""find /etc /usr /var /run/cudaq /run/cdi 2>/dev/null |
        grep -Ev '^/var/(log|cache|tmp)/|-old$|-$|^/var/lib/rpm'""").splitlines())


def test_lintian_finds_no_error(packages):
    need("dpkg-shlibdeps", "lintian")
    debs = list(packages.glob("*.deb"))
    assert len(debs) == 3
    output_of("lintian", "--fail-on", "error", *debs)


def test_the_core_needs_no_http_library(packages):
    need("dpkg-shlibdeps", "rpmbuild")
    for core, http, query in (("cudaq_*.deb", "cudaq-http_*.deb", ["dpkg-deb", "--field"]),
                              ("cudaq-?.*.rpm", "cudaq-http-*.rpm", ["rpm", "-qp", "--requires"])):
        for library in ("libcurl", "libmicrohttpd"):
            assert library not in output_of(*query, *packages.glob(core))
            assert library in output_of(*query, *packages.glob(http))


def test_only_the_docker_package_has_nvidias_names(packages):
    need("dpkg-shlibdeps", "rpmbuild")
    for pattern, lists, conflicts in (("*.deb", ["dpkg-deb", "-c"], ["dpkg-deb", "--field"]),
                                      ("*.rpm", ["rpm", "-qpl"], ["rpm", "-qp", "--conflicts"]),
                                      ("*.tar.gz", ["tar", "-tf"], None)):
        for package in packages.glob(pattern):
            opts_in = package.name.startswith("cudaq-docker")
            assert output_of(*lists, package).count("bin/nvidia-container-runtime") == 2 * opts_in
            assert not opts_in or "nvidia-container-toolkit" in output_of(*conflicts, package)


def test_without_the_http_programs_the_core_is_packaged_as_usual(tmp):
    output_of("cmake", "-S", REPOSITORY, "-B", tmp, "-DCUDAQD_HTTP=OFF")
    assert 'set(CPACK_COMPONENTS_ALL "core;docker")' in (tmp / "CPackConfig.cmake").read_text()


def test_reinstalling_keeps_an_edited_configuration_and_restarts_the_daemon(host):
    assert (host / CONFIG).read_text() == (REPOSITORY / "etc/cudaqd.conf").read_text()
    write(host / CONFIG, EDITED)
    host.sh(STATUS)
    pid, socket = host.show("cudaqd.service", "MainPID"), (host / "run/cudaq/socket").stat()

    host.sh("dpkg -i /packages/cudaq_*.deb")
    assert host.show("cudaqd.service", "MainPID") not in ("0", pid)
    assert (host / "run/cudaq/socket").stat().st_ino == socket.st_ino

    host.sh(f"dpkg --remove cudaq; dpkg -i /packages/cudaq_*.deb; {STATUS}")
    assert (host / CONFIG).read_text() == EDITED

    host.sh("systemctl disable --now cudaqd.socket cudaqd; dpkg -i /packages/cudaq_*.deb")
    assert host.show("cudaqd.socket", "UnitFileState") == "disabled"
    assert host.show("cudaqd.socket", "ActiveState") == "inactive"


def test_purging_leaves_no_files(rig):
    rig.sh("dpkg -i /packages/core/*.deb")
    before = files_of(rig)
    rig.sh(f"dpkg -i /packages/cudaq_*.deb; {STATUS}")
    assert "/etc/systemd/system/sockets.target.wants/cudaqd.socket" in files_of(rig)

    write(rig / CONFIG, EDITED)
    rig.sh("dpkg --purge cudaq")
    assert files_of(rig) - before == set()
    assert rig.sh("systemctl list-units --all --no-legend 'cudaq*'") == ""


def test_the_rpm_installs_upgrades_and_leaves(rig, pool):
    """This machine's rpm runs the package's scripts in the Debian tree, which has the libraries."""
    def rpm(*arguments):
        output_of("nsenter", f"--target={rig.pid}", "--pid", "rpm", f"--root={rig / ''}",
                  "--dbpath=/var/lib/rpm", "--nodeps", *arguments, env={"PATH": PATH})

    need("rpmbuild")
    rig.sh("dpkg -i /packages/core/*.deb")
    rpm("--install", *pool.glob("*.rpm"))
    rig.sh(STATUS)
    assert rig.show("cudaqd.socket", "UnitFileState") == "enabled"

    write(rig / CONFIG, EDITED)
    pid = rig.show("cudaqd.service", "MainPID")
    rpm("--reinstall", *pool.glob("*.rpm"))
    assert (rig / CONFIG).read_text() == EDITED
    assert rig.show("cudaqd.service", "MainPID") not in ("0", pid)

    rpm("--erase", "cudaq", "cudaq-http", "cudaq-docker")
    assert {path for path in files_of(rig) if "cudaq" in path} == {"/etc/cudaq",
                                                                   f"/{CONFIG}.rpmsave"}
