"""NVIDIA's real container toolkit, installed in a Machine that has a fake driver."""
import os
import pathlib
import stat

from fakes import driver
from fakes.bundles import HOST, HOST_LEVEL, install_driver
from harness import link, write

SETTINGS = """{settings}
[nvidia-container-cli]
no-cgroups = true
load-kmods = false
ldconfig = "@/sbin/ldconfig"
[nvidia-container-runtime]
mode = "{mode}"
runtimes = ["{runtime}"]
log-level = "error"
"""


def install_toolkit(machine, programs):
    """NVIDIA's programs insist on the true device numbers, so these nodes cannot be opened."""
    install_driver(machine, opens_nodes=0)
    driver.libnvml(machine / machine.libdir / f"libnvidia-ml.so.{HOST}", machine.gpus, HOST,
                   level=HOST_LEVEL)
    machine.remove(f"{machine.libdir}/libnvidia-tls*")  # The fake lacks a note that is looked for.
    for name, minor in {"0": 0, "1": 1, "ctl": 255}.items():
        machine.remove(f"dev/nvidia{name}")
        os.mknod(machine / f"dev/nvidia{name}", stat.S_IFCHR | 0o666, os.makedev(195, minor))
    for program in pathlib.Path(programs).resolve().glob("nvidia-*"):
        link(machine / "usr/bin" / program.name, program)
    machine.run("/sbin/ldconfig")
    return machine


def share_proc(bundle):
    """NVIDIA's legacy hook wants /proc/driver/nvidia inside, and only our /proc has that."""
    platform = bundle.config["linux"]
    platform["namespaces"] = [item for item in platform["namespaces"] if item["type"] != "pid"]
    platform["readonlyPaths"] = platform["maskedPaths"] = []
    bundle.config["mounts"][0] = {"destination": "/proc", "source": "/proc", "type": "bind",
                                  "options": ["rbind"]}
    return bundle.save()


def configure_toolkit(machine, mode, runtime, settings=""):
    """`mode` is "auto", which makes a CDI spec at each start, or "legacy"."""
    write(machine / "etc/nvidia-container-runtime/config.toml",
          SETTINGS.format(mode=mode, runtime=runtime, settings=settings))
