"""Faults that leave the driver's state alone, from saved answers and from Prometheus alike."""
from fakes.boot import Grub
from fakes.driver import VERSION, DriverTree, Gpu
from harness import link, write
from harness.fleet import SavedFleet

pytest_plugins = ["fakes.machine"]

GPUS = [Gpu(f"0000:1{n}:00.0", minor=n) for n in range(3)]
OLD, NEW = "6.8.0-45-generic", "6.8.0-50-generic"
SECOND = GPUS[1].bus_id
DEVICE = f"sys/bus/pci/devices/{SECOND}"
IN_PROC = f"proc/driver/nvidia/gpus/{SECOND}"


def new_kernel(tree, version, default=None):
    tree.install_disk_module(version, kernel=NEW)
    if default:
        Grub(tree).write(NEW, OLD, default=default)


def log_xids(tree, *lines):
    tree.log(*(f"NVRM: Xid (PCI:{SECOND[:-2]}): {line}" for line in lines))


HOSTS = {
    "xids": lambda tree: log_xids(tree, "119, Timeout", "31, MMU Fault", "64, Remapping failed"),
    "bad-program": lambda tree: log_xids(tree, "31, MMU Fault", "9999, New"),
    "recovered": lambda tree: log_xids(tree, "119, Timeout", "154, GPU recovery action changed "
                                       "from 0x1 (GPU Reset Required) to 0x0 (None)"),
    "healthy": lambda tree: None,
    "no-next-module": lambda tree: new_kernel(tree, None, "0"),
    "pinned": lambda tree: new_kernel(tree, None, "1>2"),
    "no-loader": lambda tree: new_kernel(tree, VERSION),
    "deleted": lambda tree: tree.remove(f"lib/modules/{OLD}/updates"),
    "gone": lambda tree: tree.remove("sys/bus/pci/devices/0000:1*", "proc/driver/nvidia/gpus"),
    "off-bus": lambda tree: [tree.fall_off_bus(gpu.bus_id) for gpu in GPUS[:0:-1]],
    "removed": lambda tree: tree.remove(DEVICE),
    "nouveau": lambda tree: (tree.add_pci_device(SECOND, driver="nouveau"), tree.remove(IN_PROC)),
    "xen": lambda tree: (tree.add_pci_device(SECOND, driver="pciback"), tree.remove(IN_PROC)),
    "function": lambda tree: (link(tree / DEVICE / "physfn", f"../{GPUS[0].bus_id}"),
                              tree.remove(IN_PROC)),
    "excluded": lambda tree: write(tree / IN_PROC / "information", "GPU Excluded:\t Yes\n"),
}


def test_both_sources_tell_the_same(cudaq, machine, tmp):
    fleet = SavedFleet(cudaq, tmp)
    for name, change in HOSTS.items():
        tree = DriverTree(tmp / name, GPUS, kernel=OLD).install()
        change(tree)
        fleet.save(name, root=tree.root)
    machine.install(gpus=[GPUS[0], Gpu(SECOND, minor=1, lost=True)])
    fleet.save("not-started", wrapper=machine.wrapper)

    with fleet.sources() as (files, server):
        summary = cudaq.json("fleet", *files, status=1)
        assert cudaq.json("fleet", *server, status=1) == summary
        calm = 'instance=~"healthy|pinned|no-loader|xen|function|excluded|bad.*|recovered"'
        assert cudaq.json("fleet", *server, "--match", calm, status=0)["hosts"] == 8

    assert [entry["host"] for entry in summary["set_aside"]] == ["excluded", "function", "xen"]
    assert summary["broken"][-1] == {
        "host": "removed", "kernel_version": VERSION, "library_version": VERSION,
        "state": "gpus_unusable", "cause": "gpu-lost", "unusable_gpus": None,
        "lost_gpus": [{"pci_bus_id": SECOND, "reason": "removed"}]}
    assert cudaq("fleet", *files).stdout.split("\n\n", 1)[1] == f"""\
Broken (5)
  gone         no_gpu (gpu-gone): module {VERSION}, library {VERSION}
  not-started  lost 0000:11:00.0 (not-started)
  nouveau      1 GPU on the bus cannot be used
  off-bus      lost 0000:11:00.0 (off-bus), 0000:12:00.0 (off-bus)
  removed      lost 0000:11:00.0 (removed)

Xids that call for action (1)
  xids  Xid 64 on 0000:11:00.0 (reset), Xid 119 on 0000:11:00.0 (reset)

Unsafe to reboot (2)
  deleted         fails (next-kernel-lacks-module): kernel {OLD}
  no-next-module  fails (next-kernel-lacks-module): kernel {NEW}

Hosts with GPUs set aside: 3
Hosts whose next boot could not be judged: 1
Hosts that need attention: 8 of 16
"""
