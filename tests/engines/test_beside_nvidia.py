"""The same containers under cudaq-runtime and under NVIDIA's, in its default and its legacy mode.

docs/runtime.md lists each row in which cudaq-runtime agrees with neither.
"""
import os
import shutil

import pytest

from fakes import driver
from fakes.bundles import (ACCEPTS_MOUNTS, COMPAT, HARDENED, Bundle, add_compat, add_shell,
                           add_toolkit, list_in_cache)
from fakes.containers import make_image
from fakes.driver import LIBDIR, TWO_GPUS
from fakes.nvidia_toolkit import configure_toolkit, install_toolkit, share_proc
from harness import REPOSITORY, link, write

MOUNTS = "/var/run/nvidia-container-devices"
STUBS = "/usr/local/cuda/lib64/stubs"

# Prints the level of the libcuda that loads, the GPUs' nodes, and whether video can be decoded.
OBSERVER = r"""
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
    void *cuda = dlopen("libcuda.so.1", RTLD_NOW);
    int level = 0;

    if (cuda)
        ((int (*)(int *))dlsym(cuda, "cuDriverGetVersion"))(&level);
    printf("%d%s%s%s", level, access("/dev/nvidia1", F_OK) ? "" : " gpu0",
           access("/dev/nvidia0", F_OK) ? "" : " gpu1",
           dlopen("libnvcuvid.so.1", RTLD_NOW) ? " video" : "");
}
"""


def stubs(image):
    driver.stub(image / STUBS[1:] / "libcuda.so.1")


def own_driver(image):
    driver.libcuda(image / LIBDIR[1:] / "libcuda.so.550.54.15", level=12040)
    link(image / LIBDIR[1:] / "libcuda.so.1", "libcuda.so.550.54.15")


IMAGES = {
    "plain": lambda image: None,
    "stubs": stubs,
    "stubs in the cache": lambda image: (stubs(image), list_in_cache(image, STUBS)),
    "own driver": own_driver,
    "placeholder": lambda image: write(image / LIBDIR[1:] / "libcuda.so.1"),
    "dead link": lambda image: link(image / LIBDIR[1:] / "libcuda.so.1", "gone"),
    "needed compat": lambda image: add_compat(add_toolkit(image, 13)),
    "spare compat": lambda image: add_compat(add_toolkit(image, 12)),
    "unfit compat": lambda image: add_compat(add_toolkit(image, 13), branches=[535]),
    "old compat": lambda image: add_compat(image, "550.54.15", level=12040),
    "old compat in the cache": lambda image: list_in_cache(
        add_compat(image, "550.54.15", level=12040), COMPAT),
}

D, C, R = "NVIDIA_VISIBLE_DEVICES=", "NVIDIA_DRIVER_CAPABILITIES=", "NVIDIA_REQUIRE_CUDA="
ALL = D + "all"

# The image, the variables, and what else the container has.
ROWS = [
    ("plain", [], ""), ("plain", [D], ""), ("plain", [D + "void"], ""),
    ("plain", [D + "0,void"], ""), ("plain", [ALL], ""), ("plain", [D + "none"], ""),
    ("plain", [D + "0"], ""), ("plain", [D + " 1 ,"], ""), ("plain", [D + "1,0"], ""),
    ("plain", [D + "0,all"], ""), ("plain", [D + "none,all"], ""),
    ("plain", [D + TWO_GPUS[1].uuid], ""), ("plain", [D + "2"], ""), ("plain", [ALL, D + "1"], ""),
    ("plain", [D + "ALL"], ""), ("plain", [D + "nvidia.com/gpu=1"], ""),
    ("plain", [D + "vendor.com/fpga=0"], ""),
    ("plain", [ALL, C], ""), ("plain", [ALL, C + "utility"], ""),
    ("plain", [ALL, C + "compute,video"], ""), ("plain", [ALL, C + "all"], ""),
    ("plain", [ALL, C + "video"], ""), ("plain", [ALL, C + "gaming"], ""),
    ("plain", ["CUDA_VERSION=9.0.176"], ""), ("plain", ["CUDA_VERSION=13.0.1"], ""),
    ("plain", ["CUDA_VERSION=12.4.1", R + "cuda>=12.4"], ""),
    ("plain", [ALL, R + "cuda>=12.8"], ""), ("plain", [ALL, R + "cuda>=13.0"], ""),
    ("plain", [ALL, R + "cuda>=13 brand=nvidia,driver>=570,driver<571"], ""),
    ("plain", [ALL, R + "cuda>=13 brand=tesla"], ""), ("plain", [ALL, R + "arch>=10"], ""),
    ("plain", [ALL, R + "cuda>=12 colour=red"], ""),
    ("plain", [ALL, R + "colour=red cuda>=12"], ""),
    ("plain", [D + "none", R + "brand=geforce"], ""),
    ("plain", [ALL, R + "cuda>=13", "NVIDIA_DISABLE_REQUIRE=true"], ""),
    ("plain", [ALL, R + "cuda>=13", "NVIDIA_DISABLE_REQUIRE=yes"], ""),
    ("plain", [ALL, "NVIDIA_MIG_CONFIG_DEVICES=all"], ""),
    ("plain", [ALL], "hardened"), ("plain", [ALL], "hardened privileged"),
    ("plain", [ALL], "hardened mount accepted"), ("plain", [D + MOUNTS], "mount accepted"),
    ("plain", [D + MOUNTS], "mount"), ("plain", [ALL], "hardened mount"),
    *((image, [ALL], "") for image in IMAGES if image != "plain"),
    ("stubs", [ALL, f"LD_LIBRARY_PATH={STUBS}"], ""),
    ("old compat", [ALL, f"LD_LIBRARY_PATH={COMPAT}"], ""),
    ("spare compat", [ALL, f"LD_LIBRARY_PATH={COMPAT}"], ""),
    ("needed compat", [ALL, R + "cuda>=13.0"], ""),
]

# The rows that agree with neither mode, and the words of the manual that say so.
DIFFERENCES = {
    ("plain", D + "nvidia.com/gpu=1", ""): "A CDI name of a GPU",
    ("plain", D + MOUNTS, "mount"): "The device plugin's mounts",
    ("spare compat", ALL, ""): "A compat library that is allowed but not needed",
    ("stubs", f"{ALL} LD_LIBRARY_PATH={STUBS}", ""): "A stub or an unfit compat library",
    ("old compat", f"{ALL} LD_LIBRARY_PATH={COMPAT}", ""): "A stub or an unfit compat library",
}


def outcome(box, program, image, env, more):
    bundle = share_proc(Bundle(image, env, ["/bin/observe"]))
    if "privileged" in more:
        bundle.grant("CAP_SYS_ADMIN")
    if "mount" in more:
        bundle.mount("/dev/null", f"{MOUNTS}/1")
    name, output = bundle.path.name, bundle.path / "output"
    done = box.run("sh", "-ec", f"""{program} create --bundle {bundle.path} {name} >{output} 2>&1
        runc start {name}
        while runc state {name} | grep -q running; do sleep 0.01; done""", check=False)
    return output.read_text() if done.returncode == 0 else "refused"


def test_the_outcomes_are_nvidias_or_the_manual_says_how_they_differ(node, open_box, tmp):
    if "NVIDIA_TOOLKIT" not in os.environ:
        pytest.skip("needs NVIDIA_TOOLKIT, the directory of NVIDIA's programs")
    install_toolkit(node, os.environ["NVIDIA_TOOLKIT"])
    box, base = open_box(), add_shell(make_image(tmp / "base"))
    node.run("gcc", "-xc", "-", "-o", base / "bin/observe", input=OBSERVER.encode())
    differing = []
    for number, (image, env, more) in enumerate(ROWS):
        results = []
        for program, mode in [("cudaq-runtime", "auto"), ("nvidia-container-runtime", "auto"),
                              ("nvidia-container-runtime", "legacy")]:
            configure_toolkit(node, mode, "runc", HARDENED * ("hardened" in more)
                              + ACCEPTS_MOUNTS * ("accepted" in more))
            root = shutil.copytree(base, tmp / f"{number}-{len(results)}", symlinks=True)
            IMAGES[image](root)
            results.append(outcome(box, program, root, env, more))
        print(image, env, more, *results, sep=" | ")
        # NVIDIA's default mode gives the video libraries to every container.
        if results[0] not in results[1:] and results[0] != results[1].removesuffix(" video"):
            differing.append((image, " ".join(env), more))
    assert differing == list(DIFFERENCES)
    manual = (REPOSITORY / "docs/runtime.md").read_text()
    assert [words for words in DIFFERENCES.values() if words not in manual] == []
