"""The DaemonSet's containers as plain processes, with their users, mounts and configuration."""
import contextlib
import re
import subprocess

import pytest

from fakes.driver import VERSION, DriverTree
from harness import DEADLINE, REPOSITORY, as_user, wait_for, write
from harness.monitoring import OWN_NETWORK, Server, check_metrics, scrape_in_network_of

yaml = pytest.importorskip("yaml")
pytest_plugins = ["fakes.machine"]

OBJECTS = {item["kind"]: item for item in yaml.safe_load_all(
    (REPOSITORY / "packaging/kubernetes/daemonset.yaml").read_text())}
POD = OBJECTS["DaemonSet"]["spec"]["template"]["spec"]
CONTAINERS = {container["name"]: container for container in POD["containers"]}


def test_nothing_is_privileged():
    assert not {"hostPID", "hostNetwork", "hostIPC"} & set(POD)
    assert "probe = off" in OBJECTS["ConfigMap"]["data"]["cudaqd.conf"].splitlines()
    for container in CONTAINERS.values():
        context = container["securityContext"]
        assert not context.get("privileged") and context["allowPrivilegeEscalation"] is False
        assert context["capabilities"] == {"drop": ["ALL"]} and context["readOnlyRootFilesystem"]
        assert all(mount["readOnly"] for mount in container["volumeMounts"]
                   if mount["name"] == "host")


@pytest.mark.unsanitized
def test_the_image_has_each_library_that_is_linked_or_opened(cudaq):
    def debian_package(soname):
        soname = soname.replace("libcrypto", "libssl")
        return re.sub(r"(?<=\d)\.so\.", "-", soname).replace(".so.", "")

    linked = subprocess.check_output(["readelf", "--dynamic", *cudaq.prefix.glob("bin/*"),
                                      *cudaq.prefix.glob("libexec/cudaq/cudaq-*")], text=True)
    source = "".join(path.read_text() for path in REPOSITORY.glob("daemon/worker/**/*.c"))
    sonames = re.findall(r"NEEDED.*\[(lib.+)\]", linked)
    sonames += re.findall(r'dlopen\("(.+?)".*', source)  # The rest of a line has older sonames.
    in_every_base = {"libc6", "libdl2", "libm6", "libpthread0", "libz1"}
    last_stage = (REPOSITORY / "packaging/kubernetes/Containerfile").read_text().split("FROM")[-1]
    assert {debian_package(soname) for soname in sonames} - in_every_base == {
        word for word in last_stage.split() if word.startswith("lib")}


def argv_in(container, command, machine, volumes):
    script = ["set -e"]
    for mount in container["volumeMounts"]:
        (machine / mount["mountPath"]).mkdir(parents=True, exist_ok=True)
        script.append(f"mount --bind -o {'ro' if mount.get('readOnly') else 'rw'} "
                      f"{volumes / mount['name']} {mount['mountPath']}")
    script += ["mount -o remount,bind,ro /", 'exec "$@"']
    user = {**POD["securityContext"], **container["securityContext"]}["runAsUser"]
    return [*machine.wrapper, *OWN_NETWORK, "unshare", "--mount", "sh", "-c", "\n".join(script),
            "sh", *as_user(user), "--no-new-privs", "--bounding-set=-all", *command]


def test_files_alone_show_a_mismatch(cudaq, machine, tmp):
    node = DriverTree(tmp / "host").install(load="crash")
    write(tmp / "config/cudaqd.conf", OBJECTS["ConfigMap"]["data"]["cudaqd.conf"])
    (tmp / "features").mkdir()
    (tmp / "socket").mkdir()
    (tmp / "socket").chmod(0o777)
    env = {"PATH": f"{cudaq.prefix}/bin:/usr/sbin:/usr/bin:/sbin:/bin"}
    labels = tmp / "features/cudaq"

    with contextlib.ExitStack() as stack:
        running = {name: stack.enter_context(Server(
            tmp / name, argv_in(container, container["command"], machine, tmp), env))
            for name, container in reversed(CONTAINERS.items())}
        exporter = running["exporter"]
        assert exporter.address.endswith(f":{CONTAINERS['exporter']['ports'][0]['containerPort']}")

        wait_for(lambda: labels.exists() and "driver.usable=true" in labels.read_text())
        assert f'kernel_version="{VERSION}"' in scrape_in_network_of(exporter)
        node.upgrade("580.142")
        assert check_metrics(scrape_in_network_of(exporter)).items() >= {
            'cudaq_driver_state{state="version_mismatch"}': 1, "cudaq_probes_total": 0}.items()
        wait_for(lambda: "driver.state=version_mismatch" in labels.read_text())

        liveness = CONTAINERS["cudaqd"]["livenessProbe"]["exec"]["command"]
        subprocess.run(argv_in(CONTAINERS["cudaqd"], liveness, machine, tmp), env=env, check=True,
                       timeout=DEADLINE)
