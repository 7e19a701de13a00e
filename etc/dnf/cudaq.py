"""A plug-in for dnf 4 that tells if the NVIDIA driver would not survive a reboot.

Copy it into dnf's directory of plug-ins. It says nothing of a host that is safe to reboot, and it
never fails a transaction, even if cudaq has been removed. It runs on RHEL 8's Python 3.6.
"""
import json
import logging
import os
import subprocess

import dnf  # type: ignore


def check_reboot(*options: str) -> str:
    path = os.environ.get("PATH", "/usr/bin") + ":/usr/local/bin"
    return subprocess.run(["cudaq", "check", "--reboot", "--timeout", "20", *options],
                          env=dict(os.environ, PATH=path), stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, encoding="utf-8",
                          errors="replace").stdout


class Cudaq(dnf.Plugin):  # type: ignore
    name = "cudaq"

    def transaction(self) -> None:
        logger = logging.getLogger("dnf.plugin")
        if self.base.conf.installroot != "/":
            return
        try:
            next_boot = json.loads(check_reboot("--json"))["driver"]["next_boot"]
            if next_boot and next_boot["verdict"] in ("fails", "at_risk"):
                logger.warning("cudaq: do not reboot yet, or the NVIDIA driver may stop working."
                               "\n%s", check_reboot().rstrip())
        except (OSError, ValueError, KeyError) as error:
            logger.debug("cudaq gave no verdict on the next boot: %s", error)
