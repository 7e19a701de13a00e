"""The real driver, in roots that have nothing of it but what `cudaq mounts` names."""
import glob
import importlib.util
import os
import pathlib
import shlex
import shutil
import subprocess
import sys

import pytest

from fakes import elf
from fakes.containers import ALL_NAMES, make_image
from fakes.driver import LIBDIR
from harness import NOBODY, write

pytestmark = pytest.mark.skipif(not (shutil.which("nvidia-smi") and glob.glob("/dev/nvidia[0-9]*")),
                                reason="needs an NVIDIA GPU")

KERNEL = r"""
#include <dlfcn.h>
#include <stdio.h>
#define CALL(name, ...) \
    if ((code = ((int (*)())dlsym(cuda, #name))(__VA_ARGS__))) return printf(#name " %d", code), 1

int main(void)
{
    const char *ptx = ".version 7.0\n.target sm_52\n.address_size 64\n"
        ".visible .entry answer(.param .u64 out) { .reg .u64 p; .reg .u32 v;\n"
        "ld.param.u64 p, [out]; mov.u32 v, 42; st.global.u32 [p], v; ret; }";
    void *cuda = dlopen("libcuda.so.1", RTLD_NOW), *context, *module, *function, *memory;
    void *params[] = {&memory};
    int code, device, value = 0;

    if (!cuda)
        return puts(dlerror()), 1;
    CALL(cuInit, 0);
    CALL(cuDeviceGet, &device, 0);
    CALL(cuDevicePrimaryCtxRetain, &context, device);
    CALL(cuCtxSetCurrent, context);
    CALL(cuModuleLoadData, &module, ptx);
    CALL(cuModuleGetFunction, &function, module, "answer");
    CALL(cuMemAlloc_v2, &memory, sizeof(value));
    CALL(cuLaunchKernel, function, 1, 1, 1, 1, 1, 1, 0, NULL, params, NULL);
    CALL(cuMemcpyDtoH_v2, &value, memory, sizeof(value));
    return printf("%d", value) < 0;
}
"""

LOADER = r"""
#include <dlfcn.h>
#include <stdio.h>
int main(int count, char **names)
{
    return dlopen(names[count - 1], RTLD_LAZY) ? 0 : (puts(dlerror()), 1);
}
"""

TRITON = """
import torch, triton, triton.language as tl

@triton.jit
def answer(out):
    tl.store(out, 42)

out = torch.zeros(1, dtype=torch.int32, device="cuda")
answer[(1,)](out)
print(out.item())
"""


@pytest.fixture
def root(as_root, tmp):
    """glibc and two programs."""
    root = make_image(tmp / "root")
    for name in ("libdl.so.2", "libm.so.6", "libpthread.so.0", "librt.so.1"):
        shutil.copy(f"{LIBDIR}/{name}", root / LIBDIR[1:])
    elf.compile_program(root / "bin/kernel", KERNEL, ["-std=gnu11", "-ldl"])
    elf.compile_program(root / "bin/load", LOADER, ["-ldl"])
    return root


def run_in(root, result, *command, user=0, before="", env=True):
    """Does what a runtime would with `result`, in a mount namespace of its own."""
    binds = [(mount["host_path"], path) for mount in result["mounts"]
             for path in mount["container_paths"]]
    binds += [(node["host_path"], node["container_path"]) for node in result["device_nodes"]]
    binds += [("/dev/null", "/dev/null"), ("/dev/urandom", "/dev/urandom")]
    script = [before, "mkdir -p proc sys", "mount -t proc proc proc", "mount --rbind /sys sys"]
    for source, path in binds:
        target = shlex.quote(f".{path}")
        make = "mkdir -p" if os.path.isdir(source) else "touch"
        script.append(f"mkdir -p $(dirname {target}); {make} {target}; "
                      f"mount --bind {shlex.quote(source)} {target}")
    script.append(f'exec chroot --userspec={user}:{user} . "$@"')
    variables = dict(item.split("=", 1) for item in result["env"] if env)
    done = subprocess.run(["unshare", "--mount", "sh", "-ec", "\n".join(script), "sh", *command],
                          cwd=root, env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", **variables},
                          capture_output=True, text=True, timeout=180)
    print(command, done.returncode, done.stdout, done.stderr[-600:])
    return done


@pytest.mark.parametrize("user", [0, NOBODY])
def test_a_bare_root_runs_nvidia_smi_and_a_kernel(cudaq, root, user):
    result = cudaq.json("mounts", "--devices=0", status=0)
    listed = run_in(root, result, "/usr/bin/nvidia-smi", "-L", user=user)
    assert listed.returncode == 0 and result["devices"][0]["uuid"] in listed.stdout
    assert run_in(root, result, "/bin/kernel", user=user).stdout == "42"


def test_without_compute_there_is_no_cuda(cudaq, root):
    result = cudaq.json("mounts", "--capabilities=utility", status=0)
    assert run_in(root, result, "/usr/bin/nvidia-smi").returncode == 0
    assert "libcuda.so.1" in run_in(root, result, "/bin/kernel").stdout


def test_all_covers_every_library_of_the_driver(cudaq, root):
    result = cudaq.json("mounts", "--capabilities=all", status=0)
    paths = {mount["host_path"] for mount in result["mounts"] if mount["kind"] == "library"}
    directory = pathlib.Path(cudaq.json("driver")["library_real_path"]).parent
    present = {str(path.resolve()) for path in directory.rglob(f"*.so.{result['driver_version']}")
               if path.name.partition(".so")[0][3:] in ALL_NAMES}
    print(len(present), "libraries")
    assert present and present <= paths
    for soname in ("libnvidia-encode.so.1", "libEGL_nvidia.so.0"):
        assert run_in(root, result, "/bin/load", soname).returncode == 0


def test_files_alone_give_the_same_spec_and_it_verifies(cudaq, tmp):
    cudaq("cdi", "--output", tmp / "spec.json", status=0)
    assert cudaq("cdi", "--no-probe").stdout == (tmp / "spec.json").read_text()
    cudaq("cdi", "--verify", tmp / "spec.json", status=0)


def test_check_of_the_bare_root(cudaq, root):
    print(cudaq("check", "--image", root, "--require=cuda>=11.0", status=0).stdout)


@pytest.mark.skipif(not importlib.util.find_spec("triton"), reason="needs Triton and PyTorch")
def test_triton_finds_the_library(cudaq, as_root, tmp):
    """In a throw-away overlay of this machine, without its driver or its ld.so.cache's entries."""
    result = cudaq.json("mounts", status=0)
    script = write(tmp / "answer.py", TRITON)
    result["mounts"] = [mount for mount in result["mounts"] if not mount["writable"]]
    own = shlex.join(path for mount in result["mounts"]
                     for path in (mount["host_path"], *mount["container_paths"]))
    before = f"""
        mkdir -p layers merged; mount -t tmpfs tmpfs layers; mkdir layers/upper layers/work
        mount -t overlay overlay -o lowerdir=/,upperdir=layers/upper,workdir=layers/work merged
        cd merged
        chroot . rm -f {own}
        chroot . ldconfig
        for dir in {sys.prefix} {sys.base_prefix} {tmp}; do
            [ $dir = /usr ] || {{ mkdir -p .$dir; mount --bind $dir .$dir; }}
        done
    """
    assert run_in(tmp, result, sys.executable, script, before=before).stdout == "42\n"
    unaided = run_in(tmp, result, sys.executable, script, before=before, env=False)
    assert "libcuda.so" in unaided.stderr
