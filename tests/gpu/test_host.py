"""The holders of a real driver, and a healthy GPU host under the checks of hosts."""
import glob
import importlib.util
import os
import re
import shutil
import subprocess
import sys

import pytest

from harness.monitoring import parse_metrics

pytestmark = pytest.mark.skipif(not (shutil.which("nvidia-smi") and glob.glob("/dev/nvidia[0-9]*")),
                                reason="needs an NVIDIA GPU")

HOLD = "import torch; kept = torch.ones(8, device='cuda'); print(flush=True); input()"


@pytest.fixture
def count():
    return len(subprocess.check_output(["nvidia-smi", "--query-gpu=index", "--format=csv,noheader"],
                                       text=True).splitlines())


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs torch")
def test_holders_names_a_running_pytorch(cudaq):
    def holders():
        return {holder["pid"]: holder
                for holder in cudaq.json("driver", "--holders", status=0)["holders"]}

    with subprocess.Popen([sys.executable, "-c", HOLD], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as torch:
        assert torch.stdout.readline() == b"\n"
        print(cudaq("driver", "--holders", status=0).stdout)
        found = holders()[torch.pid]
        torch.communicate(b"\n", timeout=120)
    assert found["name"].startswith(("python", "pt_")) and found["uid"] == os.getuid()
    assert {"/dev/nvidiactl", "/dev/nvidia-uvm"} <= set(found["devices"])
    assert any(re.fullmatch(r"/dev/nvidia\d+", path) for path in found["devices"])
    assert torch.pid not in holders()


def test_nothing_about_the_host_raises_an_alarm(cudaq, daemon, count):
    for options in ({}, {"daemon": daemon}):
        print(cudaq("driver", status=0, **options).stdout)
        result = cudaq.json("driver", status=0, **options)
        assert (result["cause"], result["lost_gpus"]) == (None, [])
        assert result["next_boot"]["verdict"] in ("ok", "unknown"), result["next_boot"]
        assert len([gpu for gpu in result["devices"] if gpu["brand"]]) == count
        text = cudaq("metrics", status=0, **options).stdout
        assert parse_metrics(text).get("cudaq_lost_gpus", 0) == 0 and "cudaq_gpu_xids" not in text
    print(cudaq("check", "--reboot", status=0).stdout)
    findings = cudaq.json("doctor", env=os.environ)["findings"]
    assert [found for found in findings if found["severity"] != "note"
            and found["id"].startswith(("gpu-", "next-", "xid-"))] == []


def test_gpus_are_counted(cudaq, count):
    print(cudaq("check", "--gpus", count, status=0).stdout)
    assert cudaq.json("check", "--gpus", count + 1, status=1)["checks"][1][
        "finding"] == "too-few-gpus"


def test_the_xids_are_those_that_dmesg_shows(cudaq):
    """Other tests run faulty kernels, so there often are some."""
    done = subprocess.run(["dmesg"], capture_output=True, text=True, errors="replace")
    log = cudaq.json("driver", status=0)["kernel_log"]
    if done.returncode or not os.access("/dev/kmsg", os.R_OK):
        pytest.skip("needs /dev/kmsg, and the right to read it")
    shown = re.findall(r"NVRM: Xid \(PCI:[^)]*\): (\d+)", done.stdout.split("NVRM: loading")[-1])
    print(log, shown)
    assert log["malformed_lines"] == 0
    assert {entry["xid"] for entry in log["xids"]} == set(map(int, shown))
