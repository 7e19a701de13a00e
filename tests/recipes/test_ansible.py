"""The real Ansible gathers cudaq's facts."""
import json

from harness import write
from harness.recipes import block_with, shell

LOCAL = "-i gpu1, -c local -e ansible_python_interpreter=/usr/bin/python3"


def test_facts(cudaq, node, install, tmp):
    def gather():
        shell(node, f"ansible all {LOCAL} -m setup -a filter=ansible_local --tree {tmp}/hosts")
        return json.loads((tmp / "hosts/gpu1").read_text())["ansible_facts"]["ansible_local"]

    install("ansible-core")
    (node / "dev/shm").mkdir(exist_ok=True)
    shell(node, block_with("facts.d"))
    play = f"ansible-playbook {LOCAL} {write(tmp / 'play.yml', block_with('fail_msg'))}"
    assert gather() == {"cudaq": cudaq.json("driver", wrapper=node.wrapper, status=0)}
    assert "All assertions passed" in shell(node, play)

    node.install_libraries("580.95.05")
    assert gather() == {"cudaq": cudaq.json("driver", wrapper=node.wrapper, status=1)}
    assert "580.95.05" in shell(node, play, status=2)
    [broken] = cudaq.json("fleet", tmp / "hosts", status=1)["broken"]
    assert (broken["host"], broken["state"]) == ("gpu1", "version_mismatch")

    node.remove("usr/bin/cudaq")
    assert gather()["cudaq"]["state"] is None
    assert cudaq.json("fleet", tmp / "hosts")["silent"] == [{"host": "gpu1", "reason": "invalid"}]

    saved = shell(node, f"ansible all {LOCAL} -a '{cudaq.cudaq} doctor --json' --tree {tmp}/doctor",
                  status=2)
    assert "FAILED" in saved
    direct = write(tmp / "direct", shell(node, f"{cudaq.cudaq} doctor --json", status=1))
    cudaq("diff", direct, tmp / "doctor/gpu1", status=0)
