"""Metrics and labels on a real GPU, against nvidia-smi."""
import re
import shutil
import subprocess

import pytest

from harness.monitoring import parse_metrics

FIELDS = "index,uuid,name,compute_cap,driver_version"


@pytest.fixture
def gpus():
    done = shutil.which("nvidia-smi") and subprocess.run(
        ["nvidia-smi", f"--query-gpu={FIELDS}", "--format=csv,noheader"], capture_output=True,
        text=True)
    if not done or done.returncode:
        pytest.skip("needs a working NVIDIA GPU")
    return [dict(zip(FIELDS.split(","), line.split(", "))) for line in done.stdout.splitlines()]


def test_metrics(gpus, cudaq, daemon):
    daemon.call("driver")
    texts = [cudaq("metrics", daemon=daemon, status=0).stdout for _ in range(10)]
    print(texts[-1])
    metrics = parse_metrics(texts[-1])
    assert metrics['cudaq_driver_state{state="ok"}'] == metrics["cudaq_probes_total"] == 1
    assert metrics["cudaq_usable_gpus"] == len(gpus) and len(metrics) < 100
    for gpu in gpus:
        assert 'kernel_version="{driver_version}"'.format(**gpu) in texts[-1]
        assert '{{gpu="{index}",uuid="{uuid}",name="{name}",'.format(**gpu) in texts[-1]


def test_labels(gpus, cudaq):
    text = cudaq("labels", status=0).stdout
    print(text)
    labels = dict(re.findall(r"/(.*)=(.*)", text))
    assert labels["driver.kernel-version"] == gpus[0]["driver_version"]
    assert labels["gpu.count"] == str(len(gpus))
    assert labels["gpu.compute-capability"] == min((gpu["compute_cap"] for gpu in gpus), key=float)
