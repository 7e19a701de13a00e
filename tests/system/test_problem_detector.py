"""The plug-in for node-problem-detector. tests/recipes has the recipes that need a real peer."""
import json
import subprocess

from fakes.driver import TWO_GPUS
from harness import DEADLINE
from harness.recipes import block_with, furnish, shell

pytest_plugins = ["fakes.machine"]


def test_the_conditions_follow_the_node(cudaq, machine):
    shell(furnish(machine, cudaq), block_with("node-problem-detector/*"))
    config = json.loads((machine / "etc/node-problem-detector/cudaq.json").read_text())
    assert [rule["condition"] for rule in config["rules"]] == [
        condition["type"] for condition in config["conditions"]]

    def check(*wanted):
        """The detector runs each rule with no shell, and reads only its status and its stdout."""
        for rule, (status, words) in zip(config["rules"], wanted, strict=True):
            done = subprocess.run([*machine.wrapper, rule["path"], *rule.get("args", [])], env={},
                                  stdout=subprocess.PIPE, text=True, timeout=DEADLINE)
            [line] = done.stdout.splitlines()
            assert done.returncode == status and words in line
            assert len(line) <= config["pluginConfig"]["max_output_length"]

    check((0, "works, with 2 GPUs"), (0, "fits the libraries"))
    machine.remove("lib/modules/*/updates")
    check((0, "works"), (1, "nvidia.ko.xz is missing"))
    machine.install().fall_off_bus(TWO_GPUS[1].bus_id)
    check((1, TWO_GPUS[1].bus_id), (0, "fits"))
    machine.remove("usr/bin/cudaq")
    check((2, "not found"), (2, "not found"))
