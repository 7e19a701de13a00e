"""`fleet --image` says of each host what `check --image` says on that host."""
import json

import pytest

from fakes import images, layouts
from fakes.containers import make_image
from fakes.driver import DriverTree, Gpu
from harness import write
from harness.fleet import SavedFleet

pytest_plugins = ["fakes.machine"]

HOSTS = {
    "new": ("580.142", Gpu()),
    "volta": ("580.142", Gpu(capability="7.0", brand="tesla")),
    "r535": ("535.54.03", Gpu(brand="tesla")),
    "r550": ("550.54.14", Gpu(brand="tesla")),
    "gaming": ("535.54.03", Gpu(name="NVIDIA GeForce RTX 4090", capability="8.9", brand="geforce")),
    "r470": ("470.42.01", Gpu(capability="8.0", brand="tesla")),
}

# Each has its CUDA major, whether it has a compat library, its requirement, and who cannot run it.
IMAGES = {
    "bare": (None, False, "", ""),
    "minor": (12, False, "", "r470"),
    "strict": (12, False, "cuda>=12.4 brand=tesla,driver>=535,driver<536", "gaming r470"),
    "major": (13, False, "", "gaming r470 r535 r550 volta"),
    "compat": (13, True, "cuda>=13.0", "gaming r470 r550 volta"),
    "required": (12, True, "cuda>=13.0", "gaming r470 r550"),
    "malformed": (None, False, "driver>=550 nonsense driver>=470", "gaming r470 r535"),
}


def pack(directory, cuda, compat, requirement):
    root = make_image(directory / "root")
    if cuda:
        layouts.toolkit(root / "usr/local/cuda", cuda)
    if compat:
        DriverTree(root).install_compat("580.65.06", [535, 570], "/usr/local/cuda/compat")
    return images.saved(directory / "image.tar", [images.tar_of(root)],
                        env=[f"NVIDIA_REQUIRE_CUDA={requirement}"])


def reasons(summary, key):
    return {entry["host"]: "; ".join(entry["reasons"]) for entry in summary[key]}


def test_it_agrees_with_check(cudaq, machine, tmp):
    archives = {name: pack(tmp / name, *facts[:3]) for name, facts in IMAGES.items()}
    fleet = SavedFleet(cudaq, tmp)
    for host, (version, gpu) in HOSTS.items():
        fleet.save(host, wrapper=machine.install(version, [gpu]).wrapper)
        for name, archive in archives.items():
            cudaq("check", "--image", archive, wrapper=machine.wrapper,
                  status=int(host in IMAGES[name][3].split()))

    with fleet.sources() as sources:
        for source in sources:
            for name, archive in archives.items():
                unfit = IMAGES[name][3].split()
                summary = cudaq.json("fleet", *source, "--image", archive, status=int(bool(unfit)))
                assert (list(reasons(summary, "cannot_run")), summary["cannot_tell"]) == (unfit, [])

            summary = cudaq.json("fleet", *source, "--image", archives["major"])
            found = reasons(summary, "cannot_run")
            assert found["r550"] == "the image's CUDA 13.0 needs a driver for it: cuda is 12.4"
            assert found["volta"] == "the image's CUDA 13.0 needs arch>=7.5: arch is 7.0"
            cudaq("fleet", *source, "--image", archives["malformed"], "--image-env",
                  "NVIDIA_DISABLE_REQUIRE=1", status=0)
            both = cudaq.json("fleet", *source, "--image", archives["minor"], "--require=arch>=8")
            assert list(reasons(both, "cannot_run")) == ["r470", "volta"]


def test_hosts_that_tell_too_little(cudaq, tmp):
    def save(host, driver, cuda, *devices, **fields):
        write(tmp / "hosts" / host, json.dumps({
            "state": "ok", "kernel_version": driver, "cuda_version": cuda, "devices": devices,
            **fields}))

    hopper = {"compute_capability": "9.0"}
    native, foreign = sorted(["x86_64", "aarch64"], key=lambda name: name != images.elf.NATIVE)
    save("unprobed", "580.142", "13.0", library_path=f"/lib/{native}-linux-gnu/libcuda.so.1")
    save("foreign", "580.142", "13.0", hopper, library_path=f"/lib/{foreign}-linux-gnu/libcuda.so")
    save("nameless", "535.54.03", "12.2", hopper)
    save("named", "535.54.03", "12.2", {**hopper, "name": "NVIDIA H100"})
    save("jetson", "540.4.0", "12.6", {"compute_capability": "8.7"}, platform="jetson")

    archive = pack(tmp / "new", 13, True, "")
    summary = cudaq.json("fleet", tmp / "hosts", "--image", archive, status=1)
    assert reasons(summary, "cannot_run") == {
        "foreign": f"the image is for {native}, and the host is {foreign}"}
    assert reasons(summary, "cannot_tell") == {
        "nameless": "the image's own libcuda needs data-center GPUs: brand is unknown",
        "unprobed": "the image's CUDA 13.0 needs arch>=7.5: arch is unknown"}
    assert summary["image"] == {"reference": str(archive), "architecture": native,
                                "cuda_level": 13000, "hosts_of_unknown_architecture": 3}
    assert f"whether they are {native}, as the image is: 3\n" in cudaq(
        "fleet", tmp / "hosts", "--image", archive).stdout
    cudaq("fleet", tmp / "hosts/unprobed", "--image", pack(tmp / "old", 12, False, ""), status=0)

    write(tmp / "other/a-file")
    summary = cudaq.json("fleet", tmp / "hosts/named", "--image", tmp / "other", status=1)
    assert "no dynamic loader" in reasons(summary, "cannot_run")["named"]


@pytest.mark.parametrize("args, words", [(["--image", "./a"], "./a"),
                                         (["--image-env", "A=b"], "needs --image")])
def test_wrong_usage(cudaq, tmp, args, words):
    done = cudaq("fleet", write(tmp / "a", "no archive"), *args, cwd=tmp, status=2)
    assert words in done.stderr and done.stdout == ""
