"""A real Slurm of one node, on a network of its own, drains and resumes by the health check."""
import re
import subprocess

import pytest

from fakes.driver import TWO_GPUS, VERSION
from harness import DEADLINE, wait_for, write
from harness.recipes import block_with, shell

# With 127.0.0.1 alone, Slurm's calls of getaddrinfo() fail.
NETWORK = "ip link set lo up; ip address add 127.0.0.2/8 dev lo; hostname rig; echo; read _"
CONFIG = """\
ClusterName=test
SlurmctldHost=rig(127.0.0.1)
StateSaveLocation=/run/slurm-state
SlurmdSpoolDir=/run/slurm-spool
SlurmdParameters=config_overrides
ProctrackType=proctrack/pgid
SelectType=select/cons_tres
GresTypes=gpu
RebootProgram=/bin/true
NodeName=gpu1 NodeHostname=rig NodeAddr=127.0.0.1 Gres=gpu:h200:2
PartitionName=all Nodes=gpu1 Default=YES
"""
SETTINGS = "etc/cudaq/slurm-health-check.conf"


class Slurm:
    """Its node's name is not the host's. `wrapper` runs a command in the cluster."""

    def __init__(self, node, directory):
        self.node, self.directory = node, directory
        holder = subprocess.Popen([*node.wrapper, "unshare", "--net", "sh", "-ec", NETWORK],
                                  stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.processes = [holder]
        assert holder.stdout.readline()
        self.wrapper = [*node.wrapper, f"--net=/proc/{holder.pid}/ns/net"]

    def start(self, interval, kind="h200"):
        recipe = block_with("HealthCheckProgram").replace("=300", f"={interval}")
        write(self.node / "etc/slurm/slurm.conf", CONFIG.replace("h200", kind) + recipe)
        write(self.node / "etc/slurm/gres.conf", f"Name=gpu Type={kind} File=/dev/nvidia[0-1]\n")
        write(self.node / "etc/slurm/cgroup.conf", "CgroupPlugin=cgroup/v1\n")
        write(self.node / "etc/hosts", "127.0.0.1 localhost rig\n")
        shell(self, "mkdir /run/munge /run/slurm-state /run/slurm-spool")
        self.spawn("munged", "--foreground", "--force")
        wait_for((self.node / "run/munge/munge.socket.2").exists, "munge")
        self.spawn("slurmctld", "-D")
        self.spawn("slurmd", "-D")
        wait_for(lambda: self.status() == ("idle", "none"), "the node")

    def spawn(self, name, *args):
        with (self.directory / "log").open("ab") as log:
            self.processes.append(subprocess.Popen(
                [*self.wrapper, f"/usr/sbin/{name}", *args], env={}, stdin=subprocess.DEVNULL,
                stdout=log, stderr=log))

    def status(self):
        """The state, without the mark of a node that has yet to respond, and the reason."""
        state, _, reason = shell(self, "sinfo -ho '%T %E'", status=None).strip().partition(" ")
        return state.rstrip("*"), reason

    def update(self, words):
        shell(self, f"scontrol update NodeName=gpu1 {words}")

    def check(self, status=0):
        """Runs the check once, as slurmd does, and returns the status that it leaves."""
        shell(self, "env -i SLURMD_NODENAME=gpu1 /usr/share/cudaq/slurm/health-check",
              status=status)
        return self.status()

    def close(self):
        for process in reversed(self.processes):
            process.kill()
            process.communicate(timeout=DEADLINE)
        print((self.directory / "log").read_text())


@pytest.fixture
def slurm(node, install, tmp):
    install("slurmctld", "slurmd", "slurm-client", "munge")
    made = Slurm(node, tmp)
    yield made
    made.close()


def test_slurmd_drains_and_resumes_its_node(slurm, node):
    job = "srun --gres=gpu:2 --immediate={} printenv CUDA_VISIBLE_DEVICES"
    slurm.start(interval=1)
    assert shell(slurm, job.format(30)) == "0,1\n"

    node.upgrade("580.95.05")
    wait_for(lambda: slurm.status()[0] == "drained", "the drain")
    assert re.match(f"cudaq: .*{VERSION}.*580.95.05", slurm.status()[1])
    assert "Unable to allocate" in shell(slurm, job.format(1), status=1)

    node.reboot()
    wait_for(lambda: slurm.status() == ("idle", "none"), "the node's return")
    assert shell(slurm, job.format(30)).endswith("0,1\n")


def test_it_resumes_only_what_it_has_drained(slurm, node):
    slurm.start(interval=0)
    for state, shown in (("drain", "drained"), ("down", "down")):
        slurm.update(f"State={state} Reason='fans, see /cudaq: soon'")
        assert slurm.check() == (shown, "fans, see /cudaq: soon")
        node.fall_off_bus(TWO_GPUS[0].bus_id)
        assert slurm.check() == (shown, "fans, see /cudaq: soon")
        slurm.update("State=resume")
        assert TWO_GPUS[0].bus_id in slurm.check()[1]
        node.plug_gpus()
        slurm.update("State=resume")

    node.fall_off_bus(TWO_GPUS[0].bus_id)
    assert slurm.check()[1].startswith("cudaq: ")
    node.plug_gpus()
    slurm.update("State=drain Reason=mine")
    assert slurm.check() == ("drained", "mine")

    slurm.update("State=resume")
    write(node / "usr/local/bin/cudaq",
          "#!/bin/sh\nscontrol update NodeName=gpu1 State=drain Reason=meanwhile\n"
          "echo 'FAILED   driver: no'; exit 1\n", 0o755)
    assert slurm.check() == ("drained", "meanwhile")


def test_what_it_asks_of_a_node(slurm, node):
    slurm.start(interval=0)
    node.remove("sys/bus/pci/devices/0000:a1*")
    node.install(gpus=TWO_GPUS[:1])
    assert slurm.check() == ("drained", "cudaq: gpus>=2: 1 GPU is usable, and 2 are needed.")

    node.install(gpus=TWO_GPUS, cuInit="hang")
    write(node / SETTINGS, "seconds=1\n")
    assert slurm.check() == ("drained", "cudaq: The driver gave no answer in 1 s.")

    node.install()
    write(node / SETTINGS, block_with("arguments="))
    assert "cudart" in slurm.check()[1]

    before = slurm.status()
    write(node / SETTINGS, "arguments=--nonsense\n")
    assert slurm.check(status=1) == before
    node.remove(SETTINGS)
    assert slurm.check() == ("idle", "none")

    slurm.update("Gres=gpu:h200:0")
    node.unload_module()
    assert slurm.check() == ("idle", "none")


def test_mig_instances_are_not_missing_gpus(slurm, node):
    node.remove("sys/bus/pci/devices/0000:a1*")
    node.install(gpus=TWO_GPUS[:1])
    slurm.start(interval=0, kind="1g.18gb")
    assert slurm.check() == ("idle", "none")
    node.install(gpus=TWO_GPUS).fall_off_bus(TWO_GPUS[1].bus_id)
    assert TWO_GPUS[1].bus_id in slurm.check()[1]
    node.install()
    assert slurm.check() == ("idle", "none")
    node.unload_module()
    assert slurm.check()[0] == "drained"


def test_a_node_that_awaits_its_reboot_stays_drained(slurm, node):
    slurm.start(interval=0)
    node.upgrade("580.95.05")
    assert slurm.check()[0] == "drained"
    shell(slurm, "scontrol reboot ASAP gpu1")
    node.reboot()
    slurm.check()
    assert re.search(r"State=\S*DRAIN\S*REBOOT", shell(slurm, "scontrol show node gpu1"))
