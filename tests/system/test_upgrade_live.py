"""Hosts go through a failed upgrade and lose a GPU, under a real Prometheus with our rules."""
import contextlib
import json

from fakes import boot
from fakes.driver import TWO_GPUS, VERSION, DriverTree
from harness.monitoring import DASHBOARD, HOST_SERIES, Exporter, settle, start_prometheus

OLD, NEW = "6.1.0-9-amd64", "6.1.0-10-amd64"
LAYOUTS = {"debian": boot.Grub, "rhel": boot.RedHat}


def each(*alerts):
    return {(alert, name) for alert in alerts for name in LAYOUTS}


def test_a_failed_module_build_is_known_before_the_reboot(cudaq, start_daemon, tmp):
    trees = {name: DriverTree(tmp / name, TWO_GPUS, kernel=OLD).install() for name in LAYOUTS}

    def alerts():
        found = [alert["labels"] for alert in prometheus.get("alerts")["alerts"]]
        return {(alert["alertname"], alert.get("instance")) for alert in found}

    def verdicts():
        return {(series["instance"], series["verdict"], series["kernel"], series["boot_loader"])
                for series in prometheus.query("cudaq_next_boot_info")}

    def panels(series):
        queries = [target["expr"] for panel in json.loads(DASHBOARD.read_text())["panels"]
                   for target in panel["targets"] if series in target["expr"]]
        return queries and all(
            prometheus.query(query.replace("$job", "cudaq").replace(" or vector(0)", " > 0"))
            for query in queries)

    with contextlib.ExitStack() as stack:
        targets = []
        for name, tree in trees.items():
            LAYOUTS[name](tree).write(OLD)
            socket = start_daemon(root=tree.root).socket
            exporter = Exporter(cudaq, tmp / f"{name}-http", "--socket", socket)
            targets.append(("cudaq", name, stack.enter_context(exporter).address))
        prometheus = stack.enter_context(start_prometheus(tmp, targets, "1s", "250ms"))
        settle(verdicts, {(name, "ok", OLD, "grub") for name in trees})
        settle(alerts, set())

        # A new kernel comes, and the module does not build for it. CUDA still works.
        for name, tree in trees.items():
            tree.install_disk_module(None, kernel=NEW)
            boot.add_dkms(tree, VERSION, headers_of=[NEW], failed_for=NEW)
            LAYOUTS[name](tree).write(NEW, OLD)
        settle(alerts, each("CudaqRebootUnsafe", "CudaqNextKernelLacksModule"))
        assert verdicts() == {(name, "fails", NEW, "grub") for name in trees}
        assert len(prometheus.query("cudaq_usable_gpus == 2")) == 2 and panels(HOST_SERIES[0])

        # Nobody heeds that, and the reboot loses the driver.
        for tree in trees.values():
            tree.boot_kernel(NEW)
        settle(alerts, each("CudaqRebootUnsafe", "CudaqDriverMissing"))

        # The module is built and loaded.
        for tree in trees.values():
            tree.install_disk_module(VERSION)
            tree.reboot()
        settle(alerts, set())
        assert verdicts() == {(name, "ok", NEW, "grub") for name in trees}

        lost = TWO_GPUS[0].bus_id
        trees["rhel"].fall_off_bus(lost)
        trees["rhel"].log(f"NVRM: Xid (PCI:{lost[:-2]}): 79, GPU has fallen off the bus.")
        settle(alerts, {(alert, "rhel") for alert in
                        ("CudaqGpuLost", "CudaqGpuUnusable", "CudaqXidNeedsAction")})
        assert prometheus.query('ALERTS{alertname="CudaqGpuLost"}')[0]["pci_bus_id"] == lost
        assert all(map(panels, HOST_SERIES[1:]))
