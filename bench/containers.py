#!/usr/bin/python3
"""
Measures what cudaq-runtime adds to the start of a container, and check --image on a large image.
Exits with 1 if a guard is broken. The first needs root and runc.
"""
import argparse
import hashlib
import importlib
import json
import os
import pathlib
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from typing import Any, Optional

HERE = pathlib.Path(__file__).resolve().parent

sys.path.insert(0, str(HERE.parent / "tests"))
box, bundles, images, machine, toolkit = (
    importlib.import_module(f"fakes.{name}")
    for name in ("box", "bundles", "images", "machine", "nvidia_toolkit"))

ROUNDS = 40
DRIVER_FILES = ["usr/lib/*/lib*.so.570.*", "usr/lib/*/libcuda*", "usr/lib/*/libnvidia-*",
                "usr/bin/nvidia-*", "usr/lib/firmware/nvidia", "etc/OpenCL"]
IMAGE_BYTES = 5 * 10**9
SOURCES = ["usr/lib/x86_64-linux-gnu", "usr/lib/python3", "usr/include", "usr/share", "usr/bin",
           "usr/local/cuda-13.0"]


def time_start(program: str, bundle: pathlib.Path, number: int) -> float:
    """Runs in the box. Each start has a fresh image: this machine's root, less the driver."""
    layer = pathlib.Path(tempfile.mkdtemp(dir="/run"))
    subprocess.run(["sh", "-ec", f"""mkdir -p {layer}/upper {layer}/work root
        mount -t overlay -o lowerdir=/,upperdir={layer}/upper,workdir={layer}/work none root
        rm -rf $(cat driver-files)
        cp template.json config.json; rm -rf cudaq-*"""], cwd=bundle, check=True)
    start = time.perf_counter()
    for words in (["create", "--bundle", str(bundle)], ["start"]):
        subprocess.run([program, *words, f"c{number}"], stdin=subprocess.DEVNULL, check=True)
    seconds = time.perf_counter() - start
    subprocess.run(["runc", "delete", "--force", f"c{number}"], check=True)
    subprocess.run(["umount", "-l", bundle / "root"], check=True)
    return seconds


def time_starts(bundle: pathlib.Path, programs: list[str]) -> list[float]:
    table = [[time_start(program, bundle, round * len(programs) + number)
              for number, program in enumerate(programs)] for round in range(ROUNDS)]
    return [statistics.median(column) for column in zip(*table)]


def measure_start(prefix: pathlib.Path, work: pathlib.Path, nvidia: Optional[str]) -> bool:
    node = machine.Machine(work / "machine")
    toolkit.install_toolkit(node, nvidia or work)
    bundle = bundles.Bundle(work / "root", "NVIDIA_VISIBLE_DEVICES=all", ["true"])
    toolkit.share_proc(bundle)
    bundle.config["root"]["path"] = "root"
    (bundle.path / "template.json").write_text(json.dumps(bundle.config))
    (bundle.path / "driver-files").write_text(" ".join(f"root/{path}" for path in DRIVER_FILES))
    inside, holds = box.Box(node, [prefix / "bin"]), True
    try:
        for mode in ("auto", "legacy") if nvidia else ("auto",):
            toolkit.configure_toolkit(node, mode, "runc")
            programs = ["runc", "cudaq-runtime", *["nvidia-container-runtime"] * bool(nvidia)]
            bare, ours, *theirs = json.loads(inside.run(
                sys.executable, __file__, "--inside", bundle.path, *programs).stdout)
            print(f"runc starts in {bare * 1e3:.1f} ms, and cudaq-runtime adds "
                  f"{(ours - bare) * 1e3:.1f} ms (guard: 10).")
            holds &= ours - bare <= 0.010
            for seconds in theirs:
                print(f"  NVIDIA's runtime in the mode {mode} adds "
                      f"{(seconds - bare) * 1e3:.1f} ms, "
                      f"of which ours is {(ours - bare) / (seconds - bare):.2f} (guard: 0.20).")
                holds &= ours - bare <= (seconds - bare) / 5
    finally:
        inside.close()
        node.close()
    return holds


def make_layout(root: pathlib.Path, packer: str) -> list[pathlib.Path]:
    """Packs this machine's own files, a layer for each source, until there are enough."""
    if not (root / "index.json").exists():
        layout, layers = images.Layout(root), []
        for source in filter(os.path.isdir, (f"/{source}" for source in SOURCES)):
            packed = root / "packed"
            subprocess.run(f"tar -C / -cf - lib lib64 bin etc/ld.so.cache {source[1:]} | "
                           f"{packer} -1 >{packed}", shell=True, check=True)
            with packed.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            layers.append({"digest": f"sha256:{digest}", "size": packed.stat().st_size})
            layout.path(layers[-1]).parent.mkdir(parents=True, exist_ok=True)
            packed.rename(layout.path(layers[-1]))
        config = layout.blob("config.v1+json", images.config_of([]))
        layout.list(layout.blob("manifest.v1+json",
                                json.dumps({"config": config, "layers": layers}).encode()))
    return [path for path in root.glob("blobs/*/*") if path.stat().st_size > 1 << 16]


def run_timed(command: list[Any]) -> tuple[float, int]:
    """Returns the seconds, and the peak KiB of the command and of all that it has waited for."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) in (0, 1), command
    return time.perf_counter() - start, usage.ru_maxrss


def measure_image(prefix: pathlib.Path, store: pathlib.Path) -> bool:
    importlib.import_module("fakes.driver").DriverTree(store).install()
    holds = True
    for packer in ("gzip", "zstd"):
        layers = make_layout(store / packer, packer)
        size = int(subprocess.run(f"cat {' '.join(map(str, layers))} | {packer} -dc | wc -c",
                                  shell=True, capture_output=True, check=True).stdout)
        assert size >= IMAGE_BYTES, "this machine has too few files; install the CUDA toolkit"
        check = [prefix / "bin/cudaq", "--root", store, "check", f"--image=/{packer}"]
        unpack = ["sh", "-c", f'for layer; do {packer} -dc <"$layer"; done', "sh", *layers]
        runs = [(run_timed(unpack)[0], *run_timed(check)) for _ in range(3)]
        floor, ours, kib = (statistics.median(column) for column in zip(*runs))
        print(f"check --image on {size / 1e9:.1f} GB with {packer}: {ours:.1f} s, "
              f"{ours / floor:.2f}× {packer} -d (guard: 1.3), in {kib / 1024:.0f} MiB "
              "(guard: 256).")
        holds &= ours <= 1.3 * floor and kib <= 256 * 1024
    return holds


def main() -> int:
    if sys.argv[1:2] == ["--inside"]:
        print(json.dumps(time_starts(pathlib.Path(sys.argv[2]), sys.argv[3:])))
        return 0

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["start", "image"])
    parser.add_argument("--prefix", type=pathlib.Path, default=HERE.parent / "build")
    parser.add_argument("--nvidia", help="the directory of NVIDIA's programs, to measure them too")
    parser.add_argument("--store", type=pathlib.Path, help="keep the large images here")
    options = parser.parse_args()
    if options.what == "start" and (os.geteuid() != 0 or not shutil.which("runc")):
        parser.error("start needs root, and runc on PATH")
    work = pathlib.Path(tempfile.mkdtemp())
    try:
        if options.what == "start":
            return int(not measure_start(options.prefix.resolve(), work, options.nvidia))
        return int(not measure_image(options.prefix.resolve(), options.store or work))
    finally:
        shutil.rmtree(work)


if __name__ == "__main__":
    sys.exit(main())
