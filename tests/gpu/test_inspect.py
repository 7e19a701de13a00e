"""Holds cudaq inspect against a real GPU and NVIDIA's tools. Run with -s to see the answers."""
import collections
import importlib.util
import os
import pathlib
import re
import shutil
import subprocess
import sys

import pytest

from harness import DEADLINE

needs_gpu = pytest.mark.skipif(not os.path.exists("/dev/nvidiactl"), reason="needs an NVIDIA GPU")

KERNEL = r"""
#include <stdio.h>
__global__ void set(int *value) { *value = 42; }
int main()
{
    int *device, host = 0;
    cudaMalloc(&device, sizeof(host));
    set<<<1, 1>>>(device);
    puts(cudaGetErrorName(cudaGetLastError()));
    cudaMemcpy(&host, device, sizeof(host), cudaMemcpyDeviceToHost);
    return host != 42;
}
"""

TORCH = """
import sys, torch
x = torch.ones(8, 8, device="cuda")
print((x @ x).sum().item(), flush=True)
sys.stdin.read()
"""


def toolkit_program(name):
    return shutil.which(name, path=os.environ["PATH"] + ":/usr/local/cuda/bin")


@needs_gpu
@pytest.mark.parametrize("virtual, real", [
    ("compute_80", "sm_80"), ("compute_90", "sm_90"), ("compute_90a", "sm_90a"),
    ("compute_80", "compute_80"), ("compute_100", "compute_100"),
])
def test_the_verdict_is_what_happens(cudaq, tmp, virtual, real):
    nvcc = toolkit_program("nvcc")
    if not nvcc or virtual.rstrip("a") not in subprocess.getoutput(f"{nvcc} --list-gpu-arch"):
        pytest.skip(f"needs an nvcc that knows {virtual}")
    (tmp / "k.cu").write_text(KERNEL)
    subprocess.run([nvcc, f"-gencode=arch={virtual},code={real}", "k.cu", "-o", "k"], cwd=tmp,
                   check=True)

    for setting in {}, {"CUDA_FORCE_PTX_JIT": "1"}, {"CUDA_DISABLE_PTX_JIT": "1"}:
        env = {**os.environ, "CUDA_CACHE_DISABLE": "1", **setting}
        ran = subprocess.run([tmp / "k"], env=env, capture_output=True, text=True, timeout=DEADLINE)
        code = cudaq.json("inspect", tmp / "k", env=env)["gpus"][0]["code"]
        print(f"\n{real} {setting}: cudaq says {code}, the run {ran.stdout.strip()}", end="")
        assert code == ("none" if ran.returncode else "native" if "sm" in real else "ptx")


def cuda_libraries(result):
    return {(found["name"], found["real_path"], found["version"]) for found in result["libraries"]
            if found["name"]}


@needs_gpu
def test_pytorch_loads_what_was_foretold(cudaq):
    spec = importlib.util.find_spec("torch")
    if not spec:
        pytest.skip("needs PyTorch")
    library = pathlib.Path(spec.origin).parent / "lib/libtorch_cuda.so"
    print("\n" + cudaq("inspect", library, env=os.environ).stdout)
    foretold = cudaq.json("inspect", library, env=os.environ)

    with subprocess.Popen([sys.executable, "-c", TORCH], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True) as torch:
        assert torch.stdout.readline() == "512.0\n"
        print(cudaq("inspect", "--pid", torch.pid).stdout)
        running = cudaq.json("inspect", "--pid", torch.pid)

    assert {"cublas", "cudart"} <= {name for name, *_ in cuda_libraries(foretold)}
    assert cuda_libraries(foretold) <= cuda_libraries(running)
    assert foretold["gpus"][0]["code"] != "none"
    assert {found["severity"] for found in foretold["findings"] + running["findings"]} <= {"note"}


@pytest.mark.parametrize("name", ["cublas", "curand", "nccl"])
def test_architectures_agree_with_cuobjdump(cudaq, name):
    cuobjdump = toolkit_program("cuobjdump")
    path = cudaq("where", name, env=os.environ).stdout.strip()
    if not cuobjdump or not path:
        pytest.skip(f"needs cuobjdump and {name}")
    listing = subprocess.check_output([cuobjdump, "-lelf", "-lptx", path], text=True)
    theirs = collections.Counter(re.findall(r"sm_(\d+)[af]?\.(cubin|ptx)$", listing, re.M))
    ours = collections.Counter()
    for item in cudaq.json("inspect", path, "--arch", "9.0")["architectures"]:
        if item["kind"] != "lto":
            ours[re.search(r"\d+", item["name"])[0], item["kind"]] += item["count"]
    print(f"\n{path}: {sum(ours.values())} entries of {len(ours)} kinds", end="")
    assert ours == theirs and ours
